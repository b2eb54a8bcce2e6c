"""What a set of molecules says about each base pair, with folding and alignment refined in turn.

Pairing probabilities guide the alignments, and each molecule is then folded again under what the
others' pairs, carried over by those alignments, suggest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from hgsi.genome.alphabet import UNKNOWN, Bases
from hgsi.motifs.alignment import SUBSTITUTION, match_probabilities
from hgsi.motifs.energy import PAIR_KIND, Floats, loop_factors
from hgsi.motifs.folding import pair_probabilities

ROUNDS = 3
SOFTENING = 0.75  # leaves room for the consensus to overrule the energies
# Log odds added to a match whose bases pair in the same direction, and whose partners match.
PROFILE_BONUS, PARTNER_BONUS = 0.5, 1.5
# Log weight of a pair by its support in the other molecules.
CONSENSUS_POWER, NEUTRAL_CONSENSUS = 0.6, 0.4
COVARIATION_BONUS, CONFLICT_PENALTY = 2.0, 1.5
NEGLIGIBLE = 1e-4

CAN_PAIR = (PAIR_KIND > 0).astype(np.float32)


class PairMaps(NamedTuple):
    """One molecule's low-level heuristics, each a matrix over its pairs i < j."""

    alone: Floats  # probability when folded by itself
    folded: Floats  # probability when folded under the consensus
    consensus: Floats  # the other molecules' `folded`, carried over
    nested: Floats  # the geometric mean of those two
    second_fold: Floats  # as `nested`, among the bases which that leaves free: pseudoknots
    covariation: Floats  # changed bases that still pair in the others
    conflict: Floats  # share of the others that cannot pair here


@dataclass
class Evidence:
    molecules: Sequence[Bases]
    maps: list[PairMaps]
    matches: Floats  # between any two bases of the molecules laid end to end
    homology: Floats  # log odds that two molecules are related


def spans(molecules: Sequence[Bases]) -> list[slice]:
    """Where each molecule lies when all are laid end to end."""
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, molecules)]).tolist())]


def gather_evidence(molecules: Sequence[Bases]) -> Evidence:
    loops = [loop_factors(bases, SOFTENING) for bases in molecules]

    def fold(priors: Sequence[Floats]) -> list[Floats]:
        return list(map(pair_probabilities, loops, priors))

    alone = folded = fold([np.ones(each.kind.shape) for each in loops])
    # Later rounds flatter unrelated molecules, so homology is judged once.
    matches, homology = _align(molecules, folded, None)
    for round_ in range(ROUNDS):
        if round_:
            matches, _ = _align(molecules, folded, matches)
        panel = _Panel(molecules, matches, homology)
        folded = fold(panel.priors(folded))
    consensus = panel.carry_over(folded)
    nested = _geometric_means(folded, consensus)

    free = [np.maximum(1 - pairs.sum(0) - pairs.sum(1), 0) ** 2 for pairs in nested]
    masks = [np.outer(share, share) for share in free]
    second = fold(list(map(np.multiply, masks, panel.substitution_priors)))
    second = fold(list(map(np.multiply, masks, panel.priors(second))))
    second = _geometric_means(second, panel.carry_over(second))

    maps = map(
        PairMaps, alone, folded, consensus, nested, second, panel.covariation, panel.conflict
    )
    return Evidence(molecules, list(maps), matches, homology)


def _geometric_means(first: list[Floats], second: list[Floats]) -> list[Floats]:
    return [np.sqrt(a * b) for a, b in zip(first, second, strict=True)]


def _align(
    molecules: Sequence[Bases], pairing: list[Floats], previous: Floats | None
) -> tuple[Floats, Floats]:
    """All match probabilities, made consistent through third molecules, and the homologies."""
    where = spans(molecules)
    couples = list(combinations(range(len(molecules)), 2))
    roots = [np.sqrt(pairs * (pairs > NEGLIGIBLE)) for pairs in pairing]
    profiles = [
        np.sqrt(np.clip([pairs.sum(1), pairs.sum(0), 1 - pairs.sum(0) - pairs.sum(1)], 0, 1))
        for pairs in pairing
    ]
    matches = np.eye(where[-1].stop, dtype=np.float32)
    homology = np.zeros((len(molecules),) * 2)

    def store(a: int, b: int, block: Floats) -> None:
        block[block < NEGLIGIBLE] = 0
        matches[where[a], where[b]], matches[where[b], where[a]] = block, block.T

    for a, b in couples:
        likeness = profiles[a].T @ profiles[b]
        bonus = PROFILE_BONUS * (likeness - likeness.mean())
        if previous is not None:
            block = previous[where[a], where[b]]
            partners = roots[a] @ block @ roots[b].T + roots[a].T @ block @ roots[b]
            bonus += PARTNER_BONUS * np.minimum(partners, 1)
        odds = SUBSTITUTION[molecules[a]][:, molecules[b]] * np.exp(bonus)
        block, homology[a, b] = match_probabilities(odds)
        store(a, b, block)

    through_third = matches @ matches.T
    for a, b in couples:
        # Averaging blurs the matches; squaring and renormalising sharpens them again.
        block = (through_third[where[a], where[b]] / len(molecules)) ** 2
        store(a, b, block / np.sqrt(np.outer(block.sum(1) + 0.02, block.sum(0) + 0.02)))
    return matches, homology + homology.T


class _Panel:
    """Each molecule as the others see it. Near copies and strangers have little say."""

    def __init__(self, molecules: Sequence[Bases], matches: Floats, homology: Floats) -> None:
        where = spans(molecules)
        letters = [np.eye(UNKNOWN + 1, dtype=np.float32)[bases] for bases in molecules]
        related = 0.6 + 0.5 * np.tanh(homology / 2)
        self.voters: list[list[tuple[int, float, Floats]]] = []
        self.covariation: list[Floats] = []
        self.conflict: list[Floats] = []
        for a, own in enumerate(letters):
            others = [b for b in range(len(molecules)) if b != a]
            blocks = [matches[where[a], where[b]] for b in others]
            aligned = np.stack(
                [block @ letters[b] for b, block in zip(others, blocks, strict=True)]
            )
            identity = (aligned * own).sum((1, 2)) / (aligned.sum((1, 2)) + NEGLIGIBLE)
            say = ((1.1 - identity) * related[a, others]).astype(np.float32)
            say /= say.sum()
            self.voters.append(list(zip(others, say.tolist(), blocks, strict=True)))

            weighted, axes = aligned * say[:, None, None], ((0, 2), (0, 2))
            changed = np.tensordot((weighted * (1 - own)) @ CAN_PAIR, aligned, axes)
            self.covariation.append(changed + changed.T)
            self.conflict.append(np.tensordot(weighted @ (1 - CAN_PAIR), aligned, axes))
        self.substitution_priors = [
            np.exp(COVARIATION_BONUS * covariation - CONFLICT_PENALTY * conflict)
            for covariation, conflict in zip(self.covariation, self.conflict, strict=True)
        ]

    def carry_over(self, pairing: list[Floats]) -> list[Floats]:
        # Tiny values would make subnormal products, which are slow.
        pairing = [pairs * (pairs > NEGLIGIBLE**2) for pairs in pairing]
        return [
            np.sum([say * block @ pairing[b] @ block.T for b, say, block in voters], axis=0)
            for voters in self.voters
        ]

    def priors(self, pairing: list[Floats]) -> list[Floats]:
        return [
            prior * ((consensus + 0.01) / NEUTRAL_CONSENSUS) ** CONSENSUS_POWER
            for prior, consensus in zip(
                self.substitution_priors, self.carry_over(pairing), strict=True
            )
        ]
