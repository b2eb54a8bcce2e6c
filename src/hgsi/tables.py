"""Reading and writing delimited tables."""

import re
from pathlib import Path

import polars as pl

from hgsi.errors import HgsiError
from hgsi.files import open_input, write_text


def read_table(path: Path) -> pl.DataFrame:
    """A TSV or CSV file, all as text, with lower-case column names and no empty rows."""
    with open_input(path) as file:
        data = file.read()
    separator = re.search(rb"[\t,;]", data)
    try:
        table = pl.read_csv(
            data, separator=separator[0].decode() if separator else "\t", infer_schema=False
        ).rename(lambda name: name.strip().lower())
    except pl.exceptions.PolarsError as error:
        raise HgsiError(f"{path} is not a UTF-8 table: {str(error).splitlines()[0]}") from error
    return table.filter(~pl.all_horizontal(pl.all().is_null()))


def write_table(table: pl.DataFrame, path: Path) -> None:
    write_text(path, table.write_csv(separator="\t"))
