"""The temporal convolutional backbone (Bai et al., 2018). It is causal: it sees only leftwards."""

from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import weight_norm

from hgsi.genome.vocabulary import VOCABULARY
from hgsi.models.backbone import TokenBackbone
from hgsi.models.layers import Convolution


class Level(nn.Module):
    def __init__(self, inputs: int, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.convolutions = nn.ModuleList(
            weight_norm(Convolution(size, width, 2, dilation)) for size in (inputs, width)
        )
        self.shortcut = nn.Identity() if inputs == width else nn.Linear(inputs, width)

    def forward(self, features: Tensor) -> Tensor:
        change = features
        for convolution in self.convolutions:
            shifted = functional.pad(change, (0, 0, self.dilation, 0))
            change = convolution(shifted, padded=False).relu()
        return functional.relu(self.shortcut(features) + change)


class TCN(TokenBackbone):
    title = "H-GSI-TCN"
    recipe: ClassVar[dict[str, Any]] = {"learning_rate": 1e-2}

    def __init__(
        self,
        channels: int,
        embedding: int = 32,
        hidden: int = 384,
        layers: int = 10,
        window: int = 1000,
        stride: int = 500,
    ) -> None:
        super().__init__(channels, hidden, window, stride)
        self.embedding = nn.Embedding(VOCABULARY, embedding)
        self.levels = nn.Sequential(
            *(Level(hidden if level else embedding, hidden, 2**level) for level in range(layers))
        )

    def trunk(self, tokens: Tensor, counts: Tensor) -> Tensor:
        # Padding lies to the right, where a causal network cannot see it.
        features: Tensor = self.levels(self.embedding(tokens))
        return features
