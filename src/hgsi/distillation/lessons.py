"""A lesson: one long sequence, with its true labels and its teachers' logits, in one file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from hgsi.dataset.example import Labels
from hgsi.errors import HgsiError
from hgsi.files import atomic
from hgsi.genome.alphabet import Bases

FORMAT_VERSION = 1
KINDS = ("genes", "opposite", "between", "mutated")

Codes = NDArray[np.uint8]
"""[bases, channels] logits, a byte each"""

LOWEST_LOGIT, CODES_IN_LOGIT = -20.0, 8
LOGIT_OF_CODE = LOWEST_LOGIT + np.arange(256, dtype=np.float32) / CODES_IN_LOGIT


def to_codes(logits: NDArray[np.float32]) -> Codes:
    return np.rint((logits - LOWEST_LOGIT) * CODES_IN_LOGIT).clip(0, 255).astype(np.uint8)


@dataclass
class Lesson:
    kind: str
    bases: Bases
    labels: Labels
    """In a mutated copy, these are of the sequence as it was."""
    codes: Codes
    about: dict[str, Any]
    """What it was made from: the dataset, the split and the teachers, and its own hash."""

    def save(self, path: Path) -> None:
        description = {"format": FORMAT_VERSION, "kind": self.kind, "about": self.about}
        arrays = {"bases": self.bases, "labels": self.labels, "codes": self.codes}
        with atomic(path) as scratch:
            save_file(arrays, scratch, {"hgsi-lesson": json.dumps(description)})
            scratch.chmod(0o644)

    @classmethod
    def load(cls, path: Path) -> "Lesson":
        """Through PyTorch, which maps the file, so that workers share its pages."""
        try:
            with safe_open(path, "pt") as file:
                description = json.loads(file.metadata()["hgsi-lesson"])
                if description["format"] > FORMAT_VERSION:
                    raise HgsiError(f"{path} was written by a newer hgsi. Please upgrade.")
                bases, labels, codes = (
                    file.get_tensor(name).numpy() for name in ("bases", "labels", "codes")
                )
            return cls(description["kind"], bases, labels, codes, description["about"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise HgsiError(f"{path} is damaged, or is not a lesson: {error}") from error
