"""The one reader of annotations: GTF, GFF3 or SpliceAI's table, to transcripts."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from hgsi.errors import HgsiError
from hgsi.files import BYTE_ORDER_MARK, open_input
from hgsi.genome import gff
from hgsi.genome.transcript import Intervals, Transcript

CODING_BIOTYPES = ["protein_coding", "mRNA"]


def read_annotation(path: Path) -> list[Transcript]:
    """All transcripts, in the file's order."""
    with open_input(path) as file:
        first_line = file.readline(gff.LONGEST_LINE).removeprefix(BYTE_ORDER_MARK)
        if first_line.startswith(b"#NAME"):
            return _read_table(path, file)
        pieces, names = gff.read_gff(path, file, first_line)
    return _assemble(pieces, names)


def _assemble(pieces: pl.DataFrame, names: pl.DataFrame) -> list[Transcript]:
    places = (
        pieces.select(gff.PLACE)
        .unique(maintain_order=True)
        .join(names, on="key", maintain_order="left")
        .with_row_index("number")
    )
    rows = (
        pieces.join(places.select("number", *gff.PLACE), on=gff.PLACE)
        .select("number", "kind", "start", "end", "phase")
        .explode("kind", "start", "end", "phase")
    )
    kind = pl.col("kind")
    has_exons = (kind == gff.EXON).any().over("number")
    exons = _unions(rows.filter((kind == gff.EXON) | ~has_exons), places.height)
    coding_rows = rows.filter(kind.is_in([gff.CDS, gff.STOP_CODON]))
    cds = _unions(coding_rows, places.height)
    phases = (
        rows.filter(kind == gff.CDS)
        .group_by("number")
        .agg(
            left=pl.col("phase").get(pl.col("start").arg_min()),
            right=pl.col("phase").get(pl.col("end").arg_max()),
        )
    )
    phase = pl.when(pl.col("strand") == "+").then("left").otherwise("right")
    table = places.join(phases, on="number", how="left", maintain_order="left").select(
        # UCSC gives one name to a transcript's copies on X and Y.
        pl.when(pl.col("id").is_first_distinct())
        .then("id")
        .otherwise(pl.format("{}_{}", "id", pl.col("id").cum_count().over("id"))),
        "gene",
        "symbol",
        "chrom",
        "strand",
        coding=pl.col("biotype").is_in(CODING_BIOTYPES).fill_null(True) & phase.is_not_null(),
        partial=pl.col("partial") | (phase.fill_null(0) > 0),
        canonical="canonical",
    )
    return [
        Transcript(name, gene, symbol, chrom, strand, exons[number], cds[number], *flags)
        for number, (name, gene, symbol, chrom, strand, *flags) in enumerate(table.iter_rows())
    ]


def _unions(rows: pl.DataFrame, count: int) -> list[Intervals]:
    """Each transcript's rows, with those that touch or overlap joined."""
    if not rows.height:
        return [np.empty((0, 2), np.int64)] * count
    # Giving each transcript its own stretch of one number line joins them all in one sweep.
    span = 2 * gff.LARGEST_COORDINATE
    offsets = rows["number"].to_numpy().astype(np.int64) * span
    starts = np.sort(offsets + rows["start"].to_numpy())
    ends = np.sort(offsets + rows["end"].to_numpy())
    gap = starts[1:] > ends[:-1]
    joined = np.stack([starts[np.r_[True, gap]], ends[np.r_[gap, True]]], axis=1)
    bounds = np.searchsorted(joined[:, 0], np.arange(count + 1) * span).tolist()
    joined %= span
    return [joined[bounds[number] : bounds[number + 1]] for number in range(count)]


def _read_table(path: Path, lines: Iterable[bytes]) -> list[Transcript]:
    transcripts = []
    for number, line in enumerate(lines, 2):
        if not line.strip():
            continue
        try:
            name, chrom, strand, _, _, *lists = line.decode().strip().split("\t")
            starts, ends = ([int(n) for n in text.strip('",').split(",")] for text in lists[:2])
            exons = np.array(list(zip(starts, ends, strict=True)), np.int64)
        except (ValueError, OverflowError):
            raise HgsiError(
                f"{path}, line {number}: expected name, contig, strand, start, end, "
                "and as many exon starts as exon ends"
            ) from None
        ascending = (np.diff(exons.reshape(-1), prepend=0) >= 0).all() and np.ptp(exons) > 0
        if strand not in ("+", "-") or not ascending:
            raise HgsiError(f"{path}, line {number}: expected + or -, and ascending exons")
        transcripts.append(Transcript(name, name, name, chrom, strand, exons, exons[:0], True))
    if not transcripts:
        raise HgsiError(f"{path} lists no transcripts")
    return transcripts
