"""From a dataset and settings to a trained model."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.errors import HgsiError
from hgsi.models import Backbone, build
from hgsi.models.model import Model, find_model
from hgsi.provenance import versions
from hgsi.training.checkpoint import Checkpoint
from hgsi.training.loop import Trainer
from hgsi.training.settings import resolve


def fit(
    dataset: Dataset,
    split: Split,
    backbone: str,
    given: dict[str, Any],
    device: torch.device,
    checkpoint: Path,
    checkpoint_seconds: float,
) -> Model | None:
    """Train, resuming `checkpoint` if it is this run's. Only the first worker gets a model."""
    settings, sizes = resolve(backbone, given)
    torch.manual_seed(settings.seed)
    if settings.start_from:
        network = _continued(settings.start_from, backbone, dataset.channels, sizes)
    else:
        network = build(backbone, dataset.channels, sizes)
    model = Model(network, dataset.task)
    inputs = {"dataset": dataset.sha256, "split": split.sha256, "initial_weights": model.sha256}
    run = {"training": asdict(settings), "inputs": inputs, "split": split.summary}
    fingerprint = hashlib.sha256(json.dumps([run, network.settings]).encode()).hexdigest()

    trainer = Trainer(network, dataset, split, settings, device)
    curve = trainer.run(Checkpoint(checkpoint, fingerprint, checkpoint_seconds))
    hardware = {
        "device": device.type,
        "workers": trainer.workers,
        "threads": torch.get_num_threads(),
    }
    model.provenance = run | {"hardware": hardware, "versions": versions(), "curve": curve}
    return None if trainer.rank else model


def _continued(name: str, backbone: str, channels: int, sizes: dict[str, Any]) -> Backbone:
    """A saved model's network. For another task, the output layer starts afresh."""
    saved = Model.load(find_model(name))
    if saved.backbone != backbone:
        raise HgsiError(f"start_from: {name} is a {saved.backbone} model, not {backbone}")
    network = build(backbone, channels, saved.network.settings | sizes)
    weights = saved.network.state_dict()
    if len(saved.channels) != channels:
        weights |= {
            key: new for key, new in network.state_dict().items() if key.startswith("head.")
        }
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        raise HgsiError(
            f"start_from: {name} has other sizes than {sizes}. Leave them out."
        ) from None
    return network
