"""The CPU engine for the SpliceAI architecture. It gives the backbone's numbers for less work.

An edit changes only a cone of each layer, and only part of that cone reaches the scored bases.
So REF is run once for a whole stretch, and each ALT recomputes just that part.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hgsi.hardware import CPU
from hgsi.inference.predictor import Scores, worker_threads
from hgsi.models.fourier import WIDTH, Layer
from hgsi.models.layers import one_hot
from hgsi.models.model import Model
from hgsi.models.residual import BLOCKS_IN_GROUP, Block
from hgsi.models.spliceai import SpliceAI, log_odds
from hgsi.variants.engines.edits import Edit, Probabilities, Stretch

EDITS_AT_ONCE = 6  # few enough to stay in cache


class Strip(NamedTuple):
    """[rows, positions, channels] of one layer, from position `start` on."""

    start: int
    features: Tensor

    @property
    def end(self) -> int:
        return self.start + self.features.shape[1]

    def over(self, start: int, end: int) -> Tensor:
        return self.features[:, start - self.start : end - self.start]


class Cone(NamedTuple):
    """A layer for edits of one shape: what they changed, and REF's layer on either side of that.

    Positions count from each edit's start.
    """

    changed: Strip
    ref: Strip
    edits: list[Edit]

    def over(self, start: int, end: int) -> Tensor:
        left, right = max(start, self.changed.start), min(end, self.changed.end)
        pieces = [self.changed.over(left, right)]
        if start < left:
            pieces.insert(0, self._unchanged([edit.start for edit in self.edits], start, left))
        if right < end:
            origins = [edit.end - len(edit.bases) for edit in self.edits]
            pieces.append(self._unchanged(origins, right, end))
        return torch.cat(pieces, dim=1) if len(pieces) > 1 else pieces[0]

    def _unchanged(self, origins: list[int], start: int, end: int) -> Tensor:
        return torch.cat([self.ref.over(origin + start, origin + end) for origin in origins])


class ConeNetwork:
    """One member of the ensemble."""

    def __init__(self, model: Model) -> None:
        network = model.network
        assert isinstance(network, SpliceAI)
        self._model, self._context, self._head = model, network.context, network.head
        trunk = network.network
        self._entry = trunk.entry
        self._skips = {2 * BLOCKS_IN_GROUP * at: skip for at, skip in enumerate(trunk.skips)}
        self._layers: list[Layer] = []
        for block in trunk.blocks:
            assert isinstance(block, Block)
            self._layers.append(Layer(block.first_activation, block.first))
            self._layers.append(Layer(block.second_activation, block.second))

    @torch.inference_mode()
    def __call__(self, stretch: Stretch) -> list[Scores]:
        """REF's probabilities, and then each edit's."""
        ref, layers = self._run_ref(stretch)
        shapes = defaultdict(list)
        for number, edit in enumerate(stretch.edits):
            shapes[edit.end - edit.start, len(edit.bases), edit.margin].append(number)
        alts: dict[int, Scores] = {}
        for numbers in shapes.values():
            for at in range(0, len(numbers), EDITS_AT_ONCE):
                chosen = numbers[at : at + EDITS_AT_ONCE]
                rows = self._run_alts([stretch.edits[number] for number in chosen], layers)
                alts.update(zip(chosen, rows, strict=True))
        return [ref[0], *(alts[number] for number in range(len(alts)))]

    def _run_ref(self, stretch: Stretch) -> tuple[Scores, list[Strip]]:
        """Also keeps the part of each layer that the cones will read."""
        start, end = stretch.scored
        first = start - self._context
        strip = Strip(first, self._embed([stretch.bases[first : end + self._context]]))
        kept, skipped, reach = [], [], 0
        block_input = strip
        for depth in range(len(self._layers) + 1):
            if depth in self._skips:
                skipped.append(self._skips[depth](strip.over(start, end)))
            # A cone is read up to two convolutions' widths beyond its edge.
            upcoming = self._layers[depth : depth + 2]
            halo = reach + 2 * sum(layer.reach for layer in upcoming)
            left, right = max(start - halo, strip.start), min(end + halo, strip.end)
            kept.append(Strip(left, strip.over(left, right).clone()))
            if upcoming:
                layer = upcoming[0]
                reach += layer.reach
                strip = Strip(strip.start + layer.reach, layer(strip.features))
                if depth % 2:
                    strip.features.add_(block_input.over(strip.start, strip.end))
                    block_input = strip
        return self._probabilities(skipped), kept

    def _run_alts(self, edits: list[Edit], ref: list[Strip]) -> Scores:
        margin = edits[0].margin
        start, end = -margin, len(edits[0].bases) + margin
        cone = Cone(Strip(0, self._embed([edit.bases for edit in edits])), ref[0], edits)
        skipped, remaining = [self._skips[0](cone.over(start, end))], self._context
        block_input = cone
        for depth, layer in enumerate(self._layers, 1):
            remaining -= layer.reach
            left = max(cone.changed.start - layer.reach, start - remaining)
            right = min(cone.changed.end + layer.reach, end + remaining)
            features = layer(cone.over(left - layer.reach, right + layer.reach))
            cone = Cone(Strip(left, features), ref[depth], edits)
            if depth % 2 == 0:
                features.add_(block_input.over(left, right))
                block_input = cone
            if depth in self._skips:
                skipped.append(self._skips[depth](cone.over(start, end)))
        return self._probabilities(skipped)

    def _embed(self, rows: Sequence[np.ndarray]) -> Tensor:
        features: Tensor = self._entry(one_hot(torch.from_numpy(np.stack(rows))))
        return features

    def _probabilities(self, skipped: list[Tensor]) -> Scores:
        logits = self._model.calibrated(log_odds(self._head(sum(skipped))))
        return logits.sigmoid().numpy()


class ConeEngine:
    def __init__(self, models: Sequence[Model]) -> None:
        self._networks = [ConeNetwork(model) for model in models]

    @staticmethod
    def suits(model: Model) -> bool:
        return model.backbone == "spliceai" and model.network.settings["hidden"] == WIDTH

    def __call__(self, stretches: list[Stretch]) -> Iterator[Probabilities]:
        with worker_threads(CPU) as (executor, _):
            results = executor.map(
                ConeNetwork.__call__,
                self._networks * len(stretches),
                [stretch for stretch in stretches for _ in self._networks],
            )
            for stretch in stretches:
                members = [next(results) for _ in self._networks]
                ref, *alts = (np.mean(track, axis=0) for track in zip(*members, strict=True))
                yield from stretch.pair(ref, alts)
