"""From alleles in genes to their tracks: cutting stretches of the genome, and running an engine."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import UNKNOWN, Bases, reverse_complement
from hgsi.genome.gene import Gene
from hgsi.genome.reference import Reference
from hgsi.hardware import CPU
from hgsi.inference.predictor import Predictor
from hgsi.models.model import Model
from hgsi.variants.alleles import Haplotype
from hgsi.variants.engines.conventions import conventions_of
from hgsi.variants.engines.edits import Edit, Engine, Stretch
from hgsi.variants.engines.tokens import TokenEngine
from hgsi.variants.engines.windows import WindowEngine
from hgsi.variants.tracks import Tracks, margin_for

MOST_EDITS = 192  # in a stretch: enough to make REF's share small


class Request(NamedTuple):
    """Alleles to be made together in a gene, and how many bases to score beyond them."""

    alleles: Haplotype
    gene: Gene
    distance: int

    @property
    def start(self) -> int:
        return self.alleles[0].start

    @property
    def end(self) -> int:
        return self.alleles[-1].end


class Runner:
    """One model or ensemble on one genome."""

    def __init__(
        self, models: Sequence[Model], reference: Reference, device: torch.device = CPU
    ) -> None:
        # The rounding of bfloat16 alone could move a delta by more than its last decimal.
        predictor = Predictor(models, device, mixed=False)
        if predictor.task != "site":
            raise HgsiError("variants need a site model, and this one finds junctions in mRNA")
        self._models, self._reference = models, reference
        self.context, self.period = predictor.context, predictor.period
        self.conventions = conventions_of(models)
        self.engine = _choose_engine(predictor)

    @cached_property
    def sha256(self) -> str:
        hashes = [model.sha256 for model in self._models]
        joined = hashlib.sha256("".join(hashes).encode()).hexdigest()
        return joined if len(hashes) > 1 else hashes[0]

    def tracks(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Tracks]]:
        """Each distinct request's tracks, in the order that shares the most work."""
        groups = list(self._neighbours(requests))
        if not groups:
            return
        results = self.engine([self.stretch(group) for group in groups])
        ordered = [request for group in groups for request in group]
        for request, (ref, alt) in zip(ordered, results, strict=True):
            if not np.isfinite(ref.sum() + alt.sum()):
                raise HgsiError("the model gives scores that are not numbers")
            place = request.alleles, request.gene.strand, request.distance
            yield request, Tracks(ref, alt, *place, self.conventions.anchors_left)

    def stretch(self, requests: Sequence[Request], spare: int = 0) -> Stretch:
        """For requests in one gene. It is on `hgsi predict`'s grid, which starts at the 5' end."""
        gene = requests[0].gene
        reach = 1 + self.context + 2 * self.period + spare
        first = min(request.start - request.distance for request in requests) - reach
        last = max(request.end + request.distance for request in requests) + reach
        if gene.strand == "+":
            first -= first % self.period
        else:
            last += (self._reference.lengths[gene.contig] - last) % self.period
        bases = self._reference.fetch(gene.contig, first, last)
        self._hide_flanks(bases, first, last, gene)
        edits = [self._edit(request, bases, first) for request in requests]
        return Stretch(bases if gene.strand == "+" else reverse_complement(bases), edits)

    def _edit(self, request: Request, bases: Bases, first: int) -> Edit:
        """`bases` are the forward strand's, from `first` on. The edit is on the gene's strand."""
        pieces, position = [], request.start
        for allele in request.alleles:
            alt = np.frombuffer(bytearray(allele.alt), np.uint8)
            # Where an indel could stand inside the gene or outside, it stands inside.
            self._hide_flanks(alt, allele.start, allele.end, request.gene)
            pieces += [bases[position - first : allele.start - first], alt]
            position = allele.end
        start, end, alt = request.start - first, request.end - first, np.concatenate(pieces)
        # How far each allele's 3' end lies from the edit's 5' end, on REF.
        ends = [(allele.end - request.start, allele.growth) for allele in request.alleles]
        if request.gene.strand == "-":
            start, end, alt = len(bases) - end, len(bases) - start, reverse_complement(alt)
            ends = [(request.end - each.start, each.growth) for each in request.alleles[::-1]]
        shifts, shift = [], 0
        for offset, growth in ends[:-1]:
            shift += growth
            shifts.append((offset + shift, shift))
        return Edit(start, end, alt, margin_for(request.alleles, request.distance), tuple(shifts))

    def _hide_flanks(self, bases: Bases, start: int, end: int, gene: Gene) -> None:
        if self.conventions.hides_flanks:
            before, after = max(gene.start - start, 0), max(end - gene.end, 0)
            bases[:before] = UNKNOWN
            bases[max(len(bases) - after, 0) :] = UNKNOWN

    def _neighbours(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        """Requests that are close enough for one REF pass to be cheaper than several."""
        by_gene = defaultdict(set)
        for request in requests:
            by_gene[request.gene].add(request)
        for in_gene in by_gene.values():
            group: list[Request] = []
            for request in sorted(in_gene, key=lambda each: (each.alleles, each.distance)):
                if group and (
                    len(group) == MOST_EDITS
                    or request.start - group[-1].end > 1.5 * self.context + request.distance
                    or request.end - group[0].start > 3 * self.context
                ):
                    yield group
                    group = []
                group.append(request)
            yield group


def _choose_engine(predictor: Predictor) -> Engine:
    models = predictor.models
    if all(map(TokenEngine.suits, models)):
        return TokenEngine(predictor)
    if predictor.device.type == "cpu" and all(model.backbone == "spliceai" for model in models):
        from hgsi.variants.engines.cones import ConeEngine  # numba is slow to import

        if all(map(ConeEngine.suits, models)):
            return ConeEngine(models)
    return WindowEngine(predictor)
