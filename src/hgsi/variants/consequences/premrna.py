"""A transcript as it is transcribed, with HGVS's numbering of its bases."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate

from hgsi.genome.alphabet import decode, reverse_complement
from hgsi.genome.gene import Gene
from hgsi.genome.reference import Reference
from hgsi.variants.consequences.translation import STOP, translate

Interval = tuple[int, int]


class PreMrna:
    """A gene's chosen transcript, in coordinates that rise from 5' to 3'.

    On the plus strand a base's *place* is its position on the genome. On the minus strand, the
    base at position p has the place -1 - p. An *offset* counts bases of the mRNA, from 0.
    """

    def __init__(self, gene: Gene, reference: Reference) -> None:
        self.gene, self.transcript, self._reference = gene, gene.transcript, reference
        self.exons = sorted(self.turn(*exon) for exon in self.transcript.exons.tolist())
        self._starts = [start for start, _ in self.exons]
        self.offsets = [0, *accumulate(end - start for start, end in self.exons)]
        # The places at which an intron or an exon begins, but for the first exon.
        self.junctions = [edge for exon in self.exons for edge in exon][1:-1]

    def turn(self, start: int, end: int) -> Interval:
        """From a range of the genome to a range of places, or back."""
        return (start, end) if self.gene.strand == "+" else (-end, -start)

    def turn_base(self, at: int) -> int:
        """From a base's position on the genome to its place, or back."""
        return self.turn(at, at + 1)[0]

    def read(self, start: int, end: int) -> str:
        bases = self._reference.fetch(self.gene.contig, *self.turn(start, end))
        return decode(bases if self.gene.strand == "+" else reverse_complement(bases))

    def junctions_in(self, start: int, end: int) -> range:
        """The indices of the junctions from `start` to `end`, both included. Donors' are even."""
        return range(bisect_left(self.junctions, start), bisect_right(self.junctions, end))

    @cached_property
    def mrna(self) -> str:
        return "".join(self.read(*exon) for exon in self.exons)

    @cached_property
    def cds(self) -> Interval | None:
        """The offsets of the coding bases, through the stop codon."""
        if not len(self.transcript.cds):
            return None
        first, last = self.turn(int(self.transcript.cds[0, 0]), int(self.transcript.cds[-1, 1]))
        start, end = self.offset(first), self.offset(last)
        last_codons = translate(self.mrna[max(end - 3, 0) : end + 3], self.gene.contig)
        # Some annotations leave the stop codon out.
        lacks_stop = len(last_codons) == 2 and last_codons.endswith(STOP)
        return start, end + 3 * lacks_stop

    @cached_property
    def protein(self) -> str | None:
        """With its stop. None if the CDS is incomplete, or has a stop inside it."""
        if self.cds is None or self.transcript.partial:
            return None
        start, end = self.cds
        protein = translate(self.mrna[start:end], self.gene.contig)
        return protein if 3 * len(protein) == end - start and protein.endswith(STOP) else None

    @property
    def numbering(self) -> str:
        return "c" if self.cds else "n"

    def offset(self, place: int) -> int:
        """How many bases of the mRNA precede a place."""
        exon = max(bisect_right(self._starts, place) - 1, 0)
        start, end = self.exons[exon]
        return self.offsets[exon] + min(max(place, start), end) - start

    def place(self, offset: int) -> int:
        """Where a base of the mRNA comes from. Beyond its ends, the count goes on in the genome."""
        exon = min(max(bisect_right(self.offsets, offset) - 1, 0), len(self.exons) - 1)
        return self._starts[exon] + offset - self.offsets[exon]

    def nearest_exonic(self, place: int) -> tuple[int, int]:
        """The offset of the nearest exonic base, and how far into the intron `place` is from it."""
        exon = max(bisect_right(self._starts, place) - 1, 0)
        start, end = self.exons[exon]
        if place < end or exon == len(self.exons) - 1:
            return self.offsets[exon] + place - start, 0
        past_donor, before_acceptor = place - end + 1, self._starts[exon + 1] - place
        if past_donor <= before_acceptor:
            return self.offsets[exon + 1] - 1, past_donor
        return self.offsets[exon + 1], -before_acceptor

    def label(self, place: int) -> str:
        """A base's HGVS position, such as 2657+5, -12 or *40."""
        offset, into_intron = self.nearest_exonic(place)
        return self.label_offset(offset) + (f"{into_intron:+}" if into_intron else "")

    def label_offset(self, offset: int) -> str:
        start, end = self.cds or (0, self.offsets[-1])
        if offset >= end:
            return f"*{offset - end + 1}"
        return str(offset - start + (offset >= start))  # there is no position 0

    def find(self, prefix: str, number: int, into_intron: int, numbering: str) -> int | None:
        """The place of an HGVS position, such as ("*", 40, -2, "c"), if the transcript has it."""
        start, end = self.cds if self.cds and numbering == "c" else (0, self.offsets[-1])
        offset = {"-": start - number, "": start + number - 1, "*": end + number - 1}[prefix]
        if number == 0 or (not prefix and offset >= end):
            return None
        place = self.place(offset)
        if not into_intron:
            return place
        # An intron's bases are counted from the edge of an exon, and end at the next one.
        edge = place + 1 if into_intron > 0 else place
        for junction in self.junctions_in(edge, edge):
            if junction % 2 == (into_intron < 0):
                first, last = self.junctions[junction // 2 * 2 :][:2]
                if first <= place + into_intron < last:
                    return place + into_intron
        return None
