"""Streaming FASTA, in memory that does not grow with the file."""

import io
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from hgsi.errors import HgsiError
from hgsi.files import open_input
from hgsi.genome.alphabet import Bases, encode, foreign_letter

BLOCK = 1 << 20
LONGEST_HEADER = 1 << 20


def read_pieces(path: Path, only_nucleotides: bool = False) -> Iterator[tuple[str, bytes]]:
    """Yield (name, letters) in pieces of about a megabase; each record starts with an empty one."""
    names: set[str] = set()
    name, line = None, 1
    with open_input(path) as file:
        block = file.read(BLOCK)
        while block:
            if block.rfind(b">") > block.rfind(b"\n"):
                block += file.readline(LONGEST_HEADER)
            position = 0
            while position < len(block):
                if block[position] == ord(">"):
                    end = block.find(b"\n", position) + 1 or len(block)
                    name = _record_name(f"{path}, line {line}", block[position + 1 : end], names)
                    line += 1
                    yield name, b""
                else:
                    end = block.find(b">", position)
                    end = len(block) if end < 0 else end
                    text = block[position:end]
                    joined = text.replace(b"\n", b"")
                    if letters := _without_blanks(joined):
                        if name is None:
                            raise HgsiError(f"{path} is not FASTA: line 1 does not start with '>'")
                        if only_nucleotides and (letter := foreign_letter(letters)):
                            line += text.count(b"\n", 0, text.index(ord(letter)))
                            raise HgsiError(
                                f"{path}, line {line}: {name} holds {letter!r}, which is not a "
                                "nucleotide. Is this a protein FASTA or an alignment?"
                            )
                        yield name, letters
                    line += len(text) - len(joined)
                position = end
            block = file.read(BLOCK)
    if name is None:
        raise HgsiError(f"{path} is empty")


def read_fasta(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each record's name and letters, whatever their alphabet."""
    for name, pieces in groupby(read_pieces(path), itemgetter(0)):
        yield name, b"".join(letters for _, letters in pieces)


def view_fasta(path: Path) -> Iterator[tuple[str, memoryview]]:
    """`read_fasta` for genomes: each record overwrites the last, which spares fresh memory."""
    buffer = io.BytesIO()
    for name, pieces in groupby(read_pieces(path), itemgetter(0)):
        buffer.seek(0)
        buffer.writelines(letters for _, letters in pieces)
        with buffer.getbuffer() as whole, whole[: buffer.tell()] as letters:
            yield name, letters


def read_bases(path: Path) -> Iterator[tuple[str, Bases]]:
    """`read_pieces`, checked to be nucleotides and encoded."""
    total = 0
    for name, letters in read_pieces(path, only_nucleotides=True):
        total += len(letters)
        yield name, encode(letters)
    if not total:
        raise HgsiError(f"{path} has headers but no sequence")


def _record_name(place: str, header: bytes, seen: set[str]) -> str:
    if b"\r" in header.rstrip() or len(header) >= LONGEST_HEADER:
        raise HgsiError(f"{place}: the header does not end in a line feed")
    words = header.decode(errors="replace").split(maxsplit=1)
    if not words:
        raise HgsiError(f"{place}: the record has no name")
    if words[0] in seen:
        raise HgsiError(f"{place}: duplicate sequence name {words[0]}")
    seen.add(words[0])
    return words[0]


def _without_blanks(text: bytes) -> bytes:
    # These memchr passes are several times faster than one bytes.translate.
    return text.replace(b"\r", b"").replace(b" ", b"").replace(b"\t", b"")
