"""The arc diagram: a row for each molecule, and a colour for each motif."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection

from hgsi.figures import COLOURS, figure
from hgsi.genome.alphabet import Bases
from hgsi.motifs.discovery import Motif, pairs_in
from hgsi.motifs.structure import write_brackets

# The tallest arc above and below a molecule's line, in rows.
ABOVE, BELOW = 0.6, -0.3


def draw_arcs(path: Path, molecules: Mapping[str, Bases], motifs: Sequence[Motif]) -> None:
    angles = np.linspace(0, np.pi, 48)
    stems = [stem for motif in motifs for stem in motif.stems.values()]
    widest = max((stem.last - stem.first for stem in stems), default=1)
    with figure(path, width=8, height=0.6 + 0.75 * len(molecules)) as canvas:
        axes = canvas.subplots()
        for a, bases in enumerate(molecules.values()):
            axes.plot([1, len(bases)], [-a, -a], color="0.4", linewidth=0.8)
            brackets = write_brackets(len(bases), pairs_in(motifs, a))
            for number, motif in enumerate(motifs):
                if not (stem := motif.stems.get(a)):
                    continue
                tallest = ABOVE if brackets[stem.first] == "(" else BELOW
                arcs = [
                    np.column_stack(
                        [
                            1 + (i + j + (j - i) * np.cos(angles)) / 2,
                            tallest * np.sqrt((j - i) / widest) * np.sin(angles) - a,
                        ]
                    )
                    for i, j in stem.pairs
                ]
                colour = COLOURS[number % len(COLOURS)]
                axes.add_collection(LineCollection(arcs, colors=colour, linewidths=0.7))
                # Colours repeat, so each stem is numbered too, across the line from its arcs.
                label = (stem.first + (stem.length + 1) / 2, -a - 0.1 * np.sign(tallest))
                axes.text(*label, str(number + 1), color=colour, size=6, ha="center", va="center")
        names = [name if len(name) <= 40 else f"{name[:39]}…" for name in molecules]
        axes.set_yticks(-np.arange(len(names)), names, size=7)
        axes.set(xlabel="Position", ylim=(1 - len(names) + BELOW - 0.05, ABOVE + 0.05))
        axes.margins(x=0.01)
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)
