"""An event is one way to splice a mutant. Its size, frame, decay and names follow from that."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property

from hgsi.variants.consequences.hgvs import rna_name
from hgsi.variants.consequences.mrna import Difference, find_differences
from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.consequences.premrna import Interval
from hgsi.variants.consequences.protein import Effect, Product, find_product


class Kind(StrEnum):
    EXON_SKIPPING = auto()
    CRYPTIC_DONOR = auto()
    CRYPTIC_ACCEPTOR = auto()
    PSEUDOEXON = auto()
    INTRON_RETENTION = auto()
    NONE = auto()


@dataclass(eq=False)
class Event:
    """A predicted transcript."""

    kind: Kind
    mutant: Mutant
    exons: list[Interval]  # as the mutant's places. Deleted ones are empty.
    exon: int | None = None
    """The exon's number, from 1. For a pseudoexon or a retained intron, the one before it."""
    place: int | None = None  # of the new site's exonic base in the mutant
    support: float = 0.0  # it ranks a variant's events, and is no probability

    @property
    def site(self) -> int | None:
        """The new site's exonic base on the genome, from 1. A pseudoexon's is the one made."""
        if self.place is None:
            return None
        return self.mutant.premrna.turn_base(self.mutant.origin(self.place)) + 1

    @property
    def size(self) -> int:
        """The bases that the mRNA gains, or loses if negative, the allele's own included."""
        return sum(end - start for start, end in self.exons) - self.mutant.premrna.offsets[-1]

    @cached_property
    def differences(self) -> list[Difference]:
        return find_differences(self.mutant, self.exons)

    @cached_property
    def product(self) -> Product:
        """The effect on the protein, whether the frame shifts, the p. name, and decay."""
        premrna = self.mutant.premrna
        if self.differences:
            lengths = [end - start for start, end in self.exons if start < end]
            return find_product(premrna, self.differences, lengths[-1] if lengths else 0)
        effect = Effect.INTRONIC
        if self.mutant.spans[-1].end <= premrna.exons[0][0]:
            effect = Effect.UPSTREAM
        elif self.mutant.spans[0].start >= premrna.exons[-1][1]:
            effect = Effect.DOWNSTREAM
        return Product(effect, name="p.(=)" if premrna.cds else None)

    @property
    def hgvs_r(self) -> str:
        return rna_name(self.mutant.premrna, self.differences)
