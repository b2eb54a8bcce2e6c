"""One kind of example for both tasks: bases, and a byte of labels for each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hgsi.genome.alphabet import Bases

Labels = NDArray[np.uint8]

CHANNELS = {"junction": ("junction",), "site": ("acceptor", "donor")}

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


def site_labels(labels: Labels, channels: int) -> NDArray[np.bool_]:
    """Unpack the sites into a last axis of channels."""
    return (labels[..., None] & np.array([1, 2], np.uint8)[:channels]) > 0


def codon_regions(length: int, phase: int = 0) -> Labels:
    """The region bits of `length` coding bases."""
    codon = (CODON + np.arange(3, dtype=np.uint8)) << REGION_SHIFT
    return np.frombuffer(codon.tobytes() * (length // 3 + 2), np.uint8)[phase : phase + length]
