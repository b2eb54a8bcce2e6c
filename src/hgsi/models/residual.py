"""The dilated residual network that SpliceAI-10k and the FCN share."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from hgsi.models.layers import Convolution, real_positions

BLOCKS_IN_GROUP = 4
EPSILON = 1e-3  # of batch normalisation


class Activation(nn.BatchNorm1d):
    """Batch normalisation and ReLU of the real positions. Padding is not counted, and becomes 0."""

    def __init__(self, width: int, leak: float, epsilon: float) -> None:
        super().__init__(width, eps=epsilon)
        self.leak = leak

    def rectify(self, features: Tensor) -> Tensor:
        return functional.leaky_relu_(features, self.leak) if self.leak else features.relu_()

    def forward(self, input: Tensor, real: Tensor | None = None) -> Tensor:
        rows = input.flatten(0, 1)
        if real is None:
            return self.rectify(super().forward(rows)).view_as(input)
        active = self.rectify(super().forward(rows.index_select(0, real)))
        return active.new_zeros(rows.shape).index_copy_(0, real, active).view_as(input)


class Block(nn.Module):
    def __init__(self, width: int, kernel: int, dilation: int, leak: float, epsilon: float) -> None:
        super().__init__()
        self.first_activation = Activation(width, leak, epsilon)
        self.second_activation = Activation(width, leak, epsilon)
        self.first = Convolution(width, width, kernel, dilation)
        self.second = Convolution(width, width, kernel, dilation)

    def forward(self, features: Tensor, real: Tensor | None, padded: bool) -> Tensor:
        change: Tensor = self.first(self.first_activation(features, real), padded)
        change = self.second(self.second_activation(change, real), padded)
        return centre(features, change.shape[1]).add(change)


class ResidualNetwork(nn.Module):
    """Groups of four blocks, one for each (kernel, dilation), and a sum of pointwise skips."""

    def __init__(
        self,
        inputs: int,
        width: int,
        groups: Sequence[tuple[int, int]],
        leak: float = 0.0,
        epsilon: float = EPSILON,
    ) -> None:
        super().__init__()
        self.entry = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(
            Block(width, *shape, leak, epsilon) for shape in groups for _ in range(BLOCKS_IN_GROUP)
        )
        self.skips = nn.ModuleList(nn.Linear(width, width) for _ in range(len(groups) + 1))
        self.reach = BLOCKS_IN_GROUP * sum((kernel - 1) * dilation for kernel, dilation in groups)

    def forward(self, inputs: Tensor, lengths: Tensor, padded: bool = True) -> Tensor:
        """Unless `padded`, the output lacks `reach` positions at each end, and costs less."""
        real = None
        if padded and int(lengths.min()) < inputs.shape[1]:
            real = real_positions(lengths, inputs.shape[1]).flatten().nonzero()[:, 0]
        features = self.entry(inputs)
        width = inputs.shape[1] - 2 * self.reach * (not padded)
        total: Tensor = self.skips[0](centre(features, width))
        for number, block in enumerate(self.blocks, 1):
            features = block(features, real, padded)
            if number % BLOCKS_IN_GROUP == 0:
                total = total + self.skips[number // BLOCKS_IN_GROUP](centre(features, width))
        return total


def centre(features: Tensor, width: int) -> Tensor:
    return features.narrow(1, (features.shape[1] - width) // 2, width)
