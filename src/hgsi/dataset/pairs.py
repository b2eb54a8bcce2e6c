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
from hgsi.genome.alphabet import encode, foreign_letter
from hgsi.tables import read_table

MARKER = "-"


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
    with open_output(path) as file:
        file.write("id\tgene\tchrom\tseq\tlabel\n")
        file.writelines("\t".join([*pair, pair.label]) + "\n" for pair in pairs)


def read_pairs(path: Path) -> Iterator[Pair]:
    """Read a TSV or CSV table, or the authors' Arrow file. Only `seq` and `label` are needed."""
    table = _read_arrow(path) if path.suffix == ".arrow" else read_table(path)
    if missing := {"seq", "label"} - set(table.columns):
        raise HgsiError(f"{path} has no {min(missing)} column. It has: {table.columns[:8]}")
    if not table.height:
        raise HgsiError(f"{path} holds no pairs")
    seen = set()
    for number, row in enumerate(table.iter_rows(named=True), 1):
        name, gene, chrom, seq, label = (
            str(row.get(column) or "").strip() for column in [*Pair._fields, "label"]
        )
        name = name or str(number)
        try:
            if name in seen:
                raise ValueError(f"the id {name} is used twice")
            seen.add(name)
            yield Pair(name, gene, chrom, _marked(seq, label))
        except ValueError as error:
            raise HgsiError(f"{path}, row {number}: {error}") from None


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


def _read_arrow(path: Path) -> pl.DataFrame:
    data = path.read_bytes()
    try:
        # Hugging Face's `datasets` writes Arrow's stream format, which has no magic number.
        return (pl.read_ipc if data.startswith(b"ARROW1") else pl.read_ipc_stream)(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise HgsiError(f"{path} is not a readable Arrow file: {error}") from error
