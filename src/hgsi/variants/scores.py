"""From REF and ALT probabilities to gains and losses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hgsi.genome.gene import Gene
from hgsi.inference.predictor import Scores
from hgsi.variants.alleles import Allele
from hgsi.variants.engines.edits import Tracks

EVENTS = ("AG", "AL", "DG", "DL")  # acceptor or donor, gain or loss
TIE_DECIMALS = 3  # coarser than rounding errors, and finer than what is written

Positions = NDArray[np.int64]


class Event(NamedTuple):
    """The largest change of one kind."""

    delta: float
    position: int  # on the genome, 0-based
    ref: float
    alt: float
    row: int  # in the ALT track for a gain, and else in REF's


class Score(NamedTuple):
    gene: Gene
    events: list[Event]  # in the order of EVENTS

    @property
    def highest(self) -> float:
        return max(event.delta for event in self.events)


@dataclass
class Alignment:
    """Which bases of REF and of ALT stand for each other, over all of an allele's placements.

    Tracks run along the genome if `step` is 1, and against it if -1. Bases can be paired from
    the tracks' start or from their end, and in a repeat both ways are equally true.
    """

    allele: Allele
    margin: int
    step: int

    def __post_init__(self) -> None:
        self._growth = self.allele.growth
        self._paired = self.margin + min(len(self.allele.ref), len(self.allele.alt))
        # Inserted bases count as the base before them, wherever they are placed.
        self._anchors = slice(self.margin - 1, self._paired)

    @property
    def ref_positions(self) -> Positions:
        along = np.arange(self.allele.start - self.margin, self.allele.end + self.margin)
        return along[:: self.step]

    @property
    def alt_positions(self) -> Positions:
        """Where on the genome each base of ALT is, under the first placement."""
        indices = np.arange(2 * self.margin + len(self.allele.alt))
        indices[self.margin :] = np.maximum(indices[self.margin :] - self._growth, self.margin - 1)
        return self.ref_positions[indices]

    def onto_ref(self, alt: Scores) -> Scores:
        """For each base of REF, the highest of its counterparts. A deleted base has none."""
        track = self._pair(alt, len(alt) - self._growth)
        if self._growth > 0:
            inserted = alt[self._anchors.start : self._anchors.stop + self._growth]
            track[self._anchors] = _running_maximum(inserted, self._growth + 1)
        return track

    def onto_alt(self, ref: Scores) -> Scores:
        track = self._pair(ref, len(ref) + self._growth)
        if self._growth > 0:
            anchors = np.pad(ref[self._anchors], [(self._growth - 1,), (0,)])
            inserted = track[self.margin : self._paired + self._growth]
            np.maximum(inserted, _running_maximum(anchors, self._growth), out=inserted)
        return track

    def _pair(self, other: Scores, length: int) -> Scores:
        track = np.zeros((length, other.shape[1]), np.float32)
        track[: self._paired] = other[: self._paired]
        track[-self._paired :] = np.maximum(track[-self._paired :], other[-self._paired :])
        return track


def compare(gene: Gene, alignment: Alignment, tracks: Tracks, mask: bool) -> Score:
    allele, margin = alignment.allele, alignment.margin
    before, after = alignment.onto_alt(tracks.ref), alignment.onto_ref(tracks.alt)
    gains, losses = tracks.alt - before, tracks.ref - after
    if mask:
        sites = gene.annotated(allele.start - margin, allele.end + margin)[:: alignment.step]
        gains, losses = gains * (1 - alignment.onto_alt(sites)), losses * sites
    gained = _peaks(gains, alignment.alt_positions, before, tracks.alt, allele, gene.strand)
    lost = _peaks(losses, alignment.ref_positions, tracks.ref, after, allele, gene.strand)
    return Score(gene, [gained[0], lost[0], gained[1], lost[1]])


def _peaks(
    deltas: Scores, positions: Positions, ref: Scores, alt: Scores, allele: Allele, strand: str
) -> list[Event]:
    """Each channel's peak. Of tied ones, the nearest to the allele wins, and then the 5' one."""
    offsets = 2 * positions - (allele.start + allele.end - 1)
    order = np.lexsort((offsets if strand == "+" else -offsets, np.abs(offsets)))
    peaks = order[deltas.clip(0).round(TIE_DECIMALS)[order].argmax(axis=0)].tolist()
    return [
        Event(
            max(0.0, float(deltas[:, channel].max())),
            int(positions[peak]),
            float(ref[peak, channel]),
            float(alt[peak, channel]),
            peak,
        )
        for channel, peak in enumerate(peaks)
    ]


def _running_maximum(track: Scores, width: int) -> Scores:
    highest: Scores = sliding_window_view(track, width, axis=0).max(axis=2)
    return highest
