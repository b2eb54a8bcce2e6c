"""REF and ALT probabilities around alleles, and which bases of the two stand for each other.

Scores, events and figures are all views of these.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsi.inference.predictor import Scores
from hgsi.variants.alleles import Haplotype

SITES = ("acceptor", "donor")  # the channels
ACCEPTOR, DONOR = range(2)
AGREEMENT_DECIMALS = 5  # so that rounding errors never choose a placement
ANCHOR_COST = 0.001  # enough to break a tie, and no more

Indices = NDArray[np.int64]


class Pairing(NamedTuple):
    """For each base of ALT and each channel: a row of REF, and whether the two are partners.

    A base has at most one partner. An insertion and its anchor all have the anchor's row, and the
    most probable of them is its partner.
    """

    rows: Indices
    paired: NDArray[np.bool_]


def margin_for(alleles: Haplotype, distance: int) -> int:
    """An allele that changes length ends at the unchanged base on each side of it."""
    return distance + any(allele.growth for allele in alleles)


@dataclass(eq=False)
class Tracks:
    """`ref` and `alt` are [bases, 2]: acceptor and donor probabilities, from 5' to 3'.

    Both cover the alleles and `margin` bases on each side. Positions are on the genome, from 0.
    """

    ref: Scores
    alt: Scores
    alleles: Haplotype
    strand: str
    distance: int
    anchors_left: bool = False

    @property
    def margin(self) -> int:
        return margin_for(self.alleles, self.distance)

    @cached_property
    def ref_positions(self) -> Indices:
        """[bases of REF]"""
        along = np.arange(self.alleles[0].start - self.margin, self.alleles[-1].end + self.margin)
        return along if self.strand == "+" else along[::-1]

    @property
    def alt_positions(self) -> Indices:
        """[bases of ALT, 2]. An inserted base has its anchor's position."""
        return self.ref_positions[self.pairing.rows]

    @cached_property
    def pairing(self) -> Pairing:
        """Each indel is placed where REF and ALT agree best, for each channel by itself."""
        if not self._changes_length:
            rows = np.arange(len(self.alt)).repeat(2).reshape(-1, 2)
            return Pairing(rows, np.ones(rows.shape, bool))
        first, last = self.alleles[0].start - self.margin, self.alleles[-1].end + self.margin
        if self.strand == "+":
            spans = [(each.start - first, len(each.ref), each.growth) for each in self.alleles]
            return _pair(self.ref, self.alt, spans)
        if not self.anchors_left:
            spans = [(last - each.end, len(each.ref), each.growth) for each in self.alleles]
            return _pair(self.ref, self.alt, spans[::-1])
        rows, paired = replace(self, ref=self.ref[::-1], alt=self.alt[::-1], strand="+").pairing
        return Pairing(len(self.ref) - 1 - rows[::-1], paired[::-1])

    @cached_property
    def before(self) -> Scores:
        """For each base of ALT, its partner's probability in REF, or 0."""
        return self.onto_alt(self.ref)

    @cached_property
    def after(self) -> Scores:
        """For each base of REF, its partner's probability in ALT, or 0 if it is deleted."""
        if not self._changes_length:
            return self.alt
        rows, paired = self.pairing
        after = np.zeros_like(self.ref)
        after[rows[paired], paired.nonzero()[1]] = self.alt[paired]
        return after

    @property
    def largest_change(self) -> float:
        return float(max((self.alt - self.before).max(), (self.ref - self.after).max()))

    def onto_alt(self, values: Scores) -> Scores:
        """Carry values from REF's bases to their partners."""
        if not self._changes_length:
            return values
        rows, paired = self.pairing
        return np.take_along_axis(values, rows, axis=0) * paired

    def within(self, distance: int) -> "Tracks":
        """The tracks up to `distance` beyond the alleles, or all of them if they are narrower."""
        cut = self.distance - distance
        if cut <= 0:
            return self
        ref, alt = self.ref[cut:-cut].copy(), self.alt[cut:-cut].copy()
        return Tracks(ref, alt, self.alleles, self.strand, distance, self.anchors_left)

    @property
    def _changes_length(self) -> bool:
        return self.margin > self.distance


def _pair(ref: Scores, alt: Scores, spans: list[tuple[int, int, int]]) -> Pairing:
    """Each span is an allele's first row in REF, its length there, and its growth."""
    steps, paired = np.ones(alt.shape, np.int64), np.ones(alt.shape, bool)
    shift = 0
    for start, length, growth in spans:
        anchor = start + shift - 1  # in ALT
        shift += growth
        if not growth:
            continue
        in_ref = ref[start - 1 : start + length]
        in_alt = alt[anchor : anchor + 1 + length + growth]
        for channel, slide in enumerate(_best_placement(in_ref, in_alt)):
            at = anchor + slide
            if growth < 0:
                steps[at + 1, channel] -= growth
            else:
                steps[at + 1 : at + 1 + growth, channel] = 0
                paired[at : at + 1 + growth, channel] = False
                paired[at + alt[at : at + 1 + growth, channel].argmax(), channel] = True
    return Pairing(steps.cumsum(axis=0) - 1, paired)


def _best_placement(ref: Scores, alt: Scores) -> list[int]:
    """For each channel, the row to take as an indel's anchor. The first row is before the allele.

    Rows up to the anchor pair off from the start, and those after it from the end. The largest
    sum of products is the smallest sum of squared changes.
    """
    places = min(len(ref), len(alt))
    from_start = ref[:places] * alt[:places].astype(np.float64)
    from_end = ref[-places:] * alt[-places:].astype(np.float64)
    agreement = (from_start - from_end).cumsum(axis=0)  # but for a constant
    if len(alt) > len(ref):
        agreement -= ANCHOR_COST * ref  # an anchor that is a site would hide part of a gain
    is_best = agreement >= agreement.max(axis=0) - 10**-AGREEMENT_DECIMALS
    best: list[int] = is_best.argmax(axis=0).tolist()
    return best
