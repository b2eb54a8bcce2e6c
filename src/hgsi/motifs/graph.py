"""The n-partite graph of similar stems, and its cliques with the heuristics that rate them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hgsi.genome.alphabet import UNKNOWN, Bases
from hgsi.motifs.energy import Floats, Integers
from hgsi.motifs.evidence import Evidence, PairMaps, spans
from hgsi.motifs.stems import Stem, candidate_stems, stacking_energy

STEM_HEURISTICS = (*PairMaps._fields, "constant", "shortness", "stability", "outlier")
EDGE_HEURISTICS = (
    "aligned",
    "same_length",
    "same_helix",
    "same_loop",
    "same_stability",
    "same_position",
    "homology",
)
CLIQUE_HEURISTICS = ("support", "clique_probability")
HEURISTICS = (*STEM_HEURISTICS, *EDGE_HEURISTICS, *CLIQUE_HEURISTICS)

# An edge needs this much of its stems aligned, and this mean of the chapter's five similarities.
LEAST_ALIGNED, LEAST_SIMILAR = 0.02, 0.3


@dataclass
class Cliques:
    """Sets of mutually similar stems, at most one from each molecule."""

    stems: Integers  # [clique, molecule, (first, last, length)]; length 0 where there is none
    heuristics: Floats  # [clique, molecule, heuristic]


def find_cliques(evidence: Evidence, support: int) -> Cliques:
    count = len(evidence.molecules)
    likely = [np.maximum(maps.nested, maps.second_fold) for maps in evidence.maps]
    vertices = [(a, stem) for a in range(count) for stem in candidate_stems(likely[a])]
    if not vertices:
        return Cliques(np.zeros((0, count, 3), np.intp), np.zeros((0, count, len(HEURISTICS))))
    owner = np.array([a for a, _ in vertices])
    stems = np.array([stem for _, stem in vertices])
    probability = np.array([stem.values(likely[a]).mean() for a, stem in vertices])
    energy = np.array([stacking_energy(stem, evidence.molecules[a]) for a, stem in vertices])

    edges = _similarities(evidence, vertices, energy)
    aligned, similar = edges[..., 0], edges[..., 1:-1].mean(-1)
    joined = (aligned > LEAST_ALIGNED) & (similar > LEAST_SIMILAR) & (owner != owner[:, None])
    members = grow_cliques(joined * aligned * similar * np.sqrt(probability), owner, count)
    members = members[(members >= 0).sum(1) >= support]

    present = members >= 0
    size = present.sum(1)
    peers = present[:, None, :] & ~np.eye(count, dtype=bool)
    among = np.einsum("cabh,cab->cah", edges[members[:, :, None], members[:, None, :]], peers)
    whole = np.stack([size / count, (probability[members] * present).sum(1) / size], axis=-1)
    heuristics = [
        _stem_heuristics(evidence, vertices, energy)[members],
        among / (size - 1)[:, None, None],
        np.repeat(whole[:, None], count, axis=1),
    ]
    return Cliques(stems[members] * present[..., None], np.concatenate(heuristics, axis=-1))


def grow_cliques(affinity: Floats, owner: Integers, count: int) -> Integers:
    """From every vertex, add the closest common neighbour until none is left.

    Returns the distinct cliques, as each molecule's vertex or -1.
    """
    members = np.full((len(owner), count), -1)
    seeds = newest = np.arange(len(owner))
    pull = np.zeros_like(affinity)
    affinity = np.where(affinity > 0, affinity, -np.inf)
    while len(seeds):
        members[seeds, owner[newest]] = newest
        pull += affinity[newest]
        growing = pull.max(1) > 0
        seeds, pull = seeds[growing], pull[growing]
        newest = pull.argmax(1)
    return np.unique(members, axis=0)


def _stem_heuristics(
    evidence: Evidence, vertices: list[tuple[int, Stem]], energy: Floats
) -> Floats:
    kinship = np.arcsinh(evidence.homology).sum(1) / (len(evidence.molecules) - 1)
    outlier = np.clip((np.median(kinship) - kinship) / 3, 0, 1) ** 2
    maps = [np.stack(each) for each in evidence.maps]
    return np.array(
        [
            [*stem.values(maps[a]).mean(1), 1, 3 / stem.length, -own / stem.length / 3, outlier[a]]
            for (a, stem), own in zip(vertices, energy, strict=True)
        ]
    )


def _similarities(evidence: Evidence, vertices: list[tuple[int, Stem]], energy: Floats) -> Floats:
    """[stem, stem, heuristic], each from 0 to 1, in the order of EDGE_HEURISTICS."""
    where = spans(evidence.molecules)
    arms = np.zeros((2, len(vertices), len(evidence.matches)), np.float32)
    helices, loops, positions = [], [], []
    for vertex, (a, (first, last, length)) in enumerate(vertices):
        left, right = slice(first, first + length), slice(last - length + 1, last + 1)
        arms[0, vertex, where[a]][left] = arms[1, vertex, where[a]][right] = length**-0.5
        bases = evidence.molecules[a]
        helices.append(np.concatenate([_words(bases[left], 2), _words(bases[right], 2)]))
        loops.append(_words(bases[left.stop : right.start], 3))
        positions.append((first + last) / 2 / len(bases))
    owner = [a for a, _ in vertices]
    layers = [
        np.sqrt(np.prod([arm @ evidence.matches @ arm.T for arm in arms], axis=0)),
        _ratios(np.array([stem.length for _, stem in vertices], np.float32)),
        _cosines(np.array(helices)),
        _cosines(np.array(loops)),
        _ratios(np.maximum(-energy, 1)),
        1 - abs(np.subtract.outer(positions, positions)),
        (0.5 + 0.5 * np.tanh(evidence.homology / 8))[np.ix_(owner, owner)],
    ]
    return np.stack(layers, axis=-1, dtype=np.float32)


def _words(bases: Bases, size: int) -> NDArray[np.intp]:
    """Counts of each word of `size` letters."""
    codes = np.convolve(bases, (UNKNOWN + 1) ** np.arange(size), "valid")
    return np.bincount(codes, minlength=(UNKNOWN + 1) ** size)


def _cosines(rows: Integers) -> Floats:
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(unit @ unit.T)


def _ratios(values: Floats) -> Floats:
    return np.asarray(np.minimum.outer(values, values) / np.maximum.outer(values, values))
