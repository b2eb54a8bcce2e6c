"""From the names that users give to models."""

from collections.abc import Sequence
from pathlib import Path

from hgsi.models.keras import installed_spliceai, load_keras_folder
from hgsi.models.model import Model, find_model


def load_models(names: Sequence[str | Path]) -> list[Model]:
    """The members of an ensemble. Without a name, the human model that comes with hgsi."""
    return [model for name in names or ["human"] for model in _load(name)]


def _load(name: str | Path) -> list[Model]:
    path = installed_spliceai() / "models" if name == "spliceai" else find_model(name)
    return load_keras_folder(path) if path.is_dir() else [Model.load(path)]
