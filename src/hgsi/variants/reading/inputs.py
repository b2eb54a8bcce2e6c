"""Whatever a user gives as variants, as a VCF."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hgsi.errors import HgsiError
from hgsi.variants.reading.lists import Entry, entries_of, read_list
from hgsi.variants.reading.names import NameReader, looks_like_name
from hgsi.variants.reading.vcf import (
    COLUMNS,
    FILE_FORMAT,
    Record,
    Vcf,
    input_name,
    open_lines,
    parse_vcf,
)

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

MOST_NOTES = 50  # to log

Variants: TypeAlias = "str | Path | pd.DataFrame | Iterable[str | Sequence[Any]]"
"""A file, one name, a table, or names and (CHROM, POS, REF, ALT) tuples."""


@contextmanager
def open_variants(variants: Variants, read_name: NameReader) -> Iterator[Vcf]:
    if isinstance(variants, str):
        is_file = os.path.isfile(variants)  # noqa: PTH113  (Path.is_file raises on a long text)
        variants = [variants] if looks_like_name(variants) and not is_file else Path(variants)
    if not isinstance(variants, Path):
        yield _as_vcf(_entries(variants), read_name)
        return
    if variants.name != "-" and not variants.exists():
        raise HgsiError(f"{variants} is neither a file nor a variant's name")
    with open_lines(variants) as lines:
        first = []
        for line in lines:
            first.append(line)
            if line.strip():
                break
        if first[-1].lstrip(b'" ').startswith((b"##", COLUMNS)):
            yield parse_vcf(variants, chain(first, lines))
        else:
            yield _as_vcf(read_list(input_name(variants), chain(first, lines)), read_name)


def _entries(variants: Any) -> Iterator[Entry]:
    if hasattr(variants, "itertuples"):
        table = variants.astype("string").fillna("")
        return entries_of(chain([[*map(str, table.columns)]], table.itertuples(index=False)))
    return (
        Entry(":".join(map(str, each)) if isinstance(each, tuple | list) else str(each))
        for each in variants
    )


def _as_vcf(entries: Iterable[Entry], read_name: NameReader) -> Vcf:
    def records() -> Iterator[Record]:
        notes = 0
        for entry in entries:
            record = read_name(*entry)
            if record.note and (notes := notes + 1) <= MOST_NOTES:
                log.warning(f"{record.name[:80]}: {record.note}")
            yield record
        if notes > MOST_NOTES:
            log.warning(f"There are notes like these on {notes - MOST_NOTES:,} more names.")

    return Vcf([FILE_FORMAT, COLUMNS], records())
