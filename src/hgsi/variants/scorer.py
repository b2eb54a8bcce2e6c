"""Scoring alleles in genes: cutting the stretches, running an engine, and comparing its tracks."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN, reverse_complement
from hgsi.genome.gene import Gene
from hgsi.genome.reference import Reference
from hgsi.hardware import CPU
from hgsi.inference.predictor import Predictor
from hgsi.models.model import Model
from hgsi.variants.alleles import Allele
from hgsi.variants.engines.conventions import conventions_of
from hgsi.variants.engines.edits import Edit, Engine, Stretch, Tracks
from hgsi.variants.engines.windows import WindowEngine
from hgsi.variants.scores import Alignment, Score, compare

MOST_EDITS = 192  # in a stretch: enough to make REF's share small


class Scorer:
    def __init__(
        self,
        models: Sequence[Model],
        reference: Reference,
        distance: int = 50,
        mask: bool = False,
        device: torch.device = CPU,
    ) -> None:
        # The rounding of bfloat16 alone could move a delta by more than its last decimal.
        predictor = Predictor(models, device, mixed=False)
        if predictor.task != "site":
            raise HgsiError("variants need a site model, and this one finds junctions in mRNA")
        self.reference, self.distance, self.mask = reference, distance, mask
        self.context, self.period = predictor.context, predictor.period
        self.conventions = conventions_of(models)
        hashes = [model.sha256 for model in models]
        joined = hashlib.sha256("".join(hashes).encode()).hexdigest()
        self.sha256 = joined if len(hashes) > 1 else hashes[0]
        self.engine = _choose_engine(predictor)

    def score(self, pairs: Iterable[tuple[Allele, Gene]]) -> Iterator[tuple[Allele, Score]]:
        """Each distinct pair's score, in the order that shares the most work."""
        groups = list(self._neighbours(pairs))
        results = self.engine([self.stretch(gene, alleles) for gene, alleles in groups])
        ordered = [(gene, allele) for gene, alleles in groups for allele in alleles]
        for (gene, allele), tracks in zip(ordered, results, strict=True):
            yield allele, compare(gene, *self.align(gene, allele, tracks), self.mask)

    def align(self, gene: Gene, allele: Allele, tracks: Tracks) -> tuple[Alignment, Tracks]:
        """An engine's tracks, turned so that an insertion's anchor comes before it."""
        if not all(np.isfinite(track).all() for track in tracks):
            raise HgsiError("the model gives scores that are not numbers")
        step = 1 if gene.strand == "+" else -1
        if self.conventions.anchors_left:
            step, tracks = 1, Tracks(tracks.ref[::step], tracks.alt[::step])
        return Alignment(allele, self._margin(allele), step), tracks

    def stretch(self, gene: Gene, alleles: list[Allele], spare: int = 0) -> Stretch:
        """On the grid of `hgsi predict`, which starts at the strand's own 5' end."""
        reach = self.distance + 1 + self.context + 2 * self.period + spare
        first = min(allele.start for allele in alleles) - reach
        last = max(allele.end for allele in alleles) + reach
        if gene.strand == "+":
            first -= first % self.period
        else:
            last += (self.reference.lengths[gene.contig] - last) % self.period
        bases = self.reference.fetch(gene.contig, first, last)
        if self.conventions.hides_flanks:
            bases[: max(gene.start - first, 0)] = bases[gene.end - first :] = UNKNOWN
        edits = []
        for allele in alleles:
            start, end = allele.start - first, allele.end - first
            alt = np.frombuffer(bytearray(allele.alt), np.uint8)
            if self.conventions.hides_flanks:
                # Where an indel could stand inside the gene or outside, it stands inside.
                alt[: max(gene.start - allele.start, 0)] = UNKNOWN
                alt[max(len(alt) - max(allele.end - gene.end, 0), 0) :] = UNKNOWN
            if gene.strand == "-":
                start, end, alt = len(bases) - end, len(bases) - start, reverse_complement(alt)
            edits.append(Edit(start, end, alt, self._margin(allele)))
        return Stretch(bases if gene.strand == "+" else reverse_complement(bases), edits)

    def _margin(self, allele: Allele) -> int:
        """An allele that changes length ends at the unchanged base on each side of it."""
        return self.distance + bool(allele.growth)

    def _neighbours(
        self, pairs: Iterable[tuple[Allele, Gene]]
    ) -> Iterator[tuple[Gene, list[Allele]]]:
        """Alleles that are close enough for one REF pass to be cheaper than several."""
        by_gene = defaultdict(set)
        for allele, gene in pairs:
            by_gene[gene].add(allele)
        for gene, alleles in by_gene.items():
            group: list[Allele] = []
            for allele in sorted(alleles):
                if group and (
                    len(group) == MOST_EDITS
                    or allele.start - group[-1].end > 1.5 * self.context + self.distance
                    or allele.end - group[0].start > 3 * self.context
                ):
                    yield gene, group
                    group = []
                group.append(allele)
            yield gene, group


def _choose_engine(predictor: Predictor) -> Engine:
    models = predictor.models
    if predictor.device.type == "cpu" and all(model.backbone == "spliceai" for model in models):
        from hgsi.variants.engines.cones import ConeEngine  # numba is slow to import

        if all(map(ConeEngine.suits, models)):
            return ConeEngine(models)
    return WindowEngine(predictor)
