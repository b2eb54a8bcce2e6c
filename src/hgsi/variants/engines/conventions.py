"""How a model's scores are made and named. SpliceAI's differ from ours, and its numbers need it."""

from collections.abc import Sequence
from typing import NamedTuple

from hgsi.models.keras import from_keras
from hgsi.models.model import Model


class Conventions(NamedTuple):
    key: str  # in INFO
    source: str  # in the key's description, where VEP's plugin looks for a version
    hides_flanks: bool  # bases beyond the gene are read as N
    anchors_left: bool  # an insertion's anchor is on the genome's left, and not on the 5' side
    gives_evidence: bool  # ClinGen's thresholds were calibrated for it


HGSI = Conventions("HGSI", "hgsi", hides_flanks=False, anchors_left=False, gives_evidence=False)
SPLICEAI = Conventions(
    "SpliceAI",
    "SpliceAIv1.3.1 weights, run by hgsi",
    hides_flanks=True,
    anchors_left=True,
    gives_evidence=True,
)


def conventions_of(models: Sequence[Model]) -> Conventions:
    return SPLICEAI if all(map(from_keras, models)) else HGSI
