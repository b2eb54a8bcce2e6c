"""SpliceAI's released weights, read from their Keras files without TensorFlow."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import nn

from hgsi.errors import HgsiError
from hgsi.models import build
from hgsi.models.model import Model
from hgsi.models.residual import BLOCKS_IN_GROUP, Activation
from hgsi.models.spliceai import SpliceAI

FILE_NAMES = [f"spliceai{number}.h5" for number in range(1, 6)]
NORMALISATION = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


def installed_spliceai() -> Path:
    """The folder of the `spliceai` package. Importing it would need TensorFlow."""
    package = find_spec("spliceai")
    # A mere folder of that name is a package too, but one without an origin.
    if package is None or package.origin is None:
        raise HgsiError(
            "SpliceAI is not installed. Its weights are for non-commercial use: "
            "pip install --no-deps spliceai==1.3.1"
        )
    return Path(package.origin).parent


def load_keras_folder(folder: Path) -> list[Model]:
    if missing := [name for name in FILE_NAMES if not (folder / name).is_file()]:
        raise HgsiError(f"{folder} is not a folder of SpliceAI's weights: it lacks {missing[0]}")
    return [_load(folder / name) for name in FILE_NAMES]


def from_keras(model: Model) -> bool:
    return "keras_file" in model.provenance


def _load(path: Path) -> Model:
    import h5py  # a tenth of the start-up of commands that never need it

    network = build("spliceai", 2, {})
    assert isinstance(network, SpliceAI)
    norms = [module for module in network.modules() if isinstance(module, Activation)]
    try:
        with h5py.File(path, locking=False) as file:
            for layer, saved in zip(_convolutions(network), _saved(file, "conv1d"), strict=True):
                # Keras has [taps, inputs, outputs], and our pointwise layers have no taps.
                kernel = saved["kernel"].permute(2, 1, 0).squeeze(2)
                layer.load_state_dict({"weight": kernel, "bias": saved["bias"]})
            for norm, saved in zip(norms, _saved(file, "batch_normalization"), strict=True):
                norm.load_state_dict({ours: saved[name] for ours, name in NORMALISATION.items()})
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise HgsiError(f"{path} is damaged, or is not a SpliceAI-10k network: {error}") from error
    return Model(network.eval(), "site", provenance={"keras_file": path.name}, seen_is_whole=False)


def _convolutions(network: SpliceAI) -> Iterator[nn.Module]:
    """In the order in which Keras numbered them."""
    trunk = network.network
    yield from (trunk.entry, trunk.skips[0])
    for number, block in enumerate(trunk.blocks, 1):
        yield from map(block.get_submodule, ("first", "second"))
        if number % BLOCKS_IN_GROUP == 0:
            yield trunk.skips[number // BLOCKS_IN_GROUP]
    yield network.head


def _saved(file: Any, kind: str) -> Iterator[dict[str, torch.Tensor]]:
    """The weights of each layer of one kind, by its number."""
    layers = file["model_weights"]
    names = [name for name in layers if name.rpartition("_")[0] == kind]
    for name in sorted(names, key=lambda name: int(name.rpartition("_")[2])):
        arrays = layers[name][name].items()
        yield {key.removesuffix(":0"): torch.from_numpy(array[()]) for key, array in arrays}
