"""Delimited tables, read as spreadsheets save them and so that a complaint can name its line."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hgsi.errors import HgsiError
from hgsi.files import LONGEST_LINE, Line, read_lines, write_text
from hgsi.formats import require_format

if TYPE_CHECKING:
    import polars as pl

Row = tuple[int, list[str]]
"""A line's number and its cells."""


class Table(NamedTuple):
    names: list[str]
    rows: Iterator[Row]


def read_table(path: Path, required: Collection[str] = (), optional: Collection[str] = ()) -> Table:
    """Stream a table of tabs, commas or semicolons. The named columns may be in any case."""
    lines = read_lines(path)
    for line in lines:
        delimiter = find_delimiter(line[1]) or ","
        names = split_cells(path, line, delimiter, '"')
        # A title, or Excel's "sep=;", fills one cell at most.
        if sum(map(bool, names)) > 1:
            break
    else:
        raise HgsiError(f"{path} is not a table: no line names two columns")
    while not names[-1]:
        names.pop()
    known = {*required, *optional}
    names = [name.lower() if name.lower() in known else name for name in names]
    if absent := [name for name in required if name not in names]:
        found = ", ".join(name[:20] for name in names[:8])
        raise HgsiError(f"{path}, line {line[0]}: no column is named {absent[0]}. Found: {found}")
    return Table(names, split_rows(path, lines, names, delimiter, '"'))


def find_delimiter(text: str) -> str | None:
    delimiter = "\t" if "\t" in text else max(",;", key=text.count)
    return delimiter if delimiter in text else None


def split_rows(
    path: Path, lines: Iterable[Line], names: list[str], delimiter: str, quote: str
) -> Iterator[Row]:
    """A cell for each name. Empty rows, and empty cells beyond the last name, are left out."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise HgsiError(f"{path}: two columns are named {repeated[0]!r}")
    for line in lines:
        cells = split_cells(path, line, delimiter, quote)
        if not any(cells):
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise HgsiError(f"{path}, line {line[0]}: {len(cells)} fields, not {len(names)}")
        yield line[0], cells[: len(names)]


def split_cells(path: Path, line: Line, delimiter: str, quote: str) -> list[str]:
    number, text = line
    if quote not in text:  # ten times as fast on long sequences
        return [cell.strip() for cell in text.split(delimiter)]
    csv.field_size_limit(LONGEST_LINE)
    try:
        (cells,) = csv.reader([text], delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    except csv.Error as error:
        raise HgsiError(f"{path}, line {number}: {error}") from error
    return [cell.strip() for cell in cells]


def write_table(table: "pl.DataFrame", path: Path) -> None:
    require_format(path, ".tsv")
    write_text(path, table.write_csv(separator="\t"))
