"""Tables of pairs: a gene sequence and its reference sequence, both marked with "-"."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from hgsi.dataset.example import Example, codon_regions
from hgsi.errors import HgsiError
from hgsi.files import open_output
from hgsi.formats import require_format
from hgsi.genome.alphabet import encode, foreign_letter
from hgsi.tables import Table, read_table

MARKER = "-"
NEEDED = ("seq", "label")


class Pair(NamedTuple):
    id: str
    gene: str  # empty if the table does not say
    chrom: str
    seq: str

    @property
    def label(self) -> str:
        return MARKER.join(["0" * len(piece) for piece in self.seq.split(MARKER)])

    def example(self) -> Example:
        """The base left of each marker is a site."""
        pieces = self.seq.split(MARKER)
        bases = encode("".join(pieces))
        labels = codon_regions(len(bases)).copy()
        labels[[end - 1 for end in accumulate(map(len, pieces[:-1])) if end]] |= np.uint8(1)
        return Example(self.id, self.gene, self.chrom, bases, labels)


def write_pairs(pairs: Iterable[Pair], path: Path) -> None:
    require_format(path, ".tsv")
    with open_output(path) as file:
        file.write("id\tgene\tchrom\tseq\tlabel\n")
        file.writelines("\t".join([*pair, pair.label]) + "\n" for pair in pairs)


def read_pairs(path: Path) -> Iterator[Pair]:
    """Read a TSV or CSV table, or the authors' Arrow file. Only `seq` and `label` are needed."""
    is_arrow = path.suffix == ".arrow"
    names, rows = _read_arrow(path) if is_arrow else read_table(path, NEEDED, Pair._fields)
    seen = set()
    for number, (line, cells) in enumerate(rows, 1):
        row = dict(zip(names, cells, strict=True))
        name = row.get("id") or str(number)
        try:
            if name in seen:
                raise ValueError(f"the id {name} is used twice")
            seen.add(name)
            seq = _marked(row["seq"], row["label"])
        except ValueError as error:
            raise HgsiError(f"{path}, {'row' if is_arrow else 'line'} {line}: {error}") from None
        yield Pair(name, row.get("gene", ""), row.get("chrom", ""), seq)
    if not seen:
        raise HgsiError(f"{path} holds no pairs")


def _marked(seq: str, label: str) -> str:
    """`seq` with the markers of `label`: the paper discards those of `seq` itself."""
    letters = seq.replace(MARKER, "")
    if not letters:
        raise ValueError("seq is empty")
    if letter := foreign_letter(letters.encode()):
        raise ValueError(f"seq holds {letter!r}, which is not a nucleotide")
    if label.encode().translate(None, b"0-"):
        raise ValueError('label may hold only "0" and "-"')
    pieces, start = [], 0
    for zeros in label.split(MARKER):
        pieces.append(letters[start : (start := start + len(zeros))])
    if start != len(letters):
        raise ValueError(f"seq has {len(letters)} bases, and label has {start}")
    return MARKER.join(pieces)


def _read_arrow(path: Path) -> Table:
    data = path.read_bytes()
    try:
        # Hugging Face's `datasets` writes Arrow's stream format, which has no magic number.
        table = (pl.read_ipc if data.startswith(b"ARROW1") else pl.read_ipc_stream)(data)
        names = [*NEEDED, *{"id", "gene", "chrom"}.intersection(table.columns)]
        table = table.select(pl.col(names).cast(pl.String).fill_null(""))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).splitlines()[0]
        raise HgsiError(f"{path} is not an Arrow file of seq and label: {reason}") from error
    return Table(names, enumerate(map(list, table.iter_rows()), 1))
