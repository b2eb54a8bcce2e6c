"""Cutting sequences into the windows that a model reads, and batching those by length."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from hgsi.genome.vocabulary import token_count, token_start

Value = TypeVar("Value", bound=np.generic)


class Window(NamedTuple):
    """The model reads bases `first` to `last`, and its scores count from `start` to `end`."""

    first: int
    last: int
    start: int
    end: int


def sliding_windows(length: int, start: int, end: int, size: int, stride: int) -> list[Window]:
    """The paper's overlapping windows of `size` tokens, as far as they cover `start` to `end`."""
    windows = []
    for token in range(0, max(token_count(length) - size, 0) + stride, stride):
        first, last = token_start(token, length), token_start(token + size, length)
        if max(first, start) < min(last, end):
            windows.append(Window(first, last, max(first, start), min(last, end)))
    return windows


def tiled_windows(
    length: int, start: int, end: int, size: int, context: int, period: int
) -> list[Window]:
    """Abutting windows of `size` bases, each read with its context from a multiple of `period`."""
    windows = []
    for left in range(start, end, size):
        right = min(left + size, end)
        first = max(left - context, 0) // period * period
        windows.append(Window(first, min(right + context, length), left, right))
    return windows


def batches_by_length(
    lengths: Sequence[int], most_bases: int, most_padding: float = math.inf
) -> Iterator[list[int]]:
    """Group indices, longest first, within limits on a padded batch's bases and its padding."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batch: list[int] = []
    padding = 0
    for index in order:
        longest = lengths[batch[0] if batch else index]
        padding += longest - lengths[index]
        if batch and (longest * (len(batch) + 1) > most_bases or padding > most_padding):
            yield batch
            batch, padding = [], 0
        batch.append(index)
    if batch:
        yield batch


def common_margin(windows: Sequence[Window]) -> int:
    """How many bases at each end no window of a batch scores."""
    return min(min(each.start - each.first, each.last - each.end) for each in windows)


def stack(rows: Sequence[NDArray[Value]], fill: int) -> NDArray[Value]:
    shape = len(rows), max(map(len, rows)), *rows[0].shape[1:]
    padded: NDArray[Value] = np.full(shape, fill, rows[0].dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
