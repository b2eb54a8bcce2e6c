"""The figure of an explanation. Every panel reads 5' to 3'."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import Bbox, BboxTransform

from hgsi.dataset.example import CHANNELS
from hgsi.figures import BASE_COLOURS, COLOURS, figure
from hgsi.variants.explain.explanation import Explanation, Finding

GREY = COLOURS[7]
MOST_ISOFORMS = 8


def draw(explanation: Explanation, path: Path) -> None:
    finding = explanation.finding
    with figure(path, 9, 7.5) as canvas:
        canvas.suptitle(explanation.summary, wrap=True)
        panels = canvas.subplots(5, height_ratios=[1, 1.2, 1.2, 1.8, 1])
        _gene(panels[0], finding)
        for channel in range(2):
            _tracks(panels[1 + channel], finding, channel)
        panels[1].tick_params(labelbottom=False)
        panels[1].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
        _logo(panels[3], explanation)
        _substitutions(panels[4], explanation)
        canvas.align_ylabels(panels)


def _gene(axes: Axes, finding: Finding) -> None:
    gene = finding.gene
    isoforms = sorted(gene.isoforms, key=lambda each: (not each.canonical, -len(each.exons)))
    for row, isoform in enumerate(isoforms[:MOST_ISOFORMS]):
        axes.hlines(-row, isoform.start + 1, isoform.end, color=GREY, linewidth=0.8, zorder=0)
        exons = [(start + 0.5, end - start) for start, end in isoform.exons.tolist()]
        axes.broken_barh(exons, (-row - 0.35, 0.7), color="black", linewidth=0.5)
    axes.axvline(finding.alignment.allele.start + 1, color=COLOURS[1])
    title = f"{gene.symbol}, {gene.strand} strand of {gene.contig}"
    if len(isoforms) > MOST_ISOFORMS:
        title += f" ({MOST_ISOFORMS} of {len(isoforms)} isoforms)"
    axes.set_title(title, loc="left")
    axes.set(yticks=[], ylim=(-min(len(isoforms), MOST_ISOFORMS), 1))
    axes.spines["left"].set_visible(False)
    _along_gene(axes, finding, gene.start, gene.end)


def _tracks(axes: Axes, finding: Finding, channel: int) -> None:
    """REF rises from the axis and ALT hangs from it, so that a change breaks the symmetry."""
    alignment, tracks, allele = finding.alignment, finding.tracks, finding.alignment.allele
    exons = {tuple(exon) for isoform in finding.gene.isoforms for exon in isoform.exons.tolist()}
    for number, (start, end) in enumerate(exons):
        axes.axvspan(start + 0.5, end + 0.5, color="0.92", label=None if number else "exon")
    axes.axhline(0, color=GREY, linewidth=0.5)
    places = alignment.ref_positions + 1
    axes.vlines(places, 0, tracks.ref[:, channel], color=COLOURS[0], linewidth=3, label="REF")
    if finding.is_variant:
        alt = -tracks.alt[:, channel]
        axes.vlines(alignment.alt_positions + 1, 0, alt, color=COLOURS[1], linewidth=3, label="ALT")
        axes.axvspan(allele.start + 0.4, allele.end + 0.6, color="#FBE3A8", label="allele")
    ticks = [-1, 0, 1] if finding.is_variant else [0, 0.5, 1]
    axes.set_yticks(ticks, [f"{abs(tick):g}" for tick in ticks])
    axes.set(ylabel=CHANNELS["site"][channel].capitalize(), ylim=(1.05 * ticks[0], 1.05))
    _along_gene(axes, finding, places.min() - 1, places.max())


def _along_gene(axes: Axes, finding: Finding, start: int, end: int) -> None:
    axes.set_xlim(*(start, end + 1)[:: 1 if finding.gene.strand == "+" else -1])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _logo(axes: Axes, explanation: Explanation) -> None:
    table, finding = explanation.mutagenesis, explanation.finding
    font = FontProperties(family="DejaVu Sans", weight="bold")
    for offset, base, height in table.select("offset", "base", "importance").iter_rows():
        glyph = TextPath((0, 0), base, prop=font)
        box = Bbox.from_bounds(offset - 0.45, min(height, 0), 0.9, abs(height))
        letter = glyph.transformed(BboxTransform(glyph.get_extents(), box))
        axes.add_patch(PathPatch(letter, color=BASE_COLOURS.get(base, GREY), linewidth=0))
    heights = table["importance"].to_numpy()
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.set_title(f"The bases of {finding.haplotype} that drive the {finding.site}", loc="left")
    axes.set(xlim=(-len(table) / 2, len(table) / 2), xticks=[], ylabel="Mean drop if changed")
    axes.set_ylim(1.05 * min(heights.min(), 0), 1.05 * max(heights.max(), 0.05))
    axes.spines["bottom"].set_visible(False)


def _substitutions(axes: Axes, explanation: Explanation) -> None:
    table, finding = explanation.mutagenesis, explanation.finding
    unchanged = finding.event.alt if finding.haplotype == "ALT" else finding.event.ref
    changes = table.select(*"ACGT").to_numpy().T - unchanged
    edge, limit = len(table) / 2, max(np.abs(changes).max(), 0.05)
    image = axes.imshow(
        changes, "RdBu_r", aspect="auto", vmin=-limit, vmax=limit, extent=(-edge, edge, 3.5, -0.5)
    )
    for offset, base in table.select("offset", "base").iter_rows():
        if base in "ACGT":
            axes.plot(offset, "ACGT".index(base), "k.", markersize=2)
    axes.set_yticks(range(4), [*"ACGT"])
    axes.set(xlabel="Bases from the site (a dot marks the base that is there)", ylabel="Changed to")
    axes.figure.colorbar(image, axes.inset_axes((1.01, 0, 0.015, 1)), label="Change")
