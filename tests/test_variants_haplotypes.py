"""Haplotypes: who is grouped with whom, and their scores against `predict` on edited sequence."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import random_dna
from hypothesis import given
from hypothesis import strategies as st
from variants_support import ACCEPTOR, COLUMNS, CodingGene, World, toy_scorer, use_toy_model

from hgsi import HgsiError, Scorer
from hgsi.api import SpliceModel
from hgsi.inference.predictor import Predictor
from hgsi.models import build
from hgsi.models.model import Model
from hgsi.variants.engines.runner import Runner


def write(path, samples, *records):
    """A record is (POS, REF, ALT) and then each sample's GT, or GT:PS."""
    lines = ["##fileformat=VCFv4.2", "\t".join([COLUMNS, "FORMAT", *samples])]
    for (position, ref, alt), *calls in records:
        lines.append("\t".join([f"1\t{position}\t.\t{ref}\t{alt}\t.\t.\t.\tGT:PS", *calls]))
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def gene(tmp_path):
    return CodingGene(tmp_path, "+", {1094: ACCEPTOR, 1184: "CCAAGT"})


FIRST, SECOND = (1185, "C", "G"), (1186, "C", "T")  # together they make a donor


def test_only_alleles_that_surely_lie_together_are_grouped(gene):
    calls = {
        "cis": ("0|1", "0|1"),
        "trans": ("0|1", "1|0"),
        "unphased": ("0/1", "0/1"),
        "same set": ("1|0:7", "1|0:7"),
        "other sets": ("1|0:7", "1|0:9"),
        "one homozygous": ("1/1", "0/1"),
        "=homozygous": ("1/1", "1|1"),
        "haploid": ("1", "1"),
        "missing": ("./.", "1|1"),
    }
    first, second = zip(*calls.values(), strict=True)
    source = write(gene.world.source, calls, (SECOND, *second), (FIRST, *first))
    with toy_scorer(gene) as scorer:
        table = scorer.haplotypes(source)
    assert list(table["SAMPLE"]) == ["cis", "same set", "one homozygous", "=homozygous", "haploid"]
    columns = ["VARIANTS", "DS_MAX", "DP_DG", "DS_MAX_ALONE", "EVENT", "EVENT_SIZE"]
    assert table[columns].drop_duplicates().to_numpy().tolist() == [
        ["1:1185:C:G,1:1186:C:T", 1, -1, 0, "pseudoexon", 84]
    ]


def test_each_haplotype_has_its_own_alleles_and_the_far_ones_stay_out(gene):
    far, third = (1500, gene.sense[1499], "G"), (1300, gene.sense[1299], "G")
    records = ((1185, "C", "G,A"), "1|2"), (SECOND, "1|1"), (third, "0|1"), (far, "1|0")
    with toy_scorer(gene) as scorer:
        table = scorer.haplotypes(write(gene.world.source, ["x"], *records))
    assert dict(zip(table["VARIANTS"], table["DS_MAX"], strict=True)) == {
        "1:1185:C:G,1:1186:C:T": 1,
        f"1:1185:C:A,1:1186:C:T,1:1300:{third[1]}:G": 0,
    }


def test_a_second_allele_can_rescue_the_first(tmp_path, monkeypatch):
    use_toy_model(monkeypatch)
    gene = CodingGene(tmp_path)
    records = ((923, "TA", "T"), "0|1"), ((925, "A", "AA"), "0|1")  # GTAAGT again
    frames = (gene.variant(850, 851, ""), "1|0"), (gene.variant(870, 870, "T"), "1|0")
    write(gene.world.source, ["x"], *records, *frames)
    assert gene.world.run("--haplotypes", tmp_path / "out.tsv") == 0
    restored, rescued = pd.read_csv(tmp_path / "out.tsv", sep="\t").to_dict("records")
    assert (rescued["DS_MAX_ALONE"], rescued["DS_MAX"], rescued["EVENT"]) == (1, 0, "none")
    assert restored["FRAME"] == "in_frame" and restored["HGVS_C"].startswith("c.[")


def test_samples_that_share_a_haplotype_share_the_work(gene, monkeypatch):
    asked, tracks = [], Runner.tracks
    monkeypatch.setattr(Runner, "tracks", lambda self, r: asked.extend(r) or tracks(self, r))
    samples = [str(number) for number in range(50)]
    source = write(gene.world.source, samples, (FIRST, *["0|1"] * 50), (SECOND, *["1|1"] * 50))
    with toy_scorer(gene) as scorer:
        assert list(scorer.haplotypes(source)["SAMPLE"]) == samples
    assert len(asked) == 3


def test_haplotypes_need_genotypes_and_the_whole_file(gene, tmp_path):
    gene.world.write(FIRST)
    with toy_scorer(gene) as scorer, pytest.raises(HgsiError, match="samples"):
        scorer.haplotypes(gene.world.source)
    assert gene.world.run("--haplotypes", tmp_path / "out.tsv", "--part=1/2") == 2


@pytest.fixture(scope="module", params="+-")
def real_network(request, tmp_path_factory):
    torch.manual_seed(0)
    network = build("spliceai", 2, {"hidden": 4, "groups": 1}).eval()
    torch.nn.init.normal_(network.head.weight)
    torch.nn.init.zeros_(network.head.bias)
    model = Model(network, "site")
    bases = random_dna(200) + "ACACACTTTTT" + random_dna(200, 1)
    genes = [("ONE", "1", request.param, [(1, len(bases))])]
    world = World(tmp_path_factory.mktemp("haplotypes"), {"1": bases}, genes)
    with Scorer(world.fasta, world.table, model=model, events=False) as scorer:
        yield world, scorer, SpliceModel(Predictor([model], mixed=False)), request.param


@given(
    st.lists(
        st.tuples(st.integers(1, 12), st.integers(0, 4), st.text("ACT", max_size=3)),
        min_size=2,
        max_size=4,
    )
)
def test_tracks_are_those_of_the_edited_sequence(real_network, edits):
    world, scorer, model, strand = real_network
    records, edited, reached = [], world.bases[:190], 190
    for gap, removed, inserted in edits:
        start = reached + gap
        ref, alt = world.bases[start - 1 : start + removed], world.bases[start - 1] + inserted
        edited += world.bases[reached:start] + inserted
        reached = start + removed
        records += [((start, ref, alt), "0|1")] if ref != alt else []
    edited += world.bases[reached:]
    with scorer.open(write(world.source, ["x"], *records)) as vcf:
        with scorer.haplotype_scorer(vcf) as haplotypes:
            for result in scorer.results(vcf):
                haplotypes.add(result)
            found = list(haplotypes.results())
        assert len(found) == (len(records) > 1)
    for result in found:
        assert len(result.variants) == len(records) and result.filters == ["."]
        tracks = result.prediction.tracks
        first = tracks.ref_positions.min()
        for track, bases in ((tracks.ref, world.bases), (tracks.alt, edited)):
            expected = model.predict(bases, strand)[first : first + len(track)]
            np.testing.assert_allclose(track, expected[:: 1 if strand == "+" else -1], atol=1e-5)
        assert len(tracks.alt) - len(tracks.ref) == len(edited) - len(world.bases)
