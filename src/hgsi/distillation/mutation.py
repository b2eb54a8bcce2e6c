"""Mutated copies of genes: new sequence, dense with sites and near misses, for teachers to label.

Real genes hold few weak sites and almost no pseudoexons, yet those are what variants make.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import CODON, REGION_SHIFT, SITES, Example, Piece
from hgsi.genome.alphabet import UNKNOWN, A, Bases, G, T, padded_slice

Positions = NDArray[np.int64]

KEPT = (120, 500)  # bases on each side of a site, at least and at most
DEEP_PIECE = (300, 900)
DEEP_PIECES = 0.2  # for each site
RECOMBINED = 0.3  # of coding exons
RATES = (0.003, 0.04)  # of substitution
RATE_STRETCH = 2000  # bases that share a rate
WEAKENED = 0.1  # of sites
NUDGE_STRETCH = 700  # bases for each nudge, of each kind of site
BLOCK = 1 << 20

# The bases that make a site, counted from its exonic base: an acceptor's, then a donor's.
MOTIFS = (np.arange(-20, 2), np.arange(-2, 7))


@dataclass
class Consensus:
    """For each kind of site, the log-frequency of each base at each place of its motif."""

    weights: list[NDArray[np.float32]]

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "Consensus":
        """Counted from the species' own sites."""
        counts = [np.ones((len(motif), UNKNOWN + 1)) for motif in MOTIFS]
        for example in examples:
            for channel, motif in enumerate(MOTIFS):
                sites = np.flatnonzero(example.labels & (1 << channel))
                letters = example.bases.take(sites[:, None] + motif, mode="clip")
                np.add.at(counts[channel], (np.arange(len(motif)), letters), 1)
        shares = (each / each.sum(axis=1, keepdims=True) for each in counts)
        # The floor lets a site that lacks one base of its GT or AG still count as a near miss.
        return cls([np.log(each + 0.005).astype(np.float32) for each in shares])


def mutated_copy(
    examples: Iterable[Example], consensus: Consensus, rng: np.random.Generator
) -> Piece:
    """The genes, condensed and joined, then recombined and mutated."""
    condensed = Piece.joined([_condensed(example, rng) for example in examples])
    original = _recombined(condensed, rng)
    bases = original.bases.copy()
    for start in range(0, len(bases), BLOCK):
        block, labels = bases[start : start + BLOCK], original.labels[start : start + BLOCK]
        _substitute(block, labels, rng)
        for motif, weights in zip(MOTIFS, consensus.weights, strict=True):
            _nudge(block, len(motif), weights, rng)
    # Teachers take a new stop codon for a lost exon, which the student must not learn.
    codons = whole_codons(original.labels)[:, None] + np.arange(3)
    stops = codons[is_stop(bases[codons])]
    bases[stops] = original.bases[stops]
    return Piece(np.where(original.bases == UNKNOWN, original.bases, bases), original.labels)


def whole_codons(labels: NDArray[np.uint8]) -> Positions:
    """The starts of the codons that no intron divides."""
    regions = labels >> REGION_SHIFT
    return np.flatnonzero((regions[:-2] == CODON) & (regions[2:] == CODON + 2))


def is_stop(codons: Bases) -> NDArray[np.bool_]:
    """Whether each row is TAA, TAG or TGA."""
    first, second, third = np.moveaxis(codons, -1, 0)
    ends_in_purine = (second == A) & ((third == A) | (third == G))
    stop: NDArray[np.bool_] = (first == T) & (ends_in_purine | (second == G) & (third == A))
    return stop


def _condensed(example: Example, rng: np.random.Generator) -> Piece:
    """The neighbourhood of each site, and a few pieces from anywhere in the gene."""
    first, last = example.flank, len(example.bases) - example.flank
    sites = first + np.flatnonzero(example.labels[first:last] & SITES)
    before, after = rng.integers(*KEPT, size=(2, len(sites)))
    deep = rng.integers(first, last, size=rng.poisson(DEEP_PIECES * len(sites)))
    starts = np.concatenate([sites - before, deep]).clip(0)
    ends = np.concatenate([sites + after, deep + rng.integers(*DEEP_PIECE, size=len(deep))])
    kept = np.zeros(len(example.bases), np.bool_)
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        kept[start:end] = True
    return Piece(example.bases[kept], example.labels[kept])


def _recombined(sequence: Piece, rng: np.random.Generator) -> Piece:
    """New exons, each the start of one and the end of another, joined in frame."""
    codons = whole_codons(sequence.labels)
    exons = np.split(codons, np.flatnonzero(np.diff(codons) > 3) + 1)
    cuts = [int(rng.choice(exon)) for exon in exons if len(exon) and rng.random() < RECOMBINED]
    edges = [0, *cuts, len(sequence.bases)]
    order = rng.permutation(len(edges) - 1)
    return Piece.joined([sequence.cut(edges[at], edges[at + 1]) for at in order])


def _substitute(bases: Bases, labels: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """Anywhere, and more often in sites, whose weakening is what wakes cryptic ones."""
    lowest, highest = np.log(RATES)
    rates = np.exp(rng.uniform(lowest, highest, size=len(bases) // RATE_STRETCH + 1))
    changed = rng.random(len(bases)) < np.repeat(rates, RATE_STRETCH)[: len(bases)]
    for channel, motif in enumerate(MOTIFS):
        sites = np.flatnonzero(labels & (1 << channel))
        weakened = sites[rng.random(len(sites)) < WEAKENED]
        changed.put(weakened + rng.choice(motif, len(weakened)), True, mode="clip")
    bases[changed] = (bases[changed] + rng.integers(1, 4, np.count_nonzero(changed))) % 4


def _nudge(bases: Bases, size: int, weights: NDArray[np.float32], rng: np.random.Generator) -> None:
    """In each stretch, find a place that one change would make a strong site, and change it."""
    count = len(bases) // NUDGE_STRETCH * NUDGE_STRETCH
    padded = padded_slice(bases, 0, count + size)
    shortfalls = weights.max(axis=1, keepdims=True) - weights
    total, worst = np.zeros((2, count), np.float32)
    for place, shortfall in enumerate(shortfalls):
        lost = shortfall[padded[place : place + count]]
        total += lost
        np.maximum(worst, lost, out=worst)
    # The noise keeps every copy from choosing the same places.
    remaining = total - worst - 0.7 * rng.gumbel(size=count)
    starts = remaining.reshape(-1, NUDGE_STRETCH).argmin(axis=1)
    starts += np.arange(0, count, NUDGE_STRETCH)
    letters = padded[starts[:, None] + np.arange(size)]
    places = shortfalls[np.arange(size), letters].argmax(axis=1)
    bases.put(starts + places, weights[places, :UNKNOWN].argmax(axis=1), mode="clip")
