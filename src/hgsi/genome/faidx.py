"""A FASTA's samtools index, which is used only if it fits the file.

Dates cannot tell: `mv` and `rsync -a` put an older file in a newer one's place. So the index must
find each header, and each sequence's end, where it says that they are.
"""

import os
import re
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam
from Bio.bgzf import BgzfReader, make_virtual_offset

from hgsi.files import BGZF_END, STANDARD_STREAM, atomic, is_bgzip, require_whole
from hgsi.genome.fasta import LONGEST_HEADER, read_pieces

# Beyond so many, records are sampled. One that changes size moves the last, which always counts.
MOST_RECORDS, MOST_BGZIP_RECORDS = 4000, 50
# What lies between two sequences: a last base, any records without sequence, and a header.
LAST_BASE, EMPTY_RECORDS = rb"[^\s>][ \t\r]*(?:\n|\Z)", rb"\s*(?:>[^\n]*(?:\n|\Z)\s*)*"
FIRST_GAP = re.compile(EMPTY_RECORDS + rb"> *(\S+)(?:[^\S\n][^\n]*)?\n")
GAP = re.compile(LAST_BASE + FIRST_GAP.pattern)
LAST_GAP = re.compile(LAST_BASE + EMPTY_RECORDS)

Read = Callable[[int, int], bytes]
"""Takes an offset in the uncompressed file, and a number of bytes."""


class Record(NamedTuple):
    """A row of the index."""

    name: bytes
    length: int
    offset: int
    line_bases: int
    line_bytes: int

    @classmethod
    def parse(cls, row: bytes) -> "Record":
        name, *numbers = row.split(b"\t")
        length, offset, line_bases, line_bytes = map(int, numbers)
        return cls(name, length, offset, line_bases, line_bytes)

    @property
    def last_base(self) -> int:
        lines, column = divmod(self.length - 1, self.line_bases)
        return self.offset + lines * self.line_bytes + column


def ensure_index(path: Path) -> bool:
    """Write the index beside the FASTA unless one fits, and say whether there now is one."""
    if path == STANDARD_STREAM or not path.is_file():
        return False
    require_whole(path)
    with path.open("rb") as file:
        head = file.read(len(BGZF_END))
    if not head.startswith(b">") and not is_bgzip(head):
        return False
    try:
        if _fits(path, is_bgzip(head)):
            return True
    except (OSError, ValueError, ArithmeticError, RuntimeError, struct.error, zlib.error):
        pass  # the index is absent or damaged, or it points into the middle of a block
    return os.access(path.parent, os.W_OK) and _write_index(path)


def _write_index(path: Path) -> bool:
    blocks = Path(f"{path}.gzi")
    verbosity = pysam.set_verbosity(0)
    try:
        with atomic(Path(f"{path}.fai")) as scratch:
            new_blocks = scratch.with_name(blocks.name)
            pysam.faidx(str(path), "--fai-idx", str(scratch), "--gzi-idx", str(new_blocks))
            # samtools skips a record whose name it has seen, where our reader refuses it.
            deque(read_pieces(path), maxlen=0)
            if new_blocks.exists():
                with atomic(blocks) as placed:
                    placed.write_bytes(new_blocks.read_bytes())
    except pysam.utils.SamtoolsError:
        return False  # ragged lines, which a spool can still read
    finally:
        pysam.set_verbosity(verbosity)
    return True


def _fits(path: Path, bgzipped: bool) -> bool:
    listed = Path(f"{path}.fai").read_bytes().splitlines()
    rows = [row for row in listed if b"\t0\t" not in row]  # without those of length 0
    if not rows:
        return False
    step = len(rows) // (MOST_BGZIP_RECORDS if bgzipped else MOST_RECORDS) + 1
    with _bgzip_reader(path) if bgzipped else _plain_reader(path) as read:
        for number in {*range(0, len(rows), step), len(rows) - 1}:
            previous = Record.parse(rows[number - 1]) if number else None
            if not _is_in_place(read, previous, Record.parse(rows[number])):
                return False
        return bool(LAST_GAP.fullmatch(read(Record.parse(rows[-1]).last_base, LONGEST_HEADER)))


def _is_in_place(read: Read, previous: Record | None, record: Record) -> bool:
    start = previous.last_base if previous else 0
    if not 0 < record.offset - start <= LONGEST_HEADER:
        return False
    header = (GAP if previous else FIRST_GAP).fullmatch(read(start, record.offset - start))
    if not header or header[1] != record.name:
        return False
    first_line_end = read(record.offset + min(record.line_bases, record.length) - 1, 2)
    return first_line_end[:1].isalpha() and not first_line_end[1:].strip()


@contextmanager
def _plain_reader(path: Path) -> Iterator[Read]:
    with path.open("rb", buffering=0) as file:
        yield lambda offset, size: os.pread(file.fileno(), size, offset)


@contextmanager
def _bgzip_reader(path: Path) -> Iterator[Read]:
    # After its count, a .gzi lists where each block but the first starts: packed, and unpacked.
    listed = np.frombuffer(Path(f"{path}.gzi").read_bytes(), "<u8")[1:].reshape(-1, 2)
    packed, unpacked = np.vstack([[0, 0], listed.astype(np.int64)]).T.copy()

    def read(offset: int, size: int) -> bytes:
        block = np.searchsorted(unpacked, offset, "right") - 1
        file.seek(make_virtual_offset(int(packed[block]), int(offset - unpacked[block])))
        return bytes(file.read(size))

    with path.open("rb") as handle:
        file = BgzfReader(fileobj=handle, mode="rb")
        yield read
