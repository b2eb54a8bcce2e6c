"""An event in the words of a clinical report."""

from hgsi.variants.consequences.events import Event, Kind
from hgsi.variants.consequences.protein import Effect

UNCHANGED = "This transcript's splicing is predicted not to change"
PHRASES = {
    Effect.START_LOST: "start codon lost",
    Effect.STOP_GAINED: "new stop codon",
    Effect.STOP_LOST: "stop codon lost",
    Effect.MISSENSE: "missense",
    Effect.SYNONYMOUS: "synonymous",
    Effect.FIVE_PRIME_UTR: "in the 5' UTR",
    Effect.THREE_PRIME_UTR: "in the 3' UTR",
    Effect.NON_CODING: "in a non-coding transcript",
}


def describe(event: Event, is_weak: bool = False) -> str:
    """Such as "Exon 16 is skipped: 38 bases lost, frameshift, decay expected."."""
    details = ", ".join(_details(event))
    if event.kind is Kind.NONE:
        return f"{UNCHANGED}. The variant itself: {details}." if details else f"{UNCHANGED}."
    caveat = " (a weak signal)" if is_weak else ""
    return f"{_opening(event)}{caveat}: {details or 'no change of length'}."


def _opening(event: Event) -> str:
    mutant, exon = event.mutant, event.exon
    if event.kind is Kind.EXON_SKIPPING:
        gone = [number for number, (start, end) in enumerate(event.exons, 1) if start == end]
        if event.exons is not mutant.exons:
            return f"Exon {exon} is skipped"
        return f"Exons {exon} to {gone[-1]} are deleted" if gone[1:] else f"Exon {exon} is deleted"
    if event.kind is Kind.INTRON_RETENTION:
        return f"Intron {exon} is retained"
    assert exon and event.place is not None
    is_inserted = mutant.origin(event.place) == mutant.origin(event.place - 1)
    if event.kind is Kind.PSEUDOEXON:
        added = len(event.exons) - len(mutant.exons)
        if _is_copy(event, added):
            many = f"Exons {exon - added + 1} to {exon} are duplicated"
            return many if added > 1 else f"Exon {exon} is duplicated"
        if added > 1:
            return f"{added} exons are included from the insertion in intron {exon}"
        source = "the insertion in intron" if is_inserted else "intron"
        return f"A pseudoexon is included from {source} {exon}"
    site = "donor" if event.kind is Kind.CRYPTIC_DONOR else "acceptor"
    if event.exons is mutant.exons:
        return f"The {site} of exon {exon} survives, but moves"
    position = f"{mutant.premrna.numbering}.{mutant.premrna.label(mutant.origin(event.place))}"
    where = "in the insertion" if is_inserted else f"at {position}"
    return f"Exon {exon} is spliced at a cryptic {site} {where}"


def _is_copy(event: Event, added: int) -> bool:
    """Whether the new exons have the very bases of those before them."""
    assert event.exon
    both = event.exons[max(event.exon - added, 0) : event.exon + added]
    bases = [event.mutant.read(*exon) for exon in both]
    return bases[:-added] == bases[-added:]


def _details(event: Event) -> list[str]:
    product, details = event.product, []
    if size := event.size:
        bases = "1 base" if abs(size) == 1 else f"{abs(size):,} bases"
        details.append(f"{bases} {'gained' if size > 0 else 'lost'}")
        if product.frameshift is not None:
            details.append("frameshift" if product.frameshift else "in frame")
    if product.effect in PHRASES and event.differences:
        details.append(PHRASES[product.effect])
    if product.decay:
        details.append("decay expected")
    elif product.effect in (Effect.FRAMESHIFT, Effect.STOP_GAINED):
        details.append("decay not expected")
    return details
