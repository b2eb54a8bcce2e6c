import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from Bio.Seq import Seq
from helpers import TINY, as_options, random_network, read_sequences, succeed
from hypothesis import given
from hypothesis import strategies as st

import hgsi
from hgsi.dataset.example import CODON, REGION_SHIFT, SITES, Place
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.distillation.lessons import KINDS, LOGIT_OF_CODE, Lesson
from hgsi.distillation.mutation import Consensus, mutated_copy
from hgsi.distillation.planting import plant
from hgsi.genome.alphabet import decode
from hgsi.models import build
from hgsi.models.model import Model
from hgsi.training.settings import Training
from hgsi.training.taught import FromLessons

STUDENT = TINY["horizon"] | {"reader": 8, "window": 768, "warmup_steps": 0}
STOPS = ("TAA", "TAG", "TGA")


@pytest.fixture(scope="module")
def opened(sites):
    dataset = Dataset(sites[0])
    return dataset, Split.load(dataset, sites[1])


@pytest.fixture(scope="module")
def lessons(genes, sites, tmp_path_factory):
    """One of each kind, taught by the shipped model."""
    folder = tmp_path_factory.mktemp("lessons")
    succeed("genes", *genes, "--between", "-o", folder / "intergenic")
    for kind in KINDS:
        options = ["--teacher=human", f"--kind={kind}", "--between", folder / "intergenic"]
        succeed("lesson", *sites, *options, "-o", folder / kind)
    return {kind: folder / kind for kind in KINDS}


def words(text, length=40):
    return {text[at : at + length] for at in range(len(text) - length)}


def codons(bases, labels):
    text, regions = decode(bases), labels >> REGION_SHIFT
    starts = np.flatnonzero((regions[:-2] == CODON) & (regions[2:] == CODON + 2))
    return np.array([text[at : at + 3] for at in starts])


@pytest.mark.parametrize("kind", KINDS)
def test_no_lesson_holds_held_out_sequence(genes, opened, lessons, kind):
    (dataset, split), contigs = opened, read_sequences(genes[0])

    def of_chromosomes(part):
        texts = [contigs[name].upper() for name in dataset.records["chrom"][part]]
        return set().union(*(words(f"{t} {Seq(t).reverse_complement()}") for t in texts))

    trained = of_chromosomes(split.train)
    held_out = of_chromosomes([*split.test, *split.valid]) - trained
    taught = words(decode(Lesson.load(lessons[kind]).bases))
    assert len(taught & trained) > 1000 and len(held_out) > 1000
    # A substitution can turn one copy of a repeat into another.
    assert len(taught & held_out) <= 40 * (kind == "mutated")


def test_a_lesson_holds_its_teachers_probabilities(lessons):
    lesson = Lesson.load(lessons["mutated"])
    expected = hgsi.load().predict(decode(lesson.bases))
    found = 1 / (1 + np.exp(-LOGIT_OF_CODE[lesson.codes]))
    likely = expected > 0.1
    assert likely.sum() > 100 and np.abs(found - expected)[likely].mean() < 0.02


def test_each_stretch_is_labelled_by_one_of_the_teachers(sites, tmp_path, monkeypatch):
    monkeypatch.setattr("hgsi.distillation.teaching.STRETCH", 4800)
    for shift in (-3, 3):
        Model(random_network("horizon", 2), "site", [[0, shift]] * 2).save(tmp_path / str(shift))
    teachers = [f"--teacher={tmp_path / name}" for name in ("-3", "3")]
    succeed("lesson", *sites, *teachers, "-o", tmp_path / "lesson")
    logits = LOGIT_OF_CODE[Lesson.load(tmp_path / "lesson").codes]
    stretches = np.split(logits, range(4800, len(logits), 4800))
    assert {tuple(np.unique(each)) for each in stretches} == {(-3,), (3,)}


def test_parts_divide_the_genes_and_copies_differ(sites, lessons, tmp_path):
    def made(*options):
        succeed("lesson", *sites, "--teacher=human", *options, "-o", tmp_path / "lesson")
        return decode(Lesson.load(tmp_path / "lesson").bases)

    whole = decode(Lesson.load(lessons["genes"]).bases)
    assert sorted(made("--part=1/2") + made("--part=2/2")) == sorted(whole)
    first = decode(Lesson.load(lessons["mutated"]).bases)
    assert made("--kind=mutated") == first != made("--kind=mutated", "--copy=2")


def test_the_consensus_is_ag_and_gt(opened):
    acceptor, donor = (decode(w.argmax(1).astype(np.uint8)) for w in consensus(opened).weights)
    assert acceptor[18:20] == "AG" and set(acceptor[6:16]) <= set("CT") and donor[2:5] == "GGT"


def consensus(opened):
    return Consensus.of(opened[0].examples())


@given(st.integers(0, 1000))
def test_a_copy_keeps_its_sites_and_gains_no_stop_codon(opened, seed):
    examples = list(opened[0].examples(range(seed % 20, seed % 20 + 4)))
    bases, labels = mutated_copy(examples, consensus(opened), np.random.default_rng(seed))
    assert np.count_nonzero(labels & SITES) >= sum(
        np.count_nonzero(each.labels[each.flank : -each.flank] & SITES) for each in examples
    )
    text = decode(bases)
    assert np.mean([text[at + 1 : at + 3] == "GT" for at in np.flatnonzero(labels & 2)]) > 0.6
    stops = sum(np.isin(codons(each.bases, each.labels), STOPS).sum() for each in examples)
    assert np.isin(codons(bases, labels), STOPS).sum() <= stops


@given(st.integers(0, 1000))
def test_planting_breaks_frames_and_leaves_sites_alone(opened, seed):
    example, rng = opened[0][seed % 24], np.random.default_rng(seed)
    stopped, origins = plant(example.bases, example.labels, 1, 0, rng)
    before, after = codons(example.bases, example.labels), codons(stopped, example.labels)
    assert (origins == np.arange(len(origins))).all()
    assert 0 < (stopped != example.bases).sum() == np.isin(after[after != before], STOPS).sum()

    shifted, origins = plant(example.bases, example.labels, 0, 1, rng)
    assert not np.array_equal(origins, np.arange(len(example.bases)))
    assert set(np.diff(origins)) <= {0, 1, 2, 3}

    def motifs(bases, labels):
        return [decode(bases[at - 8 : at + 9]) for at in np.flatnonzero(labels & SITES)]

    assert motifs(shifted, example.labels[origins]) == motifs(example.bases, example.labels)


def test_targets_blend_the_annotation_in_except_in_mutated_copies(lessons):
    undecided = np.flatnonzero(LOGIT_OF_CODE == 0)[0]
    for kind, levels in (("genes", {0.3, 0.5, 0.7}), ("mutated", {0.5})):
        lesson = Lesson.load(lessons[kind])
        lesson = replace(lesson, codes=np.full_like(lesson.codes, undecided))
        settings = Training(truth_share=0.4, batch_size=64)
        found = set()
        for row in FromLessons([lesson], 64, build("horizon", 2, {}), settings).rows(0):
            found |= set(row.targets[:, :2].astype(float).round(3).flat) - {0}
            for at in np.flatnonzero(row.targets[:-2, 1] > 0.6):
                assert decode(row.bases[at + 1 : at + 3]) in ("GT", "GC", "NN", "GN")
        assert found == levels


def train(sites, lessons, output, *options):
    taught = [f"--lesson={path}" for path in lessons.values()]
    succeed("train", *sites, *taught, *as_options(STUDENT), *options, "-o", output)
    return Model.load(output)


def test_a_student_learns_its_teachers_labels_and_not_only_the_true_ones(
    opened, sites, lessons, tmp_path
):
    """These lessons teach that every base is an acceptor, which no annotation says."""
    lesson = Lesson.load(lessons["mutated"])
    codes = np.tile(np.array([255, 0], np.uint8), (len(lesson.bases), 1))
    replace(lesson, codes=codes).save(tmp_path / "odd")
    options = ["--set=epochs=1", "--set=learning_rate=0.03"]
    network = train(sites, {"odd": tmp_path / "odd"}, tmp_path / "m", *options).network
    bases = torch.from_numpy(lesson.bases[None, 5000:6000].copy())
    logits = network(bases, torch.tensor([1000]))[0].detach()
    assert logits[:, 0].max() > 0 > logits[:, 1].max()


def test_cores_side_by_side_make_the_updates_of_one(sites, lessons, tmp_path):
    options = ["--set=epochs=0.1", "--set=micro_batch=1536"]
    try:
        together = train(sites, lessons, tmp_path / "a", *options, "--threads=2")
    finally:
        alone = train(sites, lessons, tmp_path / "b", *options, "--threads=1")
    torch.testing.assert_close(
        together.network.state_dict(), alone.network.state_dict(), atol=1e-4, rtol=0
    )
    assert [kind for kind, *_ in alone.provenance["lessons"]] == list(KINDS)


def test_a_lesson_of_another_split_is_refused(opened, sites, lessons, tmp_path, fail):
    dataset, split = opened
    replace(split, train=split.test, test=split.train).save(dataset, tmp_path / "split")
    arguments = ["train", sites[0], tmp_path / "split", "-o", tmp_path / "m"]
    assert "another dataset or split" in fail(*arguments, "--lesson", lessons["genes"])
    assert "not a lesson" in fail(*arguments, "--lesson", sites[1])


def test_lessons_need_sites(junctions, sites, tmp_path, fail):
    options = ["--teacher=human", "-o", tmp_path / "lesson"]
    assert "site dataset" in fail("lesson", *junctions, *options)
    assert "--between" in fail("lesson", *sites, "--kind=between", *options)


def test_between_genes_is_what_no_transcript_covers(genes, lessons):
    contigs, between = read_sequences(genes[0]), Dataset(lessons["genes"].with_name("intergenic"))
    free = {name: set(range(len(text))) for name, text in contigs.items()}
    for row in (line.split("\t") for line in genes[1].read_text().splitlines()):
        free[row[0]] -= set(range(int(row[3]) - 1, int(row[4])))
    found = {(name, strand): set() for name in contigs for strand in "+-"}
    for example in between.examples():
        chrom, start, end, strand = Place.of(example.id, example.chrom)
        found[chrom, strand] |= set(range(start, end))
        text = Seq(contigs[chrom][start:end].upper())
        expected = text if strand == "+" else text.reverse_complement()
        assert decode(example.bases[example.flank : -example.flank]) == expected
    assert all(places == free[chrom] for (chrom, _), places in found.items())


def test_a_chromosome_is_held_out_of_every_genome(genes, tmp_path, fail):
    """The second genome spells its contigs with chr, and names its genes otherwise."""
    (tmp_path / "g.fa").write_text(genes[0].read_text().replace(">", ">chr"))
    rows = genes[1].read_text().replace('gene_id "', 'gene_id "other-').splitlines(keepends=True)
    (tmp_path / "g.gtf").write_text("".join(f"chr{row}" for row in rows))
    both = tmp_path / "both"
    succeed("genes", *genes, "--also", tmp_path / "g.fa", tmp_path / "g.gtf", "-o", both)
    succeed("split", both, "--test=3", "--valid=4", "-o", tmp_path / "split")
    split = json.loads((tmp_path / "split").read_text())
    assert [len(split[part]) for part in ("train", "valid", "test")] == [44, 2, 2]
    assert "Give each genome once" in fail("genes", *genes, "--also", *genes, "-o", both)
