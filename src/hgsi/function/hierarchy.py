"""Classes ordered as a tree (FunCat) or a directed acyclic graph (GO)."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from hgsi.errors import HgsiError

Floats = NDArray[np.float32]
Labels = NDArray[np.bool_]

MOST_CLASSES = 100_000
MOST_PAIRS = 300_000_000
WEIGHT_DECAY = 0.75
# Every annotated protein has these, so predicting them would only flatter the score.
ROOTS = {"root"} | {f"GO{colon}{n:07}" for colon in ("", ":") for n in (3674, 5575, 8150)}


class Hierarchy:
    """`classes` names the columns of every label and score matrix, in the order given."""

    def __init__(self, parents: Mapping[str, Sequence[str]], source: str = "hierarchy") -> None:
        if len(parents) > MOST_CLASSES:
            raise HgsiError(f"{source}: {len(parents):,} classes; the limit is {MOST_CLASSES:,}")
        try:
            self._downwards = list(TopologicalSorter(parents).static_order())
        except CycleError as error:
            raise HgsiError(f"{source}: cycle of classes {' -> '.join(error.args[1])}") from error
        self.parents = {name: parents.get(name, ()) for name in [*parents, *self._downwards]}
        self.classes = [name for name in self.parents if name not in ROOTS]
        self._columns = {name: column for column, name in enumerate(self.classes)}

    def lineage(self, names: Iterable[str]) -> set[str]:
        """These classes and all their ancestors."""
        found: set[str] = set()
        frontier = set(names)
        while frontier:
            found |= frontier
            frontier = {parent for name in frontier for parent in self.parents[name]} - found
        return found

    def subset(self, names: Iterable[str]) -> "Hierarchy":
        """The part that holds these classes and their ancestors."""
        kept = self.lineage(names)
        return Hierarchy({name: self.parents[name] for name in self.parents if name in kept})

    def labels(self, annotations: Sequence[Iterable[str]]) -> Labels:
        """A row for each protein's classes, closed under ancestors."""
        self.check_size(len(annotations))
        labels = np.zeros((len(annotations), len(self.classes)), bool)
        for row, names in zip(labels, annotations, strict=True):
            row[[self._columns[name] for name in self.lineage(names) - ROOTS]] = True
        return labels

    def check_size(self, proteins: int) -> None:
        if proteins * len(self.classes) > MOST_PAIRS:
            raise HgsiError(
                f"{proteins:,} proteins by {len(self.classes):,} classes is past the limit of "
                f"{MOST_PAIRS:,} pairs"
            )

    def weights(self) -> Floats:
        """Clus-HMC's: a class weighs 0.75 times the mean of its parents."""
        weights: dict[str, float] = {}
        for name in self._downwards:
            above = [weights[parent] for parent in self.parents[name]] or [1.0]
            weights[name] = 1.0 if name == "root" else WEIGHT_DECAY * sum(above) / len(above)
        return np.array([weights[name] for name in self.classes], np.float32)

    def edges(self) -> list[tuple[int, int]]:
        """(parent, child) columns, from the top down."""
        return [
            (self._columns[parent], self._columns[child])
            for child in self._downwards
            for parent in self.parents[child]
            if ROOTS.isdisjoint((parent, child))
        ]
