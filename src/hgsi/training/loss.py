"""Binary cross-entropy over the scored bases."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from hgsi.dataset.example import CODON, EXON, REGION_SHIFT
from hgsi.training.batches import Batch

SIDE_WEIGHT = 0.02
TAUGHT_SIDE_WEIGHT = 0.003  # teachers say much of what the side tasks would
# Softened probabilities tell weak candidates apart, which a variant may wake.
TEMPERATURE = 2


def summed_loss(logits: Tensor, batch: Batch, channels: int) -> tuple[Tensor, Tensor]:
    """The loss on sites, and the loss to minimise, which adds a backbone's side tasks."""
    logits, side_logits = logits.tensor_split([channels], dim=2)
    if batch.targets is None:
        truths = [batch.labels & (1 << channel) > 0 for channel in range(channels)]
        objective = sites = _summed(logits, torch.stack(truths, 2).float(), batch)
    else:
        plain, softened = batch.targets.chunk(2, dim=2)
        sites = _summed(logits, plain, batch)
        objective = sites + _summed(logits / TEMPERATURE, softened, batch)
    if side_logits.shape[2]:
        region = batch.labels >> REGION_SHIFT
        regions = torch.stack([region >= EXON, region >= CODON, region == CODON], 2).float()
        weight = SIDE_WEIGHT if batch.targets is None else TAUGHT_SIDE_WEIGHT
        objective = objective + weight * _summed(side_logits, regions, batch)
    return sites.detach(), objective


def ripple(logits: Tensor, moved: Tensor, batch: Batch, channels: int) -> Tensor:
    """A loss that is least where the sites' logits stay as they are when the grid is moved."""
    return _summed(logits[..., :channels], moved[..., :channels].float().sigmoid(), batch)


def _summed(logits: Tensor, targets: Tensor, batch: Batch) -> Tensor:
    return cross_entropy(logits.float(), targets, batch.scored[..., None], reduction="sum")
