"""The engine for `horizon` with readers. It gives the window engine's numbers for less work.

Most of the network's work goes into tokens, each of which sees only some 200 bases a side. So an
ALT takes REF's tokens but for those near its edit. The last layers run only where they are read.
Pieces are laid end to end in one row: each brings its own context, so none disturbs the next.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hgsi.genome.alphabet import Bases
from hgsi.inference.predictor import Predictor, Scores, worker_threads
from hgsi.models.horizon import TOKEN, Horizon
from hgsi.models.model import Model
from hgsi.pools import pools
from hgsi.variants.engines.edits import Edit, Probabilities, Stretch

FAR_BATCHES = 2  # a base costs the coarsest level so little that it takes this many batches


class Row(NamedTuple):
    """Bases that start on the model's grid, and the range of them to score."""

    bases: Bases
    start: int
    end: int
    left: Tensor
    right: Tensor
    """REF's tokens, as far as they hold from each end. Those between are to be made."""


class TokenNetwork:
    """One member of the ensemble."""

    def __init__(self, model: Model, predictor: Predictor) -> None:
        assert isinstance(model.network, Horizon)
        self._model, self._network = model, model.network
        self._device, self._batch_bases = predictor.device, predictor.batch_bases

    @torch.inference_mode()
    def __call__(self, stretches: list[Stretch]) -> list[Scores]:
        """For each stretch, REF's probabilities and then each edit's."""
        tokens = self._tokens([each.bases[: _down(len(each.bases), TOKEN)] for each in stretches])
        tracks = []  # each as the rows that it is joined from
        for stretch, ref in zip(stretches, tokens, strict=True):
            start, end = stretch.scored
            no_edit = Edit(end, end, stretch.bases[:0], 0)
            tracks.append([self._row(stretch, ref, no_edit, start, end, 0)])
            for edit in stretch.edits:
                parts = edit.parts(self._network.period)
                tracks.append([self._row(stretch, ref, edit, *part) for part in parts])
        rows = (row for track in tracks for row in track)
        batches = pools(rows, FAR_BATCHES * self._batch_bases)
        found = (each for batch in batches for each in self._probabilities(batch))
        return [np.concatenate([next(found) for _ in track]) for track in tracks]

    def _row(
        self, stretch: Stretch, ref: Tensor, edit: Edit, start: int, end: int, shift: int
    ) -> Row:
        """To score ALT from `start` to `end`, on a grid that has moved by `shift`."""
        network = self._network
        first = _down(start - network.context - shift, network.period) + shift
        last = first + _up(end + network.context - first, network.period)
        growth = len(edit.bases) - (edit.end - edit.start)
        bases = edit.apply(stretch.bases)[first:last]
        left = right = 0  # bases whose tokens are REF's
        if shift % TOKEN == 0:
            is_ref = not len(edit.bases) and not growth
            left = len(bases) if is_ref else edit.start - network.token_reach - first
        if (shift - growth) % TOKEN == 0:
            right = last - (edit.start + len(edit.bases) + network.token_reach)
        left = _down(min(max(left, 0), len(bases)), TOKEN)
        right = _down(min(max(right, 0), len(bases) - left), TOKEN)
        from_left = ref[first // TOKEN :][: left // TOKEN]
        from_right = ref[(last - growth - right) // TOKEN :][: right // TOKEN]
        return Row(bases, start - first, end - first, from_left, from_right)

    def _probabilities(self, rows: list[Row]) -> Iterator[Scores]:
        widened = self._network.widen(self._completed(rows)[None])[0]
        reach, tokens, bases, ranges = self._network.judge_reach, [], [], []
        offset = kept = 0
        for row in rows:
            first, last = _down(row.start - reach, TOKEN), _up(row.end + reach, TOKEN)
            tokens.append(widened[(offset + first) // TOKEN : (offset + last) // TOKEN])
            bases.append(row.bases[first:last])
            ranges.append(slice(kept + row.start - first, kept + row.end - first))
            offset, kept = offset + len(row.bases), kept + last - first
        logits = self._network.judge(torch.cat(tokens)[None], self._one_row(bases))[0]
        probabilities = self._model.calibrated(logits).sigmoid().cpu().numpy()
        return (probabilities[each] for each in ranges)

    def _completed(self, rows: list[Row]) -> Tensor:
        """All the rows' tokens, end to end."""
        reach, windows, kept = self._network.token_reach, [], []
        for row in rows:
            start, end = TOKEN * len(row.left), len(row.bases) - TOKEN * len(row.right)
            first = max(start - reach, 0)
            windows.append(row.bases[first : end + reach if start < end else first])
            kept.append(slice((start - first) // TOKEN, (end - first) // TOKEN))
        pieces = []
        for row, made, inner in zip(rows, self._tokens(windows), kept, strict=True):
            pieces += [row.left, made[inner], row.right]
        return torch.cat(pieces)

    def _tokens(self, pieces: list[Bases]) -> Sequence[Tensor]:
        """Each piece's. Its length is a multiple of a token's."""
        spare = np.zeros(TOKEN, np.uint8)  # every piece may be empty, and a network's input not
        tokens = self._network.tokens(self._one_row([*pieces, spare]))[0, :-1]
        return tokens.split_with_sizes([len(piece) // TOKEN for piece in pieces])

    def _one_row(self, pieces: list[Bases]) -> Tensor:
        return torch.from_numpy(np.concatenate(pieces))[None].to(self._device)


class TokenEngine:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._networks = [TokenNetwork(model, predictor) for model in predictor.models]

    @staticmethod
    def suits(model: Model) -> bool:
        network = model.network
        return isinstance(network, Horizon) and network.readers is not None and network.grids == 1

    def __call__(self, stretches: list[Stretch]) -> Iterator[Probabilities]:
        batches = list(pools(stretches, self._predictor.batch_bases, _work))
        with worker_threads(self._predictor.device) as (executor, _):
            for batch, tracks in zip(batches, executor.map(self._mean, batches), strict=True):
                for stretch in batch:
                    yield from stretch.pair(next(tracks), [next(tracks) for _ in stretch.edits])

    def _mean(self, stretches: list[Stretch]) -> Iterator[Scores]:
        members = [network(stretches) for network in self._networks]
        if len(members) == 1:
            return iter(members[0])
        return (np.mean(track, axis=0) for track in zip(*members, strict=True))


def _work(stretch: Stretch) -> int:
    """In bases. An edit costs about as much as a thousand."""
    return len(stretch.bases) + 1000 * len(stretch.edits)


def _down(number: int, unit: int) -> int:
    return number - number % unit


def _up(number: int, unit: int) -> int:
    return number + -number % unit
