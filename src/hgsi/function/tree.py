"""One binary fuzzy tree. A protein's mass at a node is the product of its memberships above it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from hgsi.function.hierarchy import Floats
from hgsi.function.splits import Split, SplitSearch, low_membership

# The way to a node from the root: True for each high branch, False for each low one.
Route = tuple[bool, ...]


@dataclass
class Tree:
    beta: float
    splits: dict[Route, Split] = field(default_factory=dict)

    @classmethod
    def grow(
        cls, search: SplitSearch, masses: Floats, tried: int, random: np.random.Generator
    ) -> "Tree":
        """Split until mass runs out, trying `tried` random features at each node."""
        tree = cls(search.beta)
        pending: list[tuple[Route, Floats]] = [((), masses)]
        while pending:
            route, masses = pending.pop()
            features = np.sort(random.permutation(len(search.features))[:tried])
            if split := search.best(masses, features):
                tree.splits[route] = split
                pending += tree._branches(route, masses, search.features)
        return tree

    def pruned(self, level: float) -> "Tree":
        """The tree that stopping at this level of the F-test would have grown."""
        tree = Tree(self.beta)
        for route, split in self.splits.items():
            if split.p_value <= level and (not route or route[:-1] in tree.splits):
                tree.splits[route] = split
        return tree

    def leaves(self, features: Floats) -> dict[Route, Floats]:
        """Each protein's mass in each leaf. A protein's masses sum to 1."""
        leaves: dict[Route, Floats] = {(): np.ones(features.shape[1], np.float32)}
        for route in self.splits:
            leaves.update(self._branches(route, leaves.pop(route), features))
        return leaves

    def conditions(self, route: Route) -> Iterator[tuple[int, bool, float]]:
        """(feature, is high, threshold) on the way to a node; the tightest of each kind."""
        bounds: dict[tuple[int, bool], list[float]] = {}
        for depth, high in enumerate(route):
            split = self.splits[route[:depth]]
            bounds.setdefault((split.feature, high), []).append(split.threshold)
        for (feature, high), thresholds in bounds.items():
            yield feature, high, max(thresholds) if high else min(thresholds)

    def _branches(
        self, route: Route, masses: Floats, features: Floats
    ) -> list[tuple[Route, Floats]]:
        split = self.splits[route]
        low = low_membership(features[split.feature], split.threshold, self.beta)
        low[np.isnan(low)] = split.low_share
        low *= masses
        return [((*route, False), low), ((*route, True), masses - low)]
