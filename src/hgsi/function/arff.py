"""Clus's dialect of ARFF, whose last attribute is a hierarchy of classes."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hgsi.errors import HgsiError
from hgsi.files import Line, read_lines
from hgsi.function.cells import collect_cells, parse_numbers, refuse
from hgsi.function.hierarchy import Hierarchy
from hgsi.tables import split_cells, split_rows

ATTRIBUTE = re.compile(r"""@attribute\s+('[^']+'|"[^"]+"|[^\s{]+)\s*(\S.*)""", re.IGNORECASE)


@dataclass
class Arff:
    hierarchy: Hierarchy
    features: pd.DataFrame
    annotations: list[set[str]]


def read_arff(path: Path) -> Arff:
    lines = list(read_lines(path, comments=("%",)))
    start = next((i for i, (_, line) in enumerate(lines) if line.strip().lower() == "@data"), None)
    if start is None:
        raise HgsiError(f"{path} is not ARFF: it has no @DATA line")
    attributes = _attributes(path, lines[:start])
    if not attributes or not attributes[-1][2].lower().startswith("hierarchical"):
        raise HgsiError(f"{path}: the last attribute must have the type 'hierarchical'")
    names = [name for _, name, _ in attributes]
    cells = collect_cells(path, names, split_rows(path, lines[start + 1 :], names, ",", "'"))

    number, name, kind = attributes.pop()
    hierarchy = _hierarchy(kind[len("hierarchical") :], f"{path}, line {number}")
    annotations = [set(cell.split("@")) - {"?", ""} for cell in cells[name]]
    for line, classes in zip(cells.index, annotations, strict=True):
        if unknown := sorted(name for name in classes if name not in hierarchy.parents):
            raise HgsiError(f"{path}, line {line}: unknown class {unknown[0]}")

    features: dict[str, object] = {}
    for number, name, kind in attributes:
        column = cells[name]
        if kind.lower() in ("numeric", "real", "integer"):
            features[name] = parse_numbers(path, column)
        elif kind.startswith("{"):
            declared = split_cells(path, (number, kind.strip("{}")), ",", "'")
            refuse(path, column[~column.isin([*declared, "?"])], "is not a declared value")
            features[name] = column.mask(column == "?").to_numpy()
        else:
            raise HgsiError(f"{path}, line {number}: {name} is neither numeric nor nominal")
    return Arff(hierarchy, pd.DataFrame(features, pd.RangeIndex(len(cells))), annotations)


def _attributes(path: Path, header: list[Line]) -> list[tuple[int, str, str]]:
    """The line, name and type of each."""
    attributes = []
    for number, line in header:
        if match := ATTRIBUTE.fullmatch(line.strip()):
            attributes.append((number, match[1].strip("'\""), match[2]))
        elif not line.strip().lower().startswith("@relation"):
            raise HgsiError(f"{path}, line {number}: expected @ATTRIBUTE, a name and a type")
    return attributes


def _hierarchy(declaration: str, source: str) -> Hierarchy:
    """GO is listed as parent/child edges, and FunCat as paths from the top."""
    entries = [entry.split("/") for entry in re.findall(r"[^,\s]+", declaration)]
    parents: dict[str, list[str]] = {}
    if all(len(entry) == 2 for entry in entries):
        for parent, child in entries:
            parents.setdefault(parent, [])
            parents.setdefault(child, []).append(parent)
    else:
        for steps in entries:
            for depth in range(len(steps)):
                parents["/".join(steps[: depth + 1])] = ["/".join(steps[:depth])] if depth else []
    return Hierarchy(parents, source)
