"""Transcripts, as every annotation format comes down to them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Intervals = NDArray[np.int64]
"""Rows of (start, end): 0-based, end exclusive, ascending along the genome on both strands."""


@dataclass(slots=True, eq=False)
class Transcript:
    id: str
    gene: str
    symbol: str
    chrom: str
    strand: str
    exons: Intervals
    cds: Intervals  # with the stop codon, where the annotation lists one
    coding: bool
    partial: bool = False  # the annotation says that the CDS lacks an end
    canonical: bool = False  # tagged as its gene's representative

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


def group_by_gene(transcripts: Iterable[Transcript]) -> list[list[Transcript]]:
    """Each gene's isoforms, in order of first appearance."""
    genes = defaultdict(list)
    for transcript in transcripts:
        genes[transcript.gene, transcript.chrom, transcript.strand].append(transcript)
    return list(genes.values())
