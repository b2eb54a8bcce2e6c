"""Where bases go along a figure's axis."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.consequences.premrna import Interval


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


def _spread(places: ArrayLike, gaps: list[tuple[int, int]]) -> NDArray[np.int64]:
    given = np.asarray(places, np.int64)
    return given + sum(size * (given >= first) for first, size in gaps)
