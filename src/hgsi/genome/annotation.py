"""The one reader of annotations: GTF, GFF3, genePred, BED12 or SpliceAI's table."""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from hgsi.files import open_input
from hgsi.genome import exon_lists, gff
from hgsi.genome.transcript import Intervals, Transcript

CODING_BIOTYPES = ["protein_coding", "mRNA"]


def read_annotation(path: Path) -> list[Transcript]:
    """All transcripts, in the file's order. The first row tells the format."""
    with open_input(path) as file:
        head = [file.readline(gff.LONGEST_LINE)]
        while head[-1] and exon_lists.is_remark(head[-1]):
            head.append(file.readline(gff.LONGEST_LINE))
        if parse := exon_lists.find_parser(head):
            transcripts = exon_lists.read_rows(path, chain(head, file), parse)
        else:
            transcripts = _assemble(*gff.read_gff(path, file, b"".join(head)))
    _number_copies(transcripts)
    return transcripts


def _number_copies(transcripts: list[Transcript]) -> None:
    """Make ids unique. UCSC gives one name to a transcript's copies on X and Y."""
    seen: Counter[str] = Counter()
    for transcript in transcripts:
        seen[transcript.id] += 1
        if seen[transcript.id] > 1:
            transcript.id += f"_{seen[transcript.id]}"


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
    has_cds = phase.is_not_null()
    biotype = pl.coalesce("biotype", "gene_biotype", pl.when(has_cds).then(pl.lit("mRNA")))
    is_coding = biotype.is_in(CODING_BIOTYPES).fill_null(False)
    # A coding gene's biotype says nothing of an isoform that has no CDS.
    is_unknown = is_coding & ~has_cds & pl.col("biotype").is_null()
    table = places.join(phases, on="number", how="left", maintain_order="left").select(
        "id",
        "gene",
        "symbol",
        "chrom",
        "strand",
        coding=is_coding & has_cds,
        partial=pl.col("partial") | (phase.fill_null(0) > 0),
        canonical="canonical",
        mane="mane",
        biotype=pl.when(~is_unknown).then(biotype.replace("mRNA", "protein_coding")).fill_null(""),
        phase=phase.fill_null(0) % 3,
        stated_version=pl.col("version").cast(pl.Int32, strict=False),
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
