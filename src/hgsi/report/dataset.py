"""The report's section on the data: the counts of section 4.1, and Figures 5 to 8."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from hgsi.evaluation.statistics import OFFSETS, Statistics
from hgsi.figures import BASE_COLOURS, COLOURS, figure
from hgsi.genome.alphabet import LETTERS, UNKNOWN
from hgsi.report.published import SECTION_4_1
from hgsi.section import Exhibit, Section
from hgsi.tables import write_table


def describe_dataset(counts: Statistics, summary: dict[str, Any] | None, folder: Path) -> None:
    """`summary` is what `hgsi pairs` reported, if the pairs came from an annotation."""
    paragraphs = [
        "Each sequence is a spliced coding sequence, and a site is a junction between two exons. "
        "The introns are gone, and their GT and AG with them."
    ]
    if summary:
        dropped = "; ".join(f"{reason}: {n:,}" for reason, n in summary["dropped"].items())
        paragraphs.append(
            f"{summary['kept']:,} transcripts were kept. Dropped: {dropped or 'none'}."
        )
    write_table(_counts_table(counts), folder / "counts.tsv")
    exhibits = [
        Exhibit("counts.tsv", "The dataset, beside section 4.1 of the paper."),
        Exhibit("figure5.png", "Figure 5. Sequence lengths."),
        Exhibit("figure6.png", "Figure 6. Each sequence's share of bases that are sites."),
        Exhibit("figure7.png", "Figure 7. Bases around sites. The dashed line is the junction."),
        Exhibit(
            "figure8.png",
            "Figure 8. The GT-AG audit. The paper's rule looks for GT left of a position and AG "
            "right of it, in sequences that have lost their introns.",
        ),
    ]
    _lengths(counts, folder / "figure5.png")
    _site_ratios(counts, folder / "figure6.png")
    _bases_around_sites(counts, folder / "figure7.png")
    _audit(counts, summary["intron_ends"] if summary else {}, folder / "figure8.png")
    Section("The data", paragraphs, exhibits).save(folder / "section.json")


def _counts_table(counts: Statistics) -> pl.DataFrame:
    def percents(parts: Any, whole: int) -> str:
        return ", ".join(f"{100 * part / whole:.2f}" for part in parts)

    total = int(counts.lengths.sum())
    ours = [
        f"{len(counts.lengths):,}",
        f"{counts.lengths.mean():,.0f}",
        f"{counts.lengths.min():,}",
        f"{counts.lengths.max():,}",
        percents(counts.bases[:UNKNOWN], total),
        f"{counts.sites.sum():,}",
        f"{100 * counts.sites.sum() / total:.4f}",
        percents(counts.sites_by_slot, counts.tokens),
        f"{counts.rule_hits:,}",
        f"{counts.rule_true:,}",
    ]
    return pl.DataFrame({"Count": [*SECTION_4_1], "Ours": ours, "Paper": [*SECTION_4_1.values()]})


def _lengths(counts: Statistics, path: Path) -> None:
    with figure(path, height=2.6) as canvas:
        axes = canvas.subplots()
        bins = np.geomspace(counts.lengths.min(), counts.lengths.max() + 1, 50)
        axes.hist(counts.lengths, bins.tolist())
        axes.set(xscale="log", xlabel="Length (bases)", ylabel="Sequences")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def _site_ratios(counts: Statistics, path: Path) -> None:
    with figure(path, height=2.6) as canvas:
        axes = canvas.subplots()
        axes.hist(counts.sites / counts.lengths, 50)
        mean = counts.sites.sum() / counts.lengths.sum()
        axes.axvline(mean, color=COLOURS[1], label=f"All bases: {mean:.2%}")
        axes.set(xlabel="Sites per base", ylabel="Sequences")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend()


def _bases_around_sites(counts: Statistics, path: Path) -> None:
    known = counts.around_sites[:, :UNKNOWN]
    shares = known / np.maximum(known.sum(axis=1, keepdims=True), 1)
    with figure(path, height=4) as canvas:
        panels = canvas.subplots(2, 2, sharex=True, sharey=True).flat
        for axes, letter, share in zip(panels, LETTERS, shares.T, strict=False):
            axes.bar(OFFSETS, share, color=BASE_COLOURS[letter])
            axes.axhline(0.25, color="grey", linewidth=0.5)
            axes.axvline(0.5, color="black", linewidth=0.7, linestyle="--")
            axes.set(title=letter, xticks=OFFSETS[1::2])
        canvas.supxlabel("Position (0 is the exon's last base)", fontsize=9)
        canvas.supylabel("Share of sites", fontsize=9)


def _audit(counts: Statistics, intron_ends: dict[str, int], path: Path) -> None:
    rule = {
        "Site and rule": counts.rule_true,
        "Rule alone": counts.rule_hits - counts.rule_true,
        "Site alone": int(counts.sites.sum()) - counts.rule_true,
    }
    with figure(path, height=2.4) as canvas:
        panels = canvas.subplots(1, 2 if intron_ends else 1, squeeze=False)[0]
        _bars(panels[0], rule, "The rule, in spliced sequences")
        if intron_ends:
            usual = {name: intron_ends.get(name, 0) for name in ("GT-AG", "GC-AG", "AT-AC")}
            total = sum(intron_ends.values())
            title = f"Real intron ends: {usual['GT-AG'] / total:.1%} GT-AG"
            _bars(panels[1], usual | {"Other": total - sum(usual.values())}, title)


def _bars(axes: Axes, values: dict[str, int], title: str) -> None:
    bars = axes.barh(list(values), list(values.values()))
    axes.bar_label(bars, fmt="{:,.0f}", padding=3)
    axes.set(title=title, xticks=[], xmargin=0.25)
    axes.spines["bottom"].set_visible(False)
    axes.invert_yaxis()
