"""VR-BFDT, as one tree or a bagged forest, with scikit-learn's interface."""

from collections.abc import Iterator
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted
from tqdm import trange

from hgsi.errors import HgsiError
from hgsi.function.encoding import Encoding, check_size
from hgsi.function.hierarchy import Floats, Hierarchy, Labels
from hgsi.function.metrics import average_precision
from hgsi.function.splits import SplitSearch, label_components
from hgsi.function.tree import Route, Tree

Table = pd.DataFrame | NDArray[np.floating]

MOST_LEAVES = 2_000
# What `tune` tries: betas, smallest leaves and levels of the F-test.
TREE_GRID = (0.1, 0.2, 0.3, 0.4, 0.5), (2,), (0.001, 0.01, 0.05, 0.125, 0.25, 0.5, 1.0)
FOREST_GRID = (0.2, 0.3), (2, 10), (1.0,)
FOREST_SCORES = 512
FOREST_FEATURES_TRIED = 32
PILOT_TREES = 12


class FuzzyTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Hierarchical multi-label prediction.

    Features are an array or a data frame: NaN is missing, and columns that are not numeric are
    nominal. Labels are a matrix as `Hierarchy.labels` makes it.

    trees: 1 for a single tree; more for a bagged forest, which also splits on linear scores.
    beta: width of a split's sigmoid, in standard deviations of its feature; 0 is crisp.
    level: a split must pass the F-test at this level; 1 turns the test off.
    smallest_leaf: the least training mass that a leaf may hold.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        trees: int = 1,
        beta: float = 0.25,
        level: float = 1.0,
        smallest_leaf: float = 2,
        seed: int = 42,
    ) -> None:
        self.hierarchy = hierarchy
        self.trees = trees
        self.beta = beta
        self.level = level
        self.smallest_leaf = smallest_leaf
        self.seed = seed

    def fit(self, features: Table, labels: ArrayLike) -> Self:
        table, labels = pd.DataFrame(features), np.asarray(labels, bool)
        self.check(table, labels)
        proteins, forest = len(labels), self.trees > 1
        random = np.random.default_rng(self.seed)
        self.classes_ = np.array(self.hierarchy.classes)
        self.base_rates_: Floats = labels.mean(axis=0).astype(np.float32)
        self.encoding_ = Encoding(
            table, labels, self.hierarchy.classes, FOREST_SCORES if forest else 0, random
        )
        # Leaf means are recomputed from these on demand: a forest's would take gigabytes.
        self.features_ = self.encoding_.transform(table)
        self.labels_ = csr_array(labels).astype(np.float32)

        targets = label_components(self.labels_, self.hierarchy.weights())
        least_mass = max(self.smallest_leaf, proteins / MOST_LEAVES)
        search = SplitSearch(self.features_, targets, self.beta, least_mass)
        tried = FOREST_FEATURES_TRIED if forest else len(self.features_)
        self.trees_: list[tuple[Tree, Floats]] = []
        for _ in trange(self.trees, unit="tree", delay=2, leave=False, disable=None):
            drawn = random.integers(proteins, size=proteins) if forest else np.arange(proteins)
            bag = np.bincount(drawn, minlength=proteins).astype(np.float32)
            self.trees_.append((Tree.grow(search, bag, tried, random).pruned(self.level), bag))
        return self

    def tune(
        self, features: Table, labels: Labels, valid_features: Table, valid_labels: Labels
    ) -> Self:
        """Set `beta`, `smallest_leaf` and `level` to what scores best on the validation data."""
        betas, leaves, levels = TREE_GRID if self.trees == 1 else FOREST_GRID
        pilot = clone(self).set_params(trees=min(self.trees, PILOT_TREES), level=1.0)
        results = {}
        for beta, leaf in product(betas, leaves):
            grown = pilot.set_params(beta=beta, smallest_leaf=leaf).fit(features, labels).trees_
            for level in levels:
                pilot.trees_ = [(tree.pruned(level), bag) for tree, bag in grown]
                results[beta, leaf, level] = pilot.score(valid_features, valid_labels)
        self.beta, self.smallest_leaf, self.level = max(results, key=results.__getitem__)
        return self

    def predict_proba(self, features: Table) -> Floats:
        """Protein by class: the mean of the leaves, weighted by the protein's mass in each."""
        check_is_fitted(self)
        scores = np.zeros((len(self.classes_), len(features)), np.float32)
        for _, _, masses, means in self._leaves(features):
            scores += means @ masses
        scores /= len(self.trees_)
        # The hierarchy holds by construction, but a matrix product may round two rows differently.
        for parent, child in self.hierarchy.edges():
            np.minimum(scores[child], scores[parent], out=scores[child])
        return np.ascontiguousarray(scores.T.clip(0, 1))

    def predict(self, features: Table) -> Labels:
        return self.predict_proba(features) >= 0.5

    def score(self, features: Table, labels: ArrayLike) -> float:
        """Average precision over all protein-class pairs."""
        return average_precision(np.asarray(labels, bool), self.predict_proba(features))

    def explain(self, features: Table, columns: NDArray[np.intp]) -> tuple[list[str], Floats]:
        """The rule (leaf) that adds most to each score, and how much it adds, protein by protein.

        `columns` has a row for each protein, listing the classes to explain.
        """
        check_is_fitted(self)
        heaviest = np.full(columns.shape, -1, np.float32)
        winners = np.zeros(columns.shape, int)
        rules: list[tuple[Tree, Route]] = []
        for tree, routes, masses, means in self._leaves(features):
            for place, classes in enumerate(columns.T):
                parts = means[classes] * masses.T
                most = parts.max(axis=1)
                heavier = most > heaviest[:, place]
                heaviest[heavier, place] = most[heavier]
                winners[heavier, place] = len(rules) + parts.argmax(axis=1)[heavier]
            rules += [(tree, route) for route in routes]
        texts = {winner: self._describe(*rules[winner]) for winner in np.unique(winners)}
        heaviest /= len(self.trees_)
        return [texts[winner] for winner in winners.flat], heaviest.ravel()

    def check(self, table: pd.DataFrame, labels: Labels) -> None:
        """Refuse settings or data that `fit` cannot use."""
        if not (self.trees >= 1 and self.beta >= 0 and self.smallest_leaf >= 1):
            raise HgsiError("trees and smallest_leaf must be at least 1, and beta at least 0")
        check_size(table, FOREST_SCORES if self.trees > 1 else 0)
        proteins, classes = len(table), self.hierarchy.classes
        if labels.shape != (proteins, len(classes)):
            raise HgsiError(f"labels must be {proteins} proteins by {len(classes)} classes")
        if proteins < 2 or not labels.any():
            raise HgsiError("training needs at least two proteins, and a class below the roots")
        members = np.ascontiguousarray(labels.T)
        for parent, child in self.hierarchy.edges():
            if (members[child] > members[parent]).any():
                raise HgsiError(f"a protein has {classes[child]} but not {classes[parent]}")

    def _describe(self, tree: Tree, route: Route) -> str:
        conditions = [self.encoding_.describe(*condition) for condition in tree.conditions(route)]
        return " and ".join(conditions) or "always"

    def _leaves(self, features: Table) -> Iterator[tuple[Tree, list[Route], Floats, Floats]]:
        """Each tree with its leaves, the masses (leaf by protein) and means (class by leaf)."""
        everyone = np.hstack([self.features_, self.encoding_.transform(pd.DataFrame(features))])
        for tree, bag in self.trees_:
            leaves = tree.leaves(everyone)
            trained, masses = np.hsplit(np.array(list(leaves.values())), [len(bag)])
            trained = trained * bag
            trained /= trained.sum(axis=1, keepdims=True)
            yield tree, list(leaves), masses, self.labels_.T @ trained.T
