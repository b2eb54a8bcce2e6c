"""Reading back the scores that `hgsi variants` left in a VCF, so that few need making again."""

from hgsi.variants.reading.vcf import INFO, Record, Vcf
from hgsi.variants.scorer import Scorer
from hgsi.variants.scores import KINDS
from hgsi.variants.writing.info import InfoFields


class StoredScores:
    """They count only if the same release, model, annotation and settings made them."""

    def __init__(self, scorer: Scorer, vcf: Vcf) -> None:
        fields = InfoFields(scorer)
        self.are_current = fields.run in vcf.header
        self._key = fields.key.encode()

    def if_all_below(self, record: Record, threshold: float) -> list[float] | None:
        """The score of each allele in each gene, unless there is more to say of the record."""
        if not self.are_current:
            return None
        info = dict(item.partition(b"=")[::2] for item in record[INFO].split(b";"))
        if self._key not in info or self._key + b"_REASON" in info:
            return None
        events = info.get(self._key + b"_EVENT", b"").split(b",")
        if any(event and b"|none|" not in event for event in events):
            return None
        try:
            entries = (entry.split(b"|")[2:][: len(KINDS)] for entry in info[self._key].split(b","))
            scores = [max(map(float, deltas)) for deltas in entries]
        except ValueError:  # another program has been at them
            return None
        return scores if max(scores) < threshold else None
