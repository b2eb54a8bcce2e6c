"""Gene panels, which the page offers as filters."""

import re
from pathlib import Path
from typing import NamedTuple

from hgsi.errors import HgsiError
from hgsi.files import read_lines
from hgsi.tables import find_delimiter, split_cells

SYMBOL_HEADER = re.compile(r"(hgnc|approved|gene)?[ _.]?(symbol|name)s?|genes?", re.IGNORECASE)


class Panel(NamedTuple):
    name: str
    symbols: list[str]


def read_panel(path: Path) -> Panel:
    """A list of symbols, or a table whose header names their column, such as PanelApp's."""
    lines = list(read_lines(path, ("#",))) or [(1, "")]
    delimiter = find_delimiter(lines[0][1]) or ","
    rows = [split_cells(path, line, delimiter, '"') for line in lines]
    named = [at for at, cell in enumerate(rows[0]) if SYMBOL_HEADER.fullmatch(cell)]
    if named:
        symbols = [cell for row in rows[1:] for cell in row[named[0] :][:1]]
    else:
        symbols = [word for row in rows for cell in row for word in cell.split()]
    if not any(symbols):
        raise HgsiError(f"the panel {path} names no gene")
    return Panel(path.name.split(".")[0], list(dict.fromkeys(filter(None, symbols))))
