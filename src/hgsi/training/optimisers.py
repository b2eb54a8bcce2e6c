"""Optimisers and the learning-rate schedule."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from hgsi.models.backbone import Output
from hgsi.training.settings import Training

MUON_RATE = 5  # times the rate that AdamW gives to biases, tables and outputs
MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised (Jordan et al., 2024).

    PyTorch's own takes no convolutions, and works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, weights: list[nn.Parameter], rate: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": rate, "weight_decay": weight_decay})
        self.map: Callable[..., Iterable[None]] = map  # a pool's shares the shapes among cores

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        by_shape = defaultdict(list)
        for weight in self.param_groups[0]["params"]:
            by_shape[weight.shape].append(weight)
        # The order of the state must not depend on which thread comes first.
        states = [self.state[weights[0]] for weights in by_shape.values()]
        list(self.map(self._update, by_shape.values(), states))

    @torch.no_grad()
    def _update(self, weights: list[Any], state: dict[str, Tensor]) -> None:
        (group,) = self.param_groups
        gradients = torch.stack([weight.grad.flatten(1) for weight in weights])
        momentum = state.setdefault("momentum", torch.zeros_like(gradients))
        momentum.lerp_(gradients, 1 - MOMENTUM)
        updates = orthogonalise(gradients.lerp_(momentum, MOMENTUM))
        for weight, update in zip(weights, updates, strict=True):
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update.view_as(weight), alpha=group["lr"])


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value towards 1 by Newton-Schulz iteration."""
    _, rows, columns = matrices.shape
    if rows > columns:
        return orthogonalise(matrices.mT).mT.contiguous() * float((rows / columns) ** 0.5)
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


def make_optimisers(network: nn.Module, settings: Training) -> list[torch.optim.Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.optimiser == "adamw":
        return [torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)]
    inner: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for module in network.modules():
        for weight in module.parameters(recurse=False):
            is_matrix = weight.dim() > 1 and min(weight.shape[:2]) > 3
            is_edge = isinstance(module, nn.Embedding | Output)
            (inner if is_matrix and not is_edge else others).append(weight)
    return [
        Muon(inner, MUON_RATE * rate, decay),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def set_rate(
    optimisers: list[torch.optim.Optimizer], step: int, steps: int, settings: Training
) -> None:
    """Rise through the warm-up, hold, and fall to zero over the last `decay_share` of steps."""
    rising = (step + 1) / (settings.warmup_steps + 1)
    falling = (steps - step) / max(settings.decay_share * steps, 1)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * min(rising, 1, falling)
