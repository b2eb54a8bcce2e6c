"""Changing resolution smoothly, so that it hardly matters where the coarse grid falls."""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

REACH = 2  # coarse positions on each side
TAPS = 2 * REACH + 1


class Resampler(nn.Module):
    """Gaussian weights between a fine grid and one `factor` times coarser.

    A plain strided layer sees a motif differently at each offset, and every insertion or
    deletion would then look like a change in splicing.
    """

    weights: Tensor

    def __init__(self, factor: int, blur: float) -> None:
        super().__init__()
        self.factor = factor
        offsets = (torch.arange(factor) + 0.5) / factor - 0.5
        distances = torch.arange(-REACH, REACH + 1)[:, None] - offsets
        self.register_buffer("weights", (-((distances / blur) ** 2) / 2).softmax(dim=0))

    def down(self, fine: Tensor) -> Tensor:
        """[rows, positions, features] to [rows, positions / factor, features]."""
        rows, length, width = fine.shape
        length //= self.factor
        weights = (self.weights / self.factor**0.5).expand(rows * length, -1, -1)
        shares = weights.bmm(fine.reshape(-1, self.factor, width)).view(rows, length, TAPS, width)
        taps = functional.pad(shares, (0, 0, 0, 0, REACH, REACH)).unbind(2)
        first, second, *rest = (tap.narrow(1, TAPS - 1 - at, length) for at, tap in enumerate(taps))
        return reduce(Tensor.add_, rest, first + second)

    def up(self, coarse: Tensor) -> Tensor:
        rows, length, width = coarse.shape
        padded = functional.pad(coarse, (0, 0, REACH, REACH))
        taps = torch.stack([padded.narrow(1, at, length) for at in range(TAPS)], dim=2)
        weights = self.weights.T.expand(rows * length, -1, -1)
        return weights.bmm(taps.flatten(0, 1)).view(rows, -1, width)
