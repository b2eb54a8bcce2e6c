"""Layers on [rows, positions, features] tensors, the layout in which convolutions are fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hgsi.genome.alphabet import A, C, G, T


class Convolution(nn.Conv1d):
    def __init__(self, inputs: int, outputs: int, width: int, dilation: int = 1) -> None:
        super().__init__(inputs, outputs, width, dilation=dilation)
        self.reach = dilation * (width - 1) // 2

    def forward(self, input: Tensor, padded: bool = True) -> Tensor:
        # As a channels-last image one pixel high, this is up to twice as fast as conv1d.
        image = functional.conv2d(
            input[:, None].permute(0, 3, 1, 2),
            self.weight[:, :, None],
            self.bias,
            padding=(0, self.reach * padded),
            dilation=(1, self.dilation[0]),
        )
        return image.permute(0, 2, 3, 1).squeeze(1)


def one_hot(bases: Tensor, centred: bool = False) -> Tensor:
    """Columns A, C, G, T. An unknown base is all zeros."""
    table = torch.eye(5, device=bases.device)[:, [A, C, G, T]]
    if centred:
        table = 2 * (table - table.mean(dim=1, keepdim=True))
    return functional.embedding(bases.int(), table)


def real_positions(lengths: Tensor, width: int) -> Tensor:
    return torch.arange(width, device=lengths.device) < lengths[:, None]
