"""The paper's predictor: window a sequence, run the model, and average where windows overlap."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from math import lcm
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from hgsi.dataset.example import Example
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN, Bases
from hgsi.hardware import CPU, has_fast_bfloat16, precision, prepare_cpu
from hgsi.models import Backbone
from hgsi.models.model import Model
from hgsi.models.spliceai import SpliceAI
from hgsi.models.windows import Window, batches_by_length, common_margin, stack
from hgsi.pools import pools

Scores = NDArray[np.float32]
"""[bases, channels]"""

# Bases in one forward pass. On a CPU, few enough for the activations to stay in cache.
BATCH_BASES = {"cpu": 48_000, "cuda": 400_000}
BATCHES_IN_POOL = 16  # for each worker
PADDING = 0.03  # of a full batch: beyond that, another pass is cheaper


class Span(NamedTuple):
    """A sequence, and the part of it to score."""

    bases: Bases
    start: int
    end: int

    @classmethod
    def of(cls, example: Example) -> "Span":
        return cls(example.bases, example.flank, len(example.bases) - example.flank)


class Job(NamedTuple):
    member: int
    windows: list[tuple[int, Window]]  # each with its span's place in the pool
    logits: Future[Scores]


class Predictor:
    """Scores sequences with one model or an ensemble."""

    def __init__(
        self,
        models: Sequence[Model],
        device: torch.device = CPU,
        batch_bases: int | None = None,
        mixed: bool = True,
    ) -> None:
        if len({model.task for model in models}) != 1:
            raise HgsiError("an ensemble cannot mix junction models and site models")
        self.models, self.device, self.mixed = models, device, mixed
        self.task, self.channels = models[0].task, models[0].channels
        self.context = max(model.network.context for model in models)
        self.period = lcm(*(model.network.period for model in models))
        self.batch_bases = batch_bases or BATCH_BASES[device.type]
        for model in models:
            model.network.to(device).eval()

    def logits(self, spans: Iterable[Span]) -> Iterator[Scores]:
        """Each span's calibrated logits, [models, bases, channels]."""
        with worker_threads(self.device) as (executor, workers):
            # Keeping one pool ahead lets the workers run while the caller reads and writes.
            waiting: deque[tuple[list[Span], list[Job]]] = deque()
            for pool in pools(spans, BATCHES_IN_POOL * workers * self.batch_bases):
                waiting.append((pool, list(self._submit(pool, executor))))
                if len(waiting) > 1:
                    yield from self._collect(*waiting.popleft())
            while waiting:
                yield from self._collect(*waiting.popleft())

    def probabilities(self, spans: Iterable[Span]) -> Iterator[Scores]:
        """Each span's probabilities, averaged over the models."""
        for logits in self.logits(spans):
            yield sigmoid(logits).mean(0)

    @cached_property
    def networks(self) -> list[Backbone]:
        """The models' networks, in the form that runs fastest here."""
        networks = [model.network for model in self.models]
        if self.device.type != "cpu" or (self.mixed and has_fast_bfloat16(self.device)):
            return networks
        return [_in_fourier(each) if isinstance(each, SpliceAI) else each for each in networks]

    def _submit(self, pool: list[Span], executor: ThreadPoolExecutor) -> Iterator[Job]:
        for member, model in enumerate(self.models):
            forward = partial(self._forward, model, self.networks[member], pool)
            windows = [
                (place, window)
                for place, (bases, start, end) in enumerate(pool)
                for window in model.network.windows(len(bases), start, end, self.batch_bases)
            ]
            lengths = [window.last - window.first for _, window in windows]
            for chosen in batches_by_length(lengths, self.batch_bases, PADDING * self.batch_bases):
                batch = [windows[index] for index in chosen]
                yield Job(member, batch, executor.submit(forward, batch))

    def _forward(
        self, model: Model, network: Backbone, pool: list[Span], batch: list[tuple[int, Window]]
    ) -> Scores:
        rows = [pool[place].bases[window.first : window.last] for place, window in batch]
        bases = torch.from_numpy(stack(rows, UNKNOWN)).to(self.device)
        lengths = torch.tensor([len(row) for row in rows], device=self.device)
        with torch.inference_mode(), precision(self.device, self.mixed):
            logits = network(bases, lengths, common_margin([window for _, window in batch]))
            if logits.isnan().any():
                raise HgsiError("the model gives scores that are not numbers")
            return model.calibrated(logits).cpu().numpy()

    def _collect(self, pool: list[Span], jobs: list[Job]) -> Iterator[Scores]:
        shapes = [(len(self.models), span.end - span.start) for span in pool]
        sums = [np.zeros((*shape, len(self.channels)), np.float32) for shape in shapes]
        covers = [np.zeros((*shape, 1), np.float32) for shape in shapes]
        for job in jobs:
            margin = common_margin([window for _, window in job.windows])
            for (place, window), row in zip(job.windows, job.logits.result(), strict=True):
                size = window.end - window.start
                start = window.start - pool[place].start
                target = job.member, slice(start, start + size)
                sums[place][target] += row[window.start - window.first - margin :][:size]
                covers[place][target] += 1
        return (total / cover for total, cover in zip(sums, covers, strict=True))


def _in_fourier(network: SpliceAI) -> Backbone:
    from hgsi.models.fourier import accelerated  # numba is slow to import

    return accelerated(network)


@contextmanager
def worker_threads(device: torch.device) -> Iterator[tuple[ThreadPoolExecutor, int]]:
    """A thread for each core, running whole batches: that beats all cores sharing each layer."""
    threads = torch.get_num_threads()
    workers = threads if device.type == "cpu" else 1
    executor = ThreadPoolExecutor(workers, initializer=prepare_cpu, initargs=(1,))
    try:
        yield executor, workers
    finally:
        executor.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def ensemble_logits(logits: Scores) -> Scores:
    """The log-odds of the members' mean probability, exact even near 0 and 1."""
    if len(logits) == 1:
        return np.asarray(logits[0])
    return np.asarray(np.log(sigmoid(logits).mean(0)) - np.log(sigmoid(-logits).mean(0)))


def sigmoid(logits: Scores) -> Scores:
    return np.asarray(1 / (1 + np.exp(-np.maximum(logits, -80))))
