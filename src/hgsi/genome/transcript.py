"""Transcripts, as every annotation format comes down to them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Intervals = NDArray[np.int64]
"""Rows of (start, end): 0-based, end exclusive, ascending along the genome on both strands."""

# Only Ensembl's and RefSeq's suffixes are versions: AT1G01010.2 is another isoform. What follows
# an underscore marks a copy, as in ENST00000381192.10_PAR_Y.
ACCESSION = re.compile(r"(ENS[A-Z]*T\d+|[NX][MR]_\d+)(?:\.(\d{1,9}))?(?:_\w+)?")


@dataclass(slots=True, eq=False)
class Transcript:
    id: str  # as the annotation spells it
    gene: str
    symbol: str  # this transcript's own gene name, or `gene` if it has none
    chrom: str
    strand: str
    exons: Intervals
    cds: Intervals  # with the stop codon, where the annotation lists one
    coding: bool
    partial: bool = False  # the annotation says that the CDS lacks an end
    canonical: bool = False  # tagged Ensembl_canonical or RefSeq Select
    mane: bool = False  # tagged MANE Select
    biotype: str = ""  # empty if unknown
    phase: int = 0  # bases at the CDS's 5' end that precede its first whole codon
    stated_version: int | None = None  # from an attribute of its own
    stated_span: tuple[int, int] | None = None  # a table's TX_START and TX_END

    @property
    def accession(self) -> str:
        """The id without its version."""
        return split_version(self.id)[0]

    @property
    def version(self) -> int | None:
        return split_version(self.id)[1] or self.stated_version

    @property
    def span(self) -> tuple[int, int]:
        """Where the annotation says that it lies, which in a table may differ from its exons."""
        return self.stated_span or (self.start, self.end)

    @property
    def start(self) -> int:
        return int(self.exons[0, 0])

    @property
    def end(self) -> int:
        return int(self.exons[-1, 1])

    @property
    def introns(self) -> Intervals:
        return self.exons.reshape(-1)[1:-1].reshape(-1, 2)

    @property
    def acceptors(self) -> NDArray[np.int64]:
        """The first base of each exon that follows an intron."""
        return self.exons[1:, 0] if self.strand == "+" else self.exons[:-1, 1] - 1

    @property
    def donors(self) -> NDArray[np.int64]:
        """The last base of each exon that precedes an intron."""
        return self.exons[:-1, 1] - 1 if self.strand == "+" else self.exons[1:, 0]


def split_version(name: str) -> tuple[str, int | None]:
    """NM_000492.4 is ("NM_000492", 4). A name that is no accession stays whole."""
    match = ACCESSION.fullmatch(name)
    if not match:
        return name, None
    return match[1], int(match[2]) if match[2] else None


def group_by_gene(transcripts: Iterable[Transcript]) -> list[list[Transcript]]:
    """Each gene's isoforms, in order of first appearance."""
    genes = defaultdict(list)
    for transcript in transcripts:
        genes[transcript.gene, transcript.chrom, transcript.strand].append(transcript)
    return list(genes.values())
