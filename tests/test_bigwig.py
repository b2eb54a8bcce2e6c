"""Our bigWig writer, against another project's reader."""

import numpy as np
import pybigtools
import pytest
from helpers import room_for

from hgsi import HgsiError
from hgsi.genome import bigwig
from hgsi.genome.bigwig import open_bigwig

LENGTHS = {"2": 3_000_000, "10": 900, "unused": 5, "1": 40_000, **{f"c{n}": 99 for n in range(20)}}


def write(path):
    random, expected = np.random.default_rng(0), {}
    with open_bigwig(path, LENGTHS) as track:
        for name, length in LENGTHS.items():
            positions = np.unique(random.integers(length, size=min(length // 10, 3000)))
            values = random.random(len(positions), np.float32)
            for piece in np.array_split(np.arange(len(positions)), 3):
                track.add(name, positions[piece], values[piece])
            expected[name] = [*zip(positions.tolist(), positions + 1, values, strict=True)]
    return expected


@pytest.mark.parametrize(("branches", "items"), [(256, 1024), (3, 7)], ids=["shallow", "deep"])
def test_values_and_summaries_are_read_back(tmp_path, monkeypatch, branches, items):
    monkeypatch.setattr(bigwig, "BRANCHES", branches)
    monkeypatch.setattr(bigwig, "BLOCK_ITEMS", items)
    expected = write(tmp_path / "x.bw")
    with pybigtools.open(str(tmp_path / "x.bw")) as track:
        assert track.chroms() == LENGTHS
        assert {name: list(track.records(name)) for name in LENGTHS} == expected
        middle = expected["2"][1500]
        assert list(track.records("2", *middle[:2])) == [middle]
        assert track.info()["summary"]["basesCovered"] == sum(map(len, expected.values()))
        assert track.zooms() == list(bigwig.ZOOM_WIDTHS)
        for width in track.zooms():
            for start, end, summary in track.zoom_records(width, "2"):
                values = [value for position, _, value in expected["2"] if start <= position < end]
                assert summary["bases_covered"] == len(values)
                assert (summary["min_val"], summary["max_val"]) == (min(values), max(values))
                assert summary["sum"] == pytest.approx(sum(values), rel=1e-4)


def test_a_track_without_values_is_valid(tmp_path):
    with open_bigwig(tmp_path / "x.bw", {"1": 100}):
        pass
    with pybigtools.open(str(tmp_path / "x.bw")) as track:
        assert (track.chroms(), list(track.records("1"))) == ({"1": 100}, [])


def test_a_track_is_never_cut_short(tmp_path):
    write(tmp_path / "x.bw")
    whole = (tmp_path / "x.bw").read_bytes()
    for size in (100, len(whole) // 2, len(whole) - 1):
        with pytest.raises(HgsiError, match=r"x\.bw: File too large"), room_for(size):
            write(tmp_path / "x.bw")
        assert (tmp_path / "x.bw").read_bytes() == whole
