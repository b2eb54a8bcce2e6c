"""Grouping a stream of sequences by size."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from hgsi.genome.alphabet import Bases


class HasBases(Protocol):
    @property
    def bases(self) -> Bases: ...


Item = TypeVar("Item", bound=HasBases)


def pools(
    items: Iterable[Item],
    least_bases: int,
    size_of: Callable[[Item], int] = lambda item: len(item.bases),
) -> Iterator[list[Item]]:
    """Consecutive items, cut as soon as they hold `least_bases`."""
    pool, size = [], 0
    for item in items:
        pool.append(item)
        size += size_of(item)
        if size >= least_bases:
            yield pool
            pool, size = [], 0
    if pool:
        yield pool
