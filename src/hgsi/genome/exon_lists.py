"""Annotations with a row for each transcript: SpliceAI's table, genePred and BED12."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.gff import LARGEST_COORDINATE
from hgsi.genome.transcript import Intervals, Transcript

STRANDS = ("+", "-")
TABLE_COLUMNS = ["NAME", "CHROM", "STRAND", "TX_START", "TX_END", "EXON_START", "EXON_END"]

Parser = Callable[[list[str]], Transcript]


class RowError(Exception):
    """What is wrong with a row."""


def is_remark(line: bytes) -> bool:
    return not line.strip() or line.startswith((b"#", b"track ", b"browser "))


def find_parser(head: list[bytes]) -> Parser | None:
    """The parser for a file that opens with these remarks and this row, if it is one of ours."""
    for line in head:
        if columns := _table_columns(line):
            return partial(_table_row, columns)
    cells = _cells(head[-1])
    if len(cells) >= 12 and all(cells[column].isdecimal() for column in (1, 2, 9)):
        return _bed_row
    if len(cells) >= 11 and cells[3] in STRANDS:
        return _prefixed_genepred_row
    if len(cells) >= 10 and cells[2] in STRANDS:
        return _genepred_row
    if head[0].startswith(b"#NAME") or (len(cells) >= 7 and cells[2] in STRANDS):
        return partial(_table_row, range(len(TABLE_COLUMNS)))
    return None


def read_rows(path: Path, lines: Iterable[bytes], parse: Parser) -> list[Transcript]:
    transcripts: list[Transcript] = []
    for number, line in enumerate(lines, 1):
        if is_remark(line) or (not transcripts and _table_columns(line)):
            continue
        try:
            transcript = parse(_cells(line))
            if not transcript.id or not transcript.chrom:
                raise RowError("the name or the contig is empty")
            transcripts.append(transcript)
        except RowError as error:
            raise HgsiError(f"{path}, line {number}: {error}") from None
        except (ValueError, IndexError):
            raise HgsiError(
                f"{path}, line {number}: expected name, contig, strand, start, end, "
                "and as many exon starts as exon ends, between tabs and in plain digits"
            ) from None
    if not transcripts:
        raise HgsiError(f"{path} lists no transcripts")
    return transcripts


def _cells(line: bytes) -> list[str]:
    return [cell.strip('" ') for cell in line.decode(errors="replace").rstrip().split("\t")]


def _table_columns(line: bytes) -> list[int] | None:
    """Where each of the table's columns is, if this line is its header."""
    names = [name.removeprefix("#") for name in _cells(line.upper())]
    if not set(TABLE_COLUMNS) <= set(names):
        return None
    return [names.index(name) for name in TABLE_COLUMNS]


def _table_row(columns: Sequence[int], cells: list[str]) -> Transcript:
    name, chrom, strand, start, end, starts, ends = (cells[column] for column in columns)
    exons = _exons(strand, _numbers(starts), _numbers(ends))
    span = int(start), int(end)
    if not 0 <= span[0] < span[1] <= LARGEST_COORDINATE:
        raise RowError("TX_START and TX_END are not an interval")
    # The table has no CDS, and SpliceAI's own lists coding genes.
    return Transcript(name, name, name, chrom, strand, exons, exons[:0], True, stated_span=span)


def _bed_row(cells: list[str]) -> Transcript:
    chrom, start, _, name, _, strand, cds_start, cds_end, _, _, sizes, offsets = cells[:12]
    starts = [int(start) + offset for offset in _numbers(offsets)]
    ends = [left + size for left, size in zip(starts, _numbers(sizes), strict=True)]
    return _transcript(name, chrom, strand, _exons(strand, starts, ends), cds_start, cds_end)


def _prefixed_genepred_row(cells: list[str]) -> Transcript:
    """UCSC's tables start with a bin number, and refFlat with the gene's name."""
    transcript = _genepred_row(cells[1:])
    if not cells[0].isdecimal():
        transcript.gene = transcript.symbol = cells[0]
    return transcript


def _genepred_row(cells: list[str]) -> Transcript:
    name, chrom, strand, _, _, cds_start, cds_end, _, starts, ends = cells[:10]
    exons = _exons(strand, _numbers(starts), _numbers(ends))
    transcript = _transcript(name, chrom, strand, exons, cds_start, cds_end)
    if len(cells) >= 15:  # the extended form
        _, gene, left_status, right_status, frames = cells[10:15]
        transcript.gene = transcript.symbol = gene or name
        coding_frames = [frame for frame in _numbers(frames) if frame >= 0]
        if transcript.coding and coding_frames:
            # A frame counts the codon's bases before the exon, and a phase those within it.
            transcript.phase = -coding_frames[0 if strand == "+" else -1] % 3
            transcript.partial = transcript.phase > 0 or "incmpl" in (left_status, right_status)
    return transcript


def _transcript(
    name: str, chrom: str, strand: str, exons: Intervals, cds_start: str, cds_end: str
) -> Transcript:
    first, last = int(cds_start), int(cds_end)
    if not 0 <= first <= LARGEST_COORDINATE or not 0 <= last <= LARGEST_COORDINATE:
        raise RowError("the CDS's start and end are not an interval")
    clipped = np.minimum(np.maximum(exons, first), last)
    cds = clipped[clipped[:, 0] < clipped[:, 1]]
    coding = len(cds) > 0
    biotype = "protein_coding" if coding else ""
    return Transcript(name, name, name, chrom, strand, exons, cds, coding, biotype=biotype)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.rstrip(",").split(",")]


def _exons(strand: str, starts: list[int], ends: list[int]) -> Intervals:
    """Exons that touch are one exon."""
    edges: list[int] = []
    for start, end in zip(starts, ends, strict=True):
        if edges and start == edges[-1]:
            edges[-1] = end
        else:
            edges += start, end
    ascending = edges == sorted(edges) and 0 <= edges[0] < edges[-1] <= LARGEST_COORDINATE
    if strand not in STRANDS or not ascending:
        raise RowError("expected + or -, and ascending exons")
    return np.array(edges, np.int64).reshape(-1, 2)
