"""Nearest-neighbour free energies in kcal/mol at 37 °C.

Stacks and loop lengths are Turner's 2004 values. Mismatches and dangling bases are rounded
averages: the consensus of several molecules matters more than the last decimal of one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsi.genome.alphabet import UNKNOWN, A, Bases, C, G, T

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

THERMAL_ENERGY = 0.6163
SHORTEST_HAIRPIN = 3
LONGEST_INTERIOR = 30

# Pair kinds are 1 to 6; 0 is no pair.
PAIR_KIND = np.zeros((5, 5), np.intp)
PAIR_KIND[[C, G, G, T, A, T], [G, C, T, G, T, A]] = range(1, 7)

# STACK[kind of (i, j), kind of (j - 1, i + 1)]
STACK = np.zeros((7, 7))
STACK[1:, 1:] = [
    [-2.4, -3.3, -2.1, -1.4, -2.1, -2.1],
    [-3.3, -3.4, -2.5, -1.5, -2.2, -2.4],
    [-2.1, -2.5, 1.3, -0.5, -1.4, -1.3],
    [-1.4, -1.5, -0.5, 0.3, -0.6, -1.0],
    [-2.1, -2.2, -1.4, -0.6, -1.1, -0.9],
    [-2.1, -2.4, -1.3, -1.0, -0.9, -1.3],
]
HAIRPIN = [np.inf, np.inf, np.inf, 5.4, 5.6, 5.7, 5.4, 6.0, 5.5, 6.4]
BULGE = [0.0, 3.8, 2.8, 3.2, 3.6, 4.0, 4.4]
INTERIOR = [0.0, 0.0, 0.7, 1.4, 1.1, 2.0, 2.0, 2.1, 2.3, 2.4, 2.5]
MULTILOOP, BRANCH = 9.3, -0.9

HAIRPIN_MISMATCH = np.zeros((5, 5))
HAIRPIN_MISMATCH[[G, G, T], [A, G, T]] = -0.9, -0.8, -0.6
INTERIOR_MISMATCH = np.zeros((5, 5))
INTERIOR_MISMATCH[[A, G, G, T], [G, A, G, T]] = -0.8, -1.0, -1.0, -0.6


class Loops(NamedTuple):
    """One molecule's Boltzmann factors. Matrices are indexed by the pair (i, j) unless noted."""

    kind: Integers
    stack: Floats  # by two pair kinds
    size: Floats  # of a bulge or interior loop, by its unpaired bases on each side
    hairpin: Floats
    helix_end: Floats
    mismatch: Floats  # [i, j] faces inwards from the pair, and [j, i] outwards
    exterior: Floats
    branch: Floats
    multiloop: Floats


def loop_factors(bases: Bases, softening: float = 1.0) -> Loops:
    """A `softening` below 1 flattens the ensemble, as a higher temperature would."""
    kind = PAIR_KIND[np.ix_(bases, bases)]
    weak = kind > 2
    padded = np.pad(bases, 2, constant_values=UNKNOWN)
    following, preceding = padded[3:-1], padded[1:-3]
    neighbours = np.ix_(following, preceding)
    positions = np.arange(len(bases))
    enclosed = np.maximum(positions - positions[:, None] - 1, 0)

    hairpin = _by_length(HAIRPIN, enclosed) + np.where(
        enclosed > SHORTEST_HAIRPIN, np.where(weak, -0.3, -1.4) + HAIRPIN_MISMATCH[neighbours], 0
    )
    hairpin += 0.5 * (weak & (enclosed == SHORTEST_HAIRPIN))
    uncg = np.outer(following == T, (padded[:-4] == C) & (preceding == G)) & (enclosed == 4)
    hairpin -= 1.0 * uncg

    # A purine stacks better than a pyrimidine on the 3' end of a helix.
    purine = np.isin(following, (A, G))[:, None]
    dangle = np.where(weak, 0.5 - 0.7 - 0.3 * purine, -1.0 - 0.5 * purine)

    left, right = np.indices((LONGEST_INTERIOR + 1,) * 2)
    size = np.where(
        (left == 0) | (right == 0),
        _by_length(BULGE, left + right),
        _by_length(INTERIOR, left + right) + np.minimum(0.6 * abs(left - right), 3),
    )
    mismatch = 0.7 * weak + INTERIOR_MISMATCH[neighbours]
    energies = (STACK, size, hairpin, 0.5 * weak, mismatch)
    branches = (dangle.T, dangle.T + BRANCH, dangle + BRANCH + MULTILOOP)
    slope = -softening / THERMAL_ENERGY
    return Loops(kind, *(np.exp(slope * energy, order="C") for energy in energies + branches))


def _by_length(measured: list[float], lengths: Integers) -> Floats:
    """Measured loop energies, continued by Jacobson and Stockmayer's logarithm."""
    last = len(measured) - 1
    beyond = 1.75 * THERMAL_ENERGY * np.log(np.maximum(lengths / last, 1))
    return np.asarray(np.take(measured, lengths, mode="clip") + beyond)
