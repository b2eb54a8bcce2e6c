"""The contract of every model: bases in, logits for each base out."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from hgsi.errors import HgsiError
from hgsi.genome.vocabulary import K
from hgsi.models.tokeniser import token_slots, tokenise
from hgsi.models.windows import Window, sliding_windows, tiled_windows

PRIOR_LOGIT = -5.5  # starting near the share of bases that are sites saves the first epochs


class Backbone(nn.Module):
    """A subclass takes `channels` and its own settings, whose defaults are its standard size."""

    title: ClassVar[str]
    """Its name in tables."""
    recipe: ClassVar[dict[str, Any]] = {}
    """Training settings that differ from the defaults."""

    context: int
    """A base's score depends on at most this many bases on each side, ..."""
    period: int = 1
    """... given that the input starts at a multiple of this."""
    training_window: int
    """Bases scored in each training window."""
    training_context: int = 0
    """Bases read, but not scored, on each side of a training window."""
    settings: dict[str, Any]
    """The arguments that build this network again."""

    def forward(self, bases: Tensor, lengths: Tensor, margin: int = 0) -> Tensor:
        """[rows, width] bases to [rows, width - 2 * margin, channels] logits.

        A row's first `lengths` bases are real, and its logits must not depend on the rest.
        In training, three channels of side tasks may follow: exon, coding, and codon start.
        """
        return self.logits(bases, lengths)[:, margin : bases.shape[1] - margin]

    def logits(self, bases: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def windows(self, length: int, start: int, end: int, size: int) -> list[Window]:
        """Windows that score `start` to `end` of a sequence, `size` bases at a time if free to."""
        return tiled_windows(length, start, end, size, self.context, self.period)

    def training_windows(self, length: int) -> list[Window]:
        return tiled_windows(length, 0, length, self.training_window, self.training_context, 1)


class TokenBackbone(Backbone):
    """H-GSI: the trunk sees one token for six bases, and the head gives six logits a token."""

    least_tokens = 0  # the benchmark sets this to pad as the paper's authors do

    def __init__(self, channels: int, width: int, window: int, stride: int) -> None:
        super().__init__()
        if stride > window:
            raise HgsiError(f"a stride of {stride} would skip tokens between windows of {window}")
        self.window, self.stride = window, stride
        self.training_window = K * window
        self.period = K * stride
        self.context = K * window
        self.head = Output(width, K * channels)

    def trunk(self, tokens: Tensor, counts: Tensor) -> Tensor:
        """[rows, tokens] ids to [rows, tokens, width] features."""
        raise NotImplementedError

    def logits(self, bases: Tensor, lengths: Tensor) -> Tensor:
        tokens, counts = tokenise(bases, lengths, self.least_tokens)
        slots: Tensor = self.head(self.trunk(tokens, counts)).unflatten(2, (K, -1)).flatten(1, 2)
        places = token_slots(lengths, bases.shape[1])
        return slots.gather(1, places[..., None].expand(-1, -1, slots.shape[2]))

    def windows(self, length: int, start: int, end: int, size: int) -> list[Window]:
        return sliding_windows(length, start, end, self.window, self.stride)

    def training_windows(self, length: int) -> list[Window]:
        return self.windows(length, 0, length, self.training_window)


class Output(nn.Linear):
    """The last layer. It stays in float32, because bfloat16 would tie many scores."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__(width, outputs)
        nn.init.constant_(self.bias, PRIOR_LOGIT)

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast(input.device.type, enabled=False):
            return super().forward(input.float())
