"""Candidate stems: the vertices of the graph."""

from typing import NamedTuple

import numpy as np

from hgsi.genome.alphabet import Bases
from hgsi.motifs.energy import PAIR_KIND, STACK, Floats
from hgsi.motifs.structure import Pair

SHORTEST_STEM = 3
# A helix is offered at each of these probabilities, so the search can pick where it ends.
LEVELS = (0.03, 0.2, 0.45)
BASES_PER_CANDIDATE = 3


class Stem(NamedTuple):
    """`length` stacked pairs, of which (first, last) is the outermost. 0-based."""

    first: int
    last: int
    length: int

    @property
    def pairs(self) -> list[Pair]:
        return [(self.first + step, self.last - step) for step in range(self.length)]

    def values(self, matrix: Floats) -> Floats:
        steps = np.arange(self.length)
        return matrix[..., self.first + steps, self.last - steps]


def candidate_stems(probability: Floats) -> list[Stem]:
    """The longest runs of likely pairs, likeliest first."""
    stems = set()
    for level in LEVELS:
        likely = np.pad(probability > level, 1)
        for first, last in np.argwhere(likely[1:-1, 1:-1] & ~likely[:-2, 2:]).tolist():
            length = 1
            while likely[first + length + 1, last - length + 1]:
                length += 1
            if length >= SHORTEST_STEM:
                stems.add(Stem(first, last, length))
    ranked = sorted(stems, key=lambda stem: (-stem.values(probability).sum(), stem))
    return ranked[: len(probability) // BASES_PER_CANDIDATE]


def stacking_energy(stem: Stem, bases: Bases) -> float:
    left, right = bases[np.transpose(stem.pairs)]
    return float(STACK[PAIR_KIND[left, right][:-1], PAIR_KIND[right, left][1:]].sum())
