"""VCF and BCF files as lines of text.

Parsing a record and printing it again would respell its numbers, and would refuse the fields that
a header forgot. So only BCF passes through htslib, and all that we do not score stays as it came.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import pysam
import pysam.bcftools
from pysam.utils import SamtoolsError

from hgsi.errors import HgsiError
from hgsi.files import BYTE_ORDER_MARK, STANDARD_STREAM, open_input

FILE_FORMAT = b"##fileformat=VCFv4.2"
COLUMNS = b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
CHROM, POS, ID, REF, ALT, _, _, INFO, SAMPLES = range(9)
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")

Record = list[bytes]
"""The eight fixed columns, and then all the rest as one."""


class Vcf(NamedTuple):
    header: list[bytes]  # the last line names the columns
    records: Iterator[Record]


@contextmanager
def read_vcf(path: Path) -> Iterator[Vcf]:
    """A VCF or BCF, compressed or not, or standard input for "-"."""
    name = "the input" if path == STANDARD_STREAM else str(path)
    _require_whole(path)
    with open_input(path) as file, ExitStack() as stack:
        magic = file.read(len(BYTE_ORDER_MARK))
        lines: Iterable[bytes]
        if magic == b"BCF":
            lines = stack.enter_context(_bcf_lines(path, magic, file))
        else:
            lines = chain([magic.removeprefix(BYTE_ORDER_MARK) + file.readline()], file)
        numbered = ((number, line.rstrip(b"\r\n ")) for number, line in enumerate(lines, 1))
        header = _header(name, numbered)
        yield Vcf(header, _records(name, numbered, header[-1].count(b"\t")))


def _require_whole(path: Path) -> None:
    """A bgzipped file that stops between two blocks decompresses without complaint."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(16) == BGZF_END[:16]:
                file.seek(max(file.seek(0, os.SEEK_END) - len(BGZF_END), 0))
                if file.read() != BGZF_END:
                    raise HgsiError(f"{path} is cut short: it lacks bgzip's end-of-file marker")


def _header(name: str, lines: Iterator[tuple[int, bytes]]) -> list[bytes]:
    header = []
    for _, line in lines:
        if line.startswith(COLUMNS):
            header.append(line.rstrip())
            return header if header[0].startswith(b"##fileformat=") else [FILE_FORMAT, *header]
        if line.startswith(b"##"):
            header.append(line)
        elif line.strip():
            break
    raise HgsiError(f"{name} is not a VCF: it needs a #CHROM line of tab-separated columns")


def _records(name: str, lines: Iterator[tuple[int, bytes]], tabs: int) -> Iterator[Record]:
    for number, line in lines:
        record = line.split(b"\t", SAMPLES)
        if line.count(b"\t") >= tabs and record[POS].isdigit() and len(record[POS]) < 19:
            yield record
        elif line.strip():
            raise HgsiError(
                f"{name}, line {number}: expected {tabs + 1} columns, and a number for POS"
            )


@contextmanager
def _bcf_lines(path: Path, magic: bytes, rest: IO[bytes]) -> Iterator[Iterator[bytes]]:
    def lines(source: Path) -> Iterator[bytes]:
        with htslib_errors(f"{path} is a damaged BCF"), pysam.VariantFile(str(source)) as file:
            yield from str(file.header).encode().splitlines()
            yield from (str(record).encode() for record in file)

    if path.is_file():
        yield lines(path)
        return
    # A pipe cannot be rewound for htslib, now that we have looked at its start.
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(magic)
        shutil.copyfileobj(rest, copy)
        copy.flush()
        yield lines(Path(copy.name))


@contextmanager
def htslib_errors(problem: str) -> Iterator[None]:
    # At its usual level htslib complains of each file that has no index.
    level = pysam.set_verbosity(0)
    try:
        yield
    except (OSError, ValueError, SamtoolsError) as error:
        raise HgsiError(f"{problem}: {error}") from error
    finally:
        pysam.set_verbosity(level)
