"""The parts of `horizon` that work only where a site could be, and so can look closely."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hgsi.genome.alphabet import UNKNOWN, encode
from hgsi.models.backbone import Output
from hgsi.models.layers import one_hot

HEXAMER = 6
NO_SITE = -20.0  # the logit of a base that is no candidate


class Kind(NamedTuple):
    """A kind of site. Places count from its exonic base."""

    spellings: dict[str, int]
    """A candidate has one of these, from this place on."""
    first: int
    last: int
    """The bases that its reader sees."""


ACCEPTOR = Kind({"AG": -2, "CAC": -3, "TAC": -3}, -36, 12)
DONOR = Kind({"GT": 1, "GGC": 0, "ATATC": 1}, -12, 16)
JUNCTION = Kind({"": 0}, -12, 12)
KINDS = {1: [JUNCTION], 2: [ACCEPTOR, DONOR]}  # by the number of channels
REACH = 36


class Hexamers(nn.Embedding):
    """Features of the six bases around each base: enhancers, silencers, codons, branch points."""

    def __init__(self, width: int) -> None:
        super().__init__(4**HEXAMER + 1, width)
        # Starting from random motifs, not noise, makes similar hexamers start alike.
        letters = torch.cartesian_prod(*[torch.arange(4)] * HEXAMER)
        motifs = one_hot(letters, centred=True).flatten(1) @ torch.randn(4 * HEXAMER, width)
        active = (motifs / (3 * HEXAMER) ** 0.5).relu()
        self.weight.data = functional.pad(active - active.mean(dim=0), (0, 0, 0, 1))

    def forward(self, input: Tensor) -> Tensor:
        width, unknown = input.shape[1], 4**HEXAMER
        digits = functional.pad(input, (2, HEXAMER - 3), value=UNKNOWN).int()
        # One unknown base outweighs the other digits, and so selects the last row.
        digits = digits.where(digits != UNKNOWN, unknown)
        rows = digits[:, :width]
        for place in range(1, HEXAMER):
            rows = digits[:, place : place + width].add(rows, alpha=4)
        features = self.weight.index_select(0, rows.clamp_(max=unknown).flatten())
        return features.view(*input.shape, -1)


class Reading(NamedTuple):
    places: Tensor
    """[candidates] positions, counted through all the rows"""
    features: Tensor


class Reader(nn.Module):
    """Reads each candidate's own motif, tells the tokens of it, and judges it in their light."""

    def __init__(self, kind: Kind, width: int, stem: int) -> None:
        super().__init__()
        self.kind = kind
        self.motifs = nn.Linear(4 * (kind.last - kind.first), width)
        self.combine = nn.Linear(width, width)
        self.tell = nn.Linear(width, stem, bias=False)
        self.own = nn.Linear(width, width)
        self.weigh = nn.Linear(width, width)
        self.verdict = Output(width, 1)

    def read(self, bases: Tensor, letters: Tensor) -> Reading:
        """Both `bases` and their one-hot `letters` have `REACH` more on each side of a row."""
        width = bases.shape[1] - 2 * REACH
        found = torch.zeros_like(bases[:, :width], dtype=torch.bool)
        for spelling, first in self.kind.spellings.items():
            matches = bases[:, REACH:-REACH] != UNKNOWN
            for place, base in enumerate(encode(spelling).tolist(), REACH + first):
                matches &= bases[:, place : place + width] == base
            found |= matches
        places = found.flatten().nonzero()[:, 0]
        starts = places + places // width * 2 * REACH + REACH + self.kind.first
        windows = letters.flatten().unfold(0, self.motifs.in_features, 4)
        motifs = self.motifs(windows[starts]).relu_()
        return Reading(places, motifs + self.combine(motifs).relu_())

    def judge(self, reading: Reading, surroundings: Tensor) -> Tensor:
        """[candidates] logits, from what the tokens tell each candidate."""
        joined = self.own(reading.features).add_(surroundings).relu_()
        logits: Tensor = self.verdict(joined + self.weigh(joined).relu_())
        return logits[:, 0]


class Readers(nn.ModuleList):
    """A reader for each channel."""

    def __init__(self, channels: int, width: int, stem: int) -> None:
        self.readers = [Reader(kind, width, stem) for kind in KINDS[channels]]
        super().__init__(self.readers)

    def read(self, bases: Tensor) -> list[Reading]:
        padded = functional.pad(bases, (REACH, REACH), value=UNKNOWN)
        letters = one_hot(padded, centred=True)
        return [reader.read(padded, letters) for reader in self.readers]

    def tell(self, readings: list[Reading], stem: Tensor) -> Tensor:
        """Add each candidate's features to those of its base, in place."""
        bases = stem.flatten(0, 1)
        for reader, (places, features) in zip(self.readers, readings, strict=True):
            bases.index_add_(0, places, reader.tell(features).to(stem.dtype))
        return bases.view_as(stem)

    def judge(self, readings: list[Reading], surroundings: Tensor, scale: float) -> Tensor:
        """[rows, bases, channels] logits. Only the candidates' surroundings need scaling."""
        rows, length, _ = surroundings.shape
        sizes = [len(reading.places) for reading in readings]
        places = torch.cat([reading.places for reading in readings])
        heard = surroundings.flatten(0, 1).index_select(0, places).mul_(scale).split(sizes)
        nothing = torch.full((rows * length,), NO_SITE, device=surroundings.device)
        channels = [
            nothing.index_copy(0, reading.places, reader.judge(reading, told))
            for reader, reading, told in zip(self.readers, readings, heard, strict=True)
        ]
        return torch.stack(channels, dim=1).view(rows, length, -1)
