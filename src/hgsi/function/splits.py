"""The search for the fuzzy split that removes the most weighted label variance.

Every protein's membership of every candidate split is tabulated once. The label sums that all the
candidates would send low are then one matrix product a node.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import fdtrc
from sklearn.utils.extmath import randomized_svd

from hgsi.function.hierarchy import Floats

# Each is one short of a multiple of the vector width; the last place is put to other use.
THRESHOLDS = 15
COMPONENTS = 31
# Proteins lighter than this fraction of a node's typical protein have no say in its split.
NEGLIGIBLE = 0.1


class Split(NamedTuple):
    feature: int
    threshold: float
    low_share: float  # of the training mass, and so of a protein whose value is missing
    p_value: float


def low_membership(values: Floats, thresholds: Floats | float, beta: float) -> Floats:
    """sigmoid((threshold - value) / beta), through tanh, which is fast and never overflows."""
    membership: Floats = thresholds - values
    membership *= 0.5 / max(beta, 1e-12)
    np.tanh(membership, out=membership)
    membership += 1
    membership *= 0.5
    return membership


def label_components(labels: csr_array, weights: Floats) -> Floats:
    """Coordinates in which plain variance is weighted label variance, or its leading part."""
    scaled = labels.multiply(np.sqrt(weights, dtype=float)).tocsr()
    _, _, axes = randomized_svd(scaled, min(COMPONENTS, *labels.shape), random_state=0)
    return np.asarray(scaled @ axes.T, np.float32)


def candidate_thresholds(values: Floats) -> Floats:
    """Midpoints between distinct values: all if they are few, else those at even quantiles."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return np.full(THRESHOLDS, np.inf, np.float32)
    midpoints = (distinct[:-1] + distinct[1:]) / 2
    if len(midpoints) <= THRESHOLDS:
        return np.resize(midpoints, THRESHOLDS)
    ranks = np.arange(1, THRESHOLDS + 1) * counts.sum() / (THRESHOLDS + 1)
    return np.asarray(midpoints.take(counts.cumsum().searchsorted(ranks), mode="clip"))


class SplitSearch:
    def __init__(self, features: Floats, targets: Floats, beta: float, least_mass: float) -> None:
        """`features` has a row for each encoded feature, and `targets` one for each protein."""
        self.features, self.targets = features, targets
        self.beta, self.least_mass = beta, least_mass
        self.thresholds = np.array([candidate_thresholds(values) for values in features])
        # Protein by feature by threshold. The last place flags a missing value.
        self.table = np.empty((len(targets), len(features), THRESHOLDS + 1), np.float32)
        for feature, values in enumerate(features):
            membership = low_membership(values[:, None], self.thresholds[feature], beta)
            self.table[:, feature, :-1] = np.fmax(membership, 0)
            self.table[:, feature, -1] = np.isnan(values)

    def best(self, masses: Floats, features: NDArray[np.intp]) -> Split | None:
        """The best split of a node on one of `features`, unless none helps or fits."""
        whole = float(masses.sum())
        if whole < 2 * self.least_mass:
            return None
        rows = np.flatnonzero(masses > NEGLIGIBLE * (masses @ masses) / whole)
        masses, targets = masses[rows], self.targets[rows]
        total = float(masses.sum())
        centred = targets - masses @ targets / total
        variance = float(masses @ np.einsum("ij,ij->i", centred, centred))
        if variance < 1e-8 * total:
            return None

        # Summing a column of masses beside the weighted labels gives each branch's mass for free.
        weighted = np.column_stack([centred * masses[:, None], masses])
        cells = (rows * self.table.shape[1])[:, None] + features
        memberships = self.table.reshape(-1, THRESHOLDS + 1).take(cells, axis=0)
        sums = weighted.T @ memberships.reshape(len(rows), -1)
        sums = sums.reshape(-1, len(features), THRESHOLDS + 1)
        low, missing = sums[..., :-1], sums[..., -1:]
        shares = low[-1] / np.maximum(total - missing[-1], 1e-3)
        low = low[:-1] + shares * missing[:-1]

        # The labels are centred, so the high branch's sum is minus the low one's.
        fits = np.minimum(shares, 1 - shares) * whole > self.least_mass - 1e-3
        balance = np.where(fits, total * shares * (1 - shares), np.inf)
        gains = np.einsum("cft,cft->ft", low, low) / balance
        best = divmod(int(gains.argmax()), THRESHOLDS)
        gain = float(gains[best])
        if gain < 1e-6 * variance:
            return None
        freedom = max(total - 2, 1)
        p_value = fdtrc(1, freedom, freedom * gain / max(variance - gain, 1e-12))
        feature = int(features[best[0]])
        threshold = float(self.thresholds[feature, best[1]])
        return Split(feature, threshold, float(shares[best]), float(p_value))
