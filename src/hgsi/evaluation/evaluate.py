"""Measuring a model, or the lookup baseline, on a test set."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from hgsi.dataset import overlap
from hgsi.dataset.example import site_labels
from hgsi.dataset.exposure import have_been_seen
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split, gene_numbers
from hgsi.errors import HgsiError
from hgsi.evaluation.metrics import Measured, Tally
from hgsi.inference.predictor import Predictor, Span
from hgsi.models.model import Model
from hgsi.provenance import versions
from hgsi.tasks import CHANNELS
from hgsi.training.calibration import Labelled, labelled_scores

FORMAT_VERSION = 1


def evaluate_model(
    predictor: Predictor, dataset: Dataset, split: Split, seed: int
) -> dict[str, Any]:
    models = predictor.models
    if predictor.task != dataset.task:
        raise HgsiError(f"a {predictor.task} model cannot be tested on a {dataset.task} dataset")
    exposure = _exposure(models, dataset, split)
    scores = labelled_scores(predictor, dataset, split.test)
    first = models[0]
    about: dict[str, Any] = {
        "method": first.network.title,
        "parameters": sum(w.numel() for model in models for w in model.network.parameters()),
        "exposure": exposure,
    }
    if len(models) > 1:
        about["members"] = [model.sha256 for model in models]
        return about | evaluate_scores(scores, None, dataset, split, seed)
    about["model"] = {"sha256": first.sha256, "settings": first.network.settings} | first.provenance
    return about | evaluate_scores(scores, first.thresholds, dataset, split, seed)


def _exposure(models: Sequence[Model], dataset: Dataset, split: Split) -> dict[str, Any]:
    """How many of the test records the models have learnt from, and whether that is known."""
    seen, known = np.zeros(len(split.test), np.bool_), True
    for model in models:
        inputs = model.provenance.get("inputs", {})
        is_own_data = inputs.get("dataset") == dataset.sha256
        if is_own_data and inputs["split"] != split.sha256:
            raise HgsiError(
                "the model was trained on another split of this data, test part included"
            )
        seen |= have_been_seen(model.seen, dataset, split.test)
        # A file of format 1 has no record, but without an ancestor its own split is one.
        known &= model.seen_is_whole or (
            is_own_data and not model.provenance["training"]["start_from"]
        )
    return {"tested": len(seen), "seen": int(seen.sum()), "known": known}


def evaluate_lookup(dataset: Dataset, split: Split, seed: int) -> dict[str, Any]:
    """Call a site wherever the 10 + 10 bases around a training site recur. It learns nothing."""
    known = overlap.collect(map(overlap.site_keys, dataset.examples(split.train)))

    def scores() -> Iterator[Labelled]:
        for example in dataset.examples(split.test):
            _, start, end = Span.of(example)
            keys = overlap.context_keys(example.bases)[start:end, None]
            found = overlap.contains(
                known, overlap.with_channel(keys, np.arange(dataset.channels) > 0)
            )
            logits = np.where(found, np.float32(1), np.float32(-1))
            yield logits, site_labels(example.labels[start:end], dataset.channels)

    return {"method": "Lookup", "parameters": 0} | evaluate_scores(
        scores(), None, dataset, split, seed
    )


def evaluate_scores(
    scores: Iterable[Labelled],
    dynamic: list[float] | None,
    dataset: Dataset,
    split: Split,
    seed: int,
) -> dict[str, Any]:
    with ExitStack() as stack:
        tallies = [stack.enter_context(Tally()) for _ in range(dataset.channels)]
        for gene, (logits, labels) in zip(gene_numbers(dataset)[split.test], scores, strict=True):
            for channel, tally in enumerate(tallies):
                tally.add(logits[:, channel], labels[:, channel], gene)
        # One seed gives every channel the same samples of genes, so that they can be averaged.
        measured = [
            tally.measure({"fixed": 0.0, "dynamic": threshold}, seed)
            for tally, threshold in zip(tallies, dynamic or [0.0] * len(tallies), strict=True)
        ]
    return {
        "format": FORMAT_VERSION,
        "task": dataset.task,
        "split": {"method": split.method} | split.summary,
        "metrics": _with_intervals(measured),
        "channels": {
            name: each.values | {"curve": {"recall": each.recall, "precision": each.precision}}
            for name, each in zip(CHANNELS[dataset.task], measured, strict=True)
        },
        "inputs": {"dataset": dataset.sha256, "split": split.sha256},
        "seed": seed,
        "versions": versions(),
    }


def _with_intervals(channels: list[Measured]) -> dict[str, dict[str, float]]:
    """Each metric's mean over the channels, and its 95% interval."""
    metrics = {}
    for name in channels[0].values:
        low, high = np.percentile(np.mean([each.draws[name] for each in channels], 0), [2.5, 97.5])
        value = np.mean([each.values[name] for each in channels])
        metrics[name] = {"value": float(value), "low": float(low), "high": float(high)}
    return metrics
