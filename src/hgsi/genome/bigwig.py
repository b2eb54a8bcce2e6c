"""Writing bigWig tracks of single bases (Kent et al. 2010, Bioinformatics 26:2204).

pyBigWig and pybigtools both return normally from a failed write, and leave half a file. This
writer raises, and takes linear time however many contigs there are.
"""

import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgsi.errors import HgsiError
from hgsi.files import atomic

MAGIC, CONTIG_TREE_MAGIC, INDEX_MAGIC = 0x888FFC26, 0x78CA8C91, 0x2468ACE0
VERSION = 4
VARIABLE_STEP = 2
BLOCK_ITEMS = 1024
BRANCHES = 256
ZOOM_WIDTHS = (1 << 14, 1 << 16, 1 << 18, 1 << 20)
LONGEST_CONTIG = (1 << 32) - 1

HEADER = struct.Struct("<IHHQQQHHQQIQ")
ZOOM_HEADER = struct.Struct("<IIQQ")
TOTALS = struct.Struct("<Qdddd")
SECTION_HEADER = struct.Struct("<IIIIIBBH")
NODE_HEADER = struct.Struct("<BBH")
VALUE = np.dtype([("start", "<u4"), ("value", "<f4")])
SUMMARY = np.dtype(
    [(name, "<u4") for name in ("contig", "start", "end", "count")]
    + [(name, "<f4") for name in ("lowest", "highest", "sum", "squares")]
)

Records = NDArray[np.void]


class Block(NamedTuple):
    """What a compressed block covers, and where in the file it is."""

    first_contig: int
    start: int
    last_contig: int
    end: int
    offset: int
    size: int


class BigWig:
    """Values must be added in the order of the contigs, and ascending along each."""

    def __init__(self, file: IO[bytes], lengths: dict[str, int]) -> None:
        self._file = file
        self._numbers = {name: number for number, name in enumerate(lengths)}
        self._blocks: list[Block] = []
        self._summaries = bytearray()
        self._totals_offset = HEADER.size + len(ZOOM_WIDTHS) * ZOOM_HEADER.size
        file.seek(self._totals_offset + TOTALS.size)
        _write_contig_tree(file, lengths)
        self._data_offset = file.tell()
        file.write(bytes(8))  # for the number of blocks

    def add(self, contig: str, positions: NDArray[np.int64], values: NDArray[np.float32]) -> None:
        number = self._numbers[contig]
        for first in range(0, len(positions), BLOCK_ITEMS):
            starts, numbers = (each[first : first + BLOCK_ITEMS] for each in (positions, values))
            items = np.empty(len(starts), VALUE)
            items["start"], items["value"] = starts, numbers
            start, end = int(starts[0]), int(starts[-1]) + 1
            header = SECTION_HEADER.pack(number, start, end, 0, 1, VARIABLE_STEP, 0, len(items))
            place = self._write_block(header + items.tobytes())
            self._blocks.append(Block(number, start, number, end, *place))
            self._summaries += _summarise(number, items).tobytes()

    def write_indexes(self) -> None:
        """Complete the file: the index, the zoom levels, and last the header that finds them."""
        file = self._file
        index_offset = _write_index(file, self._blocks)
        summaries = np.frombuffer(self._summaries, SUMMARY)
        widths = ZOOM_WIDTHS if len(summaries) else ()
        zoom_headers = [self._write_zoom(_merge(summaries, width), width) for width in widths]
        file.write(struct.pack("<I", MAGIC))

        tree_offset = self._totals_offset + TOTALS.size
        offsets = (tree_offset, self._data_offset, index_offset)
        largest_block = BLOCK_ITEMS * SUMMARY.itemsize
        bed_fields = (0, 0, 0)  # only bigBed has them
        rest = (*bed_fields, self._totals_offset, largest_block, 0)
        file.seek(0)
        file.write(HEADER.pack(MAGIC, VERSION, len(widths), *offsets, *rest))
        file.writelines(zoom_headers)
        if len(summaries):
            sums = (summaries[name].sum(dtype=np.float64) for name in ("sum", "squares"))
            extremes = summaries["lowest"].min(), summaries["highest"].max()
            file.seek(self._totals_offset)
            file.write(TOTALS.pack(summaries["count"].sum(dtype=np.int64), *extremes, *sums))
        file.seek(self._data_offset)
        file.write(struct.pack("<Q", len(self._blocks)))

    def _write_zoom(self, summaries: Records, width: int) -> bytes:
        """Write one zoom level, and return its header."""
        data_offset = self._file.tell()
        self._file.write(struct.pack("<I", len(summaries)))
        blocks = []
        for first in range(0, len(summaries), BLOCK_ITEMS):
            items = summaries[first : first + BLOCK_ITEMS]
            left, right = items[0], items[-1]
            place = self._write_block(items.tobytes())
            blocks.append(
                Block(left["contig"], left["start"], right["contig"], right["end"], *place)
            )
        return ZOOM_HEADER.pack(width, 0, data_offset, _write_index(self._file, blocks))

    def _write_block(self, data: bytes) -> tuple[int, int]:
        offset = self._file.tell()
        return offset, self._file.write(zlib.compress(data))


@contextmanager
def open_bigwig(path: Path, lengths: dict[str, int]) -> Iterator[BigWig]:
    if max(lengths.values()) > LONGEST_CONTIG:
        raise HgsiError(f"{path}: bigWig holds no contig over {LONGEST_CONTIG:,} bases")
    with atomic(path) as scratch, scratch.open("wb") as file:
        track = BigWig(file, lengths)
        yield track
        track.write_indexes()


def _summarise(contig: int, items: Records) -> Records:
    """The values' summaries at the finest zoom level."""
    summaries = np.empty(len(items), SUMMARY)
    summaries["contig"], summaries["count"] = contig, 1
    summaries["start"], summaries["end"] = items["start"], items["start"] + 1
    summaries["lowest"] = summaries["highest"] = summaries["sum"] = items["value"]
    summaries["squares"] = items["value"] ** 2
    return _merge(summaries, ZOOM_WIDTHS[0])


def _merge(summaries: Records, width: int) -> Records:
    """Join the summaries that start in the same bin of `width` bases."""
    contigs, bins = summaries["contig"], summaries["start"] // width
    opens_bin = np.ones(len(summaries), bool)
    opens_bin[1:] = (contigs[1:] != contigs[:-1]) | (bins[1:] != bins[:-1])
    firsts = np.flatnonzero(opens_bin)
    merged = summaries[firsts]
    for name in ("count", "sum", "squares"):
        merged[name] = np.add.reduceat(summaries[name], firsts)
    for name in ("end", "highest"):
        merged[name] = np.maximum.reduceat(summaries[name], firsts)
    merged["lowest"] = np.minimum.reduceat(summaries["lowest"], firsts)
    return merged


def _write_contig_tree(file: IO[bytes], lengths: dict[str, int]) -> None:
    """A B+ tree from each name to its number and length."""
    width = max(len(name.encode()) for name in lengths)
    leaves = sorted(
        name.encode().ljust(width, b"\0") + struct.pack("<II", number, length)
        for number, (name, length) in enumerate(lengths.items())
    )
    branches = min(BRANCHES, len(leaves))
    file.write(struct.pack("<IIIIQQ", CONTIG_TREE_MAGIC, branches, width, 8, len(leaves), 0))
    _write_tree(file, leaves, lambda first, _: first[:width])


def _write_index(file: IO[bytes], blocks: Sequence[Block]) -> int:
    """Write an R-tree of the blocks, and return its offset."""

    def bounds(first: bytes, last: bytes) -> bytes:
        return first[:8] + last[8:16]

    offset = file.tell()
    leaves = [struct.pack("<IIIIQQ", *block) for block in blocks]
    file.write(struct.pack("<IIQ", INDEX_MAGIC, BRANCHES, len(leaves)))
    file.write(bounds(leaves[0], leaves[-1]) if leaves else bytes(16))
    file.write(struct.pack("<QII", offset, BLOCK_ITEMS, 0))
    _write_tree(file, leaves, bounds)
    return offset


def _write_tree(file: IO[bytes], leaves: list[bytes], key: Callable[[bytes, bytes], bytes]) -> None:
    """Write a tree's nodes, root first. `key` names a node, given its first and last items."""

    def nodes_of(items: Sequence[Any]) -> list[Any]:
        return [items[first : first + BRANCHES] for first in range(0, len(items) or 1, BRANCHES)]

    levels = [nodes_of(leaves)]
    while len(levels[0]) > 1:
        levels.insert(0, nodes_of([key(node[0], node[-1]) for node in levels[0]]))

    # A branch is followed by its child's offset. Root first, the nth branch has node n + 1.
    nodes = [(level is levels[-1], node) for level in levels for node in level]
    offsets = [file.tell()]
    for is_leaf, node in nodes:
        pointers = 0 if is_leaf else 8 * len(node)
        offsets.append(offsets[-1] + NODE_HEADER.size + sum(map(len, node)) + pointers)
    children = iter(offsets[1:])
    for is_leaf, node in nodes:
        file.write(NODE_HEADER.pack(is_leaf, 0, len(node)))
        for item in node:
            file.write(item if is_leaf else item + struct.pack("<Q", next(children)))
