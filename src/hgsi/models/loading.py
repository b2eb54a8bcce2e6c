"""From the names that users give to models."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hgsi.errors import HgsiError
from hgsi.models.checkpoints import is_checkpoint, load_checkpoint
from hgsi.models.keras import installed_spliceai, load_keras_folder
from hgsi.models.model import Model, find_model


def load_models(names: Sequence[str | Path]) -> list[Model]:
    """The members of an ensemble. Without a name, the human model that comes with hgsi."""
    return [model for name in names or ["human"] for model in _load(name)]


def seen_by(names: Sequence[str | Path]) -> NDArray[np.uint32]:
    """The exons that any of the models has learnt from."""
    return np.unique(np.concatenate([model.seen for model in load_models(names)]))


def _load(name: str | Path) -> list[Model]:
    path = installed_spliceai() / "models" if name == "spliceai" else find_model(name)
    if not path.is_dir():
        return [load_checkpoint(path) if is_checkpoint(path) else Model.load(path)]
    if any(path.glob("*.h5")):
        return load_keras_folder(path)
    if checkpoints := sorted(filter(is_checkpoint, path.iterdir())):
        return [load_checkpoint(each) for each in checkpoints]
    raise HgsiError(
        f"{path} is not a folder of SpliceAI's weights, or of Spliceformer's or OpenSpliceAI's"
    )
