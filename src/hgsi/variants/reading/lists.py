"""Lists of variants as people keep them: a name on each line, or a spreadsheet's rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from hgsi.errors import HgsiError
from hgsi.variants.reading.names import looks_like_name

FIRST_LINES = 50  # in which to look for a header and for the column of names
LINES_IN_CELL = 20
HEADINGS = {
    "contig": r"#?(chrom(osome)?|chr|contig)",
    "position": r"pos(ition)?",
    "ref": r"ref(erence)?([ _]allele)?",
    "alt": r"alt(ernat(iv)?e)?([ _]allele)?",
    "gene": r"gene([ _](name|symbol))?|symbol",
    "transcript": r"transcript([ _]id)?",
    "label": r"id|names?|variants?([ _](id|name))?|hgvs.{0,6}|mutations?",
}
COORDINATES = ("contig", "position", "ref", "alt")
DESCRIPTION = re.compile(r"[cn]\.[-*\d]")

Cells = Sequence[str]


class Entry(NamedTuple):
    name: str
    label: str = ""  # for the ID column, if the list has one beside coordinates


class Layout(NamedTuple):
    """Which cells of a row say what."""

    columns: dict[str, int]  # by the keys of HEADINGS
    names: int  # the column of names, unless there are coordinates

    def entries(self, cells: Cells) -> Iterator[Entry]:
        def cell(index: int | None) -> str:
            return cells[index] if index is not None and index < len(cells) else ""

        named = {key: cell(index) for key, index in self.columns.items()}
        if all(named.get(key) for key in COORDINATES):
            site = ":".join(_plain_number(named[key]) for key in COORDINATES[:3])
            label = named.get("label", "").strip(".")
            yield from (Entry(f"{site}:{alt}", label) for alt in named["alt"].split(","))
            return
        name = cell(self.names)
        transcript, gene = named.get("transcript"), named.get("gene")
        if DESCRIPTION.match(name) and (transcript or gene):
            owner = f"{transcript}({gene})" if transcript and gene else transcript or gene
            name = f"{owner}:{name}"
        yield Entry(name or " ".join(filter(None, cells)))


def read_list(name: str, lines: Iterable[bytes]) -> Iterator[Entry]:
    """The variants of a file that is no VCF. `name` is the file's, for messages."""
    texts = _whole_rows(line.decode(errors="replace").strip("\r\n") for line in lines)
    texts = (text for text in texts if text.strip(" \t,;") and not _is_remark(text))
    head = list(islice(texts, FIRST_LINES))
    if not head or "\0" in head[0] or head[0].startswith(">"):
        raise HgsiError(f"{name} is not a VCF, nor a list of variants")
    if re.match(r"[^\t]+\t\d+\t[^\t]+(\t[A-Za-z][^\t]*){2}(\t[^\t]*){3}", head[0]):
        raise HgsiError(f"{name} is not a VCF: it needs a #CHROM line of tab-separated columns")
    delimiter = max("\t;,", key=lambda each: sum(each in text for text in head))
    return entries_of(_split(text, delimiter) for text in chain(head, texts))


def entries_of(rows: Iterable[Cells]) -> Iterator[Entry]:
    """The variants of a table's rows, which may start with titles and a header."""
    rows = iter(rows)
    head = list(islice(rows, FIRST_LINES))
    layout, first = _find_layout(head)
    for cells in chain(head[first:], rows):
        if any(cells):
            yield from layout.entries(cells)


def _is_remark(text: str) -> bool:
    """A first cell such as #CHROM, #12 or #N/A makes no remark of its row."""
    is_row = re.match(r'"?#[^\s,;]+[\t,;]', text)
    return text.lstrip('" ').startswith(("#", "sep=", "```")) and not is_row


def _whole_rows(texts: Iterator[str]) -> Iterator[str]:
    """Join the lines of a quoted cell. A stray quote must not swallow the names that follow."""
    for text in texts:
        lines = [text]
        if re.search(r'(^|[\t,;])"[^"]*$', text) and text.count('"') % 2:
            for line in islice(texts, LINES_IN_CELL):
                lines.append(line)
                if line.count('"') % 2:
                    lines = [" ".join(lines)]
                    break
        yield from lines


def _plain_number(cell: str) -> str:
    """Without the separators of thousands, or the .0 that a column of floats gives it."""
    if re.fullmatch(r"\d{1,3}([.,'\s]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    return cell.removesuffix(".0") if re.fullmatch(r"\d+\.0", cell) else cell


def _split(text: str, delimiter: str) -> list[str]:
    try:
        (cells,) = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        cells = [text]
    cells = [cell.strip() for cell in cells]
    if len(cells) == 1 or any(map(_is_variant, cells)):
        return cells
    if len(cells) == len(COORDINATES) and looks_like_name(joined := ":".join(cells)):
        return [*cells, joined]  # so that the four need no header
    # The delimiters may be the name's own, as in 7:117,280,015:C:T.
    return [text] if looks_like_name(text) else cells


def _is_variant(cell: str) -> bool:
    return looks_like_name(cell) or bool(DESCRIPTION.match(cell))


def _find_layout(head: list[Cells]) -> tuple[Layout, int]:
    """The layout, and the index of the first row of variants."""
    found = (
        (number, index)
        for number, cells in enumerate(head)
        for index, cell in enumerate(cells)
        if _is_variant(cell)
    )
    first_variant, names = next(found, (len(head), 0))
    for number, cells in enumerate(head[:first_variant]):
        columns = {
            key: index
            for index, cell in reversed(list(enumerate(cells)))
            for key, pattern in HEADINGS.items()
            if re.fullmatch(pattern, cell, re.IGNORECASE)
        }
        # In a table, a row of words right over the names is a header, whatever they are.
        is_over_table = number == first_variant - 1 < len(head) - 1 and len(head[number + 1]) > 1
        has_words = len(cells) > max(names, 1) and not re.search(r"\d", cells[names])
        if columns or (is_over_table and has_words):
            if first_variant == len(head):
                names = columns.get("label", 0)
            return Layout(columns, names), number + 1
    return Layout({}, names), 0
