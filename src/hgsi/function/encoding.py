"""From a table of numbers, categories and gaps to the unit-free features that trees split on."""

import numpy as np
import pandas as pd

from hgsi.errors import HgsiError
from hgsi.function.hierarchy import Floats, Labels

MOST_FEATURES = 5_000
MOST_CELLS = 16_000_000
# In standard deviations. Without it a few outliers would steer each linear fit.
CLIP = 4
RIDGE_PER_FEATURE = 0.01


class Encoding:
    """Standardised numbers, an indicator for each category, and linear scores of both.

    Each score is a ridge fit to a randomly reweighted class. Splitting on one is an oblique cut.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        labels: Labels,
        classes: list[str],
        scores: int,
        random: np.random.Generator,
    ) -> None:
        self.numeric = list(table.select_dtypes("number"))
        self.categories = {
            name: table[name].dropna().unique() for name in table if name not in self.numeric
        }
        self.indicators = [
            (name, value) for name, values in self.categories.items() for value in values
        ]
        values = self._numbers(table)
        self.means = values.mean().fillna(0).to_numpy()
        # An infinite scale silences a feature that training never saw vary.
        self.scales = np.where(values.max() > values.min(), values.std(ddof=0), np.inf)

        self.loadings = np.empty((0, len(self.means)), np.float32)
        self.scored: list[str] = []
        counts = labels.sum(axis=0)
        appeal = np.sqrt(counts) * (1 - counts / len(labels)) * (counts >= 5)
        if scores and appeal.any():
            chosen = random.choice(len(classes), scores, p=appeal / appeal.sum())
            targets = labels[:, chosen] * random.exponential(size=(len(labels), scores))
            self.loadings = _ridge(_tamed(self.transform(table)), targets.astype(np.float32))
            self.scored = [classes[column] for column in chosen]

    def transform(self, table: pd.DataFrame) -> Floats:
        """A row for each feature and a column for each protein; NaN where a value is missing."""
        standard = (self._numbers(table).to_numpy() - self.means) / self.scales
        features = standard.T.clip(-1e6, 1e6).astype(np.float32, order="C")
        return np.vstack([features, self.loadings @ _tamed(features)])

    def describe(self, feature: int, high: bool, threshold: float) -> str:
        """A condition in the user's own names and units."""
        sign = ">" if high else "<"
        if feature < len(self.numeric):
            value = self.means[feature] + threshold * self.scales[feature]
            return f"{self.numeric[feature]} {sign} {value:.4g}"
        if feature < len(self.means):
            name, category = self.indicators[feature - len(self.numeric)]
            return f"{name} {'is' if high else 'is not'} {category}"
        return f"score({self.scored[feature - len(self.means)]}) {sign} {threshold:.3g}"

    def _numbers(self, table: pd.DataFrame) -> pd.DataFrame:
        blocks = [table[self.numeric].to_numpy(float, na_value=np.nan)]
        for name, categories in self.categories.items():
            codes = pd.Index(list(categories), dtype=object).get_indexer(pd.Index(table[name]))
            matches = codes[:, None] == np.arange(len(categories))
            blocks.append(np.where(table[[name]].isna(), np.nan, matches))
        numbers = np.hstack(blocks)
        if np.isinf(numbers).any():
            raise HgsiError("a feature holds an infinite value")
        return pd.DataFrame(numbers)


def check_size(table: pd.DataFrame, scores: int) -> None:
    nominal = table.select_dtypes(exclude="number")
    width = table.shape[1] - nominal.shape[1] + int(nominal.nunique().sum())
    if not 0 < width <= MOST_FEATURES or len(table) * (width + scores) > MOST_CELLS:
        raise HgsiError(
            f"{len(table):,} proteins by {width + scores:,} features: the limits are 1 to "
            f"{MOST_FEATURES:,} features (a category counts as one) and {MOST_CELLS:,} cells"
        )


def _tamed(features: Floats) -> Floats:
    return np.nan_to_num(features).clip(-CLIP, CLIP)


def _ridge(features: Floats, targets: Floats) -> Floats:
    """A row of loadings for each target, scaled so that its score has unit variance."""
    width, proteins = features.shape
    penalty = RIDGE_PER_FEATURE * width * proteins * np.eye(width)
    covariances = features @ (targets - targets.mean(axis=0))
    loadings = np.linalg.solve(features @ features.T + penalty, covariances).T
    spreads = (loadings @ features).std(axis=1, keepdims=True)
    return np.asarray(loadings / np.where(spreads > 0, spreads, 1), np.float32)
