"""The SpliceAI-10k networks that Spliceformer and OpenSpliceAI publish as PyTorch checkpoints.

Both are our `spliceai` backbone under other names. Only tensors are read, so no code runs.
"""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from hgsi.errors import HgsiError
from hgsi.models import build
from hgsi.models.model import Model
from hgsi.models.residual import BLOCKS_IN_GROUP
from hgsi.models.spliceai import GROUPS

SIGNATURES = (b"PK\x03\x04", b"\x80\x02\x8a\x0a")  # of torch.save's zip and older formats
EPSILON = 1e-5  # PyTorch's default for batch normalisation; Keras has 1e-3
BLOCK_LAYERS = ("first_activation", "first", "second_activation", "second")


class Layout(NamedTuple):
    """A publisher's names for the layers."""

    publisher: str
    leak: float
    entry: str
    skips: list[str]
    blocks: list[str]
    block_layers: tuple[str, ...]
    head: str


SPLICEFORMER = Layout(
    "Spliceformer",
    leak=0.0,
    entry="conv_layer_1",
    skips=[f"skip_layers.{number}" for number in range(len(GROUPS) + 1)],
    blocks=[
        f"res_layers.{group}.comboBlock.{block}"
        for group in range(len(GROUPS))
        for block in range(BLOCKS_IN_GROUP)
    ],
    block_layers=("bn1", "convlayer1", "bn2", "convlayer2"),
    head="conv_final",
)
# Every fifth of its units is a skip.
_UNITS = [f"residual_units.{number}" for number in range(5 * len(GROUPS))]
OPENSPLICEAI = Layout(
    "OpenSpliceAI",
    leak=0.1,
    entry="initial_conv",
    skips=[f"{unit}.conv" for unit in ["initial_skip", *_UNITS[4::5]]],
    blocks=[unit for unit in _UNITS if unit not in _UNITS[4::5]],
    block_layers=("batchnorm1", "conv1", "batchnorm2", "conv2"),
    head="final_conv",
)


def is_checkpoint(path: Path) -> bool:
    """By content, because Spliceformer's files have no suffix."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def load_checkpoint(path: Path) -> Model:
    refusal = f"{path} is not a SpliceAI-10k network of Spliceformer or OpenSpliceAI"
    try:
        content = torch.load(path, "cpu", weights_only=True)
        saved = {
            name.removeprefix("module."): tensor  # as DataParallel saves them
            for name, tensor in content.items()
            if not name.endswith("num_batches_tracked")
        }
    except Exception as error:  # unpickling can raise nearly anything
        raise HgsiError(f"{refusal}: it is damaged, or holds more than tensors") from error
    layout = OPENSPLICEAI if f"{OPENSPLICEAI.entry}.weight" in saved else SPLICEFORMER
    network = build("spliceai", 2, {"leak": layout.leak, "epsilon": EPSILON})
    try:
        network.load_state_dict(_renamed(saved, layout))
    except KeyError as error:
        raise HgsiError(f"{refusal}: it has a layer {error}") from error
    except (RuntimeError, AttributeError) as error:
        raise HgsiError(f"{refusal} with 10,000 bases of context") from error
    provenance = {"publisher": layout.publisher, "checkpoint": path.name}
    return Model(network.eval(), "site", provenance=provenance, seen_is_whole=False)


def _renamed(saved: dict[str, Any], layout: Layout) -> dict[str, Tensor]:
    ours = {layout.entry: "network.entry", layout.head: "head"}
    for number, skip in enumerate(layout.skips):
        ours[skip] = f"network.skips.{number}"
    for number, block in enumerate(layout.blocks):
        for theirs, layer in zip(layout.block_layers, BLOCK_LAYERS, strict=True):
            ours[f"{block}.{theirs}"] = f"network.blocks.{number}.{layer}"
    renamed = {}
    for name, tensor in saved.items():
        layer, _, part = name.rpartition(".")
        # Our pointwise layers have no axis of taps.
        renamed[f"{ours[layer]}.{part}"] = tensor.squeeze(2) if tensor.dim() == 3 else tensor
    return renamed
