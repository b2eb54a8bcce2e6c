"""The one encoding of bases: A, T, C, G = 0 to 3 as in the paper, and 4 for anything else."""

import numpy as np
from numpy.typing import NDArray

Bases = NDArray[np.uint8]

LETTERS = "ATCGN"
A, T, C, G, UNKNOWN = range(5)
NUCLEOTIDES = b"ACGTUNRYSWKMBDHVX"

_CODES = bytes("ATCG".find(chr(i).upper().replace("U", "T")) % 5 for i in range(128))
_CODES += bytes([UNKNOWN]) * 128
_LETTERS = LETTERS.encode().ljust(256, b"N")
_COMPLEMENTS = bytes([T, A, G, C]).ljust(256, bytes([UNKNOWN]))


def encode(text: str | bytes | memoryview) -> Bases:
    """Fold case, read U as T, and make every other letter unknown."""
    data = text.encode("ascii", "replace") if isinstance(text, str) else text
    return np.frombuffer(bytearray(data).translate(_CODES), np.uint8)


def decode(bases: Bases) -> str:
    return bases.tobytes().translate(_LETTERS).decode()


def reverse_complement(bases: Bases) -> Bases:
    return np.frombuffer(bytearray(bases[::-1].tobytes()).translate(_COMPLEMENTS), np.uint8)


def foreign_letter(text: bytes) -> str | None:
    """The first character that is no nucleotide code, if there is one."""
    foreign = text.translate(None, NUCLEOTIDES + NUCLEOTIDES.lower())
    return chr(foreign[0]) if foreign else None


def padded_slice(bases: Bases, start: int, end: int) -> Bases:
    """`bases[start:end]`, unknown wherever that runs off either end."""
    piece = np.full(end - start, UNKNOWN, np.uint8)
    inside = bases[max(start, 0) : max(end, 0)]
    piece[max(-start, 0) : max(-start, 0) + len(inside)] = inside
    return piece
