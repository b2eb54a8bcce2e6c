import gzip

import numpy as np
import pytest
from helpers import succeed

from hgsi.genome import download

NAME = "release-112/gtf/homo_sapiens/Homo_sapiens.GRCh38.112.gtf.gz"
FUNGI = ["--release=59", "--division=fungi"]
DATA = np.random.default_rng(0).bytes(300_000)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT_SECONDS", 0)


@pytest.fixture
def command(mirror, tmp_path):
    mirror.add(NAME, DATA)
    return ["download", "annotation", "--mirror", mirror.url, "-o", tmp_path / "out.gz"]


def test_picks_the_primary_assembly_and_the_plain_gtf(mirror, genes, tmp_path):
    mirror.add_human(*genes)
    for kind, original in zip(("genome", "annotation"), genes, strict=True):
        succeed("download", kind, "--mirror", mirror.url, "-o", tmp_path / kind)
        assert gzip.decompress((tmp_path / kind).read_bytes()) == original.read_bytes()


@pytest.mark.parametrize(
    ("path", "options"),
    [
        (
            "plants/release-59/fasta/zea_mays/dna/Zea_mays.B73.dna.toplevel.fa.gz",
            ["genome", "--species=zea_mays", "--release=59", "--division=plants"],
        ),
        (
            "fungi/release-59/gtf/fungi_ascomycota1_collection/a_b/A_b.ASM1.59.gtf.gz",
            ["annotation", "--species=fungi_ascomycota1_collection/a_b", *FUNGI],
        ),
        (
            "grch37/release-112/gtf/homo_sapiens/Homo_sapiens.GRCh37.87.gtf.gz",
            ["annotation", "--build=GRCh37"],
        ),
    ],
)
def test_other_branches(mirror, tmp_path, path, options):
    mirror.add(path, b"data")
    succeed("download", *options, "--mirror", mirror.url, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == b"data"


@pytest.mark.parametrize(
    "faults", [["busy"], ["corrupt"], ["cut", "no ranges"], ["cut", "corrupt"]]
)
def test_recovers(mirror, command, faults):
    mirror.faults += faults
    succeed(*command)
    assert command[-1].read_bytes() == DATA
    assert not mirror.faults


def test_a_cut_download_never_looks_finished_and_resumes(mirror, command, fail):
    mirror.faults += ["cut"] * download.ATTEMPTS
    assert "could not download" in fail(*command)
    assert not command[-1].exists()
    succeed(*command)
    assert mirror.requests[-1][1] > len(DATA) / 2
    assert command[-1].read_bytes() == DATA


def test_a_part_that_is_already_whole(command):
    command[-1].with_suffix(".gz.part").write_bytes(DATA)
    succeed(*command)
    assert command[-1].read_bytes() == DATA


def test_refusals(mirror, command, fail):
    assert "Check the species" in fail(*command, "--species=homo_sapien")
    assert "not build T2T" in fail(*command, "--build=T2T")
    assert "must end in .gz" in fail(*command[:-1], command[-1].with_suffix(".gtf"))


def test_stale_checksums_cost_two_downloads(mirror, command, fail):
    (mirror.root / NAME).write_bytes(DATA[::-1] + b"newer")
    message = fail(*command)
    assert "does not match CHECKSUMS" in message and "`annotation` in the config" in message
    assert len(mirror.requests) == 3 and not list(command[-1].parent.glob("out*"))


def test_checksums_may_have_a_path_column():
    text = "00123    45 a.gz\r\n7 8 /nfs/dna ./dna/b.gz\n"
    assert download.parse_checksums(text) == {"a.gz": (123, 45), "b.gz": (7, 8)}
