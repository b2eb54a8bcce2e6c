"""The counts behind the paper's section 4.1 and Figures 5 to 8."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.shards import Dataset
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import LETTERS, UNKNOWN, A, G, T
from hgsi.genome.vocabulary import K, token_count
from hgsi.pools import pools

Counts = NDArray[np.int64]

OFFSETS = np.arange(-7, 8)  # 0 is the base left of the marker
POOL_BASES = 1 << 20


@dataclass
class Statistics:
    lengths: Counts
    sites: Counts  # for each sequence
    bases: Counts  # for each letter
    around_sites: Counts  # [offset, letter]
    sites_by_slot: Counts
    tokens: int
    rule_hits: int  # positions with GT on their left and AG on their right
    rule_true: int


def count(dataset: Dataset) -> Statistics:
    if dataset.task != "junction":
        raise HgsiError("these statistics describe pairs, and this is a dataset of genes")
    lengths, sites = (dataset.records[column].to_numpy() for column in ("length", "sites"))
    letters, slots = np.zeros(len(LETTERS), np.int64), np.zeros(K, np.int64)
    around = np.zeros((len(OFFSETS), len(LETTERS)), np.int64)
    hits = true = 0
    for pool in pools(dataset.examples(), POOL_BASES):
        # Unknown bases between the sequences keep each one's neighbourhoods to itself.
        gap = np.full(len(OFFSETS), UNKNOWN, np.uint8)
        bases = np.concatenate([gap, *(part for each in pool for part in (each.bases, gap))])
        labels = np.concatenate([gap, *(part for each in pool for part in (each.labels, gap))])
        at = np.flatnonzero(labels & 1 > 0)
        letters[:UNKNOWN] += [np.count_nonzero(bases == letter) for letter in range(UNKNOWN)]
        around += (bases[at[:, None] + OFFSETS, None] == np.arange(len(LETTERS))).sum(axis=0)
        rule = (bases[:-3] == G) & (bases[1:-2] == T) & (bases[2:-1] == A) & (bases[3:] == G)
        hits += int(np.count_nonzero(rule))
        true += int(np.count_nonzero(rule[at - 1]))
        sizes = np.array([len(each.bases) for each in pool])
        starts = np.cumsum(sizes + len(gap)) - sizes
        owner = np.searchsorted(starts, at, side="right") - 1
        place = at - starts[owner]
        slots += np.bincount(np.where(place < sizes[owner] // K * K, place % K, 0), minlength=K)
    letters[UNKNOWN] = lengths.sum() - letters.sum()
    tokens = sum(map(token_count, lengths.tolist()))
    return Statistics(lengths, sites, letters, around, slots, tokens, hits, true)
