"""Precision and recall over all protein-class pairs, pooled."""

import numpy as np
from numpy.typing import NDArray

from hgsi.function.hierarchy import Floats, Labels


def precisions(labels: Labels, scores: Floats) -> NDArray[np.float64]:
    """Precision at the score of each true pair, in order of rising recall."""
    # Sorting values is many times faster than sorting indices, and true pairs are few.
    pairs, true = np.sort(scores, axis=None), np.sort(scores[labels])
    precision = (len(true) - true.searchsorted(true)) / (len(pairs) - pairs.searchsorted(true))
    return precision[::-1]


def average_precision(labels: Labels, scores: Floats) -> float:
    """scikit-learn's `average_precision_score(average="micro")`."""
    return float(precisions(labels, scores).mean()) if labels.any() else 0.0
