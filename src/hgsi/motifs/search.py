"""Beam search for compatible cliques. A state is the cliques so far, so it picks and assembles."""

from typing import NamedTuple

import numpy as np

from hgsi.compiling import compiled
from hgsi.motifs.energy import Floats, Integers
from hgsi.motifs.graph import HEURISTICS, Cliques
from hgsi.motifs.stems import SHORTEST_STEM

# The last heuristic depends on the state: whether a stem crosses one already chosen.
WEIGHT_NAMES = (*HEURISTICS, "crossing")
BEAM_WIDTH = 4
STEP_LIMIT = 100_000


class Answer(NamedTuple):
    stems: Integers  # [motif, molecule, (first, last, length)], in the order they were chosen
    steps: int  # cliques tried on states before this answer was reached


def search(cliques: Cliques, weights: Floats, support: int, limit: int = STEP_LIMIT) -> Answer:
    """The compatible cliques whose pairs sum to the highest weighted heuristic."""
    worth = cliques.heuristics @ weights[:-1]
    gains = np.maximum(worth, 0) * cliques.stems[..., 2]
    viable = np.flatnonzero(np.count_nonzero(gains, axis=1) >= support)
    order = viable[np.argsort(-gains[viable].sum(1), kind="stable")]

    # States form a tree: each holds one clique and points to its parent. State 0 is empty.
    most = len(order) * BEAM_WIDTH + 2
    added = np.zeros((most, *cliques.stems.shape[1:]), np.intp)
    parent, born = np.zeros((2, most), np.intp)
    score, beams = np.zeros(most), np.zeros((2, BEAM_WIDTH), np.intp)
    stems, worth = cliques.stems[order], worth[order]
    _beam_search(stems, worth, weights[-1], support, limit, added, parent, born, score, beams)
    path = [best := int(score.argmax())]
    while path[-1]:
        path.append(parent[path[-1]])
    return Answer(added[path[-2::-1]], int(born[best]))


@compiled()
def _beam_search(
    stems: Integers,
    worth: Floats,
    crossing: float,
    support: int,
    limit: int,
    added: Integers,
    parent: Integers,
    born: Integers,
    score: Floats,
    beams: Integers,
) -> None:
    """Offer each clique to every state in the beam; a child displaces the worst state."""
    beam, before = beams[0], beams[1]
    size, new, steps = 1, 1, 0
    for clique in range(len(stems)):
        for slot in range(size):
            before[slot] = beam[slot]
        for slot in range(size):
            if steps == limit:
                return
            steps += 1
            state = before[slot]
            gain = _fit(stems[clique], worth[clique], crossing, support, added, parent, state, new)
            if gain <= 0:
                continue
            worst = size
            if size == BEAM_WIDTH:
                worst = 0
                for other in range(size):
                    if score[beam[other]] < score[beam[worst]]:
                        worst = other
                if score[state] + gain <= score[beam[worst]]:
                    continue
            parent[new], born[new], score[new] = state, steps, score[state] + gain
            beam[worst], size = new, max(size, worst + 1)
            new += 1


@compiled()
def _fit(
    stems: Integers,
    worth: Floats,
    crossing: float,
    support: int,
    added: Integers,
    parent: Integers,
    state: int,
    new: int,
) -> float:
    """Write what `state` allows of a clique to `added[new]`. Returns its gain, or 0 if too few."""
    count, lost = len(stems), 0
    for a in range(count):
        first, last = stems[a, 0], stems[a, 1]
        low, high = 0, stems[a, 2] if worth[a] > 0 else 0
        node = state
        while node and high - low >= SHORTEST_STEM:
            length = added[node, a, 2]
            for arm in (added[node, a, 0], added[node, a, 1] - length + 1):
                for start in (arm - first, last - arm - length + 1):
                    # Pairs `start` to `start + length` are taken: keep the longer side.
                    if length and start < high and start + length > low:
                        if start - low >= high - start - length:
                            high = start
                        else:
                            low = start + length
            node = parent[node]
        length = high - low if high - low >= SHORTEST_STEM else 0
        added[new, a, 0], added[new, a, 1], added[new, a, 2] = first + low, last - low, length
        lost += length == 0
        if count - lost < support:
            return 0.0

    # Against each chosen clique, keep only the members that share the commonest relation.
    crossed = 0  # a bit for each molecule
    node = state
    while node:
        votes, winner = 0, 0  # seven bits for each of nine relations
        for a in range(count):
            if added[new, a, 2] and added[node, a, 2]:
                relation = _relation(added, node, new, a)
                votes += 1 << 7 * relation
                if (votes >> 7 * relation) & 127 > (votes >> 7 * winner) & 127:
                    winner = relation
        for a in range(count):
            if added[new, a, 2] and added[node, a, 2]:
                if _relation(added, node, new, a) != winner:
                    added[new, a, 2] = 0
                crossed |= (winner & 1) << a
        node = parent[node]

    gain, kept = 0.0, 0
    for a in range(count):
        each = worth[a] + crossing * (crossed >> a & 1)
        if each <= 0:
            added[new, a, 2] = 0
        gain += each * added[new, a, 2]
        kept += added[new, a, 2] > 0
    return gain if kept >= support else 0.0


@compiled()
def _relation(added: Integers, old: int, new: int, a: int) -> int:
    """Before, after, inside, around or crossing either way, as a code that is odd if crossing."""
    left, right = added[old, a, 0], added[old, a, 1]
    first, last = added[new, a, 0], added[new, a, 1]
    return 3 * (int(first > left) + int(first > right)) + int(last > left) + int(last > right)
