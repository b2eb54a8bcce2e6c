"""Where the workflow, its config and the example are: inside a wheel, or at a clone's root."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent
SHIPPED_MODEL = _PACKAGE / "models/human.safetensors"
