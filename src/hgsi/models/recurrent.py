"""The bidirectional GRU and LSTM backbones."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from hgsi.genome.vocabulary import VOCABULARY
from hgsi.models.backbone import TokenBackbone


class Recurrent(TokenBackbone):
    """Each direction is its own module, and the backward one reads rows reversed in place.

    Padding then always comes last, so it changes nothing, and we avoid packed sequences,
    which have no fast CPU kernel.
    """

    cell: ClassVar[type[nn.GRU] | type[nn.LSTM]]

    def __init__(
        self,
        channels: int,
        embedding: int = 512,
        hidden: int = 1024,  # both directions together, as in Table 1
        layers: int = 4,
        window: int = 1000,
        stride: int = 500,
    ) -> None:
        super().__init__(channels, hidden, window, stride)
        self.embedding = nn.Embedding(VOCABULARY, embedding)
        inputs = [embedding] + [hidden] * (layers - 1)
        self.forwards = nn.ModuleList(self.cell(size, hidden // 2) for size in inputs)
        self.backwards = nn.ModuleList(self.cell(size, hidden // 2) for size in inputs)

    def trunk(self, tokens: Tensor, counts: Tensor) -> Tensor:
        rows, width = tokens.shape
        steps = torch.arange(width, device=tokens.device)[:, None]
        mirrored = torch.where(steps < counts, counts - 1 - steps, steps)
        order = (mirrored * rows + torch.arange(rows, device=tokens.device)).flatten()

        def reverse(features: Tensor) -> Tensor:
            return features.flatten(0, 1).index_select(0, order).view_as(features)

        features: Tensor = self.embedding(tokens.T)
        # Autocast may run cuDNN's recurrences in float16, whose gradients underflow.
        with torch.autocast(tokens.device.type, enabled=False):
            for forward, backward in zip(self.forwards, self.backwards, strict=True):
                halves = forward(features)[0], reverse(backward(reverse(features))[0])
                features = torch.cat(halves, dim=2)
        return features.transpose(0, 1)


class GRU(Recurrent):
    title = "H-GSI-GRU"
    cell = nn.GRU


class LSTM(Recurrent):
    title = "H-GSI-LSTM"
    cell = nn.LSTM
