"""The figure's top panel: the normal transcript and the predicted one, not to scale."""

from itertools import pairwise

from matplotlib.axes import Axes

from hgsi.figures import COLOURS
from hgsi.variants.consequences.premrna import Interval
from hgsi.variants.explain.layout import Columns, Diagram, Schematic
from hgsi.variants.prediction import Prediction

EXON, GAINED, LINE = "0.3", COLOURS[1], "0.45"
HEIGHT = 0.42
NORMAL, PREDICTED = 1.25, 0.0
MOST_EXONS = 9  # beyond these, the exons are too narrow for c. positions


def draw_transcripts(axes: Axes, prediction: Prediction) -> None:
    premrna, mutant = prediction.premrna, prediction.mutant
    diagram = Diagram(prediction)
    scale, shown, allele = diagram.scale, list(diagram.normal.values()), diagram.allele
    _draw_exons(axes, scale, shown, NORMAL, EXON)
    for number, (start, end) in diagram.normal.items():
        _number(axes, scale(start), scale(end), NORMAL, str(number + 1))
        if len(shown) <= MOST_EXONS:
            bases = premrna.exons[number][0], premrna.exons[number][1] - 1
            for edge, place, side in zip((start, end), bases, ("left", "right"), strict=True):
                label = f"{premrna.numbering}.{premrna.label(place)}"
                is_narrow = scale(end) - scale(start) < 0.11
                side = {"left": "right", "right": "left"}[side] if is_narrow else side
                axes.text(scale(edge), NORMAL - HEIGHT / 2 - 0.06, label, ha=side, va="top", size=7)
    marker = scale(sum(allele) / 2), NORMAL + HEIGHT / 2 + 0.17
    axes.plot(*marker, "v", color=GAINED, markersize=7, clip_on=False, zorder=5)
    if mutant.changes:
        _draw_predicted(axes, scale, diagram.normal, diagram.predicted)
        _label_new_edges(axes, scale, prediction, diagram.columns, shown)
    rows = {NORMAL: "Normal", PREDICTED: "Predicted"} if mutant.changes else {NORMAL: "Normal"}
    axes.set_yticks(list(rows), list(rows.values()))
    axes.set(xlim=(-0.01, 1.01), ylim=(min(rows) - 0.65, NORMAL + 0.55), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_predicted(
    axes: Axes, scale: Schematic, normal: dict[int, Interval], predicted: list[Interval]
) -> None:
    """What is kept is dark, what is gained is coloured, and what is lost is an outline."""
    _draw_exons(axes, scale, predicted, PREDICTED, GAINED)
    for number, (start, end) in normal.items():
        if (start, end) not in predicted:
            _bar(axes, scale(start), scale(end), PREDICTED, fill=False, ec=LINE, ls=":", lw=0.8)
        for new_start, new_end in predicted:
            left, right = scale(max(start, new_start)), scale(min(end, new_end))
            if left < right:
                _bar(axes, left, right, PREDICTED, color=EXON, lw=0)
                _number(axes, left, right, PREDICTED, str(number + 1))


def _label_new_edges(
    axes: Axes, scale: Schematic, prediction: Prediction, columns: Columns, normal: list[Interval]
) -> None:
    premrna, mutant, event = prediction.premrna, prediction.mutant, prediction.event
    old_edges = {edge for exon in normal for edge in exon}
    for exon in event.exons:
        if exon not in mutant.exons:
            (drawn,) = columns.alt_exons([exon])
            bases = exon[0], exon[1] - 1
            for edge, place, side in zip(drawn, bases, ("right", "left"), strict=True):
                if edge not in old_edges and mutant.origin(place) != mutant.origin(place - 1):
                    label = f"{premrna.numbering}.{premrna.label(mutant.origin(place))}"
                    below = PREDICTED - HEIGHT / 2 - 0.06
                    axes.text(scale(edge), below, label, ha=side, va="top", size=7, color=GAINED)


def _draw_exons(
    axes: Axes, scale: Schematic, exons: list[Interval], height: float, colour: str
) -> None:
    for start, end in exons:
        _bar(axes, scale(start), scale(end), height, color=colour, lw=0)
    for (_, donor), (acceptor, _) in pairwise(exons):
        left, right, top = scale(donor), scale(acceptor), height + HEIGHT / 2
        axes.plot([left, (left + right) / 2, right], [top, top + 0.25, top], color=LINE, lw=0.9)


def _bar(axes: Axes, left: float, right: float, height: float, **style: object) -> None:
    axes.barh(height, right - left, HEIGHT, left, **style)  # type: ignore[arg-type]


def _number(axes: Axes, left: float, right: float, height: float, number: str) -> None:
    if right - left > 0.012 * len(number):
        text = f"Exon {number}" if right - left > 0.1 else number
        axes.text((left + right) / 2, height, text, ha="center", va="center_baseline", color="w")
