import json
import re
from math import ceil

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import random_dna, succeed
from hypothesis import given
from hypothesis import strategies as st

from hgsi.dataset import overlap, shards
from hgsi.dataset.example import CODON, REGION_SHIFT
from hgsi.dataset.pairs import Pair, read_pairs
from hgsi.dataset.shards import Dataset, write_dataset
from hgsi.dataset.splits import Split, paper_split, unseen_split
from hgsi.evaluation.statistics import count
from hgsi.genome.alphabet import decode, encode
from hgsi.genome.annotation import read_annotation
from hgsi.genome.transcript import group_by_gene
from hgsi.models.tokeniser import token_slots, tokenise
from hgsi.models.windows import sliding_windows, stack

PAPERS_SEQUENCE = "ATGTCTGCTGCAAATCCTGAG"


def tokens_of(*texts):
    bases = torch.from_numpy(stack([encode(text) for text in texts], 0))
    ids, counts = tokenise(bases, torch.tensor([len(text) for text in texts]))
    assert all((row[size:] == 1).all() for row, size in zip(ids, counts, strict=True))
    return [row[:size].tolist() for row, size in zip(ids, counts, strict=True)]


def test_the_papers_tokens_and_windows():
    assert tokens_of(PAPERS_SEQUENCE) == [[477, 3708, 109, 4103, 4100, 4103]]
    windows = sliding_windows(21, 0, 21, size=3, stride=2)
    assert tokens_of(*(PAPERS_SEQUENCE[each.first : each.last] for each in windows)) == [
        [477, 3708, 109], [109, 4103, 4100], [4100, 4103],
    ]  # fmt: skip
    assert token_slots(torch.tensor([21]), 21)[0].tolist() == [*range(18), 18, 24, 30]


@given(st.lists(st.text("ATCGN", min_size=1, max_size=40), min_size=1, max_size=4))
def test_tokens_follow_the_vocabulary(texts):
    def expected(text):
        whole = len(text) // 6 * 6
        digits = re.findall(".{6}", text.translate(str.maketrans("ATCG", "0123")))
        kmers = [0 if "N" in each else 4 + int(each, 4) for each in digits]
        return kmers + [4100 + "ATCGN".index(letter) for letter in text[whole:]]

    assert tokens_of(*texts) == [expected(text) for text in texts]


@given(st.integers(1, 400), st.integers(1, 20), st.integers(1, 20))
def test_windows_are_slices_of_the_tokens(length, stride, extra):
    text, size = random_dna(length), stride + extra - 1
    (tokens,) = tokens_of(text)
    windows = sliding_windows(length, 0, length, size, stride)
    assert len(windows) == max(ceil((len(tokens) - size) / stride), 0) + 1
    assert tokens_of(*(text[each.first : each.last] for each in windows)) == [
        tokens[number * stride :][:size] for number in range(len(windows))
    ]


def make_dataset(folder, pairs):
    write_dataset((pair.example() for pair in pairs), "junction", folder / "dataset")
    return Dataset(folder / "dataset")


def random_pairs(chromosomes, genes=80):
    """Three isoforms a gene."""
    for gene in range(genes):
        exons = [random_dna(60, 10 * gene + exon) for exon in range(5)]
        for isoform in range(3):
            chrom = str(gene * chromosomes // genes + 1)
            yield Pair(f"t{gene}.{isoform}", f"g{gene}", chrom, "-".join(exons[isoform:]))


def test_shards_give_back_what_went_in(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BASES", 5000)
    pairs = [*random_pairs(3), Pair('odd "name"', "NA", "", "AC-GT")]
    dataset = make_dataset(tmp_path, pairs)
    assert len(list((tmp_path / "dataset").glob("*.npy"))) > 5
    for pair, example in zip(pairs, dataset.examples(), strict=True):
        assert (example.id, example.gene, example.chrom) == pair[:3]
        assert decode(example.bases) == pair.seq.replace("-", "")


def test_the_papers_split_leaks_and_says_how_much(tmp_path):
    pairs = list(random_pairs(10))
    split = paper_split(make_dataset(tmp_path, pairs), 42)
    assert (len(split.train), len(split.valid), len(split.test)) == (216, 0, 24)

    def contexts(part):
        return [each for at in part for each in re.findall(".{10}-.{10}", pairs[at].seq)]

    known = set(contexts(split.train))
    leak = np.mean([each in known for each in contexts(split.test)])
    assert split.summary["leak_share"] == pytest.approx(leak) and leak > 0.5


@pytest.mark.parametrize(("chromosomes", "unit"), [(20, "chrom"), (2, "gene")])
def test_unseen_keeps_whole_units_apart(tmp_path, chromosomes, unit):
    dataset = make_dataset(tmp_path, random_pairs(chromosomes))
    split = unseen_split(dataset, 1)
    parts = [set(dataset.records[unit][part]) for part in (split.train, split.valid, split.test)]
    assert all(parts) and sum(map(len, parts)) == dataset.records[unit].n_unique()
    assert 0.05 <= len(split.test) / len(dataset) <= 0.15
    assert split.summary["leak_share"] == 0
    split.save(dataset, tmp_path / "split.json")
    assert Split.load(dataset, tmp_path / "split.json").sha256 == unseen_split(dataset, 1).sha256


def test_unseen_removes_near_copies(tmp_path):
    pairs = list(random_pairs(10))
    # A base changed beside every junction hides the copy from the comparison of sites.
    paralogue = re.sub("(.)-", lambda base: "CA"[base[1] == "C"] + "-", pairs[0].seq)
    pairs += [
        Pair("paralogue", "p", "10", paralogue),
        Pair("retro", "r", "10", pairs[3].seq.replace("-", "")),
    ]
    dataset = make_dataset(tmp_path, pairs)
    split = unseen_split(dataset, 1, test=["chr10"], valid=["9"])
    assert split.summary["near_copies"] == 2
    assert set(dataset.records["id"][split.test]) == {p.id for p in pairs[:-2] if p.chrom == "10"}


def test_split_refusals(junctions, sites, tmp_path, fail):
    out = ["-o", tmp_path / "out"]
    assert "no contig Z" in fail("split", junctions[0], "--test", "Z", *out)
    assert "both test and validation" in fail("split", junctions[0], "--test=1", "--valid=1", *out)
    assert "another dataset" in fail("evaluate", sites[0], junctions[1], "--model=lookup", *out)
    make_dataset(tmp_path, random_pairs(1, genes=1))
    assert "too little data" in fail("split", tmp_path / "dataset", *out)


@given(st.text("ACGTN", min_size=1, max_size=30), st.text("ACGT", min_size=1, max_size=30))
def test_a_sites_key_is_its_contexts_key(left, right):
    example = Pair("", "", "", f"{left}-{right}").example()
    assert overlap.site_keys(example).tolist() == [
        overlap.context_keys(example.bases)[len(left) - 1]
    ]


def test_genes_merge_isoforms_and_read_five_to_three(genes, sites):
    isoforms = {group[0].gene: group for group in group_by_gene(read_annotation(genes[1]))}
    ends, codons = [], []
    for example in Dataset(sites[0]).examples():
        text = decode(example.bases)
        acceptors, donors = np.flatnonzero(example.labels & 1), np.flatnonzero(example.labels & 2)
        assert len(donors) == len({site for each in isoforms[example.gene] for site in each.donors})
        ends += [text[at - 2 : at] == "AG" for at in acceptors]
        ends += [text[at + 1 : at + 3] == "GT" for at in donors]
        codons += [
            text[at : at + 3] for at in np.flatnonzero(example.labels >> REGION_SHIFT == CODON)
        ]
    assert np.mean(ends) > 0.95
    assert np.isin(codons, ["TAA", "TAG", "TGA"]).mean() < 0.01


def test_statistics_match_counts_made_on_the_text(junctions, tmp_path):
    marked = [pair.seq for pair in read_pairs(junctions[0].parent / "pairs.tsv")]
    plain = [seq.replace("-", "") for seq in marked]
    counts = count(Dataset(junctions[0]))
    assert counts.bases.tolist() == ["".join(plain).count(letter) for letter in "ATCGN"]
    assert counts.around_sites[7].tolist() == [" ".join(marked).count(f"{b}-") for b in "ATCGN"]
    assert counts.rule_hits == len(re.findall("(?=GTAG)", " ".join(plain)))
    assert counts.rule_true == " ".join(marked).count("GT-AG")
    assert counts.sites_by_slot.sum() == "".join(marked).count("-")
    (tmp_path / "s.json").write_text(
        json.dumps({"kept": 1, "dropped": {}, "intron_ends": {"GT-AG": 9}})
    )
    succeed("statistics", junctions[0], "--summary", tmp_path / "s.json", "-o", tmp_path)
    table = pd.read_csv(tmp_path / "counts.tsv", sep="\t", index_col=0)
    assert table.loc["Sequences"].tolist() == [str(len(marked)), "110,371"]
    assert len(list(tmp_path.glob("figure?.png"))) == 4


def test_a_split_edited_to_leak_is_refused(junctions, tmp_path, fail):
    content = json.loads(junctions[1].read_text())
    content["train"].append(content["test"][0])
    (tmp_path / "split.json").write_text(json.dumps(content))
    message = fail("train", junctions[0], tmp_path / "split.json", "-o", tmp_path / "model")
    assert "in another part too" in message
