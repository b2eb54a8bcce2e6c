"""What a result was made from."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hgsi import __version__


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def made_from(**inputs: Path) -> dict[str, Any]:
    """Hashes of the input files, and versions. A pipe cannot be read twice, so it has no hash."""
    hashes = {name: file_sha256(path) if path.is_file() else None for name, path in inputs.items()}
    return {"inputs": hashes, "versions": versions()}


def versions() -> dict[str, Any]:
    libraries = {name: version(name) for name in ("numpy", "polars", "torch")}
    return {"hgsi": __version__, "python": platform.python_version(), **libraries}
