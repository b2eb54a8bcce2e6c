"""The token backbones' front end: batches of bases to the paper's token ids, and back."""

import torch
from torch import Tensor

from hgsi.genome.alphabet import UNKNOWN
from hgsi.genome.vocabulary import FIRST_KMER, FIRST_SINGLE, PAD, UNK, K


def token_slots(lengths: Tensor, width: int) -> Tensor:
    """For each base, its place among the six slots of all tokens: [sequences, width].

    A single-base token uses its first slot. The other five are the paper's placeholders.
    """
    positions = torch.arange(width, device=lengths.device).minimum(lengths[:, None] - 1)
    leftover = (positions - (lengths // K * K)[:, None]).clamp(min=0)
    return positions + (K - 1) * leftover


def tokenise(bases: Tensor, lengths: Tensor, least_width: int = 0) -> tuple[Tensor, Tensor]:
    """Padded bases to padded token ids, and each row's number of tokens."""
    kmers = lengths // K
    counts = kmers + lengths % K
    width = max(int(counts.max()), least_width)
    slots = bases.new_zeros(len(bases), width * K, dtype=torch.long)
    # Padding lands on the last real base's slot, so it must carry that base too.
    positions = torch.arange(bases.shape[1], device=bases.device).minimum(lengths[:, None] - 1)
    slots.scatter_(1, token_slots(lengths, bases.shape[1]), bases.long().gather(1, positions))
    letters = slots.view(len(bases), width, K)
    ids = FIRST_KMER + (letters * 4 ** torch.arange(K - 1, -1, -1, device=bases.device)).sum(2)
    ids = ids.masked_fill((letters == UNKNOWN).any(2), UNK)
    places = torch.arange(width, device=bases.device)
    ids = torch.where(places < kmers[:, None], ids, FIRST_SINGLE + letters[..., 0])
    return ids.masked_fill(places >= counts[:, None], PAD), counts
