"""A trained model and its file: safetensors that describe themselves, and never run code."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from hgsi.bundle import SHIPPED_MODEL
from hgsi.errors import HgsiError
from hgsi.files import atomic
from hgsi.models import Backbone, build
from hgsi.tasks import CHANNELS

FORMAT_VERSION = 2
SEEN = "hgsi.seen"  # the one tensor that is no weight


@dataclass
class Model:
    network: Backbone
    task: str
    calibration: list[list[float]] | None = None
    """A scale and a shift for each channel's logits."""
    thresholds: list[float] | None = None
    """Each channel's dynamic threshold, as a calibrated logit."""
    provenance: dict[str, Any] = field(default_factory=dict)
    seen: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    """The exons that it and its ancestors learnt from, as `dataset.exposure` knows them."""
    seen_is_whole: bool = True
    """False if it or an ancestor has no such record: a published network, or a file of format 1."""

    @property
    def backbone(self) -> str:
        return type(self.network).__name__.lower()

    @property
    def channels(self) -> tuple[str, ...]:
        return CHANNELS[self.task]

    @property
    def sha256(self) -> str:
        """Names all that the model's scores depend on."""
        return self._digest([self.task, self.calibration, self.backbone, self.network.settings])

    def _digest(self, description: list[Any]) -> str:
        digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
        for _, tensor in sorted(self.network.state_dict().items()):
            digest.update(tensor.cpu().contiguous().numpy().data)
        return digest.hexdigest()

    def calibrated(self, logits: Tensor) -> Tensor:
        if self.calibration is None:
            return logits
        scale, shift = logits.new_tensor(self.calibration).T
        return torch.addcmul(shift, logits, scale)

    def save(self, path: Path) -> None:
        description = {
            "format": FORMAT_VERSION,
            "backbone": self.backbone,
            "settings": self.network.settings,
            "task": self.task,
            "calibration": self.calibration,
            "thresholds": self.thresholds,
            "provenance": self.provenance,
            "sha256": self.sha256,
            "seen_is_whole": self.seen_is_whole,
        }
        tensors = {
            name: tensor.cpu().clone(memory_format=torch.contiguous_format)
            for name, tensor in self.network.state_dict().items()
        }
        tensors[SEEN] = torch.from_numpy(self.seen)
        with atomic(path) as scratch:
            save_file(tensors, scratch, {"hgsi": json.dumps(description)})
            scratch.chmod(0o644)

    @classmethod
    def load(cls, path: Path) -> "Model":
        if not path.is_file():
            raise HgsiError(f"there is no model file {path}")
        try:
            with safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["hgsi"])
                if about["format"] > FORMAT_VERSION:
                    raise HgsiError(f"{path} was written by a newer hgsi. Please upgrade.")
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            network = build(about["backbone"], len(CHANNELS[about["task"]]), about["settings"])
            network.settings = about["settings"]  # those added since must not change its hash
            fields = (about[key] for key in ("task", "calibration", "thresholds", "provenance"))
            model = cls(network.eval(), *fields)
            if about["format"] == 1:
                network.load_state_dict(tensors)
                model.seen_is_whole = False
                checksum = model._digest([model.task, model.calibration])
            else:
                model.seen, model.seen_is_whole = tensors.pop(SEEN).numpy(), about["seen_is_whole"]
                network.load_state_dict(tensors)
                checksum = model.sha256
            if checksum != about["sha256"]:
                raise ValueError("its weights do not match their checksum")
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise HgsiError(f"{path} is damaged, or is not an hgsi model: {error}") from error
        return model


def find_model(name: str | Path) -> Path:
    """A model's file. The name "human" means the one that comes with hgsi."""
    return SHIPPED_MODEL if name == "human" else Path(name)
