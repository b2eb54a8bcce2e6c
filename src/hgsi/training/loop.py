"""The training loop."""

import logging
import math
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.errors import HgsiError
from hgsi.hardware import precision
from hgsi.models import Backbone
from hgsi.training.batches import Row, make_sampler, micro_batches
from hgsi.training.checkpoint import Checkpoint
from hgsi.training.distributed import add_across_workers, rank_and_size
from hgsi.training.loss import summed_loss
from hgsi.training.optimisers import make_optimisers, set_rate
from hgsi.training.settings import Training

log = logging.getLogger(__name__)

CURVE_POINTS = 20
VALIDATION_SHARE = 0.15  # of the training steps between two points of the curve, at most


class Trainer:
    """Fits `network` in place. With validation data, it ends with the weights that did best."""

    def __init__(
        self,
        network: Backbone,
        dataset: Dataset,
        split: Split,
        settings: Training,
        device: torch.device,
    ) -> None:
        self.settings, self.device, self.channels = settings, device, dataset.channels
        self.rank, self.workers = rank_and_size()
        self.network = network.to(device)
        self.parallel = DistributedDataParallel(network) if self.workers > 1 else None
        self.optimisers = make_optimisers(network, settings)
        self.sampler = make_sampler(dataset, split.train, network, settings)
        self.steps = math.ceil(settings.epochs * self.sampler.steps_in_epoch)
        self.interval = math.ceil(self.steps / CURVE_POINTS)
        self.validation: list[Row] = []
        if len(split.valid):
            sampler = make_sampler(dataset, split.valid, network, replace(settings, seed=0))
            steps = min(sampler.steps_in_epoch, max(math.ceil(VALIDATION_SHARE * self.interval), 4))
            self.validation = [row for step in range(steps) for row in sampler.rows(step)]
        # Everything here goes into the checkpoint.
        self.state: dict[str, Any] = {
            "step": 0, "seconds": 0.0, "loss": 0.0, "bases": 0, "curve": [], "best": None,
        }  # fmt: skip

    def run(self, checkpoint: Checkpoint) -> list[dict[str, float]]:
        """Train to the end, and return the loss curve."""
        self._resume(checkpoint)
        state, first = self.state, self.state["step"]
        for step in tqdm(
            range(first, self.steps),
            initial=first,
            total=self.steps,
            unit=" steps",
            disable=bool(self.rank) or None,
            leave=False,
        ):
            began = time.perf_counter()
            loss, bases = self.step(step)
            state["step"], state["loss"] = step + 1, state["loss"] + loss
            state["bases"] += bases
            state["seconds"] += time.perf_counter() - began
            if state["step"] % self.interval == 0 or state["step"] == self.steps:
                self._add_curve_point()
            if self.rank == 0 and checkpoint.is_due():
                optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
                checkpoint.save(
                    state | {"now": self.network.state_dict(), "optimisers": optimisers}
                )
        if state["best"] is not None:
            self.network.load_state_dict(state["best"])
        self.network.eval()
        return list(state["curve"])

    def step(self, step: int) -> tuple[float, int]:
        """One update. Returns the summed loss, and the number of bases scored."""
        # Seeding each step leaves no random state to save.
        torch.manual_seed(hash((self.settings.seed, step, self.rank)) % 2**63)
        self.network.train()
        rows = self.sampler.rows(step)
        share = rows[self.rank :: self.workers]
        # A worker left without rows must still take part in the exchange of gradients.
        batches = list(micro_batches(share or rows[:1], self.settings.micro_batch, self.device))
        # Dividing by the average batch gives a base one weight, however long its batch is.
        weight = bool(share) * self.workers / self.sampler.bases_in_step
        total = torch.zeros((), device=self.device)
        for batch in batches:
            with (
                self.parallel.no_sync()
                if self.parallel and batch is not batches[-1]
                else nullcontext()
            ):
                with precision(self.device, self.settings.mixed_precision):
                    logits = (self.parallel or self.network)(
                        batch.bases, batch.lengths, batch.margin
                    )
                sites, objective = summed_loss(logits, batch, self.channels)
                (objective * weight).backward()
            total += sites * bool(share)
        parameters = self.network.parameters()
        norm = nn.utils.clip_grad_norm_(parameters, self.settings.clip_norm, foreach=True)
        loss = float(add_across_workers(total))
        if not math.isfinite(loss + float(norm)):
            raise HgsiError(
                f"the loss is not finite at step {step + 1}. Try a lower learning_rate."
            )
        set_rate(self.optimisers, step, self.steps, self.settings)
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss, _scored(rows)

    def _add_curve_point(self) -> None:
        state = self.state
        point = {
            "step": state["step"],
            "epoch": state["step"] / self.sampler.steps_in_epoch,
            "seconds": state["seconds"],
            "train_loss": state["loss"] / state["bases"],
        }
        if self.validation:
            point["valid_loss"] = self._validation_loss()
            if all(point["valid_loss"] < earlier["valid_loss"] for earlier in state["curve"]):
                weights = self.network.state_dict().items()
                state["best"] = {name: tensor.to("cpu", copy=True) for name, tensor in weights}
        state["curve"].append(point)
        state["loss"], state["bases"] = 0.0, 0
        if self.rank == 0:
            losses = (f"{key} {value:.5f}" for key, value in point.items() if "loss" in key)
            left = tqdm.format_interval(state["seconds"] * (self.steps / state["step"] - 1))
            line = f"{self.network.title}, epoch {point['epoch']:.2f}: {', '.join(losses)}"
            tqdm.write(f"{line}; {left} left", sys.stderr)

    @torch.no_grad()
    def _validation_loss(self) -> float:
        self.network.eval()
        total: Tensor = torch.zeros((), device=self.device)
        share = self.validation[self.rank :: self.workers]
        for batch in micro_batches(share, self.settings.micro_batch // 4, self.device):
            with precision(self.device, self.settings.mixed_precision):
                logits = self.network(batch.bases, batch.lengths, batch.margin)
            total += summed_loss(logits, batch, self.channels)[0]
        return float(add_across_workers(total)) / _scored(self.validation)

    def _resume(self, checkpoint: Checkpoint) -> None:
        if saved := checkpoint.load():
            self.network.load_state_dict(saved["now"])
            for optimiser, state in zip(self.optimisers, saved["optimisers"], strict=True):
                optimiser.load_state_dict(state)
            self.state = {key: saved[key] for key in self.state}
            log.info("Resuming from step %d of %d", saved["step"], self.steps)


def _scored(rows: list[Row]) -> int:
    return sum(row.window.end - row.window.start for row in rows)
