"""Writing records as VCF, bgzipped VCF or BCF."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pysam
import pysam.bcftools

from hgsi.errors import HgsiError
from hgsi.files import atomic, open_output
from hgsi.variants.reading.vcf import Record, htslib_errors, read_vcf

Write = Callable[[Iterable[Record]], None]


@contextmanager
def write_vcf(path: Path, header: Sequence[bytes]) -> Iterator[Write]:
    """Write whole or not at all, as BCF or bgzipped if the name says so."""
    with _open_binary(path) as file:

        def write(records: Iterable[Record]) -> None:
            for record in records:
                file.write(b"\t".join(record) + b"\n")

        write([line] for line in header)
        yield write
        file.flush()


def merge_vcfs(parts: Sequence[Path], path: Path) -> None:
    """The parts' records in order, under all the lines of their headers."""
    headers = []
    for part in parts:
        with read_vcf(part) as vcf:
            headers.append(vcf.header)
        if vcf.header[-1] != headers[0][-1]:
            raise HgsiError(f"{part} and {parts[0]} have different samples")
        if _runs(vcf.header) != _runs(headers[0]):
            raise HgsiError(f"{part} and {parts[0]} were not scored in the same way")
    others = (line for header in headers for line in header[1:-1])
    with write_vcf(path, [headers[0][0], *dict.fromkeys(others), headers[0][-1]]) as write:
        for part in parts:
            with read_vcf(part) as vcf:
                write(vcf.records)


def _runs(header: list[bytes]) -> list[bytes]:
    return [line for line in header if line.startswith(b"##hgsi_")]


@contextmanager
def _open_binary(path: Path) -> Iterator[IO[bytes] | pysam.BGZFile]:
    if path.suffix == ".bcf":
        with atomic(path) as scratch:
            text = scratch.with_suffix(".vcf.gz")
            with _open_binary(text) as file:
                yield file
            _convert_to_bcf(text, scratch)
    elif path.suffix in (".gz", ".bgz"):
        with atomic(path) as scratch, pysam.BGZFile(str(scratch), "wb", None) as compressed:
            yield compressed
    else:
        with open_output(path) as output:
            yield output.buffer  # type: ignore[attr-defined]


def _convert_to_bcf(source: Path, path: Path) -> None:
    header, declared = Path(f"{source}.header"), Path(f"{source}.declared")
    with htslib_errors("the records do not fit their header, as BCF needs; write a VCF instead"):
        # BCF must declare every contig and field first, and htslib declares those that it meets.
        with pysam.VariantFile(str(source)) as file:
            for _ in file:
                pass
            header.write_text(str(file.header), "utf-8")
        pysam.bcftools.reheader(f"-h{header}", f"-o{declared}", str(source), catch_stdout=False)
        with (
            pysam.VariantFile(str(declared)) as file,
            pysam.VariantFile(str(path), "wb", header=file.header) as output,
        ):
            for record in file:
                output.write(record)
