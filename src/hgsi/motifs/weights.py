"""The file of learnt weights, with how they were learnt and what cross-validation gave."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hgsi import __version__
from hgsi.errors import HgsiError
from hgsi.files import expecting, read_json, write_json
from hgsi.motifs.energy import Floats
from hgsi.motifs.search import WEIGHT_NAMES

# Raise this, and learn again, whenever a heuristic changes its meaning.
FORMAT = 1
SHIPPED = Path(__file__).with_name("weights.json")


class Fold(NamedTuple):
    held_out: list[str]
    weights: Floats
    f1: float  # on the held-out instances


def save_weights(
    path: Path, weights: Floats, folds: Sequence[Fold], settings: Mapping[str, float]
) -> None:
    def named(values: Floats) -> dict[str, float]:
        return dict(zip(WEIGHT_NAMES, values.round(4).tolist(), strict=True))

    content = {
        "format": FORMAT,
        "hgsi": __version__,
        "settings": settings,
        "weights": named(weights),
        "folds": [
            {"held_out": fold.held_out, "f1": round(fold.f1, 4), "weights": named(fold.weights)}
            for fold in folds
        ],
    }
    write_json(path, content)


def load_weights(path: Path = SHIPPED, unseen: str | None = None) -> Floats:
    """The weights learnt from every family, or from a fold that never saw the family `unseen`."""
    content = read_json(path)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise HgsiError(f"{path} is not motif weights of format {FORMAT}: run hgsi learn-motifs")
    with expecting(path, "motif weights"):
        # A family that no fold held out was not among those learnt from.
        fold = next((f for f in content.get("folds", []) if unseen in f["held_out"]), content)
        weights = np.array([float(fold["weights"][name]) for name in WEIGHT_NAMES])
    if not np.isfinite(weights).all():
        raise HgsiError(f"{path} holds a weight that is not finite")
    return weights
