"""What is called unseen has not been trained on: not through a flank, and not through a model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import EXAMPLE, ROOT, TINY, as_options, random_network, succeed

from hgsi.dataset.example import OPPOSITE_SHIFT, SITES, Place
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split, unseen_split
from hgsi.models import build
from hgsi.models.model import Model

QUICK = [*as_options(TINY["horizon"]), "--set=epochs=0.05"]


def labelled_positions(dataset, part, with_flanks):
    """(contig, position, strand) of each site."""
    found = set()
    for example in dataset.examples(part):
        chrom, start, end, strand = Place.of(example.id, example.chrom)
        positions = np.arange(start - example.flank, end + example.flank)
        positions = positions if strand == "+" else positions[::-1]
        other = "-" if strand == "+" else "+"
        for shift, side in ((0, strand), (OPPOSITE_SHIFT, other))[: 1 + with_flanks]:
            sites = positions[example.labels >> shift & SITES > 0]
            found |= {(chrom, at, side) for at in sites if with_flanks or start <= at < end}
    return found


def test_no_test_site_is_a_training_label_when_blocks_are_held_out(tmp_path):
    succeed("genes", EXAMPLE / "genome.fa.gz", EXAMPLE / "annotation.gtf.gz", "-o", tmp_path / "d")
    dataset = Dataset(tmp_path / "d")
    for seed in range(4):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("hgsi.dataset.splits.FEWEST_CHROMOSOMES", 99)
            split = unseen_split(dataset, seed)
        assert "blocks" in split.summary["held_out"]
        tested = labelled_positions(dataset, split.test, with_flanks=False)
        learnt = labelled_positions(dataset, [*split.train, *split.valid], with_flanks=True)
        assert len(tested) > 100 and not tested & learnt


def exposure(tmp_path, *arguments):
    succeed("evaluate", *arguments, "-o", tmp_path / "metrics.json")
    return json.loads((tmp_path / "metrics.json").read_text())["exposure"]


def test_the_shipped_model_knows_that_it_has_seen_chromosome_20(sites, tmp_path, capsys):
    found = exposure(tmp_path, *sites)
    assert found["seen"] == found["tested"] > 0
    succeed("split", sites[0], "--avoid=human", "-o", tmp_path / "split")
    assert "no test will be unseen" in capsys.readouterr().err


def test_a_model_remembers_its_ancestors_genes_in_the_other_task(junctions, sites, tmp_path):
    first, tuned = tmp_path / "first", tmp_path / "tuned"
    succeed("train", *junctions, *QUICK, "-o", first)
    assert exposure(tmp_path, *junctions, "--model", first)["seen"] == 0

    dataset = Dataset(sites[0])
    split = Split.load(dataset, sites[1])
    ancestors_genes = json.loads(junctions[1].read_text())["train"]
    assert len(ancestors_genes) > len(dataset) / 2
    replace(split, train=split.test, test=split.train).save(dataset, tmp_path / "split")
    data = [sites[0], tmp_path / "split"]
    succeed("train", *data, "--set=epochs=0.05", f"--set=start_from={first}", "-o", tuned)
    found = exposure(tmp_path, *data, "--model", tuned)
    assert found["known"] and found["seen"] > found["tested"] / 2


def test_a_drawn_split_avoids_what_the_starting_model_has_seen(sites, tmp_path):
    dataset = Dataset(sites[0])
    split = Split.load(dataset, sites[1])
    seen = np.union1d(split.test, split.train[:10])
    others = np.setdiff1d(split.train, seen)
    replace(split, train=seen, test=others).save(dataset, tmp_path / "first.json")
    succeed("train", sites[0], tmp_path / "first.json", *QUICK, "-o", tmp_path / "first")
    succeed("split", sites[0], "--avoid", tmp_path / "first", "-o", tmp_path / "second.json")
    tested = Split.load(dataset, tmp_path / "second.json").test
    assert len(tested) and set(tested) <= set(others)


def test_a_model_of_format_1_is_not_vouched_for(junctions, tmp_path):
    stored = ROOT / "tests/stored/format-1/gru.safetensors"
    assert not exposure(tmp_path, *junctions, "--model", stored)["known"]


def test_a_models_hash_covers_its_settings():
    network = random_network("horizon", 2)
    other = build("horizon", 2, network.settings | {"grids": 1})
    other.load_state_dict(network.state_dict())
    assert Model(network, "site").sha256 != Model(other, "site").sha256
