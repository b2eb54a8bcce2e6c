"""Finding the alleles that lie close together on one haplotype of a sample, and scoring them so."""

import json
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Self

from hgsi.errors import HgsiError
from hgsi.genome.gene import Gene
from hgsi.variants.alleles import LONGEST, Allele, Haplotype, Normaliser, Reason
from hgsi.variants.prediction import Prediction, Result, Scored
from hgsi.variants.reading.vcf import INFO, Genotype, Record, genotypes

log = logging.getLogger(__name__)

NEAR = 200  # bases between two alleles. Most exons are shorter, so their two ends can interact.
BATCH_HAPLOTYPES, BATCH_GROUPS = 512, 50_000
EVERY_HAPLOTYPE = "all"

Predict = Callable[[Iterable[tuple[Haplotype, Gene]]], dict[tuple[Haplotype, Gene], Prediction]]


class HaplotypeResult(NamedTuple):
    sample: str
    variants: list[str]  # each as CHROM:POS:REF:ALT
    start: int  # the first one's POS, from 0
    prediction: Prediction
    alone: list[float]  # each one's own DS_MAX in this gene
    filters: list[str]  # the FILTERs that any of them failed, or else PASS or a dot

    @property
    def highest_alone(self) -> float:
        return max(self.alone)


class Member(NamedTuple):
    """An allele that some sample carries."""

    start: int  # of the repeat that it can slide in
    end: int
    name: str
    position: int
    filters: str
    written: Allele
    alone: float


class Carried(NamedTuple):
    member: Member
    phase_set: str  # or EVERY_HAPLOTYPE
    copies: list[int]  # the phase set's haplotypes that have it
    ploidy: int


class Group(NamedTuple):
    sample: str
    members: list[Member]
    alleles: Haplotype
    gene: Gene


class HaplotypeScorer:
    """Add every result of a VCF, in any order, and then read `results`."""

    def __init__(self, samples: Sequence[str], normaliser: Normaliser, predict: Predict) -> None:
        if not samples:
            raise HgsiError("haplotypes need a VCF with samples and their genotypes")
        self._samples, self._normaliser, self._predict = samples, normaliser, predict
        self._genes: dict[Gene, int] = {}
        # A nameless database lives on disk, so sorting takes no memory.
        self._carried = sqlite3.connect("")
        self._carried.execute(
            "CREATE TABLE carried "
            "(gene, start, end, name, position, filters, at, ref, alt, alone, carriers)"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._carried.close()

    def add(self, result: Result) -> None:
        for number, outcome in enumerate(result.outcomes, 1):
            if isinstance(outcome, Scored):
                alone = {each.gene: each.highest for each in outcome.predictions}
                self.add_allele(result.record, number, outcome.allele, alone)

    def add_allele(
        self, record: Record, number: int, allele: Allele, alone: dict[Gene, float]
    ) -> None:
        """A record's ALT by its `number`, from 1, with its own score in each of its genes."""
        contig, position, _, ref, alts, _, filters = (
            field.decode(errors="replace") for field in record[:INFO]
        )
        calls = genotypes(record)[: len(self._samples)]
        if not (carriers := list(_carriers(calls, number, f"{position} {ref} {alts}"))):
            return
        start, alt = int(position) - 1, alts.split(",")[number - 1]
        written = self._normaliser.as_written(allele.contig, start, ref.encode(), alt.encode())
        row = allele.start, allele.end, f"{contig}:{start + 1}:{ref}:{alt}", start, filters
        for gene, score in alone.items():
            index = self._genes.setdefault(gene, len(self._genes))
            self._carried.execute(
                "INSERT INTO carried VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (index, *row, *written[1:], score, json.dumps(carriers)),
            )

    def results(self) -> Iterator[HaplotypeResult]:
        """One for each sample, gene and group. Samples that share a haplotype share the work."""
        known: dict[tuple[Haplotype, Gene], Prediction] = {}
        for groups in _batches(self._groups()):
            wanted = dict.fromkeys((group.alleles, group.gene) for group in groups)
            known = {key: known[key] for key in wanted if key in known}
            known |= self._predict(key for key in wanted if key not in known)
            for sample, members, alleles, gene in groups:
                names, alone = [each.name for each in members], [each.alone for each in members]
                filters = list(dict.fromkeys(each.filters for each in members))
                failed = [each for each in filters if each not in ("PASS", ".")]
                start, prediction = members[0].position, known[alleles, gene]
                yield HaplotypeResult(sample, names, start, prediction, alone, failed or filters)

    def _groups(self) -> Iterator[Group]:
        genes = list(self._genes)
        rows = self._carried.execute("SELECT * FROM carried ORDER BY gene, start, rowid")
        for number, in_gene in groupby(rows, itemgetter(0)):
            gene = genes[number]
            runs: dict[int, list[Carried]] = defaultdict(list)  # each sample's latest neighbours
            ends: dict[int, int] = {}
            for _, start, end, name, position, filters, *edit, alone, carriers in in_gene:
                written = Allele(gene.contig, *edit)
                member = Member(start, end, name, position, filters, written, alone)
                for sample, *phase in json.loads(carriers):
                    if start - ends.get(sample, start) > NEAR:
                        yield from self._groups_in(sample, runs.pop(sample), gene)
                    runs[sample].append(Carried(member, *phase))
                    ends[sample] = max(end, ends.get(sample, end))
            for sample in sorted(runs):
                yield from self._groups_in(sample, runs[sample], gene)

    def _groups_in(self, sample: int, run: list[Carried], gene: Gene) -> Iterator[Group]:
        if len(run) < 2:
            return
        chains = (chain for members in _haplotypes(run) for chain in _chains(members))
        for chain in dict.fromkeys(map(tuple, chains)):
            members = _compatible(chain)
            if len(members) > 1 and (alleles := combine(members, self._normaliser)):
                yield Group(self._samples[sample], members, alleles, gene)


def combine(members: Sequence[Member], normaliser: Normaliser) -> Haplotype | None:
    """Alleles whose repeats meet become one. None if that one is too long to score."""
    done: list[tuple[Allele, Allele]] = []  # each as written, and widened
    for member in members:
        written = member.written
        wide = normaliser.widen(written)
        while done and isinstance(wide, Allele) and done[-1][1].end >= wide.start:
            earlier, _ = done.pop()
            between = normaliser.read(written.contig, earlier.end, written.start)
            ref, alt = earlier.ref + between + written.ref, earlier.alt + between + written.alt
            written = earlier._replace(ref=ref, alt=alt)
            wide = normaliser.widen(written)
        if wide is Reason.TOO_LONG:
            log.warning(f"The haplotype at {member.name[:80]} is too long to score.")
            return None
        if isinstance(wide, Allele):
            done.append((written, wide))
    if done:
        return tuple(wide for _, wide in done)
    # They undo each other, as a deletion and an insertion in one repeat can.
    contig, start = members[0].written.contig, members[0].start
    base = normaliser.read(contig, start, start + 1)
    return (Allele(contig, start, base, base),)


def _carriers(
    calls: list[Genotype], allele: int, record: str
) -> Iterator[tuple[int, str, list[int], int]]:
    """Each sample that has an allele, with the fields of `Carried`."""
    digit = str(allele)
    for sample, call in enumerate(calls):
        if digit in call.text and allele in (alleles := call.alleles):
            copies = [copy for copy, each in enumerate(alleles) if each == allele]
            if len(copies) == len(alleles):
                phase_set = EVERY_HAPLOTYPE
            else:
                # An unphased allele is in a set of its own: only homozygous ones surely join it.
                phase_set = f"PS {call.phase_set}" if call.is_phased else f"record {record}"
            yield sample, phase_set, copies, len(alleles)


def _haplotypes(run: list[Carried]) -> Iterator[list[Member]]:
    """The alleles that are known to lie together, for each haplotype of each phase set."""
    ploidies = {each.phase_set: each.ploidy for each in run if each.phase_set != EVERY_HAPLOTYPE}
    for phase_set, ploidy in (ploidies or {EVERY_HAPLOTYPE: 1}).items():
        for copy in range(ploidy):
            yield [
                each.member
                for each in run
                if each.phase_set == EVERY_HAPLOTYPE
                or (each.phase_set == phase_set and copy in each.copies)
            ]


def _chains(members: list[Member]) -> Iterator[list[Member]]:
    """Runs in which each allele is near the one before."""
    chain: list[Member] = []
    end = 0
    for member in members:
        if chain and (member.start - end > NEAR or member.start - chain[0].start > LONGEST):
            yield chain
            chain = []
        chain.append(member)
        end = max(end, member.end)
    yield chain


def _compatible(chain: Sequence[Member]) -> list[Member]:
    """In order, without an allele that claims bases which an earlier one has changed."""
    kept: list[Member] = []
    for member in sorted(chain, key=lambda each: (each.written.start, each.written.end)):
        start, end = member.written.start, member.written.end
        # Two insertions at one place conflict as well, though neither claims a base.
        if not kept or (start >= kept[-1].written.end and end > kept[-1].written.start):
            kept.append(member)
    return kept


def _batches(groups: Iterable[Group]) -> Iterator[list[Group]]:
    batch: list[Group] = []
    distinct: set[tuple[Haplotype, Gene]] = set()
    for group in groups:
        batch.append(group)
        distinct.add((group.alleles, group.gene))
        if len(distinct) == BATCH_HAPLOTYPES or len(batch) == BATCH_GROUPS:
            yield batch
            batch, distinct = [], set()
    yield batch
