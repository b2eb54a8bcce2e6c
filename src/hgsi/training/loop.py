"""The training loop."""

import logging
import math
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.distillation.lessons import Lesson
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN
from hgsi.hardware import precision
from hgsi.inference.predictor import worker_threads
from hgsi.models import Backbone
from hgsi.training.batches import Batch, Row, Sampler, make_sampler, micro_batches
from hgsi.training.checkpoint import Checkpoint
from hgsi.training.distributed import add_across_workers, rank_and_size
from hgsi.training.loss import ripple, summed_loss
from hgsi.training.optimisers import Muon, make_optimisers, set_rate
from hgsi.training.settings import Training
from hgsi.training.taught import FromLessons

log = logging.getLogger(__name__)

CURVE_POINTS = 20
VALIDATION_SHARE = 0.15  # of the training steps between two points of the curve, at most


class Trainer:
    """Fits `network` in place. With validation data, it ends with the weights that did best.

    With `lessons`, it learns from those, and ends with its last weights.
    """

    def __init__(
        self,
        network: Backbone,
        dataset: Dataset,
        split: Split,
        settings: Training,
        device: torch.device,
        lessons: Sequence[Lesson] = (),
    ) -> None:
        self.settings, self.device, self.channels = settings, device, dataset.channels
        self.rank, self.workers = rank_and_size()
        self.network = network.to(device)
        self.parallel = DistributedDataParallel(network) if self.workers > 1 else None
        self.optimisers = make_optimisers(network, settings)
        self.sampler: Sampler
        if lessons:
            sites = int(dataset.records["sites"][split.train].sum())
            self.sampler = FromLessons(lessons, sites, network, settings)
        else:
            self.sampler = make_sampler(dataset, split.train, network, settings)
        # A student's loss on the annotation is not what it minimises, and it hardly overfits.
        self._keeps_best = not lessons
        self._threads: ThreadPoolExecutor | None = None
        self._shift = 0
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
        with ExitStack() as stack:
            if self._can_share_cores():
                self._threads, _ = stack.enter_context(worker_threads(self.device))
                torch.set_num_threads(1)  # until the workers are released
                if isinstance(self.optimisers[0], Muon):
                    self.optimisers[0].map = self._threads.map
            self._train(checkpoint)
        self._threads = None
        if self.state["best"] is not None:
            self.network.load_state_dict(self.state["best"])
        self.network.eval()
        return list(self.state["curve"])

    def _can_share_cores(self) -> bool:
        """Whether a step has a piece for each core, and the pieces cannot disturb each other."""
        pieces = self.sampler.bases_in_step / self.settings.micro_batch
        has_state = any(
            isinstance(module, nn.BatchNorm1d) or (isinstance(module, nn.Dropout) and module.p > 0)
            for module in self.network.modules()
        )
        is_alone = self.device.type == "cpu" and self.workers == 1
        return is_alone and not has_state and 1 < torch.get_num_threads() <= pieces

    def _train(self, checkpoint: Checkpoint) -> None:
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

    def step(self, step: int) -> tuple[float, int]:
        """One update. Returns the summed loss, and the number of bases scored."""
        # Seeding each step leaves no random state to save.
        torch.manual_seed(hash((self.settings.seed, step, self.rank)) % 2**63)
        self.network.train()
        is_steadying = step >= (1 - self.settings.steady_share) * self.steps
        self._shift = 0
        if self.settings.steadiness and is_steadying and self.network.period > 1:
            self._shift = int(torch.randint(1, self.network.period, ()))
        rows = self.sampler.rows(step)
        share = rows[self.rank :: self.workers]
        # A worker left without rows must still take part in the exchange of gradients.
        batches = list(micro_batches(share or rows[:1], self.settings.micro_batch, self.device))
        # Dividing by the average batch gives a base one weight, however long its batch is.
        weight = bool(share) * self.workers / self.sampler.bases_in_step
        if self._threads and len(batches) > 1:
            total = self._backward_side_by_side(batches, weight, self._threads)
        else:
            total = self._backward_in_turn(batches, weight) * bool(share)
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

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with precision(self.device, self.settings.mixed_precision):
            logits = (self.parallel or self.network)(batch.bases, batch.lengths, batch.margin)
            moved = self._moved_logits(batch) if self._shift else None
        sites, objective = summed_loss(logits, batch, self.channels)
        if moved is not None:
            objective = objective + self.settings.steadiness * ripple(
                logits, moved, batch, self.channels
            )
        return sites, objective

    @torch.no_grad()
    def _moved_logits(self, batch: Batch) -> Tensor:
        """The same bases' logits, with the network's grid moved against them."""
        bases = nn.functional.pad(batch.bases, (self._shift, 0), value=UNKNOWN)
        logits: Tensor = self.network(bases, batch.lengths + self._shift, batch.margin)
        return logits[:, self._shift :]

    def _backward_in_turn(self, batches: list[Batch], weight: float) -> Tensor:
        total = torch.zeros((), device=self.device)
        for batch in batches:
            is_last = batch is batches[-1]
            with self.parallel.no_sync() if self.parallel and not is_last else nullcontext():
                sites, objective = self._losses(batch)
                (objective * weight).backward()
            total += sites
        return total

    def _backward_side_by_side(
        self, batches: list[Batch], weight: float, threads: ThreadPoolExecutor
    ) -> Tensor:
        """A piece on each core. Adding their gradients in order keeps the result exact."""
        parameters = list(self.network.parameters())

        def gradients(batch: Batch) -> tuple[Tensor, tuple[Tensor, ...]]:
            sites, objective = self._losses(batch)
            return sites, torch.autograd.grad(objective * weight, parameters)

        total = torch.zeros(())
        for sites, found in threads.map(gradients, batches):
            total += sites
            for parameter, gradient in zip(parameters, found, strict=True):
                if parameter.grad is None:
                    parameter.grad = gradient.contiguous()
                else:
                    parameter.grad += gradient
        return total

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
            is_best = all(point["valid_loss"] < each["valid_loss"] for each in state["curve"])
            if is_best and self._keeps_best:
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
