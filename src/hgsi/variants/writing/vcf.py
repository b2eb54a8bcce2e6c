"""Writing records as VCF, bgzipped VCF or BCF."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj

import pysam.bcftools

from hgsi.files import atomic, open_binary_output, open_input
from hgsi.formats import format_suffix
from hgsi.variants.reading.vcf import CHROM, FILTER, INFO, SAMPLES, Record, htslib_errors

Write = Callable[[Iterable[Record]], None]

# How htslib itself declares what a header forgot.
UNDECLARED = {
    b"contig": b"",
    b"FILTER": b',Description="Undeclared"',
    b"INFO": b',Number=1,Type=String,Description="Undeclared"',
    b"FORMAT": b',Number=1,Type=String,Description="Undeclared"',
}


@contextmanager
def write_vcf(path: Path, header: Sequence[bytes]) -> Iterator[Write]:
    """Write whole or not at all, as BCF or bgzipped if the name says so."""
    writer = _write_bcf if format_suffix(path) == ".bcf" else _write_text
    with writer(path, header) as write:
        yield write


@contextmanager
def _write_text(path: Path, header: Sequence[bytes]) -> Iterator[Write]:
    with open_binary_output(path, bgzip=True) as file:

        def write(records: Iterable[Record]) -> None:
            for record in records:
                file.write(b"\t".join(record) + b"\n")

        write([line] for line in header)
        yield write


@contextmanager
def _write_bcf(path: Path, header: Sequence[bytes]) -> Iterator[Write]:
    """BCF must declare every contig and field first, so the records wait in a file."""
    used: dict[tuple[bytes, bytes], None] = {}

    def noting(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            used.update(dict.fromkeys(_names_in(record)))
            yield record

    with atomic(path) as scratch:
        body, whole = scratch.with_name("body.gz"), scratch.with_name("whole.vcf.gz")
        with _write_text(body, []) as write:
            yield lambda records: write(noting(records))
        for line in header:
            if match := re.match(rb"##(\w+)=<(?:.*?,)??ID=([^,>]+)", line):
                used.pop((match[1], match[2]), None)
        added = [b"##%b=<ID=%b%b>" % (kind, name, UNDECLARED[kind]) for kind, name in used]
        with open_binary_output(whole, bgzip=True) as file, open_input(body) as records:
            file.write(b"\n".join([*header[:-1], *added, header[-1], b""]))
            copyfileobj(records, file)
        # pysam's own writer would rewrite END.
        with htslib_errors("the records do not fit their header, as BCF needs; write a VCF"):
            pysam.bcftools.view(
                "--no-version", "-Ob", "-o", str(scratch), str(whole), catch_stdout=False
            )


def _names_in(record: Record) -> Iterator[tuple[bytes, bytes]]:
    """What a header must declare for a record, each with its kind of line."""
    yield b"contig", record[CHROM]
    keys = record[SAMPLES].partition(b"\t")[0] if len(record) > SAMPLES else b""
    names = {
        b"FILTER": [name for name in record[FILTER].split(b";") if name != b"PASS"],
        b"INFO": [item.partition(b"=")[0] for item in record[INFO].split(b";")],
        b"FORMAT": keys.split(b":"),
    }
    for kind, found in names.items():
        yield from ((kind, name) for name in found if name not in (b".", b""))
