"""ClinGen's codes for a predicted effect on splicing (Walker et al. 2023, PMC10357475).

The thresholds were calibrated for SpliceAI's weights, and hold for no other model.
"""

from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.consequences.protein import Effect

PP3_FROM, BP4_UP_TO = 0.2, 0.1
# The splice region, in which BP7 does not apply: (bases before the junction, bases after it).
DONOR_REGION, ACCEPTOR_REGION = (3, 6), (20, 1)
DONOR_MOTIF, ACCEPTOR_MOTIF = (0, 2), (2, 0)
SILENT = {Effect.SYNONYMOUS, Effect.INTRONIC}
# A low score for splicing says nothing of a change to the protein.
LEAVES_PROTEIN = {*SILENT, Effect.FIVE_PRIME_UTR, Effect.THREE_PRIME_UTR, Effect.NON_CODING}


def suggest_codes(mutant: Mutant, effect: Effect, score: float, has_event: bool) -> list[str]:
    """For an allele with this effect if splicing is unchanged, and this highest unmasked delta."""
    if changes_motif(mutant):
        return []  # that is for the gene's PVS1 decision tree
    score = round(score, 2)  # as SpliceAI prints it, and as it was calibrated
    if score >= PP3_FROM:
        return ["PP3"]
    if score > BP4_UP_TO or has_event or effect not in LEAVES_PROTEIN:
        return []
    if effect in SILENT and not _touches(mutant, DONOR_REGION, ACCEPTOR_REGION):
        return ["BP4", "BP7"]
    return ["BP4"]


def changes_motif(mutant: Mutant) -> bool:
    """Whether the allele is at an intron's first two bases or its last two."""
    return _touches(mutant, DONOR_MOTIF, ACCEPTOR_MOTIF) or bool(mutant.slipped)


def _touches(mutant: Mutant, donor: tuple[int, int], acceptor: tuple[int, int]) -> bool:
    premrna = mutant.premrna
    reach = max(*donor, *acceptor)
    for change in mutant.changes:
        for junction in premrna.junctions_in(change.start - reach, change.end + reach):
            before, after = acceptor if junction % 2 else donor
            place = premrna.junctions[junction]
            if change.start < place + after and place - before < change.end:
                return True
    return False
