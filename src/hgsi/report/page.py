"""Joining sections into one HTML file that needs nothing else."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from hgsi.files import write_text
from hgsi.provenance import versions
from hgsi.section import Exhibit, Section

MOST_ROWS = 100


def write_report(sections: list[Path], title: str, note: str, path: Path) -> None:
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    loaded = [(Section.load(each), each.parent) for each in sections]
    parts = [
        (section, [_content(exhibit, folder) for exhibit in section.exhibits])
        for section, folder in loaded
    ]
    page = template.get_template("page.html")
    write_text(path, page.render(title=title, note=note, parts=parts, versions=versions()))


def _content(exhibit: Exhibit, folder: Path) -> dict[str, Any]:
    path = folder / exhibit.file
    if path.suffix == ".tsv":
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        cut = f" The first {MOST_ROWS} of {len(table):,} rows." if len(table) > MOST_ROWS else ""
        rows = table.head(MOST_ROWS).to_numpy()
        return {"caption": exhibit.caption + cut, "columns": list(table.columns), "rows": rows}
    data = base64.b64encode(path.read_bytes()).decode()
    image = f"data:{mimetypes.guess_type(path)[0]};base64,{data}"
    return {"caption": exhibit.caption, "image": image}
