"""Reading delimited text so that every complaint can name its line."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgsi.errors import HgsiError
from hgsi.files import read_text

MOST_PROTEINS = 500_000
MISSING = frozenset({"", "?", "NA", "NaN", "nan"})
Lines = list[tuple[int, str]]


def read_lines(path: Path, comments: tuple[str, ...] = ()) -> Lines:
    """Numbered lines, without the blank ones and the comments."""
    lines = [
        (number, line.rstrip("\r"))
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip() and not line.lstrip().startswith(comments)
    ]
    if not lines:
        raise HgsiError(f"{path} is empty")
    return lines


def check_count(path: Path, proteins: int) -> None:
    if not 0 < proteins <= MOST_PROTEINS:
        raise HgsiError(
            f"{path} holds {proteins:,} proteins; the limits are 1 to {MOST_PROTEINS:,}"
        )


def split_fields(path: Path, lines: Lines, delimiter: str, quote: str) -> Iterator[list[str]]:
    for number, line in lines:
        try:
            fields = (
                next(
                    csv.reader([line], delimiter=delimiter, quotechar=quote, skipinitialspace=True)
                )
                if quote in line
                else line.split(delimiter)
            )
        except csv.Error as error:
            raise HgsiError(f"{path}, line {number}: {error}") from error
        yield list(map(str.strip, fields))


def parse_rows(
    path: Path, lines: Lines, names: list[str], delimiter: str, quote: str
) -> pd.DataFrame:
    """A table of strings, indexed by line number."""
    check_count(path, len(lines))
    if repeated := pd.Index(names)[pd.Index(names).duplicated()].tolist():
        raise HgsiError(f"{path}: two columns are named {repeated[0]}")
    numbers, rows = [number for number, _ in lines], []
    for number, row in zip(numbers, split_fields(path, lines, delimiter, quote), strict=True):
        if len(row) != len(names):
            raise HgsiError(f"{path}, line {number}: {len(row)} fields, not {len(names)}")
        rows.append(row)
    return pd.DataFrame(rows, numbers, names, dtype=object)


def parse_numbers(path: Path, column: "pd.Series[str]") -> NDArray[np.float64]:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float)
    refuse(path, column[~np.isfinite(numbers) & ~column.isin(MISSING)], "is not a finite number")
    return numbers


def refuse(path: Path, offenders: "pd.Series[str]", reason: str) -> None:
    """Complain of the first of these cells, if there is one."""
    if len(offenders):
        line, value = offenders.index[0], offenders.iloc[0]
        raise HgsiError(f"{path}, line {line}: {offenders.name} {value[:40]!r} {reason}")
