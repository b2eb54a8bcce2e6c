"""What hgsi says of an allele, or of a haplotype, in one gene."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from hgsi.genome.gene import Gene
from hgsi.genome.transcript import Transcript
from hgsi.variants.alleles import Allele, Haplotype, Reason
from hgsi.variants.consequences.events import Event, Kind
from hgsi.variants.consequences.evidence import suggest_codes
from hgsi.variants.consequences.hgvs import dna_name
from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.consequences.premrna import PreMrna
from hgsi.variants.consequences.protein import Effect
from hgsi.variants.consequences.sentences import describe
from hgsi.variants.reading.names import NamedRecord
from hgsi.variants.reading.vcf import ALT, POS, Record
from hgsi.variants.scores import Peak
from hgsi.variants.tracks import Tracks

if TYPE_CHECKING:
    import pandas as pd

CLEAR = 0.2  # a smaller change is a weak signal
FAINT_SUPPORT = 0.15  # so is a new site with less


@dataclass(eq=False, repr=False)
class Prediction:
    """Names and translations are worked out when first asked for, from the scorer's genome."""

    premrna: PreMrna
    alleles: Haplotype
    peaks: list[Peak]
    """The acceptor's gain and loss, and then the donor's."""
    tracks: Tracks
    events: list[Event] | None = None
    """Up to three changes of splicing, the likeliest first. None if they were not looked for."""
    evidence_score: float | None = None
    """The highest unmasked delta that was seen, if ClinGen's thresholds apply to the model."""

    @property
    def gene(self) -> Gene:
        return self.premrna.gene

    @property
    def transcript(self) -> Transcript:
        return self.premrna.transcript

    @property
    def highest(self) -> float:
        """DS_MAX"""
        return max(peak.delta for peak in self.peaks)

    @cached_property
    def mutant(self) -> Mutant:
        return self.events[0].mutant if self.events else Mutant(self.premrna, self.alleles)

    @cached_property
    def unchanged(self) -> Event:
        """The transcript if splicing does not change."""
        return Event(Kind.NONE, self.mutant, self.mutant.exons)

    @property
    def event(self) -> Event:
        """The likeliest transcript."""
        return self.events[0] if self.events else self.unchanged

    @property
    def hgvs_c(self) -> str:
        return dna_name(self.mutant)

    @property
    def coding_effect(self) -> Effect:
        return self.unchanged.product.effect

    @property
    def evidence(self) -> list[str]:
        """ClinGen's codes, as suggestions: PP3, or BP4 and perhaps BP7."""
        if self.evidence_score is None:
            return []
        has_event = bool(self.events)
        return suggest_codes(self.mutant, self.coding_effect, self.evidence_score, has_event)

    @property
    def sentence(self) -> str:
        """The event, in the words of a report."""
        if self.events is None:
            return "Events were not looked for."
        change = self.tracks.largest_change
        if not self.events and change >= CLEAR:
            # Another isoform's site, say, or half of a pseudoexon.
            return f"{describe(self.event)} Yet a site that it lacks changes by {change:.2f}."
        event = self.event
        # The largest change may be at a site that has no part in the event.
        is_faint = event.place is not None and event.support < FAINT_SUPPORT
        is_weak = event.exons is not self.mutant.exons and (change < CLEAR or is_faint)
        return describe(event, is_weak)

    def sites(self, least: float = 0.01) -> "pd.DataFrame":
        """The tracks as a table: a row for each acceptor and donor, those in insertions too.

        Args:
            least: leave out the sites that are less probable than this in both REF and ALT.

        Returns:
            From 5' to 3': SITE (acceptor or donor), POS (from 1), HGVS (its position on the
            transcript), INSERTED (n for the nth base inserted after POS, and else 0), and the
            probabilities REF and ALT.
        """
        from hgsi.variants.explain.sites import site_table

        return site_table(self.mutant, self.tracks, least)

    def __repr__(self) -> str:
        return f"<{self.gene.symbol} {self.hgvs_c}, score {self.highest:.2f}. {self.sentence}>"


class Scored(NamedTuple):
    allele: Allele
    predictions: list[Prediction]  # one for each gene


class Result(NamedTuple):
    record: Record
    outcomes: list[Scored | Reason]  # one for each ALT

    @property
    def start(self) -> int:
        """POS, from 0."""
        return int(self.record[POS]) - 1

    @property
    def alts(self) -> list[str]:
        return self.record[ALT].decode(errors="replace").split(",")[: len(self.outcomes)]

    @property
    def note(self) -> str:
        """How a name was read, or why it could not be, in words."""
        return self.record.note if isinstance(self.record, NamedRecord) else ""
