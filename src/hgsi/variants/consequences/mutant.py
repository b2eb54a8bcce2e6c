"""A pre-mRNA with alleles in it, and the mRNA that a choice of exons makes of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hgsi.variants.alleles import Allele, Haplotype, letters_of
from hgsi.variants.consequences.premrna import Interval, PreMrna

COMPLEMENTS = str.maketrans("ACGT", "TGCA")


class Change(NamedTuple):
    """`alt` replaces the bases from `start` to `end`."""

    start: int
    end: int
    alt: str
    leans_back: bool = False  # an insertion exactly at a junction belongs to its 5' side

    @property
    def growth(self) -> int:
        return len(self.alt) - (self.end - self.start)


class Piece(NamedTuple):
    """Bases of a mutant, and their places in the normal pre-mRNA unless they are new."""

    bases: str
    origin: Interval | None


def reverse_complement(letters: str) -> str:
    return letters[::-1].translate(COMPLEMENTS)


class Mutant:
    """Its places are the pre-mRNA's up to the first allele, and then count on through ALT's bases.

    An indel that can stand on either side of a junction is placed so that GT and AG survive, if
    they can, and else so that the exon stays whole.
    """

    def __init__(self, premrna: PreMrna, alleles: Haplotype) -> None:
        self.premrna = premrna
        self.spans = sorted(self._span(allele) for allele in alleles)  # with their repeats
        self.slipped: list[int] = []  # junctions that an indel, intronic by name, has moved
        self.changes = [change for span in self.spans for change in self._place(span)]
        indels = [change for change in self.changes if change.growth]
        self.exons = [(_move(start, indels), _move(end, indels)) for start, end in premrna.exons]
        """Where the annotated exons are now. A deleted one is empty."""

    def origin(self, place: int) -> int:
        """A base's place in the normal pre-mRNA. An inserted base has that of the one before it."""
        for change in self.changes:
            if place < change.start + len(change.alt):
                return min(place, change.end - 1) if place >= change.start else place
            place -= change.growth
        return place

    def read(self, start: int, end: int) -> str:
        return "".join(piece.bases for piece in self.pieces(start, end))

    def pieces(self, start: int, end: int) -> Iterator[Piece]:
        return _pieces(self.premrna, self.changes, start, end)

    def _span(self, allele: Allele) -> Change:
        alt = letters_of(allele.alt)
        if self.premrna.gene.strand == "-":
            alt = reverse_complement(alt)
        return Change(*self.premrna.turn(allele.start, allele.end), alt)

    def _place(self, span: Change) -> list[Change]:
        """An allele as a substitution, a plain insertion or deletion, or one beside the other."""
        start, end, alt, _ = span
        ref = self.premrna.read(start, end)
        if len(ref) == len(alt):
            return [span] if ref != alt else []
        shared = min(len(ref), len(alt))
        is_upstream = end == self.premrna.exons[0][0]
        last = [Change(start + shared, end, alt[shared:], leans_back=is_upstream)]
        if ref[:shared] != alt[:shared]:
            last.insert(0, Change(start, start + shared, alt[:shared]))
        first = [Change(start, end - shared, alt[: len(alt) - shared], leans_back=True)]
        if ref[len(ref) - shared :] != alt[len(alt) - shared :]:
            first.append(Change(end - shared, end, alt[len(alt) - shared :]))
        junctions = self.premrna.junctions_in(start, end)
        if not junctions or self._harm(last, junctions) <= self._harm(first, junctions):
            return last
        if self._exonic_growth(first) and not self._exonic_growth(last):
            self.slipped.append(junctions[0])
        return first

    def _harm(self, changes: list[Change], junctions: range) -> tuple[int, int]:
        """How many junctions lose their GT or AG, and how many bases the exons gain or lose."""
        broken = 0
        for junction in junctions:
            place, side = self.premrna.junctions[junction], -2 if junction % 2 else 0
            moved = _move(place, changes) + side
            found = "".join(each.bases for each in _pieces(self.premrna, changes, moved, moved + 2))
            broken += found != self.premrna.read(place + side, place + side + 2)
        return broken, abs(self._exonic_growth(changes))

    def _exonic_growth(self, changes: list[Change]) -> int:
        lengths = (_move(end, changes) - _move(start, changes) for start, end in self.premrna.exons)
        return sum(lengths) - self.premrna.offsets[-1]


def _move(edge: int, changes: Sequence[Change]) -> int:
    """Where the edge between two bases is once the changes are made."""
    moved = edge
    for change in changes:
        if change.growth < 0:
            moved -= min(max(edge - change.start, 0), -change.growth)
        elif edge > change.start or (edge == change.start and change.leans_back):
            moved += change.growth
    return moved


def _pieces(premrna: PreMrna, changes: Sequence[Change], start: int, end: int) -> Iterator[Piece]:
    """The bases from `start` to `end` once the changes are made."""
    shift = 0
    for change in changes:
        first = change.start + shift
        if start < (stop := min(first, end)):
            yield Piece(premrna.read(start - shift, stop - shift), (start - shift, stop - shift))
            start = stop
        if start < (stop := min(first + len(change.alt), end)):
            yield Piece(change.alt[start - first : stop - first], None)
            start = stop
        shift += change.growth
    if start < end:
        yield Piece(premrna.read(start - shift, end - shift), (start - shift, end - shift))
