"""Which genes a model has seen. It remembers the last 16 bases of each exon that it learnt from.

Those are the same in either task, in any build, and under any name for the gene or its contig.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import Piece, opposite_strand
from hgsi.dataset.overlap import contains
from hgsi.dataset.shards import Dataset

ExonEnds = NDArray[np.uint32]
"""Sorted and distinct, at two bits a base."""

LENGTH = 16
SEEN_SHARE = 0.5  # of a gene's exons


def learnt_from(dataset: Dataset, numbers: Iterable[int]) -> ExonEnds:
    """Of every label that training could use: those in the flanks and on the other strand too."""
    ends = [np.empty(0, np.uint32)]
    for example in dataset.examples(numbers):
        piece = Piece(example.bases, example.labels)
        ends.append(_exon_ends(piece, dataset.channels))
        if dataset.task == "site":
            ends.append(_exon_ends(opposite_strand(piece), dataset.channels))
    return np.unique(np.concatenate(ends))


def have_been_seen(known: ExonEnds, dataset: Dataset, numbers: Iterable[int]) -> NDArray[np.bool_]:
    """For each record, whether half of its exons or more are known."""
    seen = []
    for example in dataset.examples(numbers):
        piece = Piece(example.bases, example.labels)
        scored = piece.cut(example.flank, len(example.bases) - example.flank)
        ends = _exon_ends(scored, dataset.channels)
        seen.append(len(ends) > 0 and contains(known, ends).mean() >= SEEN_SHARE)
    return np.array(seen, np.bool_)


def _exon_ends(piece: Piece, channels: int) -> NDArray[np.uint32]:
    # A task's last channel is the one that ends an exon: the junction, or the donor.
    ends = np.flatnonzero(piece.labels & (1 << (channels - 1)))
    letters = piece.bases[ends[ends >= LENGTH - 1, None] - np.arange(LENGTH)]
    keys: NDArray[np.uint32] = ((letters % 4) @ 4 ** np.arange(LENGTH)).astype(np.uint32)
    return keys
