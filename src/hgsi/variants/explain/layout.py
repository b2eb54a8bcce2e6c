"""Where bases go along a figure's axis."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hgsi.variants.consequences.events import Kind
from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.consequences.premrna import Interval

if TYPE_CHECKING:
    from hgsi.variants.prediction import Prediction

DEEP = 100  # bases into an intron, beyond which the nearest exon is no part of the story
LONGEST_EXON = 4000  # a longer one is shown only this far from the allele


class Columns:
    """The columns of an alignment: one for each base of REF, and one for each inserted base."""

    def __init__(self, mutant: Mutant) -> None:
        self._inserted, self._deleted = [], []  # (the first place beyond, how many)
        self.alleles: list[Interval] = []
        shift = inserted = 0
        for change in mutant.changes:
            start = change.start + inserted
            self.alleles.append((start, start + max(change.end - change.start, len(change.alt))))
            if change.growth > 0:
                self._inserted.append((change.start, change.growth))
                inserted += change.growth
            elif change.growth < 0:
                self._deleted.append((change.start + shift, -change.growth))
            shift += change.growth

    def of_ref(self, places: ArrayLike) -> NDArray[np.int64]:
        return _spread(places, self._inserted)

    def of_alt(self, places: ArrayLike) -> NDArray[np.int64]:
        return _spread(places, self._deleted)

    def ref_exons(self, exons: Iterable[Interval]) -> list[Interval]:
        return [(int(self.of_ref(start)), int(self.of_ref(end - 1)) + 1) for start, end in exons]

    def alt_exons(self, exons: Iterable[Interval]) -> list[Interval]:
        """Without the deleted ones."""
        return [(int(self.of_alt(a)), int(self.of_alt(b - 1)) + 1) for a, b in exons if a < b]


class Schematic:
    """Squeezes the long stretches between landmarks, so that a base and an intron both show."""

    def __init__(self, landmarks: Iterable[int]) -> None:
        self._columns = np.unique(list(landmarks))
        widths = np.clip(np.sqrt(np.diff(self._columns)), 1.2, 14)
        self._places = np.r_[0, widths.cumsum()] / widths.sum()

    def __call__(self, column: float) -> float:
        """From 0 to 1."""
        return float(np.interp(column, self._columns, self._places))


class Diagram:
    """The normal and the predicted exons around an allele, as columns, and a scale for them."""

    def __init__(self, prediction: "Prediction") -> None:
        span = prediction.mutant.spans[0]
        self.columns = Columns(prediction.mutant)
        alleles = self.columns.alleles or [(span.start, span.end)]
        self.allele = alleles[0][0], alleles[-1][1]
        normal = self.columns.ref_exons(prediction.premrna.exons)
        predicted = self.columns.alt_exons(prediction.event.exons)
        numbers = _exons_shown(normal, predicted, self.allele)
        self.normal = {number: normal[number] for number in numbers}  # numbered from 0
        self.first = min(normal[numbers[0]][0], self.allele[0])
        self.last = max(normal[numbers[-1]][1], self.allele[1])
        self.predicted = [(a, b) for a, b in predicted if self.first <= a and b <= self.last]
        edges = [edge for exon in (*self.normal.values(), *self.predicted) for edge in exon]
        self.scale = Schematic([*edges, self.first, self.last])


def window_of(prediction: "Prediction", distance: int) -> Interval:
    """The places worth showing: `distance` around the allele, its exon, and any new site."""
    mutant, event, exons = prediction.mutant, prediction.event, prediction.premrna.exons
    first, last = mutant.spans[0].start, mutant.spans[-1].end
    places = [first - distance, last + distance]
    places += [mutant.origin(each.place) for each in prediction.events or [] if each.place]
    if event.kind is Kind.PSEUDOEXON and event.exon:
        places += map(mutant.origin, event.exons[event.exon])
    start, end = min(exons, key=lambda exon: max(exon[0] - last, first - exon[1]))
    if event.exon and event.kind not in (Kind.PSEUDOEXON, Kind.INTRON_RETENTION):
        start, end = exons[event.exon - 1]
    elif max(start - last, first - end) > DEEP:
        start, end = first, last
    places += [max(start, first - LONGEST_EXON), min(end, last + LONGEST_EXON)]
    room = max((max(places) - min(places)) // 12, 12)
    return min(places) - room, max(places) + room


def _exons_shown(normal: list[Interval], predicted: list[Interval], allele: Interval) -> range:
    """The exons that change or hold the allele, and one more on each side."""
    changed = [*set(normal).symmetric_difference(predicted), allele]
    start, end = min(start for start, _ in changed), max(end for _, end in changed)
    before = sum(exon_end <= start for _, exon_end in normal)
    through = sum(exon_start < end for exon_start, _ in normal)
    return range(max(before - 1, 0), min(through + 1, len(normal)))


def _spread(places: ArrayLike, gaps: list[tuple[int, int]]) -> NDArray[np.int64]:
    given = np.asarray(places, np.int64)
    return given + sum(size * (given >= first) for first, size in gaps)
