"""When a haplotype tells another story than its alleles do alone.

Gains and losses of each kind of site are compared apart, or one strong allele would hide what its
neighbours do to each other.
"""

from collections.abc import Sequence

from hgsi.variants.prediction import Prediction

FACTOR = 2  # a score is overturned if it is halved or doubled, ...
LEAST_CHANGE = 0.095  # ... and moves by 0.1

Deltas = Sequence[float]
"""AG, AL, DG and DL, as a VCF prints them."""


def printed(score: float) -> float:
    return float(f"{score:.2f}")


def deltas_of(prediction: Prediction) -> Deltas:
    return [printed(peak.delta) for peak in prediction.peaks]


def is_lowered(alone: Deltas, together: Deltas) -> bool:
    """Whether an allele's main effect is undone."""
    return _is_well_above(max(alone), together[alone.index(max(alone))])


def is_raised(alleles: Sequence[Deltas], together: Deltas, threshold: float) -> bool:
    """Whether the haplotype does something worth listing that none of its alleles does."""
    highest = max(map(max, alleles))
    if highest < threshold <= max(together) and max(together) - highest > LEAST_CHANGE / 2:
        return True
    highest_alone = map(max, zip(*alleles, strict=True))
    return any(
        delta >= threshold and _is_well_above(delta, alone)
        for delta, alone in zip(together, highest_alone, strict=True)
    )


def _is_well_above(higher: float, lower: float) -> bool:
    return higher >= FACTOR * lower and higher - lower > LEAST_CHANGE
