"""The figure of an explanation. Every panel reads 5' to 3'."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, BboxTransform

from hgsi.figures import BASE_COLOURS, COLOURS, figure, new_figure, styled
from hgsi.variants.explain.layout import Columns
from hgsi.variants.explain.transcripts import draw_transcripts
from hgsi.variants.tracks import SITES

if TYPE_CHECKING:
    from hgsi.variants.explain.explanation import Explanation

SIZE = 9, 9.5  # inches
REF, ALT, GREY, ALLELE = COLOURS[0], COLOURS[1], COLOURS[7], "#F9D77E"
LABELLED = 0.1  # the least probability to write on a peak
LABELS_ACROSS = 24  # that fit side by side


def save(explanation: "Explanation", path: Path) -> None:
    with figure(path, *SIZE) as canvas:
        _draw(canvas, explanation)


def as_figure(explanation: "Explanation") -> Figure:
    with styled():
        canvas = new_figure(*SIZE)
        _draw(canvas, explanation)
    return canvas


def _draw(canvas: Figure, explanation: "Explanation") -> None:
    # matplotlib's own wrapping would read a "$" in a gene's name as mathematics.
    sentence, *details = explanation.summary
    heading = textwrap.wrap(sentence, 88)
    lines = [line for detail in details for line in textwrap.wrap(detail, 125)]
    top = 1 - (0.2 + 0.21 * len(heading) + 0.17 * len(lines)) / SIZE[1]
    canvas.text(0.01, 0.99, "\n".join(heading), va="top", size=11.5, weight="bold")
    canvas.text(0.01, top + 0.004, "\n".join(lines), va="bottom", linespacing=1.35)
    canvas.text(0.01, 0.005, textwrap.fill(explanation.source, 160), size=7.5, color="0.35")
    canvas.set_layout_engine("constrained", rect=(0, 0.03, 1, top - 0.03))

    panels = canvas.subplots(5, height_ratios=[1.7, 1.3, 1.3, 1.4, 0.8])
    draw_transcripts(panels[0], explanation.prediction)
    for channel in range(2):
        _tracks(panels[1 + channel], explanation, channel)
    panels[1].tick_params(labelbottom=False)
    panels[1].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, borderaxespad=0)
    _logo(panels[3], explanation)
    _substitutions(panels[4], explanation)
    canvas.align_ylabels(panels[1:])


def _tracks(axes: Axes, explanation: "Explanation", channel: int) -> None:
    """REF rises from the axis and ALT hangs from it, so that a change breaks the symmetry."""
    prediction, tracks = explanation.prediction, explanation.tracks
    premrna, columns = prediction.premrna, Columns(prediction.mutant)
    left, right = columns.of_ref(explanation.window).tolist()
    axes.set_xlim(left, right)
    halves = [(columns.ref_exons(premrna.exons), 0.5 * explanation.is_variant, 1.0)]
    if explanation.is_variant:
        halves.append((columns.alt_exons(prediction.event.exons), 0, 0.5))
    label: str | None = "exon"
    for exons, bottom, top in halves:
        for start, end in exons:
            if start < right and left < end:
                axes.axvspan(start - 0.5, end - 0.5, bottom, top, color="0.9", lw=0, label=label)
                label = None
    for number, (start, end) in enumerate(columns.alleles):
        label = None if number else "variant"
        axes.axvspan(start - 0.5, end - 0.5, color=ALLELE, alpha=0.6, lw=2.5, label=label)
    axes.axhline(0, color=GREY, linewidth=0.5)

    first = prediction.mutant.spans[0].start - tracks.margin
    ref_columns = columns.of_ref(first + np.arange(len(tracks.ref)))
    _peaks(axes, ref_columns, tracks.ref[:, channel], REF, "REF")
    if explanation.is_variant:
        alt_columns = columns.of_alt(first + np.arange(len(tracks.alt)))
        _peaks(axes, alt_columns, -tracks.alt[:, channel], ALT, "ALT")
    ticks = [-1, 0, 1] if explanation.is_variant else [0, 0.5, 1]
    axes.set_yticks(ticks, [f"{abs(tick):g}" for tick in ticks])
    axes.set(ylabel=SITES[channel].capitalize(), ylim=(1.35 * ticks[0], 1.35))

    places = _tick_places(explanation)
    labels = [
        f"{premrna.numbering}.{premrna.label(place)}\n{premrna.turn_base(place) + 1:,}"
        for place in places
    ]
    axes.set_xticks(columns.of_ref(places), labels, size=7.5)


def _tick_places(explanation: "Explanation") -> list[int]:
    """The edges of exons and the event's site first, and then round numbers where there is room."""
    prediction, (start, end) = explanation.prediction, explanation.window
    mutant, event = prediction.mutant, prediction.event
    wanted = [mutant.origin(event.place)] if event.place is not None else []
    for first, last in prediction.premrna.exons:
        wanted += [first, last - 1]
    for first, last in set(event.exons) - set(mutant.exons):
        wanted += [mutant.origin(first), mutant.origin(last - 1)]
    wanted += [int(each) for each in MaxNLocator(12, integer=True).tick_values(start, end)]
    columns = Columns(mutant)
    room = np.ptp(columns.of_ref([start, end])) / 8
    places: list[int] = []
    for place in wanted:
        gaps = np.abs(columns.of_ref(places) - columns.of_ref(place))
        if start <= place <= end and (gaps >= room).all():
            places.append(place)
    return places


def _peaks(axes: Axes, columns: np.ndarray, heights: np.ndarray, colour: str, label: str) -> None:
    left, right = axes.get_xlim()
    shown = (left <= columns) & (columns <= right) & (np.abs(heights) > 0.002)
    columns, heights = columns[shown], heights[shown]
    axes.vlines(columns, 0, heights, color=colour, linewidth=2.5, label=label)
    taken: list[int] = []
    for index in np.argsort(-np.abs(heights)):
        column, height = int(columns[index]), float(heights[index])
        if abs(height) < LABELLED:
            break
        if all(abs(column - other) > (right - left) / LABELS_ACROSS for other in taken):
            side = "bottom" if height > 0 else "top"
            text, at = f"{abs(height):.2f}", height + np.copysign(0.04, height)
            axes.text(column, at, text, ha="center", va=side, color=colour, size=8)
            taken.append(column)


def _variant_offsets(explanation: "Explanation") -> tuple[int, int]:
    """The allele's bases, counted from the site that is explained. There are none in a gap."""
    changes, focus = explanation.prediction.mutant.changes, explanation.focus
    growth = sum(change.growth for change in changes) if focus.is_gained else 0
    return changes[0].start - focus.place, changes[-1].end + growth - focus.place


def _logo(axes: Axes, explanation: "Explanation") -> None:
    table, focus = explanation.mutagenesis, explanation.focus
    font = FontProperties(family="DejaVu Sans", weight="bold")
    for offset, base, height in zip(
        table["offset"], table["base"], table["importance"], strict=True
    ):
        glyph = TextPath((0, 0), base, prop=font)
        box = Bbox.from_bounds(offset - 0.45, min(height, 0), 0.9, abs(height))
        letter = glyph.transformed(BboxTransform(glyph.get_extents(), box))
        axes.add_patch(PathPatch(letter, color=BASE_COLOURS.get(base, GREY), linewidth=0))
    heights, edge = table["importance"].to_numpy(), len(table) / 2
    axes.axhline(0, color=GREY, linewidth=0.5)
    haplotype = "ALT" if focus.is_gained else "REF"
    axes.set_title(f"The bases of {haplotype} that drive the {focus.name}", loc="left", size=10)
    axes.set(xlim=(-edge, edge), xticks=[], ylabel="Mean drop\nif changed")
    axes.set_ylim(1.05 * min(heights.min(), 0), 1.25 * max(heights.max(), 0.05))
    axes.spines["bottom"].set_visible(False)
    if explanation.is_variant:
        start, end = np.clip(np.array(_variant_offsets(explanation)) - 0.5, -edge, edge)
        if start < edge and -edge < end:
            axes.axvspan(start, end, color=ALLELE, alpha=0.6, lw=1.5, zorder=0)
            at = axes.get_xaxis_transform()
            axes.text((start + end) / 2, 0.99, "variant", transform=at, ha="center", va="top")


def _substitutions(axes: Axes, explanation: "Explanation") -> None:
    table, focus = explanation.mutagenesis, explanation.focus
    unchanged = focus.peak.alt if focus.is_gained else focus.peak.ref
    changes = table[[*"ACGT"]].to_numpy().T - unchanged
    edge, limit = len(table) / 2, max(np.abs(changes).max(), 0.05)
    image = axes.imshow(
        changes, "RdBu_r", aspect="auto", vmin=-limit, vmax=limit, extent=(-edge, edge, 3.5, -0.5)
    )
    for offset, base in zip(table["offset"], table["base"], strict=True):
        if base in "ACGT":
            axes.plot(offset, "ACGT".index(base), "k.", markersize=2)
    note = "a dot marks the base that is there"
    made = explanation.prediction.mutant.changes
    if len(made) == 1 and not made[0].growth and abs(_variant_offsets(explanation)[0]) < edge:
        note += ", and a box the variant's"
        for offset, base in enumerate(made[0].alt, _variant_offsets(explanation)[0]):
            corner = offset - 0.5, "ACGT".find(base) - 0.5
            axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=COLOURS[3], linewidth=2))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
    axes.set_yticks(range(4), [*"ACGT"])
    axes.set(xlim=(-edge, edge), xlabel=f"Bases from the site ({note})", ylabel="Changed to")
    axes.figure.colorbar(image, axes.inset_axes((1.01, 0, 0.015, 1)), label="Change")
