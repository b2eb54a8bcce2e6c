"""The backbones, and the files that hold trained ones."""

import inspect
from typing import Any

from hgsi.models.backbone import Backbone
from hgsi.models.fcn import FCN
from hgsi.models.horizon import Horizon
from hgsi.models.recurrent import GRU, LSTM
from hgsi.models.spliceai import SpliceAI
from hgsi.models.tcn import TCN
from hgsi.models.transformer import Transformer

__all__ = ["BACKBONES", "Backbone", "build", "default_settings"]

BACKBONES: dict[str, type[Backbone]] = {
    kind.__name__.lower(): kind for kind in (SpliceAI, TCN, FCN, LSTM, GRU, Transformer, Horizon)
}


def default_settings(backbone: str) -> dict[str, Any]:
    parameters = inspect.signature(BACKBONES[backbone]).parameters
    return {name: each.default for name, each in parameters.items() if name != "channels"}


def build(backbone: str, channels: int, settings: dict[str, Any]) -> Backbone:
    """A new network. It notes every setting, so a later change of defaults cannot alter it."""
    settings = default_settings(backbone) | settings
    network = BACKBONES[backbone](channels, **settings)
    network.settings = settings | getattr(network, "settings", {})
    return network
