"""Training settings. Users give one flat mapping, which also holds the network's sizes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import jsonschema
import yaml

from hgsi import bundle
from hgsi.errors import HgsiError
from hgsi.models import BACKBONES

SCHEMA = bundle.ROOT / "workflow/schemas/config.schema.yaml"
FINE_TUNING_RATE = 0.25  # of the usual one, which would erase what the model knows


@dataclass(frozen=True)
class Training:
    """The defaults are those of Table 1. docs/training.md explains each."""

    epochs: float = 20
    batch_size: int = 32
    learning_rate: float = 1e-3
    warmup_steps: int = 0
    decay_share: float = 0
    optimiser: str = "adamw"
    weight_decay: float = 0
    clip_norm: float = 1
    site_share: float = 0.5
    antisense_share: float = 0
    truth_share: float = 0.35
    stop_share: float = 0.35
    frameshift_share: float = 0.2
    steadiness: float = 0
    steady_share: float = 0.3
    micro_batch: int = 192_000
    mixed_precision: bool = True
    start_from: str | None = None
    seed: int = 42


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read KEY=VALUE. A value that is not a JSON number, true, false or null is text."""
    given = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        try:
            given[key] = json.loads(text)
        except json.JSONDecodeError:
            given[key] = text
    return given


def resolve(backbone: str, given: dict[str, Any]) -> tuple[Training, dict[str, Any]]:
    """Check the user's settings, and divide them into those of training and of the network."""
    if backbone not in BACKBONES:
        raise HgsiError(f"there is no backbone {backbone}. Choose from: {', '.join(BACKBONES)}")
    if "gpus" in given:
        raise HgsiError("on the command line, give the number of GPUs with --gpus")
    definitions = yaml.safe_load(SCHEMA.read_text())["$defs"]
    try:
        jsonschema.validate(
            given, {"$defs": definitions, "$ref": f"#/$defs/settings/properties/{backbone}"}
        )
    except jsonschema.ValidationError as error:
        name = ".".join(map(str, [backbone, *error.path]))
        raise HgsiError(f"bad setting for {name}: {error.message}") from None
    names = {each.name for each in fields(Training)}
    merged = BACKBONES[backbone].recipe | given
    training = Training(**{name: value for name, value in merged.items() if name in names})
    if training.start_from and "learning_rate" not in given:
        training = replace(training, learning_rate=training.learning_rate * FINE_TUNING_RATE)
    return training, {name: value for name, value in merged.items() if name not in names}
