"""What is fitted after the weights: calibration, and the dynamic threshold."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from hgsi.dataset.example import site_labels
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Numbers, Split
from hgsi.inference.predictor import Predictor, Scores, Span, ensemble_logits
from hgsi.models.model import Model

Labelled = tuple[Scores, NDArray[np.bool_]]

# Calibration keeps one in this many of the bases that are plainly not sites, and weighs them up.
THINNING = 64
PLAINLY_NOT = -5.0
FEWEST_SITES = 20


def labelled_scores(predictor: Predictor, dataset: Dataset, part: Numbers) -> Iterator[Labelled]:
    """Each record's logits and true labels, flanks left out."""
    logits = predictor.logits(map(Span.of, dataset.examples(part)))
    progress = tqdm(logits, total=len(part), unit=" sequences", disable=None, leave=False)
    for scores, example in zip(progress, dataset.examples(part), strict=True):
        _, start, end = Span.of(example)
        yield ensemble_logits(scores), site_labels(example.labels[start:end], dataset.channels)


def calibrate(model: Model, dataset: Dataset, split: Split, device: torch.device) -> None:
    """Calibrate a site model on validation data. A junction model stays raw, as in the paper."""
    predictor = Predictor([model], device)
    if model.task == "junction":
        part = split.train
        sites = int(dataset.records["sites"][part].sum())
        scores = (each[:, 0] for each, _ in labelled_scores(predictor, dataset, part))
        model.thresholds = [kth_highest(scores, sites)]
        return
    part = split.valid if len(split.valid) else split.train
    samples: list[list[NDArray[np.float32]]] = [[] for _ in model.channels]
    for logits, labels in labelled_scores(predictor, dataset, part):
        for channel, sample in enumerate(samples):
            sample.append(_thinned(logits[:, channel], labels[:, channel]))
    model.calibration, model.thresholds = [], []
    for sample in samples:
        logits, truths, weights = np.concatenate(sample, axis=1)
        scale, shift = platt(logits, truths, weights)
        model.calibration.append([scale, shift])
        order = np.argsort(-logits)
        kth = order[np.searchsorted(np.cumsum(weights[order], dtype=float), truths.sum())]
        model.thresholds.append(float(scale * logits[kth] + shift))


def kth_highest(scores: Iterable[NDArray[np.float32]], k: int) -> float:
    """In memory that grows with k, not with the stream."""
    kept, count, floor = [], 0, -np.inf
    for each in scores:
        kept.append(each[each > floor])
        count += len(kept[-1])
        if count > 2 * k:
            kept, count = [np.partition(np.concatenate(kept), -k)[-k:]], k
            floor = kept[0][0]
    return float(np.partition(np.concatenate(kept), -k)[-k])


def platt(logits: Scores, truths: Scores, weights: Scores) -> tuple[float, float]:
    """The scale and shift that make logits true log-odds. Too few sites leave them as they are."""
    from sklearn.linear_model import LogisticRegression

    if truths.sum() < FEWEST_SITES:
        return 1.0, 0.0
    fitted = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-9)
    fitted.fit(logits[:, None].astype(float), truths, weights)
    scale, shift = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    return (scale, shift) if scale > 0 else (1.0, 0.0)


def _thinned(logits: Scores, labels: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Rows of logit, truth and weight."""
    whole = labels | (logits > PLAINLY_NOT)
    kept = whole.copy()
    kept[::THINNING] = True
    return np.array([logits[kept], labels[kept], np.where(whole[kept], 1, THINNING)], np.float32)
