"""From the names that users give to models."""

from collections.abc import Sequence
from pathlib import Path

from hgsi.models.model import Model, find_model


def load_models(names: Sequence[str | Path]) -> list[Model]:
    """The members of an ensemble. Without a name, the human model that comes with hgsi."""
    return [Model.load(find_model(name)) for name in names or ["human"]]
