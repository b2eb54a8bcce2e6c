"""Which windows each step trains on. A step's batch depends only on its number and the seed."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgsi.dataset.example import SITES, Labels, Piece, opposite_strand
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Numbers
from hgsi.genome.alphabet import UNKNOWN, Bases
from hgsi.models import Backbone
from hgsi.models.windows import Window, batches_by_length, common_margin, stack
from hgsi.training.settings import Training

# Windows are sorted by length in pools of this many batches: enough to leave little padding,
# and few enough that batches differ from epoch to epoch.
POOL = 32
CUT_SHARE = 0.06


class Row(NamedTuple):
    """A window's bases and labels."""

    bases: Bases
    labels: Labels
    window: Window
    targets: NDArray[np.float32] | None = None
    """From a lesson, in place of the labels' sites."""


class Batch(NamedTuple):
    bases: Tensor
    lengths: Tensor
    margin: int
    labels: Tensor  # without the margins, like the logits
    scored: Tensor
    targets: Tensor | None = None


class Sampler(Protocol):
    steps_in_epoch: int
    bases_in_step: float  # scored, on average

    def rows(self, step: int) -> list[Row]: ...


class EveryWindow:
    """Each epoch visits every window once, in batches of similar length."""

    def __init__(self, dataset: Dataset, part: Numbers, network: Backbone, settings: Training):
        self._dataset, self._settings = dataset, settings
        lengths = dataset.records["length"][part]
        self._windows = np.array(
            [
                (number, *window)
                for number, length in zip(part.tolist(), lengths, strict=True)
                for window in network.training_windows(length)
            ]
        )
        _, first, last, start, end = self._windows.T
        self._lengths = last - first
        self.steps_in_epoch = -(-len(self._windows) // settings.batch_size)
        self.bases_in_step = float((end - start).sum()) / self.steps_in_epoch
        self._epoch = -1
        self._batches: list[Numbers] = []

    def rows(self, step: int) -> list[Row]:
        epoch, place = divmod(step, self.steps_in_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffle(epoch)
        chosen = self._windows[self._batches[place]].tolist()
        return [_row(self._dataset, number, Window(*window)) for number, *window in chosen]

    def _shuffle(self, epoch: int) -> list[Numbers]:
        rng = np.random.default_rng([self._settings.seed, epoch])
        size, order = self._settings.batch_size, rng.permutation(len(self._windows))
        order = order[np.lexsort((self._lengths[order], np.arange(len(order)) // (POOL * size)))]
        return [order[first * size :][:size] for first in rng.permutation(self.steps_in_epoch)]


class AroundSites:
    """Random windows of genes, many of them over a site. An epoch has as many as there are sites.

    Most of a gene is intron that soon teaches nothing. Calibration undoes the enrichment.
    """

    def __init__(self, dataset: Dataset, part: Numbers, network: Backbone, settings: Training):
        self._dataset, self._part, self._settings = dataset, part, settings
        self._size, self._context = network.training_window, network.training_context
        sites = [np.flatnonzero(example.labels & SITES) for example in dataset.examples(part)]
        self._sites = np.concatenate(sites)
        self._owners = np.repeat(part, [len(each) for each in sites])
        records = dataset.records[part]
        self._ends = np.cumsum((records["length"] - 2 * records["flank"]).to_numpy())
        self.steps_in_epoch = max(1, len(self._sites) // settings.batch_size)
        self.bases_in_step = float(self._size * settings.batch_size)

    def rows(self, step: int) -> list[Row]:
        rng = np.random.default_rng([self._settings.seed, step])
        return [self._draw(rng) for _ in range(self._settings.batch_size)]

    def _draw(self, rng: np.random.Generator) -> Row:
        if rng.random() < self._settings.site_share and len(self._sites):
            site = rng.integers(len(self._sites))
            example = self._dataset[number := self._owners[site]]
            position = self._sites[site]
        else:
            gene = np.searchsorted(self._ends, rng.integers(self._ends[-1]), side="right")
            example = self._dataset[number := self._part[gene]]
            position = rng.integers(example.flank, len(example.bases) - example.flank)
        length = len(example.bases)
        span = min(self._size + 2 * self._context, length)
        first = int(min(max(position - rng.integers(self._size) - self._context, 0), length - span))
        last = first + span
        row = _row(
            self._dataset, number, Window(first, last, first + self._context, last - self._context)
        )
        if rng.random() < self._settings.antisense_share:
            row = Row(*opposite_strand(Piece(row.bases, row.labels)), row.window)
        return _cut_short(row, rng) if rng.random() < CUT_SHARE else row


def make_sampler(dataset: Dataset, part: Numbers, network: Backbone, settings: Training) -> Sampler:
    return (AroundSites if dataset.task == "site" else EveryWindow)(
        dataset, part, network, settings
    )


def micro_batches(rows: list[Row], most_bases: int, device: torch.device) -> Iterator[Batch]:
    """Divide a step's rows into pieces that fit in memory."""
    for chosen in batches_by_length([len(row.bases) for row in rows], most_bases):
        bases, labels, windows, targets = zip(*(rows[index] for index in chosen), strict=True)
        first, last, start, end = torch.tensor(windows, device=device).T
        margin = common_margin(windows)
        kept = slice(margin, len(bases[0]) - margin)
        places = torch.arange(kept.start, kept.stop, device=device) + first[:, None]
        yield Batch(
            torch.from_numpy(stack(bases, UNKNOWN)).to(device),
            last - first,
            margin,
            torch.from_numpy(stack(labels, 0)[:, kept]).to(device),
            (places >= start[:, None]) & (places < end[:, None]),
            None if targets[0] is None else torch.from_numpy(stack(targets, 0)[:, kept]).to(device),
        )


def _row(dataset: Dataset, number: int, window: Window) -> Row:
    example, read = dataset[number], slice(window.first, window.last)
    return Row(example.bases[read], example.labels[read], window)


def lost_end(length: int, rng: np.random.Generator) -> slice:
    """An end to make unknown, as it is for users' short sequences and at gaps in an assembly."""
    cut = rng.integers(length)
    return slice(cut, None) if 2 * cut > length else slice(cut)


def _cut_short(row: Row, rng: np.random.Generator) -> Row:
    lost = lost_end(len(row.bases), rng)
    bases, labels = row.bases.copy(), row.labels.copy()
    bases[lost], labels[lost] = UNKNOWN, 0
    return Row(bases, labels, row.window)
