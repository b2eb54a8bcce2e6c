"""Drawing training windows from lessons, with targets that blend teachers and annotation."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hgsi.dataset.example import CODON, OUTSIDE, REGION_SHIFT, SITES, Labels, site_labels
from hgsi.distillation.lessons import LOGIT_OF_CODE, Codes, Lesson, to_codes
from hgsi.distillation.planting import plant
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN
from hgsi.models import Backbone
from hgsi.models.windows import Window
from hgsi.training.batches import CUT_SHARE, Row, lost_end
from hgsi.training.loss import TEMPERATURE
from hgsi.training.settings import Training

# Of the windows. The kinds that have no lesson leave their share to the others.
SHARES = {"genes": 0.4, "opposite": 0.025, "between": 0.035, "mutated": 0.54}
LIKELY = to_codes(np.array(-2.2, np.float32))  # a probability of 0.1
EDGE = 16  # this share of a window is unscored at each end: the teachers saw beyond it
SPARE = 64  # bases that planted deletions may use up

# For each code, the teacher's probability as it is, and softened.
TARGETS = 1 / (1 + np.exp(-LOGIT_OF_CODE / np.array([[1], [TEMPERATURE]], np.float32)))


class FromLessons:
    """Random windows, many of them over a true or likely site.

    An epoch has as many windows as the training part has sites, with lessons or without.
    """

    def __init__(
        self, lessons: Sequence[Lesson], sites: int, network: Backbone, settings: Training
    ) -> None:
        self._settings, size = settings, network.training_window
        self._edge = network.training_context or size // EDGE
        self._span = size + 2 * network.training_context
        self._lessons = [each for each in lessons if len(each.bases) > self._span + SPARE]
        if not self._lessons:
            raise HgsiError("every lesson is shorter than a training window")
        self._likely = [
            np.flatnonzero((np.maximum(*each.codes.T) >= LIKELY) | (each.labels & SITES > 0))
            for each in self._lessons
        ]
        totals: Counter[str] = Counter()
        for lesson in self._lessons:
            totals[lesson.kind] += len(lesson.bases)
        weights = [
            SHARES[each.kind] * len(each.bases) / totals[each.kind] for each in self._lessons
        ]
        self._chances = np.array(weights) / sum(weights)
        self.steps_in_epoch = max(1, sites // settings.batch_size)
        self.bases_in_step = float((self._span - 2 * self._edge) * settings.batch_size)

    def rows(self, step: int) -> list[Row]:
        rng = np.random.default_rng([self._settings.seed, step])
        drawn = rng.choice(len(self._lessons), self._settings.batch_size, p=self._chances)
        return [self._draw(number, rng) for number in drawn.tolist()]

    def _draw(self, number: int, rng: np.random.Generator) -> Row:
        lesson, likely = self._lessons[number], self._likely[number]
        settings, span, edge = self._settings, self._span, self._edge
        position = int(rng.integers(len(lesson.bases)))
        if rng.random() < settings.site_share and len(likely):
            position = likely[rng.integers(len(likely))]
        first = position - int(rng.integers(edge, span - edge))
        first = min(max(first, 0), len(lesson.bases) - span - SPARE)
        read = slice(first, first + span + SPARE)
        shares = settings.stop_share, settings.frameshift_share
        bases, origins = plant(lesson.bases[read], lesson.labels[read], *shares, rng)
        origins = first + origins[:span]
        bases, labels, codes = bases[:span], lesson.labels[origins], lesson.codes.take(origins, 0)
        if rng.random() < CUT_SHARE:
            lost = lost_end(span, rng)
            bases[lost], labels[lost], codes[lost] = UNKNOWN, 0, 0
        truth_share = 0 if lesson.kind == "mutated" else settings.truth_share
        window = Window(0, len(bases), edge, len(bases) - edge)
        return Row(bases, labels, window, _targets(codes, labels, truth_share))


def _targets(codes: Codes, labels: Labels, truth_share: float) -> NDArray[np.float32]:
    """[bases, 4]: each channel's probability, and then its softened one.

    The annotation has its share of a base that is no site, and of a coding exon's outer edge. It
    cannot say how much other isoforms' sites are used, so those are left to the teachers.
    """
    plain, softened = TARGETS.take(codes, axis=1)
    if truth_share:
        sites, channels = np.nonzero(site_labels(labels, 2))
        taught = plain[sites, channels]
        plain *= 1 - truth_share
        regions = labels >> REGION_SHIFT
        beyond = regions.take(sites + 2 * channels - 1, mode="clip")
        principal = (regions[sites] >= CODON) & (beyond == OUTSIDE)
        plain[sites, channels] += truth_share * np.where(principal, 1, taught)
    return np.concatenate([plain, softened], axis=1)
