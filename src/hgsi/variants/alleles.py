"""From the many spellings of an allele to the one haplotype that they mean."""

from enum import StrEnum, auto
from functools import lru_cache
from itertools import cycle
from typing import NamedTuple

from hgsi.genome.alphabet import UNKNOWN, encode, foreign_letter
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
        found = self._read(contig, start, end)
        if UNKNOWN in found:
            around = self._read(contig, start - NEIGHBOURHOOD, end + NEIGHBOURHOOD)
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
        start, ref, alt = _trim(start, _codes(ref), _codes(alt))
        # Where REF or the genome is ambiguous they may differ, and the model reads the genome.
        start, ref, alt = _trim(start, self._read(contig, start, start + len(ref)), alt)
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
            anchor = self._read(contig, len(ref), len(ref) + 1)
            return Allele(contig, start, ref + anchor, alt + anchor)
        anchor = self._read(contig, start - 1, start)
        return Allele(contig, start - 1, anchor + ref, anchor + alt)

    def _repeat(self, contig: str, start: int, unit: bytes, step: int) -> bytes:
        """The bases from `start` on, for as long as they repeat `unit`."""
        bases = bytearray()
        for at, base in zip(range(start, start + step * LONGEST, step), cycle(unit)):
            if base == UNKNOWN or self._read(contig, at, at + 1)[0] != base:
                break
            bases.append(base)
        return bytes(bases)

    def _read(self, contig: str, start: int, end: int) -> bytes:
        number, offset = divmod(start, BLOCK)
        if offset + end - start > BLOCK:
            return self._reference.fetch(contig, start, end).tobytes()
        return self._block(contig, number)[offset : offset + end - start]

    def _fetch_block(self, contig: str, number: int) -> bytes:
        return self._reference.fetch(contig, number * BLOCK, (number + 1) * BLOCK).tobytes()


@lru_cache(256)
def _codes(letters: bytes) -> bytes:
    """Encoded bases, or none if the text is no sequence."""
    return b"" if foreign_letter(letters) else encode(letters).tobytes()


def _trim(start: int, ref: bytes, alt: bytes) -> tuple[int, bytes, bytes]:
    while ref and alt and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    while ref and alt and ref[0] == alt[0]:
        start, ref, alt = start + 1, ref[1:], alt[1:]
    return start, ref, alt


def _reason_for(alt: bytes) -> Reason:
    if alt == b"*":
        return Reason.SPANNING_DELETION
    if b"[" in alt or b"]" in alt or (alt != b"." and b"." in (alt[:1], alt[-1:])):
        return Reason.BREAKEND
    return Reason.SYMBOLIC if b"<" in alt else Reason.INVALID_ALLELE
