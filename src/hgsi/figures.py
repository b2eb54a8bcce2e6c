"""One look for every figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from hgsi.files import atomic
from hgsi.formats import FIGURE, require_format

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999999"]
BASE_COLOURS = {"A": COLOURS[2], "C": COLOURS[0], "G": COLOURS[3], "T": COLOURS[1]}


@contextmanager
def styled() -> Iterator[None]:
    """The look of whatever is drawn or rendered within the block."""
    with matplotlib.rc_context():
        matplotlib.rcParams.update(
            {
                "axes.prop_cycle": cycler(color=COLOURS),
                "axes.spines.right": False,
                "axes.spines.top": False,
                "font.size": 9,
                "legend.frameon": False,
                "text.parse_math": False,  # users' names may hold "$"
            }
        )
        yield


def new_figure(width: float = 7, height: float = 3.5) -> Figure:
    return Figure(figsize=(width, height), dpi=150, layout="constrained")


@contextmanager
def figure(path: Path, width: float = 7, height: float = 3.5) -> Iterator[Figure]:
    """Draw on a figure, and save it in the format that `path` names, or else as PNG."""
    require_format(path, *FIGURE)
    suffix = path.suffix.lower() if path.suffix.lower() in FIGURE else ".png"
    with styled():
        canvas = new_figure(width, height)
        yield canvas
        with atomic(path) as scratch:
            canvas.savefig(scratch, format=suffix.removeprefix("."))
