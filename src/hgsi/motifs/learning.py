"""A genetic algorithm that evolves the heuristics' weights, cross-validated by family."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from hgsi.errors import HgsiError
from hgsi.motifs.discovery import default_support
from hgsi.motifs.energy import Floats
from hgsi.motifs.evidence import gather_evidence
from hgsi.motifs.families import Sample, read_samples
from hgsi.motifs.graph import find_cliques
from hgsi.motifs.search import STEP_LIMIT, WEIGHT_NAMES, search
from hgsi.motifs.weights import Fold

log = logging.getLogger(__name__)

# The first generation scatters around "take a pair that is likely enough".
_ANCESTOR = {"nested": 1.0, "second_fold": 0.7, "constant": -0.3, "outlier": -0.5}
ANCESTOR = np.array([_ANCESTOR.get(name, 0.0) for name in WEIGHT_NAMES])
MUTATION_RATE, MUTATION_SIZE = 0.25, 0.1
TOURNAMENT, ELITE = 3, 2
# Families are few, so straying from the ancestor has to pay its way.
SHRINKAGE = 0.01


class Settings(NamedTuple):
    folds: int
    population: int
    generations: int
    f1_share: float  # of the fitness; the rest is the chapter's
    seed: int


class Outcome(NamedTuple):
    f1: float
    member_stems: int
    decoy_stems: int
    cliques: int
    steps: int


class Instance:
    """A sample's cliques, which no weight changes, and the truth that answers are marked by."""

    def __init__(self, sample: Sample) -> None:
        count = len(sample.molecules)
        self.family, self.members = sample.family, len(sample.structures)
        self.support = default_support(count)
        self.cliques = find_cliques(gather_evidence(sample.molecules), self.support)
        self.partner = np.full((count, max(map(len, sample.molecules))), -1)
        for a, pairs in enumerate(sample.structures):
            for i, j in pairs:
                self.partner[a, i] = j
        self.known = (self.partner >= 0).sum(1)

    def attempt(self, weights: Floats, limit: int = STEP_LIMIT) -> Outcome:
        stems, steps = search(self.cliques, weights, self.support, limit)
        first, last, length = stems.T
        a, motif, step = np.nonzero(length[..., None] > np.arange(length.max(initial=0)))
        right = self.partner[a, first[a, motif] + step] == last[a, motif] - step
        total = length.sum(1) + self.known
        # A decoy has no pairs to find, and scores 1 for being left alone.
        f1 = 2 * np.bincount(a, right, len(total)) / np.maximum(total, 1) + (total == 0)
        members, decoys = map(np.count_nonzero, (length[: self.members], length[self.members :]))
        return Outcome(f1.sum() / len(f1), int(members), int(decoys), len(stems), steps)


def chapter_fitness(outcomes: Floats) -> Floats:
    """80% PPV, 10% inverse steps and 10% cliques, from [individual, instance, Outcome]."""
    _, true, false, cliques, steps = outcomes.sum(1).T
    speed = 1 / (1 + steps)
    return np.asarray(
        0.8 * true / np.maximum(true + false, 1)
        + 0.1 * speed / speed.max()
        + 0.1 * cliques / max(cliques.max(), 1)
    )


def evolve(
    instances: Sequence[Instance], settings: Settings, ancestor: Floats = ANCESTOR
) -> Floats:
    random = np.random.default_rng(settings.seed)
    shape = (settings.population, len(ancestor))
    population = ancestor + random.normal(0, MUTATION_SIZE, shape)
    population[0] = ancestor
    limit = STEP_LIMIT
    for _ in tqdm(range(settings.generations), "evolving", disable=None, leave=False):
        outcomes = np.array(
            [[each.attempt(one, limit) for each in instances] for one in population]
        )
        fitness = (
            settings.f1_share * outcomes[..., 0].mean(1)
            + (1 - settings.f1_share) * chapter_fitness(outcomes)
            - SHRINKAGE * ((population - ancestor) ** 2).sum(1)
        )
        ranked = population[np.argsort(-fitness, kind="stable")]
        # As in the chapter, the time allowed falls to what answers have needed, plus a margin.
        limit = min(limit, int(1.5 * np.median(outcomes[..., -1].max(1))) + 100)

        mothers, fathers = ranked[random.integers(shape[0], size=(TOURNAMENT, 2, shape[0])).min(0)]
        population = mothers + random.random(shape) * (fathers - mothers)
        population += random.normal(0, MUTATION_SIZE, shape) * (
            random.random(shape) < MUTATION_RATE
        )
        population[:ELITE] = ranked[:ELITE]
    return np.asarray(population[0])


def prepare(path: Path, settings: Settings) -> list[list[Instance]]:
    """Each fold's instances: every sample plain, flanked if it has flanks, and with two decoys."""
    plain, flanked = read_samples(path), read_samples(path, flanked=True)
    families = sorted({sample.family for sample in plain})
    if len(families) < 2 * settings.folds:
        raise HgsiError(
            f"{path} has {len(families)} families, and each of {settings.folds} folds needs two"
        )
    fold_of = {family: n % settings.folds for n, family in enumerate(families)}
    random = np.random.default_rng(settings.seed)
    folds: list[list[Instance]] = [[] for _ in range(settings.folds)]
    for sample, padded in zip(
        tqdm(plain, "folding", disable=None, leave=False), flanked, strict=True
    ):
        fold = fold_of[sample.family]
        # Decoys come from the same fold, so that a held-out family is not seen even as a decoy.
        donors = [s for s in plain if fold_of[s.family] == fold and s.family != sample.family]
        drawn = [donors[n] for n in random.integers(len(donors), size=2)]
        folds[fold] += [Instance(sample), Instance(sample.with_decoys(drawn, random))]
        if sum(map(len, padded.molecules)) > sum(map(len, sample.molecules)):
            folds[fold].append(Instance(padded))
    return folds


def learn(folds: list[list[Instance]], settings: Settings) -> tuple[Floats, list[Fold]]:
    """Weights learnt from every family, and those learnt with each fold held out."""
    results = []
    for held_out in folds:
        weights = evolve([one for fold in folds if fold is not held_out for one in fold], settings)
        f1 = float(np.mean([instance.attempt(weights).f1 for instance in held_out]))
        results.append(Fold(sorted({instance.family for instance in held_out}), weights, f1))
        log.info("Held out %s: F1 %.3f", ", ".join(results[-1].held_out), f1)
    return evolve([instance for fold in folds for instance in fold], settings), results
