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
            return np.concatenate([next(results) for _ in edit.parts(self._predictor.period)])

        # Running `results` to its end, as this does, releases the predictor's threads.
        for stretch, ref in zip(stretches, results, strict=True):
            yield from stretch.pair(ref, map(alt, stretch.edits))

    def _spans(self, stretches: list[Stretch]) -> Iterator[Span]:
        context, period = self._predictor.context, self._predictor.period
        for stretch in stretches:
            yield Span(stretch.bases, *stretch.scored)
            for edit in stretch.edits:
                reach = edit.margin + context
                for start, end, shift in edit.parts(period):
                    first = (edit.start - reach) // period * period - -shift % period
                    bases = edit.apply(stretch.bases, first, edit.end + reach)
                    yield Span(bases, start - first, end - first)
