"""Horizon-wise prediction with a learnt tokeniser. docs/horizon.md draws the design."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from hgsi.genome.alphabet import UNKNOWN
from hgsi.models import candidates
from hgsi.models.backbone import Backbone, Output
from hgsi.models.candidates import Hexamers, Readers
from hgsi.models.layers import Convolution, one_hot, real_positions
from hgsi.models.resampling import REACH, Resampler

MOTIF = 11  # bases that the first layer reads
FRAMES = 3
TOKEN = 12  # bases
FAR = 4  # tokens in each position of the coarsest level
BLUR = 0.8


class Block(nn.Module):
    def __init__(self, width: int, kernel: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolution = Convolution(width, width, kernel, dilation)
        self.dropout = nn.Dropout(dropout)
        self.mix = nn.Linear(width, width)
        nn.init.zeros_(self.mix.weight)

    def forward(self, features: Tensor, lengths: Tensor | None) -> Tensor:
        # Unlike ReLU, SiLU adds no sharp edges for the coarse grid to alias.
        active = functional.silu(self.convolution(masked(self.norm(features), lengths)))
        change: Tensor = self.mix(self.dropout(active))
        return change.add_(features)


class Stack(nn.ModuleList):
    """Residual blocks whose dilation doubles. Padding comes out as zeros."""

    def __init__(self, width: int, kernel: int, layers: int, dropout: float) -> None:
        super().__init__(Block(width, kernel, 2**layer, dropout) for layer in range(layers))
        self.reach = kernel // 2 * (2**layers - 1)

    def forward(self, features: Tensor, lengths: Tensor | None) -> Tensor:
        for block in self:
            features = block(features, lengths)
        return masked(features, lengths)


class Horizon(Backbone):
    title = "Horizon"
    recipe: ClassVar[dict[str, Any]] = {
        "optimiser": "muon",
        "learning_rate": 4e-3,
        "batch_size": 8,
        "warmup_steps": 60,
        "decay_share": 0.7,
        "weight_decay": 0.05,
        "clip_norm": 0.02,
        "site_share": 0.7,
        "antisense_share": 0.05,
    }
    period = TOKEN * FAR

    def __init__(
        self,
        channels: int,
        stem: int = 32,
        frame: int = 16,
        hidden: int = 64,
        near_layers: int = 3,
        far_layers: int = 3,
        dropout: float = 0.0,
        window: int = 1536,
        grids: int = 1,  # offsets of the tokens to average over, except in training
        reader: int = 0,  # above 0, hexamers and readers of this width replace the stem and head
        joined_layers: int = 1,
    ) -> None:
        super().__init__()
        self.training_window, self.grids = window, grids
        self.readers = Readers(channels, reader, stem) if reader else None
        if reader:
            self.hexamers = Hexamers(stem)
        else:
            self.motifs = nn.Linear(4 * MOTIF, stem)
            self.codons = Convolution(stem, stem, 3, dilation=FRAMES)

        self.codon_grid = Resampler(TOKEN // FRAMES, BLUR)
        self.into_frames = nn.Linear(stem, frame)
        self.frames = Stack(frame, 5, 2, dropout)
        self.from_frames = nn.Linear(frame, hidden)

        self.token_grid = Resampler(TOKEN, BLUR)
        self.into_tokens = nn.Linear(stem, hidden)
        self.near = Stack(hidden, 3, near_layers, dropout)
        self.far_grid = Resampler(FAR, BLUR)
        self.far = Stack(hidden, 5, far_layers, dropout)
        self.joined = Stack(hidden, 3, joined_layers, dropout)
        self.norm = nn.LayerNorm(hidden)

        self.from_tokens = nn.Linear(hidden, reader or stem)
        if not reader:
            self.from_stem = nn.Linear(stem, stem)
            self.head = Output(stem, channels)
        self.region_head, self.frame_head = nn.Linear(hidden, 2), nn.Linear(frame, 1)

        # How many bases on each side the first step reads, and the last.
        stem_reach = candidates.REACH if reader else MOTIF // 2 + FRAMES
        self.token_reach = TOKEN * (REACH + self.frames.reach + self.near.reach) + stem_reach
        self.judge_reach = TOKEN * (self.joined.reach + REACH)
        far_reach = self.period * (self.far.reach + 2 * REACH + 1)
        self.context = self.token_reach + far_reach + self.judge_reach + TOKEN * (1 + (grids > 1))

    def logits(self, bases: Tensor, lengths: Tensor) -> Tensor:
        width = bases.shape[1]
        offsets = [0] if self.training else range(0, TOKEN, TOKEN // self.grids)
        spare = offsets[-1]
        bases = functional.pad(bases, (0, spare + -(width + spare) % self.period), value=UNKNOWN)
        # Every row is read up to a whole period. Only rows shorter than that need masks.
        ends = -(-(lengths + spare) // self.period) * self.period
        sizes = ends if int(ends.min()) < bases.shape[1] else None
        bases = bases.where(real_positions(lengths, bases.shape[1]), UNKNOWN)
        if self.readers is None:
            stem = self._stem(bases, sizes)
        else:
            readings = self.readers.read(bases)
            stem = masked(self.readers.tell(readings, self.hexamers(bases)), sizes)

        features, tokens, frames = self._surroundings(stem, sizes)
        for offset in offsets[1:]:
            moved = masked(functional.pad(stem, (0, 0, offset, -offset)), sizes)
            features[:, :-offset] += self._surroundings(moved, sizes)[0][:, offset:]
        if self.readers is None:
            joined = self.from_stem(stem).add_(features, alpha=1 / len(offsets))
            logits: Tensor = self.head(joined.relu_())
        else:
            logits = self.readers.judge(readings, features, 1 / len(offsets))
        if self.training:
            regions = self.region_head(tokens).repeat_interleave(TOKEN, dim=1)
            starts = (
                self.frame_head(frames).transpose(1, 2).repeat_interleave(TOKEN // FRAMES, dim=1)
            )
            logits = torch.cat([logits, regions, starts.flatten(1, 2)], dim=2)
        return logits[:, :width]

    def tokens(self, bases: Tensor) -> Tensor:
        """The first of three steps that make `logits` for whole rows, with readers and one grid.

        Apart, they let a variant reuse the tokens that it leaves alone.
        """
        assert self.readers is not None
        stem = self.readers.tell(self.readers.read(bases), self.hexamers(bases))
        return self._near(stem, None)[0]

    def widen(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        """The second step: add what the coarsest level sees."""
        sizes = _in_units(lengths, self.period)
        far = masked(self.far_grid.down(tokens) / 2, sizes)
        return tokens + self.far_grid.up(self.far(far, sizes) - far)

    def judge(self, tokens: Tensor, bases: Tensor) -> Tensor:
        """The third step: the logits of the widened tokens' bases."""
        assert self.readers is not None
        return self.readers.judge(self.readers.read(bases), self._join(tokens, None)[0], 1)

    def _surroundings(self, stem: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """What the coarse levels tell each base, and their tokens and frames."""
        tokens, frames = self._near(stem, lengths)
        return *self._join(self.widen(tokens, lengths), lengths), frames

    def _near(self, stem: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
        rows, sizes = len(stem), _in_units(lengths, TOKEN)
        # The three reading frames pass through the same layers, each as a row of its own.
        frames = self.codon_grid.down(stem.view(rows, -1, FRAMES * stem.shape[2]))
        frames = self.into_frames(frames.unflatten(2, (FRAMES, -1))).transpose(1, 2).flatten(0, 1)
        frames = self.frames(frames, None if sizes is None else sizes.repeat_interleave(FRAMES))
        frames = frames.unflatten(0, (rows, FRAMES))

        tokens = self.into_tokens(self.token_grid.down(stem))
        return self.near(tokens + self.from_frames(frames.logsumexp(1)), sizes), frames

    def _join(self, tokens: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
        sizes = _in_units(lengths, TOKEN)
        tokens = self.norm(self.joined(tokens, sizes))
        return self.token_grid.up(masked(self.from_tokens(tokens), sizes)), tokens

    def _stem(self, bases: Tensor, lengths: Tensor | None) -> Tensor:
        letters = one_hot(
            functional.pad(bases, (MOTIF // 2, MOTIF // 2), value=UNKNOWN), centred=True
        )
        if torch.is_autocast_enabled(device := bases.device.type):
            letters = letters.to(torch.get_autocast_dtype(device))  # before it is copied 11 times
        windows = letters.flatten(1).unfold(1, 4 * MOTIF, 4).contiguous()
        motifs = masked(self.motifs(windows).relu_(), lengths)
        return masked(motifs + self.codons(motifs).relu_(), lengths)


def masked(features: Tensor, lengths: Tensor | None) -> Tensor:
    if lengths is None:
        return features
    return features * real_positions(lengths, features.shape[1])[..., None]


def _in_units(lengths: Tensor | None, unit: int) -> Tensor | None:
    return None if lengths is None else lengths // unit
