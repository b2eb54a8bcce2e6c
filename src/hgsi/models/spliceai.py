"""The SpliceAI-10k architecture (Jaganathan et al., 2019), the paper's baseline."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from hgsi.models.backbone import Backbone, Output
from hgsi.models.layers import one_hot
from hgsi.models.residual import EPSILON, ResidualNetwork, centre

GROUPS = [(11, 1), (11, 4), (21, 10), (41, 25)]


class SpliceAI(Backbone):
    title = "SpliceAI-10k"
    recipe: ClassVar[dict[str, Any]] = {"micro_batch": 480_000}
    training_window = 5000

    def __init__(
        self,
        channels: int,
        hidden: int = 32,
        groups: int = 4,
        leak: float = 0.0,  # ReLU's slope below zero
        epsilon: float = EPSILON,
    ) -> None:
        super().__init__()
        self.network = ResidualNetwork(4, hidden, GROUPS[:groups], leak, epsilon)
        self.head = Output(hidden, 1 + channels)
        self.head.bias.data[0] = 0
        self.context = self.training_context = self.network.reach

    def forward(self, bases: Tensor, lengths: Tensor, margin: int = 0) -> Tensor:
        features = self.network(one_hot(bases), lengths, padded=margin < self.context)
        return log_odds(self.head(centre(features, bases.shape[1] - 2 * margin)))


def log_odds(classes: Tensor) -> Tensor:
    """Softmax inputs (neither, then the channels) to logits whose sigmoid is that softmax."""
    neither, sites = classes[..., :1], classes[..., 1:]
    return sites - (neither if sites.shape[-1] == 1 else torch.logaddexp(neither, sites.flip(-1)))
