"""Real networks: the engines against the plain backbone, properties, and SpliceAI's own scores."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pysam
import pytest
import torch
from helpers import EXAMPLE, random_dna, read_sequences
from hypothesis import given
from hypothesis import strategies as st
from variants_support import World, parse, reverse_complement, write_keras_folder

import hgsi
from hgsi.api import SpliceModel
from hgsi.genome.alphabet import encode
from hgsi.genome.annotation import read_annotation
from hgsi.genome.gene import Gene
from hgsi.genome.reference import Reference, Spool
from hgsi.genome.transcript import Transcript
from hgsi.inference.predictor import Predictor
from hgsi.models import build
from hgsi.models.loading import load_models
from hgsi.models.model import Model
from hgsi.variants.alleles import Allele, Normaliser, Reason
from hgsi.variants.engines.cones import ConeEngine
from hgsi.variants.engines.edits import Edit, Stretch
from hgsi.variants.engines.runner import Request, Runner
from hgsi.variants.engines.windows import WindowEngine
from hgsi.variants.scores import find_peaks
from hgsi.variants.tracks import Tracks

needs_spliceai = pytest.mark.skipif(not find_spec("spliceai"), reason="SpliceAI is not installed")


def lively(backbone, **settings):
    """A random network whose scores are neither saturated nor flat."""
    torch.manual_seed(0)
    network = build(backbone, 2, settings).eval()
    torch.nn.init.normal_(network.head.weight, std=0.5)
    torch.nn.init.zeros_(network.head.bias)
    return Model(network, "site")


def genome(bases):
    return Reference(Spool([("1", encode(bases))]))


def gene(start, end, strand="+"):
    exons = np.array([[start, (start + end) // 2], [(start + end) // 2 + 9, end]])
    return Gene("1", start, end, [Transcript("t", "g", "G", "1", strand, exons, exons[:0], True)])


def normalise(reference, start, ref, alt):
    return Normaliser(reference).normalise("1", start, ref.encode(), alt.encode())


def tracks_of(model, reference, host, *alleles, distance=50):
    ((_, tracks),) = Runner([model], reference).tracks([Request(alleles, host, distance)])
    return tracks


@st.composite
def edits(draw, length, letters="ACGT"):
    """A start, a number of bases to remove, and bases to put there."""
    return (
        draw(st.integers(2, length - 10)),
        draw(st.integers(0, 6)),
        draw(st.text(letters, max_size=6)),
    )


def test_cones_give_the_backbones_numbers(tmp_path):
    model = load_models([write_keras_folder(tmp_path)])[0]
    model.calibration = [[0.9, 0.1], [1.1, -0.2]]
    bases = encode("N" * 900 + random_dna(12_000))
    changes = [Edit(at, at + 1, (bases[at : at + 1] + 1) % 4, 50) for at in range(5600, 5628, 4)]
    changes.insert(2, Edit(5300, 7000, bases[:0], 51))
    changes += [Edit(6000, 6000, bases[1000:1333], 500), Edit(7700, 7703, bases[895:902], 0)]
    stretches = [Stretch(bases, changes), Stretch(bases, changes[:1])]
    plain = WindowEngine(Predictor([model], mixed=False))
    for ours, theirs in zip(ConeEngine([model])(stretches), plain(stretches), strict=True):
        assert theirs.alt.std(axis=0).min() > 0.005
        np.testing.assert_allclose(ours.ref, theirs.ref, atol=1e-4)
        np.testing.assert_allclose(ours.alt, theirs.alt, atol=1e-4)


def test_nan_in_the_cones_stops_the_run():
    model = lively("spliceai", groups=3)
    model.network.network.blocks[1].first.weight.data[0, 0, 0] = torch.nan
    with genome("ACGT" * 50) as reference, pytest.raises(hgsi.HgsiError, match="not numbers"):
        tracks_of(model, reference, gene(0, 200), normalise(reference, 80, "A", "C"))


@given(st.text("AC", min_size=30, max_size=30), edits(30, "AC"))
def test_one_haplotype_is_one_allele(bases, edit):
    start, removed, inserted = edit
    haplotype = bases[:start] + inserted + bases[start + removed :]
    growth = len(haplotype) - len(bases)
    with genome(bases) as reference:
        alleles = {
            normalise(reference, first, bases[first:last], haplotype[first : last + growth])
            for first in range(len(bases))
            for last in range(first + 1 - min(growth, 0), len(bases) + 1)
            if bases[:first] + haplotype[first : last + growth] + bases[last:] == haplotype
        }
    (allele,) = alleles
    if haplotype == bases:
        assert allele == Reason.NO_CHANGE
    else:
        codes = encode(bases).tobytes()
        assert (
            codes[: allele.start] + allele.alt + codes[allele.end :] == encode(haplotype).tobytes()
        )


@given(st.integers(0, 5), st.integers(-6, 6), st.integers(1, 4), st.integers(0, 99))
def test_sites_pair_off_as_under_the_best_placement(slack, growth, margin, seed):
    ref_length, alt_length = slack + max(-growth, 0), slack + max(growth, 0)
    allele = Allele("1", 9, bytes(ref_length), bytes(alt_length))
    random = np.random.default_rng(seed)
    ref, alt = (random.random((2 * margin + n, 2), np.float32) for n in (ref_length, alt_length))
    tracks = Tracks(ref, alt, (allele,), "+", margin - bool(growth))
    for channel in range(2):
        old, new = ref[:, channel], alt[:, channel]

        def without_the_indel(track, place, size):
            return np.delete(track, range(place, place + max(size, 0)))

        place = max(
            range(margin, margin + slack + 1),
            key=lambda at: without_the_indel(old, at, -growth) @ without_the_indel(new, at, growth),
        )
        after = [*new[:place], *[0] * -growth, *new[place + max(growth, 0) :]]
        after[place - 1] = new[place - 1 : place + max(growth, 0)].max()
        np.testing.assert_array_equal(tracks.after[:, channel], after)
        # No probability of REF's is counted twice, and only the deleted ones are left out.
        kept = without_the_indel(old, place, -growth)
        np.testing.assert_array_equal(
            tracks.before[:, channel][tracks.before[:, channel] > 0], kept
        )


@pytest.fixture(scope="module", params=["horizon", "spliceai", "keras"])
def model(request):
    if request.param == "horizon":
        return lively("horizon", near_layers=1, far_layers=1)
    model = lively("spliceai", groups=1)
    model.provenance = {"keras_file": "random"} if request.param == "keras" else {}
    return model


@given(edits(80), st.booleans())
def test_strands_are_symmetric(model, edit, mask):
    start, removed, inserted = edit
    bases = random_dna(100, 1) + "ACACACAC" + "T" * 9 + random_dna(110, 2)
    start += 69
    ref, alt = bases[start : start + removed + 2], bases[start] + inserted
    alt += ref[-1]
    # SpliceAI's anchor is on the left on both strands, which no mirror can respect.
    if ref == alt or (model.provenance and len(alt) > len(ref)):
        return
    mirror = len(bases) - start - len(ref), reverse_complement(ref), reverse_complement(alt)
    forward = gene(80, 140)
    backward = gene(len(bases) - 140, len(bases) - 80, "-")
    backward.isoforms[0].exons = len(bases) - forward.isoforms[0].exons[::-1, ::-1]
    events = []
    for text, variant, host in (
        (bases, (start, ref, alt), forward),
        (reverse_complement(bases), mirror, backward),
    ):
        with genome(text) as reference:
            allele = normalise(reference, *variant)
            tracks = tracks_of(model, reference, host, allele, distance=20)
            events.append(find_peaks(tracks, host.transcript if mask else None))
    for plus, minus in zip(*events, strict=True):
        assert plus.delta == pytest.approx(minus.delta, abs=1e-5)
        if not (model.provenance and allele.growth):
            assert plus.position == len(bases) - 1 - minus.position


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A compact gene of the example genome, and its donors."""
    transcript = next(
        each
        for each in read_annotation(EXAMPLE / "annotation.gtf.gz")
        if each.coding
        and each.strand == "+"
        and len(each.exons) > 9
        and each.end - each.start < 2e4
    )
    bases = read_sequences(EXAMPLE / "genome.fa.gz")[transcript.chrom].upper()
    exons = [(start + 1, end) for start, end in transcript.exons.tolist()]
    world = World(tmp_path_factory.mktemp("real"), {"1": bases}, [("REAL", "1", "+", exons)])
    return world, (transcript.donors + 1).tolist()


def test_the_shipped_model_sees_donors_break(real):
    world, donors = real
    rows = world.score(*((donor + 2, world.at(donor + 2), "A") for donor in donors))
    losses = [row.changes.get("DL", (0, 0)) for row in rows]
    found = [delta > 0.2 and at == donor for (delta, at), donor in zip(losses, donors, strict=True)]
    assert np.mean(found) > 0.6


def test_scores_do_not_depend_on_spelling_neighbours_or_threads(real):
    world, donors = real
    plain = [(at + 3, world.at(at + 3, 4), world.at(at + 3) + "CT") for at in donors]
    padded = [
        (at - 5, world.at(at - 5, 5) + ref, world.at(at - 5, 5) + alt) for at, ref, alt in plain
    ]
    together = [row.changes for row in world.score(*plain)]
    assert sum(map(bool, together)) > 3
    assert [row.changes for row in world.score(*padded[::-1], options=["--threads=2"])] == together[
        ::-1
    ]
    assert [world.score(variant)[0].changes for variant in plain[:3]] == together[:3]


@pytest.mark.parametrize("strand", "+-")
def test_ref_is_what_predict_gives(strand):
    model, bases = lively("horizon", near_layers=1, far_layers=1), random_dna(3001)
    whole = SpliceModel(Predictor([model], mixed=False)).predict(bases, strand)
    with genome(bases) as reference:
        allele = normalise(reference, 1777, "N", "NN")
        tracks = tracks_of(model, reference, gene(1700, 1800, strand), allele)
    expected = whole[allele.start - 51 : allele.end + 51][:: 1 if strand == "+" else -1]
    np.testing.assert_allclose(tracks.ref, expected, atol=1e-5)


def test_the_grid_moves_with_the_bases_after_an_indel():
    model = lively("horizon", near_layers=1, far_layers=1)
    bases, far = random_dna(5000), model.network.context + 60
    with genome(bases) as reference:
        allele = normalise(reference, 2500, bases[2500:2506], bases[2500])
        tracks = tracks_of(model, reference, gene(0, 5000), allele, distance=far + 200)
    np.testing.assert_allclose(tracks.alt[:200], tracks.ref[:200], atol=1e-5)
    np.testing.assert_allclose(tracks.alt[-200:], tracks.ref[-200:], atol=1e-5)


@pytest.mark.parametrize("strand", "+-")
def test_the_grid_moves_after_each_indel_of_a_haplotype(strand):
    model = lively("horizon", near_layers=1, far_layers=1)
    far = model.network.context + 60
    bases = random_dna(4 * far)
    with genome(bases) as reference:
        alleles = [normalise(reference, at, bases[at : at + 6], bases[at]) for at in (99, 3 * far)]
        tracks = tracks_of(model, reference, gene(0, len(bases), strand), *alleles)
    middle = slice(len(tracks.ref) // 2 - 20, len(tracks.ref) // 2 + 20)
    np.testing.assert_allclose(tracks.after[middle], tracks.ref[middle], atol=1e-5)


@pytest.fixture(scope="module")
def chromosome_x(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("x") / "x.fa"
    subprocess.run([sys.executable, shared / "make-genome.py", path, "X"], check=True)
    pysam.faidx(str(path))
    yield path
    path.unlink()


def has_one_placement(fasta, position, ref, alt):
    """Whether an indel gives another haplotype when moved by one base either way."""
    moved, after = max(ref, alt, key=len)[1:], position + len(ref) - 1
    return len(ref) == len(alt) or (
        moved[-1] != ref[0] and moved[0] != fasta.fetch("X", after, after + 1).upper()
    )


@needs_spliceai
@pytest.mark.parametrize("distance", [50, 500])
def test_spliceais_own_scores(shared, chromosome_x, tmp_path, distance):
    """Every tenth record, or with HGSI_ALL_SCORES=1 all of them."""
    expected = parse((shared / f"spliceai-scores/distance-{distance}.vcf").read_text())
    expected = expected[:: 1 if os.environ.get("HGSI_ALL_SCORES") else 10]
    world = World(tmp_path, {"X": "A"}, [])
    files = ["-R", chromosome_x, "-A", shared / "human/canonical.tsv"]
    variants = [(int(row.fields[1]), *row.fields[3:5]) for row in expected]
    rows = world.score(*variants, options=[*files, "--model=spliceai", "-D", distance])
    compared = 0
    with pysam.FastaFile(str(chromosome_x)) as fasta:
        for (position, ref, _), theirs, ours in zip(variants, expected, rows, strict=True):
            entries = {entry[:2]: entry for entry in ours.entries}
            assert [e[:2] for e in theirs.entries] == [*entries] or len(ref) > 1
            for entry in theirs.entries:
                if has_one_placement(fasta, position, ref, entry.allele):
                    _, _, deltas, sites = entries[entry[:2]]
                    assert deltas == pytest.approx(entry.deltas, abs=0.0101)
                    clear = np.array(entry.deltas) >= 0.05
                    assert np.array(sites)[clear].tolist() == np.array(entry.sites)[clear].tolist()
                    compared += 1
    print(f"{compared} of {sum(len(row.entries) for row in expected)} entries have one placement")
    assert compared > len(expected) / 2
