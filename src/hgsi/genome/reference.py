"""Random access to a genome, however its FASTA is stored."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pysam

from hgsi.errors import HgsiError
from hgsi.files import atomic, expecting, is_stream, write_text
from hgsi.formats import COMPRESSIONS, FASTA, require_format
from hgsi.genome.alphabet import Bases, encode, foreign_letter, padded_slice
from hgsi.genome.contigs import ContigNames
from hgsi.genome.faidx import ensure_index
from hgsi.genome.fasta import read_bases, read_pieces

IN_MEMORY = 32 << 20


class Sequences(Protocol):
    """Named sequences that can be read in any order."""

    lengths: dict[str, int]

    def read(self, name: str, start: int, end: int) -> Bases: ...

    def close(self) -> None: ...


class Spool:
    """Sequences that came as a stream: kept in memory while small, and then in a temporary file."""

    def __init__(self, pieces: Iterable[tuple[str, Bases]]) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._offsets: dict[str, int] = {}
        self.lengths: dict[str, int] = {}
        try:
            for name, bases in pieces:
                self._offsets.setdefault(name, self._file.tell())
                self.lengths[name] = self.lengths.get(name, 0) + self._file.write(bases.data)
        except BaseException:
            self.close()
            raise

    def read(self, name: str, start: int, end: int) -> Bases:
        self._file.seek(self._offsets[name] + start)
        return np.frombuffer(self._file.read(end - start), np.uint8)

    def close(self) -> None:
        self._file.close()


class Indexed:
    """A plain or bgzipped FASTA with a samtools index."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with expecting(path, "an indexed FASTA"):
            self._file = pysam.FastaFile(str(path))
        self.lengths = dict(zip(self._file.references, self._file.lengths, strict=True))

    def read(self, name: str, start: int, end: int) -> Bases:
        try:
            letters = self._file.fetch(name, start, end).encode()
        except (OSError, ValueError) as error:
            raise HgsiError(f"{self._path} is damaged, or its index is wrong: {error}") from error
        if letter := foreign_letter(letters):
            raise HgsiError(f"{self._path}: {name} holds {letter!r}, which is not a nucleotide")
        return encode(letters)

    def close(self) -> None:
        self._file.close()


class Reference:
    """A genome. It is read through its index if it can have one, and else copied to a spool."""

    def __init__(self, source: Path | Sequences) -> None:
        if isinstance(source, Path):
            source = Indexed(source) if ensure_index(source) else Spool(read_bases(source))
        self._source = source
        self.lengths = source.lengths
        self.names = ContigNames(self.lengths)

    def resolve(self, name: str) -> str | None:
        return self.names.resolve(name)

    def fetch(self, name: str, start: int, end: int) -> Bases:
        """Bases `start` to `end`, 0-based, and unknown beyond the contig's ends."""
        first, last = (min(max(edge, 0), self.lengths[name]) for edge in (start, end))
        inside = self._source.read(name, first, last) if first < last else np.empty(0, np.uint8)
        return padded_slice(inside, start - first, end - first)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._source.close()


def each_contig(path: Path) -> Iterator[Reference]:
    """Stream a FASTA as one-contig genomes. Each is closed when the next is asked for."""
    for _, pieces in groupby(read_bases(path), itemgetter(0)):
        with Reference(Spool(pieces)) as contig:
            yield contig


def write_indexed(source: Path, path: Path) -> None:
    """One line a contig needs no rewrapping, and its row of the index follows from its length."""
    require_format(path, *FASTA)
    if path.suffix in COMPRESSIONS:
        raise HgsiError(f"{path} is to be plain FASTA, so its name must not end in {path.suffix}")
    rows = []
    with atomic(path) as scratch, scratch.open("wb") as file:
        for name, pieces in groupby(read_pieces(source, only_nucleotides=True), itemgetter(0)):
            file.write(f">{name}\n".encode())
            offset = file.tell()
            if length := sum(file.write(letters) for _, letters in pieces):
                rows.append(f"{name}\t{length}\t{offset}\t{length}\t{length + 1}\n")
            file.write(b"\n")
        if not rows:
            raise HgsiError(f"{source} has headers but no sequence")
    if not is_stream(path):
        write_text(Path(f"{path}.fai"), "".join(rows))
