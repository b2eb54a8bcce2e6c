"""VCF and BCF files as lines of text.

Parsing a record and printing it again would respell its numbers, and would refuse the fields that
a header forgot. So only BCF passes through htslib, and all that we do not score stays as it came.
"""

import csv
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import pysam
from pysam.utils import SamtoolsError

from hgsi.errors import HgsiError
from hgsi.files import LONGEST_LINE, STANDARD_STREAM, open_input

FILE_FORMAT = b"##fileformat=VCFv4.2"
COLUMNS = b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, SAMPLES = range(9)
BCF_MAGIC = b"BCF\2"

Record = list[bytes]
"""The eight fixed columns, and then all the rest as one."""


class Vcf(NamedTuple):
    header: list[bytes]  # the last line names the columns
    records: Iterator[Record]
    is_checked: bool = False  # these are part of a file whose build has been judged as a whole

    @property
    def samples(self) -> list[str]:
        return self.header[-1].decode(errors="replace").split("\t")[SAMPLES + 1 :]

    @property
    def contig_lengths(self) -> dict[str, int]:
        """As far as the header states them."""
        lengths = {}
        for line in self.header:
            if line.startswith(b"##contig=<"):
                name = re.search(rb"[<,]ID=([^,>]+)", line)
                length = re.search(rb"[<,]length=([1-9]\d{0,17})[,>]", line)
                if name and length:
                    lengths[name[1].decode(errors="replace")] = int(length[1])
        return lengths


class Genotype(NamedTuple):
    """One sample's call at one record."""

    text: str  # GT as it is written, such as 0|1
    phase_set: str  # PS, or "."

    @property
    def alleles(self) -> list[int | None]:
        """0 is REF, 1 the first ALT, and None no call."""
        numbers = re.split("[/|]", self.text.lstrip("/|"))
        return [int(each) if each.isdecimal() and len(each) < 9 else None for each in numbers]

    @property
    def is_phased(self) -> bool:
        return "/" not in self.text


def genotypes(record: Record) -> list[Genotype]:
    """Each sample's, or none if the record has no GT."""
    rest = record[SAMPLES].decode(errors="replace") if len(record) > SAMPLES else ""
    keys, *samples = (column.split(":") for column in rest.split("\t"))
    if "GT" not in keys:
        return []
    calls = (dict(zip(keys, values, strict=False)) for values in samples)
    return [Genotype(call.get("GT", "."), call.get("PS", ".")) for call in calls]


@contextmanager
def read_vcf(path: Path) -> Iterator[Vcf]:
    """A VCF or BCF, compressed or not, or standard input for "-"."""
    with open_lines(path) as lines:
        yield parse_vcf(path, lines)


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[bytes]]:
    """A file's lines. A BCF's are those of its VCF."""
    with open_input(path) as file, ExitStack() as stack:
        first = file.readline(LONGEST_LINE)
        if first.startswith(BCF_MAGIC):
            yield stack.enter_context(_bcf_lines(path, first, file))
        else:
            yield chain([first], file)


def parse_vcf(path: Path, lines: Iterable[bytes]) -> Vcf:
    name = input_name(path)
    numbered = ((number, _clean(line)) for number, line in enumerate(lines, 1))
    header = _header(name, numbered)
    return Vcf(header, _records(name, numbered, header[-1].count(b"\t")))


def input_name(path: Path) -> str:
    return "the input" if path == STANDARD_STREAM else str(path)


def _clean(line: bytes) -> bytes:
    """Undo what a spreadsheet does: it quotes cells that hold commas, and pads rows with tabs."""
    line = line.rstrip(b"\r\n ")
    if b'"' in line and (line.startswith(b'"') or b'\t"' in line):
        csv.field_size_limit(LONGEST_LINE)
        try:
            (cells,) = csv.reader([line.decode("latin-1")], delimiter="\t", strict=True)
        except csv.Error:
            return line
        return "\t".join(cells).encode("latin-1")
    return line


def _header(name: str, lines: Iterator[tuple[int, bytes]]) -> list[bytes]:
    header = []
    for _, line in lines:
        if line.startswith(COLUMNS):
            header.append(line.rstrip())
            return header if header[0].startswith(b"##fileformat=") else [FILE_FORMAT, *header]
        if line.startswith(b"##"):
            header.append(line.rstrip(b"\t"))
        elif line.strip():
            break
    raise HgsiError(f"{name} is not a VCF: it needs a #CHROM line of tab-separated columns")


def _records(name: str, lines: Iterator[tuple[int, bytes]], tabs: int) -> Iterator[Record]:
    for number, line in lines:
        found = line.count(b"\t")
        if found > tabs and not line[tabs - found :].strip(b"\t"):
            line = line[: tabs - found]
        record = line.split(b"\t", SAMPLES)
        if found >= tabs and record[POS].isdigit() and len(record[POS]) < 19:
            yield record
        elif line.strip():
            raise HgsiError(
                f"{name}, line {number}: expected {tabs + 1} columns, and a number for POS"
            )


@contextmanager
def _bcf_lines(path: Path, start: bytes, rest: IO[bytes]) -> Iterator[Iterator[bytes]]:
    def lines(source: Path) -> Iterator[bytes]:
        with htslib_errors(f"{path} is a damaged BCF"), pysam.VariantFile(str(source)) as file:
            yield from str(file.header).encode().splitlines()
            yield from (str(record).encode() for record in file)

    if path.is_file():
        yield lines(path)
        return
    # A pipe cannot be rewound for htslib, now that we have looked at its start.
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(start)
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
