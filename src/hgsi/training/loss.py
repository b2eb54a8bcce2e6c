"""Binary cross-entropy over the scored bases."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from hgsi.dataset.example import CODON, EXON, REGION_SHIFT
from hgsi.training.batches import Batch

SIDE_WEIGHT = 0.02


def summed_loss(logits: Tensor, batch: Batch, channels: int) -> tuple[Tensor, Tensor]:
    """The loss on sites, and the loss to minimise, which adds a backbone's side tasks."""
    targets = [batch.labels & (1 << channel) > 0 for channel in range(channels)]
    if logits.shape[2] > channels:
        region = batch.labels >> REGION_SHIFT
        targets += [region >= EXON, region >= CODON, region == CODON]
    losses = cross_entropy(logits.float(), torch.stack(targets, 2).float(), reduction="none")
    sums = (losses * batch.scored[..., None]).sum((0, 1))
    sites = sums[:channels].sum()
    return sites.detach(), sites + SIDE_WEIGHT * sums[channels:].sum()
