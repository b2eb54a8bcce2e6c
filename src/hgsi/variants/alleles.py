"""From the many spellings of an allele to the one haplotype that they mean."""

from enum import StrEnum, auto
from functools import lru_cache
from itertools import cycle
from typing import AnyStr, NamedTuple

import numpy as np

from hgsi.genome.alphabet import UNKNOWN, decode, encode, foreign_letter
from hgsi.genome.reference import Reference

LONGEST = 20_000  # bases of REF or ALT, with the repeat that an indel can slide in
BLOCK = 4096
NEIGHBOURHOOD = 10  # bases on each side; if all are unknown, the FASTA has a gap here


class Reason(StrEnum):
    """Why an allele has no score."""

    NO_GENE = auto()
    UNKNOWN_CONTIG = auto()
    REF_MISMATCH = auto()
    NO_SEQUENCE = auto()
    NO_CHANGE = auto()
    TOO_LONG = auto()
    SPANNING_DELETION = auto()
    SYMBOLIC = auto()
    BREAKEND = auto()
    INVALID_ALLELE = auto()
    OTHER_BUILD = auto()
    UNREADABLE_NAME = auto()
    UNKNOWN_TRANSCRIPT = auto()
    INVALID_POSITION = auto()


class Allele(NamedTuple):
    """Encoded bases, trimmed. An indel is then widened over every place that it could stand."""

    contig: str
    start: int
    ref: bytes
    alt: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.ref)

    @property
    def growth(self) -> int:
        return len(self.alt) - len(self.ref)

    @property
    def is_indel(self) -> bool:
        return bool(self.growth) and (
            self.ref.startswith(self.alt) or self.alt.startswith(self.ref)
        )


Haplotype = tuple[Allele, ...]
"""Alleles of one molecule, in the genome's order, with a base or more between them. Often one."""


class Normaliser:
    """Checks alleles against a genome. Millions pass through, so it works on cached bytes."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._block = lru_cache(64)(self._fetch_block)

    def check(self, contig: str, start: int, letters: bytes) -> Reason | None:
        """What is wrong with a record's REF. An unknown base agrees with any other."""
        ref = _codes(letters)
        if not ref:
            return Reason.INVALID_ALLELE
        end = start + len(ref)
        if start < 0 or end > self._reference.lengths[contig]:
            return Reason.REF_MISMATCH
        found = self.read(contig, start, end)
        if UNKNOWN in found:
            around = self.read(contig, start - NEIGHBOURHOOD, end + NEIGHBOURHOOD)
            if around.count(UNKNOWN) == len(around):
                return Reason.NO_SEQUENCE
        if ref == found or all(
            a == b or UNKNOWN in (a, b) for a, b in zip(ref, found, strict=True)
        ):
            return None
        return Reason.REF_MISMATCH

    def normalise(self, contig: str, start: int, ref: bytes, alt: bytes) -> Allele | Reason:
        """The allele that the letters of a checked REF and of an ALT stand for."""
        if not _codes(alt):
            return _reason_for(alt)
        return self.widen(self.as_written(contig, start, ref, alt))

    def as_written(self, contig: str, start: int, ref: bytes, alt: bytes) -> Allele:
        """Trimmed, but left where it stands: beside other alleles, its place in a repeat counts."""
        ref, alt = _codes(ref), _codes(alt)
        if ref[0] == alt[0]:
            start, ref, alt = start + 1, ref[1:], alt[1:]  # a VCF's anchor
        start, ref, alt = _trim(start, ref, alt)
        # Where REF or the genome is ambiguous they may differ, and the model reads the genome.
        return Allele(contig, start, self.read(contig, start, start + len(ref)), alt)

    def widen(self, allele: Allele) -> Allele | Reason:
        """Trim encoded bases, and spread an indel over the repeat that it can slide in."""
        contig = allele.contig
        start, ref, alt = _trim(allele.start, allele.ref, allele.alt)
        if ref == alt:
            return Reason.NO_CHANGE
        if not (ref and alt):
            left = self._repeat(contig, start - 1, (ref or alt)[::-1], -1)[::-1]
            right = self._repeat(contig, start + len(ref), ref or alt, 1)
            start, ref, alt = start - len(left), left + ref + right, left + alt + right
        if max(len(ref), len(alt)) > LONGEST:
            return Reason.TOO_LONG
        return Allele(contig, start, ref, alt)

    def leftmost(self, allele: Allele) -> Allele:
        """As a normalised VCF spells it: an indel stands leftmost, beside one unchanged base."""
        if not allele.is_indel:
            return allele
        contig, start, ref, alt = allele
        ref, alt = ref[: max(-allele.growth, 0)], alt[: max(allele.growth, 0)]
        if start == 0:
            anchor = self.read(contig, len(ref), len(ref) + 1)
            return Allele(contig, start, ref + anchor, alt + anchor)
        anchor = self.read(contig, start - 1, start)
        return Allele(contig, start - 1, anchor + ref, anchor + alt)

    def _repeat(self, contig: str, start: int, unit: bytes, step: int) -> bytes:
        """The bases from `start` on, for as long as they repeat `unit`."""
        bases = bytearray()
        for at, base in zip(range(start, start + step * LONGEST, step), cycle(unit)):
            if base == UNKNOWN or self.read(contig, at, at + 1)[0] != base:
                break
            bases.append(base)
        return bytes(bases)

    def read(self, contig: str, start: int, end: int) -> bytes:
        """The genome's encoded bases."""
        number, offset = divmod(start, BLOCK)
        if offset + end - start > BLOCK:
            return self._reference.fetch(contig, start, end).tobytes()
        return self._block(contig, number)[offset : offset + end - start]

    def _fetch_block(self, contig: str, number: int) -> bytes:
        return self._reference.fetch(contig, number * BLOCK, (number + 1) * BLOCK).tobytes()


def shared_length(first: AnyStr, second: AnyStr) -> int:
    """How many letters two sequences have in common at their start."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def letters_of(codes: bytes) -> str:
    return decode(np.frombuffer(codes, np.uint8))


@lru_cache(256)
def _codes(letters: bytes) -> bytes:
    """Encoded bases, or none if the text is no sequence."""
    return b"" if foreign_letter(letters) else encode(letters).tobytes()


def _trim(start: int, ref: bytes, alt: bytes) -> tuple[int, bytes, bytes]:
    if ref[-1:] == alt[-1:]:
        same = shared_length(ref[::-1], alt[::-1])
        ref, alt = ref[: len(ref) - same], alt[: len(alt) - same]
    if ref[:1] == alt[:1]:
        same = shared_length(ref, alt)
        start, ref, alt = start + same, ref[same:], alt[same:]
    return start, ref, alt


def _reason_for(alt: bytes) -> Reason:
    if alt == b"*":
        return Reason.SPANNING_DELETION
    if b"[" in alt or b"]" in alt or (alt != b"." and b"." in (alt[:1], alt[-1:])):
        return Reason.BREAKEND
    return Reason.SYMBOLIC if b"<" in alt else Reason.INVALID_ALLELE
