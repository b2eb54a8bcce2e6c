"""From a dataset and settings to a finished model: trained, calibrated, and with its record."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hgsi.dataset.exposure import learnt_from
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.distillation.lessons import Lesson
from hgsi.errors import HgsiError
from hgsi.models import Backbone, build
from hgsi.models.loading import load_models
from hgsi.models.model import Model
from hgsi.provenance import versions
from hgsi.training.calibration import calibrate
from hgsi.training.checkpoint import Checkpoint
from hgsi.training.loop import Trainer
from hgsi.training.settings import resolve

OUTPUT_LAYERS = ("head.", "readers.")


def fit(
    dataset: Dataset,
    split: Split,
    backbone: str,
    given: dict[str, Any],
    device: torch.device,
    checkpoint: Path,
    checkpoint_seconds: float,
    lesson_files: Sequence[Path] = (),
) -> Model | None:
    """Train, resuming `checkpoint` if it is this run's. Only the first worker gets a model."""
    settings, sizes = resolve(backbone, given)
    lessons = [_lesson(path, dataset, split) for path in lesson_files]
    torch.manual_seed(settings.seed)
    ancestor = _ancestor(settings.start_from, backbone) if settings.start_from else None
    if ancestor:
        network = _continued(ancestor, dataset.channels, sizes)
    else:
        network = build(backbone, dataset.channels, sizes)
    model = Model(network, dataset.task)
    inputs = {"dataset": dataset.sha256, "split": split.sha256, "initial_weights": model.sha256}
    run: dict[str, Any] = {"training": asdict(settings), "inputs": inputs, "split": split.summary}
    if lessons:
        run["lessons"] = [[each.kind, len(each.bases), each.about["sha256"]] for each in lessons]
        run["teachers"] = {k: v for each in lessons for k, v in each.about["teachers"].items()}
    fingerprint = hashlib.sha256(json.dumps([run, network.settings]).encode()).hexdigest()

    trainer = Trainer(network, dataset, split, settings, device, lessons)
    curve = trainer.run(Checkpoint(checkpoint, fingerprint, checkpoint_seconds))
    if trainer.rank:
        return None
    hardware = {
        "device": device.type,
        "workers": trainer.workers,
        "threads": torch.get_num_threads(),
    }
    model.provenance = run | {"hardware": hardware, "versions": versions(), "curve": curve}
    model.seen = learnt_from(dataset, [*split.train, *split.valid])
    if ancestor:
        model.seen = np.union1d(model.seen, ancestor.seen)
        model.seen_is_whole = ancestor.seen_is_whole
    calibrate(model, dataset, split, device)
    return model


def _lesson(path: Path, dataset: Dataset, split: Split) -> Lesson:
    lesson = Lesson.load(path)
    if (lesson.about["dataset"], lesson.about["split"]) != (dataset.sha256, split.sha256):
        raise HgsiError(
            f"{path} is of another dataset or split, and could hold this one's test genes"
        )
    return lesson


def _ancestor(name: str, backbone: str) -> Model:
    ancestor, *others = load_models([name])
    if others:
        raise HgsiError(f"start_from: {name} is an ensemble. Name one of its files.")
    if ancestor.backbone != backbone:
        raise HgsiError(f"start_from: {name} is a {ancestor.backbone} model, not {backbone}")
    return ancestor


def _continued(ancestor: Model, channels: int, sizes: dict[str, Any]) -> Backbone:
    """A saved model's network. For another task, the output layers start afresh."""
    network = build(ancestor.backbone, channels, ancestor.network.settings | sizes)
    weights = ancestor.network.state_dict()
    if len(ancestor.channels) != channels:
        fresh = network.state_dict()
        weights = {key: old for key, old in weights.items() if not key.startswith(OUTPUT_LAYERS)}
        weights |= {key: new for key, new in fresh.items() if key.startswith(OUTPUT_LAYERS)}
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        raise HgsiError(f"start_from has other sizes than {sizes}. Leave them out.") from None
    return network
