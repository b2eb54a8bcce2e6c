"""Tables of text cells, indexed by line number, and turning their columns into numbers."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgsi.errors import HgsiError
from hgsi.tables import Row

MOST_PROTEINS = 500_000
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan"})


def check_count(path: Path, proteins: int) -> None:
    if not proteins:
        raise HgsiError(f"{path} holds no proteins")
    if proteins > MOST_PROTEINS:
        raise HgsiError(f"{path} holds more than the limit of {MOST_PROTEINS:,} proteins")


def collect_cells(path: Path, names: list[str], rows: Iterable[Row]) -> pd.DataFrame:
    cells = dict(islice(rows, MOST_PROTEINS + 1))
    check_count(path, len(cells))
    return pd.DataFrame(list(cells.values()), list(cells), names, dtype=object)


def parse_numbers(path: Path, column: "pd.Series[str]") -> NDArray[np.float64]:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float)
    wrong = column[~np.isfinite(numbers) & ~column.isin(MISSING)]
    refuse(path, wrong, "is not a finite number, written like 1234.5")
    return numbers


def refuse(path: Path, offenders: "pd.Series[str]", reason: str) -> None:
    """Complain of the first of these cells, if there is one."""
    if len(offenders):
        line, value = offenders.index[0], offenders.iloc[0]
        raise HgsiError(f"{path}, line {line}: {offenders.name} {value[:40]!r} {reason}")
