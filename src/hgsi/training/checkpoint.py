"""The state of an unfinished run."""

import logging
import time
from pathlib import Path
from typing import Any

import torch

from hgsi.errors import HgsiError
from hgsi.files import atomic

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
LARGEST_TIME_SHARE = 0.05  # a large model is saved less often


class Checkpoint:
    """One file, replaced atomically, and resumed only by a run with the same fingerprint."""

    def __init__(self, path: Path, fingerprint: str, seconds: float) -> None:
        self.path, self._seconds = path, seconds
        self._fingerprint = f"{FORMAT_VERSION}:{fingerprint}"
        self._due = time.monotonic() + seconds

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.path, "cpu", weights_only=True)
        except Exception as error:  # unpickling can raise nearly anything
            raise HgsiError(f"{self.path} is damaged. Delete it to train afresh.") from error
        if state.get("fingerprint") != self._fingerprint:
            log.info("%s is from other data or settings: starting afresh", self.path)
            return None
        return state

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, state: dict[str, Any]) -> None:
        began = time.monotonic()
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            torch.save(state | {"fingerprint": self._fingerprint}, file)
        now = time.monotonic()
        self._due = now + max(self._seconds, (now - began) / LARGEST_TIME_SHARE)
