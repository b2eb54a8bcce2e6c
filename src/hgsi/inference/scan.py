"""Scoring every base of a genome, a chunk at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN, Bases, reverse_complement
from hgsi.genome.reference import Reference
from hgsi.genome.regions import Region, merge_regions
from hgsi.inference.predictor import Predictor, Scores, Span

CHUNK_BATCHES = 4
MARGIN = 2  # bases kept on each side of a chunk, so that writers can see a site's GT or AG


@dataclass
class Chunk:
    """A stretch of a contig, with each strand's probabilities in the genome's direction."""

    contig: str
    start: int
    bases: Bases  # with MARGIN more on each side
    strands: dict[str, Scores] = field(default_factory=dict)

    @property
    def end(self) -> int:
        return self.start + len(self.bases) - 2 * MARGIN


def scan(
    predictor: Predictor, regions: Iterable[tuple[Reference, Region]], strands: str
) -> Iterator[Chunk]:
    """Chunks in the regions' order. An unknown base scores 0, and runs of them are left out."""
    waiting: deque[Chunk] = deque()

    def spans() -> Iterator[Span]:
        for reference, region in regions:
            for chunk in _chunks(reference, region, CHUNK_BATCHES * predictor.batch_bases):
                waiting.append(chunk)
                yield from [_span(predictor, reference, chunk, strand) for strand in strands]

    for probabilities in predictor.probabilities(spans()):
        chunk = waiting[0]
        strand = strands[len(chunk.strands)]
        chunk.strands[strand] = probabilities if strand == "+" else probabilities[::-1]
        chunk.strands[strand][chunk.bases[MARGIN:-MARGIN] == UNKNOWN] = 0
        if len(chunk.strands) == len(strands):
            yield waiting.popleft()


def choose_regions(
    reference: Reference, wanted: Sequence[Region], part: tuple[int, int] = (1, 1)
) -> list[Region]:
    """The wanted regions or all contigs, in the genome's order: the nth of m equal parts."""
    by_contig: dict[str, list[Region]] = {name: [] for name in reference.lengths}
    for region in wanted or [Region(name) for name in reference.lengths]:
        name = reference.names.require(region.contig, "the genome")
        length = reference.lengths[name]
        if region.start > length:
            raise HgsiError(
                f"a region starts at {region.start + 1:,}, but {name} ends at {length:,}"
            )
        by_contig[name].append(Region(name, region.start, min(region.end, length)))
    regions = [region for group in by_contig.values() for region in merge_regions(group)]
    total = sum(region.end - region.start for region in regions)
    first, last = (total * number // part[1] for number in (part[0] - 1, part[0]))
    chosen, passed = [], 0
    for name, start, end, *_ in regions:
        left, right = start + max(first - passed, 0), min(start + last - passed, end)
        if left < right:
            chosen.append(Region(name, left, right))
        passed += end - start
    return chosen


def _chunks(reference: Reference, region: Region, size: int) -> Iterator[Chunk]:
    end = min(region.end, reference.lengths[region.contig])
    for start in range(region.start, end, size):
        bases = reference.fetch(region.contig, start - MARGIN, min(start + size, end) + MARGIN)
        known = bases[MARGIN:-MARGIN] != UNKNOWN
        if known.any():
            left, right = int(np.argmax(known)), len(bases) - int(np.argmax(known[::-1]))
            yield Chunk(region.contig, start + left, bases[left:right])


def _span(predictor: Predictor, reference: Reference, chunk: Chunk, strand: str) -> Span:
    """The chunk with its context, on a grid that starts at the strand's own 5' end.

    So neither the chunk's size nor the direction in which a contig is written changes a score.
    """
    length = reference.lengths[chunk.contig]
    start, end = (
        (chunk.start, chunk.end) if strand == "+" else (length - chunk.end, length - chunk.start)
    )
    first = (start - predictor.context) // predictor.period * predictor.period
    last = end + predictor.context
    if strand == "+":
        bases = reference.fetch(chunk.contig, first, last)
    else:
        bases = reverse_complement(reference.fetch(chunk.contig, length - last, length - first))
    return Span(bases, start - first, end - first)
