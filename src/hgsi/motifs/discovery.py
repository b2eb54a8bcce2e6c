"""From molecules to their shared motifs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import Bases
from hgsi.motifs.energy import Floats
from hgsi.motifs.evidence import Evidence, gather_evidence, spans
from hgsi.motifs.graph import Cliques, find_cliques
from hgsi.motifs.search import search
from hgsi.motifs.stems import Stem
from hgsi.motifs.structure import Pair, cross


@dataclass
class Motif:
    """One stem as it appears in each molecule that has it."""

    stems: dict[int, Stem]
    compensatory: int  # pairs that differ from their column's commonest in both bases
    consistent: int  # and in one base

    def crosses(self, other: "Motif") -> bool:
        shared = self.stems.keys() & other.stems.keys()
        return any(cross(self.stems[a].pairs[0], other.stems[a].pairs[0]) for a in shared)


def default_support(count: int) -> int:
    return max(2, (count + 1) // 2)


def discover(
    molecules: Sequence[Bases], weights: Floats, support: int | None = None, seed: int = 0
) -> list[Motif]:
    """Compatible motifs, each in at least `support` molecules, strongest first."""
    count = len(molecules)
    support = default_support(count) if support is None else support
    if not 2 <= support <= count:
        raise HgsiError(f"a support of {support} is not from 2 to the {count} sequences given")
    evidence = gather_evidence(molecules)
    cliques = find_cliques(evidence, support)
    ties = np.random.default_rng(seed).permutation(len(cliques.stems))
    answer = search(Cliques(cliques.stems[ties], cliques.heuristics[ties]), weights, support)
    motifs = []
    for row in answer.stems.tolist():
        stems = {a: Stem(*stem) for a, stem in enumerate(row) if stem[2]}
        motifs.append(Motif(stems, *count_changes(evidence, stems)))
    return motifs


def pairs_in(motifs: Sequence[Motif], molecule: int) -> set[Pair]:
    stems = (motif.stems[molecule] for motif in motifs if molecule in motif.stems)
    return {pair for stem in stems for pair in stem.pairs}


def count_changes(evidence: Evidence, stems: dict[int, Stem]) -> tuple[int, int]:
    """Put each stem in its likeliest register on the longest, and compare column by column."""
    where = spans(evidence.molecules)
    longest = max(stems, key=lambda a: stems[a].length)
    reference = np.transpose(stems[longest].pairs)
    columns: dict[int, Counter[tuple[int, int]]] = {}
    for a, stem in stems.items():
        arms = np.transpose(stem.pairs)
        block = evidence.matches[where[a], where[longest]]
        fit = block[np.ix_(arms[0], reference[0])] + block[np.ix_(arms[1], reference[1])]
        shift = max(range(1 - stem.length, fit.shape[1]), key=fit.trace)
        for column, (left, right) in enumerate(evidence.molecules[a][arms.T].tolist(), shift):
            columns.setdefault(column, Counter())[left, right] += 1
    changes = [0, 0, 0]
    for pairs in columns.values():
        usual = pairs.most_common(1)[0][0]
        for (left, right), times in pairs.items():
            changes[(left != usual[0]) + (right != usual[1])] += times
    return changes[2], changes[1]
