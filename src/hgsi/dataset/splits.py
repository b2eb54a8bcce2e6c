"""Dividing a dataset into training, validation and test parts."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hgsi.dataset import overlap
from hgsi.dataset.example import Place
from hgsi.dataset.exposure import ExonEnds, have_been_seen, learnt_from
from hgsi.dataset.shards import Dataset
from hgsi.errors import HgsiError
from hgsi.files import expecting, read_json, write_json
from hgsi.genome.contigs import ContigNames, is_organelle
from hgsi.provenance import versions

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
PARTS = ("train", "valid", "test")
SHARES = {"test": 0.1, "valid": 0.05}
FEWEST_CHROMOSOMES = 5
BLOCKS = 40
# A quarter of 20-mers survive in a copy of 93% identity.
NEAR_COPY_KMERS = 0.25
NEAR_COPY_SITES = 0.5

Numbers = NDArray[np.int64]


@dataclass
class Split:
    """Record numbers for each part, and how they were chosen."""

    method: str
    train: Numbers
    valid: Numbers
    test: Numbers
    summary: dict[str, Any]

    def save(self, dataset: Dataset, path: Path) -> None:
        parts = {part: dataset.records["id"][self.part(part)].to_list() for part in PARTS}
        header = {"format": FORMAT_VERSION, "method": self.method, "dataset": dataset.sha256}
        write_json(path, header | {"versions": versions(), "summary": self.summary} | parts)

    @classmethod
    def load(cls, dataset: Dataset, path: Path) -> "Split":
        content = read_json(path)
        numbers = {name: number for number, name in enumerate(dataset.records["id"])}
        with expecting(path, "a split"):
            if content["format"] > FORMAT_VERSION:
                raise HgsiError(f"{path} was written by a newer hgsi. Please upgrade.")
            if content["dataset"] != dataset.sha256:
                raise HgsiError(f"{path} is a split of another dataset")
            if leaked := set(content["test"]) & {*content["train"], *content["valid"]}:
                raise HgsiError(f"{path} lists the test sequence {min(leaked)} in another part too")
            train, valid, test = (
                np.array([numbers[name] for name in content[part]], np.int64) for part in PARTS
            )
            return cls(content["method"], train, valid, test, content["summary"])

    def part(self, name: str) -> Numbers:
        numbers: Numbers = getattr(self, name)
        return numbers

    @property
    def sha256(self) -> str:
        return hashlib.sha256(repr([self.part(p).tolist() for p in PARTS]).encode()).hexdigest()


def paper_split(dataset: Dataset, seed: int) -> Split:
    """A random tenth of the records, as in the paper. Isoforms of a gene land on both sides."""
    order = np.random.default_rng(seed).permutation(len(dataset))
    test, train = map(np.sort, np.split(order, [max(1, round(SHARES["test"] * len(dataset)))]))
    notes = {"seed": seed, "held_out": "a random 10% of the sequences"}
    return _finished(dataset, Split("paper", train, train[:0], test, notes))


def unseen_split(
    dataset: Dataset,
    seed: int,
    test: Sequence[str] = (),
    valid: Sequence[str] = (),
    avoid: ExonEnds | None = None,
) -> Split:
    """Whole chromosomes, or else blocks of genes, less what training would give away.

    `avoid` is what a model that is to be fine-tuned has seen. None of that is tested on, unless
    too little else is left. `hgsi evaluate` then says so.
    """
    rng = np.random.default_rng(seed)
    chroms = dataset.records["chrom"].to_numpy()
    contigs = ContigNames(chroms)
    named = {
        part: [contigs.require(name, "the dataset") for name in names]
        for part, names in (("test", test), ("valid", valid))
    }
    if both := set(named["test"]) & set(named["valid"]):
        raise HgsiError(f"chromosome {min(both)} cannot be both test and validation data")
    parts = np.full(len(dataset), "train")
    for part, names in named.items():
        parts[np.isin(chroms, names)] = part
    genes = gene_numbers(dataset)
    # Organelles have few introns, and not the usual kind.
    nuclear = ~np.isin(chroms, [name for name in contigs.names if is_organelle(name)])
    seen = np.zeros(len(dataset), np.bool_)
    if avoid is not None and len(avoid):
        seen = have_been_seen(avoid, dataset, range(len(dataset)))
        testable = parts == "test" if named["test"] else parts == "train"
        if seen[testable].mean() > 1 - sum(SHARES.values()):
            log.warning("The model has seen nearly all of these genes: no test will be unseen")
            seen[:] = False
    held_out = {}
    for part, share in SHARES.items():
        free = (parts == "train") & ~seen
        if not named[part] and len(set(chroms)) >= FEWEST_CHROMOSOMES:
            named[part] = _draw(chroms[free & nuclear], share * len(dataset), rng)
        if named[part]:
            parts[np.isin(chroms, named[part])] = part
            held_out[part] = "chromosomes " + ", ".join(sorted(named[part])[:12])
        else:
            blocks = genes * BLOCKS // (genes.max() + 1)
            chosen = _draw(blocks[free], share * len(dataset), rng) or blocks[free][:1].tolist()
            parts[free & np.isin(blocks, chosen)] = part
            held_out[part] = "blocks of neighbouring genes"

    train, valid_part, test_part = (np.flatnonzero(parts == part) for part in PARTS)
    copies = _near_copies(dataset, genes, train, np.flatnonzero(parts != "train"))
    valid_part = np.setdiff1d(valid_part, copies)
    learnt = np.concatenate([train, valid_part])
    known = have_been_seen(learnt_from(dataset, learnt), dataset, test_part) | seen[test_part]
    copies = np.union1d(copies, test_part[known | _within_reach(dataset, learnt, test_part)])
    notes = {
        "seed": seed,
        "held_out": f"{held_out['test']} (test) and {held_out['valid']} (validation)",
        "near_copies": len(copies),
    }
    test_part = np.setdiff1d(test_part, copies)
    return _finished(dataset, Split("unseen", train, valid_part, test_part, notes))


def gene_numbers(dataset: Dataset) -> Numbers:
    """Number genes along the chromosomes. Without names, records that share sites are a gene."""
    records = dataset.records
    if (records["gene"] == "").any():
        return overlap.families(dataset.examples())
    first = records.with_row_index().select(pl.col("index").min().over("gene").rank("dense"))
    return first["index"].to_numpy().astype(np.int64) - 1


def _draw(units: NDArray[Any], wanted: float, rng: np.random.Generator) -> list[Any]:
    """Whole units that hold about `wanted` records, or none if they are too coarse for that."""
    names, sizes = np.unique(units, return_counts=True)
    chosen, total = [], 0
    for index in rng.permutation(len(names)):
        if total < 0.9 * wanted and total + sizes[index] <= 1.5 * wanted:
            chosen.append(names[index])
            total += sizes[index]
    return chosen if total >= wanted / 2 else []


def _near_copies(dataset: Dataset, genes: Numbers, train: Numbers, held_out: Numbers) -> Numbers:
    copied = np.isin(genes[held_out], genes[train])
    tests = {overlap.sampled_kmers: NEAR_COPY_KMERS, overlap.site_keys: NEAR_COPY_SITES}
    for keys_of, limit in tests.items():
        known = overlap.collect(map(keys_of, dataset.examples(train)))
        for index, keys in enumerate(map(keys_of, dataset.examples(held_out))):
            copied[index] |= len(keys) > 0 and overlap.contains(known, keys).mean() >= limit
    return held_out[copied]


def _within_reach(dataset: Dataset, learnt: Numbers, tested: Numbers) -> NDArray[np.bool_]:
    """Which tested genes overlap a learnt one or its flanks, whose labels training uses too."""
    if dataset.task != "site":
        return np.zeros(len(tested), np.bool_)
    records = dataset.records
    places = [Place.of(name, chrom) for name, chrom in records["id", "chrom"].iter_rows()]
    # Giving each contig its own stretch of one number line needs only one search.
    offsets = records["chrom"].rank("dense").to_numpy().astype(np.int64) << 40
    starts, ends = np.array([(place.start, place.end) for place in places]).T + offsets
    flanks = records["flank"].to_numpy()
    begun = np.searchsorted(np.sort((starts - flanks)[learnt]), ends[tested])
    finished = np.searchsorted(np.sort((ends + flanks)[learnt]), starts[tested], side="right")
    overlapping: NDArray[np.bool_] = begun > finished
    return overlapping


def _finished(dataset: Dataset, split: Split) -> Split:
    """Check that there is something to learn and to test, and measure the leak."""
    known = overlap.collect(map(overlap.site_keys, dataset.examples(split.train)))
    tested = overlap.collect(map(overlap.site_keys, dataset.examples(split.test)))
    if not len(known) or not len(tested):
        raise HgsiError(
            f"too little data to split: of {len(dataset)} sequences, the "
            f"{'test' if len(known) else 'training'} part would have none with a splice site"
        )
    split.summary |= {
        "sequences": {part: len(split.part(part)) for part in PARTS},
        "test_sites": len(tested),
        "leak_share": float(overlap.contains(known, tested).mean()),
    }
    return split


def all_test(dataset: Dataset) -> Split:
    """For testing a finished model on data that was gathered for that purpose."""
    everything = np.arange(len(dataset))
    sites = int(dataset.records["sites"].sum())
    if not sites:
        raise HgsiError("the dataset has no splice sites to test on")
    summary = {"held_out": "the whole dataset", "test_sites": sites}
    return Split("all", everything[:0], everything[:0], everything, summary)
