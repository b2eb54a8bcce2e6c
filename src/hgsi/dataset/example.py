"""One kind of example for both tasks: bases, and a byte of labels for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsi.genome.alphabet import Bases, reverse_complement

Labels = NDArray[np.uint8]

# Bits 0 and 1 are the task's channels, bits 2 and 3 the same for the opposite strand,
# and bits 4 to 6 the kind of region.
SITES = 0b11
OPPOSITE_SHIFT = 2
REGION_SHIFT = 4
OUTSIDE, EXON, CODON = 0, 1, 2  # CODON, CODON + 1 and CODON + 2 are a codon's three bases


@dataclass
class Example:
    id: str
    gene: str
    chrom: str
    bases: Bases
    labels: Labels
    flank: int = 0  # bases at each end that are context only, and never scored


class Place(NamedTuple):
    """Where a site example's scored bases lie: 0-based, end exclusive. Its id records this."""

    chrom: str
    start: int
    end: int
    strand: str

    def record_id(self, gene: str) -> str:
        return f"{gene}|{self.chrom}:{self.start + 1}-{self.end}|{self.strand}"

    @classmethod
    def of(cls, record_id: str, chrom: str) -> "Place":
        span, _, strand = record_id.rpartition(":")[2].partition("|")
        first, last = map(int, span.split("-"))
        return cls(chrom, first - 1, last, strand)


class Piece(NamedTuple):
    """Bases and their labels, cut from an example or joined from several."""

    bases: Bases
    labels: Labels

    @classmethod
    def joined(cls, pieces: Sequence["Piece"]) -> "Piece":
        none = np.empty(0, np.uint8)
        return cls(
            np.concatenate([none, *(piece.bases for piece in pieces)]),
            np.concatenate([none, *(piece.labels for piece in pieces)]),
        )

    def cut(self, start: int, end: int) -> "Piece":
        return Piece(self.bases[start:end], self.labels[start:end])


def opposite_strand(piece: Piece) -> Piece:
    """Only the sites of that strand are known, not its exons."""
    labels = (piece.labels[::-1] >> OPPOSITE_SHIFT & SITES).astype(np.uint8)
    return Piece(reverse_complement(piece.bases), labels)


def site_labels(labels: Labels, channels: int) -> NDArray[np.bool_]:
    """Unpack the sites into a last axis of channels."""
    return (labels[..., None] & np.array([1, 2], np.uint8)[:channels]) > 0


def codon_regions(length: int, phase: int = 0) -> Labels:
    """The region bits of `length` coding bases."""
    codon = (CODON + np.arange(3, dtype=np.uint8)) << REGION_SHIFT
    return np.frombuffer(codon.tobytes() * (length // 3 + 2), np.uint8)[phase : phase + length]
