"""The fully convolutional backbone: SpliceAI-2k's plan, on tokens."""

from typing import Any, ClassVar

from torch import Tensor, nn

from hgsi.genome.vocabulary import VOCABULARY
from hgsi.models.backbone import TokenBackbone
from hgsi.models.residual import ResidualNetwork
from hgsi.models.spliceai import GROUPS


class FCN(TokenBackbone):
    title = "H-GSI-FCN"
    recipe: ClassVar[dict[str, Any]] = {"learning_rate": 1e-4}

    def __init__(
        self,
        channels: int,
        embedding: int = 32,
        hidden: int = 128,
        groups: int = 3,
        window: int = 1000,
        stride: int = 500,
    ) -> None:
        super().__init__(channels, hidden, window, stride)
        self.embedding = nn.Embedding(VOCABULARY, embedding)
        self.network = ResidualNetwork(embedding, hidden, GROUPS[:groups])

    def trunk(self, tokens: Tensor, counts: Tensor) -> Tensor:
        features: Tensor = self.network(self.embedding(tokens), counts)
        return features
