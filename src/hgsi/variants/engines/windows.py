"""The engine for any model on any device: one window for REF, and one for each ALT."""

from collections.abc import Iterator

import numpy as np

from hgsi.inference.predictor import Predictor, Scores, Span
from hgsi.variants.engines.edits import Edit, Probabilities, Stretch


class WindowEngine:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def __call__(self, stretches: list[Stretch]) -> Iterator[Probabilities]:
        results = self._predictor.probabilities(self._spans(stretches))

        def alt(edit: Edit) -> Scores:
            return np.concatenate([next(results) for _ in self._parts(edit)])

        # Running `results` to its end, as this does, releases the predictor's threads.
        for stretch, ref in zip(stretches, results, strict=True):
            yield from stretch.pair(ref, map(alt, stretch.edits))

    def _spans(self, stretches: list[Stretch]) -> Iterator[Span]:
        context, period = self._predictor.context, self._predictor.period
        for stretch in stretches:
            yield Span(stretch.bases, *stretch.scored)
            for edit in stretch.edits:
                reach = edit.margin + context
                for start, end, shift in self._parts(edit):
                    first = (edit.start - reach) // period * period - -shift % period
                    bases = edit.apply(stretch.bases, first, edit.end + reach)
                    yield Span(bases, start - first, end - first)

    def _parts(self, edit: Edit) -> list[tuple[int, int, int]]:
        """Ranges of ALT to score, each with how far its bases have moved.

        A strided model's scores ripple as bases move over its grid. So the grid moves with the
        bases that follow an indel, lest the ripple be taken for the indel's effect.
        """
        length = len(edit.bases)
        parts, start, shift = [], edit.start - edit.margin, 0
        for offset, next_shift in (*edit.inner_shifts, (length, edit.start + length - edit.end)):
            if (next_shift - shift) % self._predictor.period and edit.margin:
                parts.append((start, edit.start + offset, shift))
                start, shift = edit.start + offset, next_shift
        return [*parts, (start, edit.start + length + edit.margin, shift)]
