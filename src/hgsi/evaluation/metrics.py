"""The paper's metrics, exact over any number of positions, with intervals over genes."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Logits = NDArray[np.float32]

GAMMA = 0.01  # the share of non-sites that random accuracy keeps
REPEATS = 10
DRAWS = 1000
LEVELS = 512  # the bootstrap ranks scores at this resolution
SORTED_AT_ONCE = 1 << 23


@dataclass
class Measured:
    values: dict[str, float]
    draws: dict[str, Floats]  # each metric, in each bootstrap sample of the genes
    recall: list[float]
    precision: list[float]


class Tally:
    """One channel's scores. Those of sites stay in memory, and the rest wait on disk."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sites: list[Logits] = []
        self._others: list[int] = []
        self._genes: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, scores: Logits, labels: NDArray[np.bool_], gene: int) -> None:
        self._sites.append(scores[labels])
        self._others.append(len(scores) - len(self._sites[-1]))
        self._genes.append(gene)
        self._file.write(scores[~labels].astype(np.float32, copy=False).data)

    def measure(self, thresholds: dict[str, float], seed: int) -> Measured:
        levels, sites = np.unique(np.concatenate(self._sites), return_counts=True)
        at_least, above = self._count_others(levels)
        values = ranking_metrics(sites[::-1], at_least[::-1], above[::-1])

        # Equal numbers of sites fall between one edge and the next.
        ranks = np.linspace(0, sites.sum(), LEVELS, endpoint=False)
        edges = np.unique(levels[np.searchsorted(np.cumsum(sites), ranks, side="right")])[::-1]
        just_over = np.nextafter(np.array([*thresholds.values()], np.float32), np.float32(np.inf))
        by_gene = self._count_by_gene(np.concatenate([edges, just_over, [np.float32(-np.inf)]]))
        totals = by_gene.sum(axis=1)

        rng = np.random.default_rng(seed)
        genes = by_gene.shape[1]
        samples = []
        for _ in range(10):
            weights = rng.multinomial(genes, np.full(genes, 1 / genes), DRAWS // 10)
            samples.append(weights.astype(float) @ by_gene)
        draws = _from_counts(np.concatenate(samples, axis=1), list(thresholds))
        coarse = _from_counts(totals, list(thresholds))
        for name in values:
            draws[name] = np.clip(draws[name] + values[name] - coarse[name], 0, 1)
        values = coarse | values
        for column, name in enumerate(thresholds, len(edges)):
            values[f"{name}_accuracy"] = random_accuracy(totals[:, column], totals[:, -1], rng)
        found, false = totals[:, : len(edges)]
        return Measured(
            {name: float(value) for name, value in values.items()},
            draws,
            (found / found[-1]).round(5).tolist(),
            (found / (found + false)).round(5).tolist(),
        )

    def _read(self, sizes: list[int]) -> Iterator[Logits]:
        self._file.seek(0)
        return (np.sort(np.frombuffer(self._file.read(4 * size), np.float32)) for size in sizes)

    def _count_others(self, levels: Logits) -> tuple[Floats, Floats]:
        """How many non-sites score at least, and more than, each level."""
        at_least, above = np.zeros((2, len(levels)))
        for scores in self._read([SORTED_AT_ONCE] * (sum(self._others) // SORTED_AT_ONCE + 1)):
            at_least += len(scores) - np.searchsorted(scores, levels, side="left")
            above += len(scores) - np.searchsorted(scores, levels, side="right")
        return at_least, above

    def _count_by_gene(self, levels: Logits) -> Floats:
        """[sites or non-sites, gene, level]: how many score at least that level."""
        distinct, genes = np.unique(self._genes, return_inverse=True)
        counts = np.zeros((2, len(distinct), len(levels)))
        for gene, sites, others in zip(genes, self._sites, self._read(self._others), strict=True):
            counts[0, gene] += len(sites) - np.searchsorted(np.sort(sites), levels)
            counts[1, gene] += len(others) - np.searchsorted(others, levels)
        return counts


def ranking_metrics(sites: NDArray[Any], at_least: Floats, above: Floats) -> dict[str, Floats]:
    """Top-k accuracy and average precision, from counts at each score level, highest first.

    Where the top k ends inside a tie, the tied sites count in proportion.
    """
    found = np.cumsum(sites, axis=-1)
    k = found[..., -1:]
    inside = np.clip(_ratio(k - (found - sites) - above, sites + at_least - above), 0, 1)
    return {
        "top_k": _ratio(sites * inside, k).sum(axis=-1),
        "auc_pr": _ratio(sites * _ratio(found, found + at_least), k).sum(axis=-1),
    }


def random_accuracy(called: Floats, totals: Floats, rng: np.random.Generator) -> Floats:
    """Accuracy on all sites and a random `GAMMA` of the other positions, averaged over repeats."""
    (found, false), (sites, others) = called.astype(int), totals.astype(int)
    wrong, right = rng.binomial([[false], [others - false]], GAMMA, (2, REPEATS))
    return np.asarray(np.mean((found + right) / (sites + right + wrong)))


def _from_counts(counts: Floats, thresholds: list[str]) -> dict[str, Floats]:
    """All metrics, from counts at the edges, at the thresholds, and in all."""
    found, false = counts[..., : -len(thresholds) - 1]
    higher = np.concatenate([np.zeros_like(false[..., :1]), false[..., :-1]], axis=-1)
    metrics = ranking_metrics(np.diff(found, prepend=0), false, higher)
    sites, others = counts[..., -1]
    for column, name in enumerate(thresholds, -len(thresholds) - 1):
        found, false = counts[..., column]
        # Appendix A: the expectation of random accuracy is a weighted accuracy.
        metrics[f"{name}_accuracy"] = _ratio(
            found + GAMMA * (others - false), sites + GAMMA * others
        )
        metrics[f"{name}_precision"] = _ratio(found, found + false)
        metrics[f"{name}_recall"] = _ratio(found, sites)
    return metrics


def _ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """0 where there is nothing to divide, as in scikit-learn."""
    return np.asarray(top / np.where(bottom == 0, np.inf, bottom))
