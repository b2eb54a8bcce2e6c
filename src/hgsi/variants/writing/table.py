"""Writing the table's rows as text."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hgsi.files import open_output
from hgsi.formats import format_suffix
from hgsi.variants.table import DECIMALS, Cell, Row

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".tsv", ".csv")


@contextmanager
def table_writer(path: Path, columns: list[str]) -> Iterator[Callable[[Row], None]]:
    """Tabs part the cells, or commas if the name says so. What does not apply is a dot."""
    with open_output(path) as file:
        delimiter = "," if format_suffix(path) == ".csv" else "\t"
        table = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        table.writerow(columns)
        yield lambda row: table.writerow([_text(row.get(column)) for column in columns])


def write_frame(frame: "pd.DataFrame", path: Path) -> None:
    with table_writer(path, list(frame.columns)) as write:
        for cells in frame.itertuples(index=False):
            write(dict(zip(frame.columns, cells, strict=True)))


def _text(cell: Cell) -> str:
    if cell is None:
        return "."
    if isinstance(cell, float):
        return f"{cell:.{DECIMALS}f}"
    # A spreadsheet would run a user's text as a formula. A strand's sign alone is harmless.
    is_formula = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@"
    return f"'{cell}" if is_formula else str(cell)
