"""Scoring a file in parts, and joining them. Each part's header says which it is, and of what."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from hgsi.errors import HgsiError
from hgsi.variants.reading.vcf import Vcf, read_vcf
from hgsi.variants.writing.vcf import write_vcf

if TYPE_CHECKING:
    from hgsi.variants.scorer import Scorer

# Every part judges the whole file, so beyond its start a sample must do.
ALL_CHECKED, CHECKED_STRIDE = 10_000, 50
LABEL = re.compile(rb"##hgsiPart=(\d{1,9})/(\d{1,9}); whole=(\w+)")


@contextmanager
def open_part(scorer: "Scorer", path: Path, part: tuple[int, int]) -> Iterator[Vcf]:
    """The nth of m equal runs of records. The contigs and the build are judged on the whole."""
    if not path.is_file():
        raise HgsiError("--part reads the input twice, so it must be a file")
    with scorer.open(path) as vcf:
        place, whole, total = scorer.placer(vcf), hashlib.sha256(b"".join(vcf.header)), 0
        for total, record in enumerate(vcf.records, 1):
            whole.update(b"\t".join(record))
            if total < ALL_CHECKED or total % CHECKED_STRIDE == 0:
                place(record)
    place.finish()
    with scorer.open(path) as vcf:
        first, last = (total * number // part[1] for number in (part[0] - 1, part[0]))
        records = islice(vcf.records, first, last)
        yield label_part(Vcf(vcf.header, records, is_checked=True), part, whole.digest())


def label_part(vcf: Vcf, part: tuple[int, int], whole: bytes) -> Vcf:
    """`whole` is anything that tells this input from others."""
    name = hashlib.sha256(whole).hexdigest()[:16].encode()
    label = b"##hgsiPart=%d/%d; whole=%b" % (*part, name)
    return vcf._replace(header=[*_unlabelled(vcf.header[:-1]), label, vcf.header[-1]])


def merge_parts(parts: Sequence[Path], path: Path) -> None:
    """Each input's parts in their own order, under all the lines of their headers."""
    headers = {}
    for part in parts:
        with read_vcf(part) as vcf:
            headers[part] = vcf.header
        if vcf.header[-1] != headers[parts[0]][-1]:
            raise HgsiError(f"{part} and {parts[0]} have different samples")
        if _runs(vcf.header) != _runs(headers[parts[0]]):
            raise HgsiError(f"{part} and {parts[0]} were not scored in the same way")
    ordered = _in_order(parts, headers)
    first = headers[parts[0]]
    others = _unlabelled([line for header in headers.values() for line in header[1:-1]])
    with write_vcf(path, [first[0], *dict.fromkeys(others), first[-1]]) as write:
        for part in ordered:
            with read_vcf(part) as vcf:
                write(vcf.records)


def _in_order(parts: Sequence[Path], headers: dict[Path, list[bytes]]) -> list[Path]:
    """Refuses a part that is missing or repeated. A file without a label is its own only part."""
    wholes: dict[bytes | Path, list[tuple[int, int, Path]]] = defaultdict(list)
    for part in parts:
        if match := next(filter(None, map(LABEL.fullmatch, headers[part])), None):
            wholes[match[3]].append((int(match[1]), int(match[2]), part))
        else:
            wholes[part.resolve()].append((1, 1, part))
    for found in wholes.values():
        _, count, first = found[0]
        given: set[int] = set()
        for number, its_count, part in found:
            if its_count != count:
                raise HgsiError(f"{first} is one of {count} parts, and {part} one of {its_count}")
            if number in given:
                raise HgsiError(f"part {number}/{count} is given twice, the second time as {part}")
            given.add(number)
        for number in range(1, count + 1):
            if number not in given:
                raise HgsiError(f"part {number}/{count} is missing beside {first}")
    return [part for found in wholes.values() for *_, part in sorted(found)]


def _unlabelled(lines: list[bytes]) -> list[bytes]:
    return [line for line in lines if not LABEL.fullmatch(line)]


def _runs(header: list[bytes]) -> list[bytes]:
    return [line for line in header if line.startswith(b"##hgsi_")]
