"""What an engine is asked, and what it answers, all in the direction of transcription."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from hgsi.genome.alphabet import Bases
from hgsi.inference.predictor import Scores


class Edit(NamedTuple):
    """`bases` replace `start` to `end`. They and `margin` more on each side are to be scored."""

    start: int
    end: int
    bases: Bases
    margin: int
    inner_shifts: tuple[tuple[int, int], ...] = ()
    """In a haplotype, for each allele but the last: where in `bases` it ends, and how far the
    bases after it have moved."""

    def apply(self, bases: Bases, first: int = 0, last: int | None = None) -> Bases:
        """What `bases[first:last]` becomes."""
        return np.concatenate([bases[first : self.start], self.bases, bases[self.end : last]])

    def parts(self, period: int) -> list[tuple[int, int, int]]:
        """Ranges of ALT to score, each with how far its bases have moved.

        A strided model's scores ripple as bases move over its grid. So the grid moves with the
        bases that follow an indel, lest the ripple be taken for the indel's effect.
        """
        length = len(self.bases)
        parts, start, shift = [], self.start - self.margin, 0
        for offset, next_shift in (*self.inner_shifts, (length, self.start + length - self.end)):
            if (next_shift - shift) % period and self.margin:
                parts.append((start, self.start + offset, shift))
                start, shift = self.start + offset, next_shift
        return [*parts, (start, self.start + length + self.margin, shift)]


class Stretch(NamedTuple):
    """REF, and edits that are made one at a time.

    It starts on the model's grid, and reaches a context and two periods beyond every margin.
    """

    bases: Bases
    edits: list[Edit]

    @property
    def scored(self) -> tuple[int, int]:
        return (
            min(edit.start - edit.margin for edit in self.edits),
            max(edit.end + edit.margin for edit in self.edits),
        )

    def pair(self, ref: Scores, alts: Iterable[Scores]) -> Iterator["Probabilities"]:
        """Pair each edit's ALT probabilities with its part of REF's."""
        first, _ = self.scored
        for edit, alt in zip(self.edits, alts, strict=True):
            start, end = edit.start - edit.margin, edit.end + edit.margin
            yield Probabilities(ref[start - first : end - first], alt)


class Probabilities(NamedTuple):
    """Over an edit and its margins, without the edit and with it."""

    ref: Scores
    alt: Scores


class Engine(Protocol):
    def __call__(self, stretches: list[Stretch]) -> Iterator[Probabilities]:
        """Every edit's probabilities, in order."""
