"""When a haplotype tells another story than its alleles do alone.

Gains and losses of each kind of site are compared apart, or one strong allele would hide what its
neighbours do to each other.
"""

from collections.abc import Sequence

from hgsi.variants.prediction import Prediction

FACTOR = 2  # a score is overturned if it is halved or doubled

Deltas = Sequence[float]
"""AG, AL, DG and DL, as a VCF prints them."""


def printed(score: float) -> float:
    return float(f"{score:.2f}")


def deltas_of(prediction: Prediction) -> Deltas:
    return [printed(peak.delta) for peak in prediction.peaks]


def is_lowered(alone: Deltas, together: Deltas) -> bool:
    """Whether an allele's main effect is undone."""
    return max(alone) > 0 and max(alone) >= FACTOR * together[alone.index(max(alone))]


def is_raised(alleles: Sequence[Deltas], together: Deltas, threshold: float) -> bool:
    """Whether the haplotype does something worth listing that none of its alleles does."""
    if max(together) >= threshold > max(map(max, alleles)):
        return True
    highest_alone = map(max, zip(*alleles, strict=True))
    return any(
        delta >= max(threshold, FACTOR * alone) and delta > 0
        for delta, alone in zip(together, highest_alone, strict=True)
    )
