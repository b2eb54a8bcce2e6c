"""Choosing what the page lists: alleles, haplotypes that change their story, and the unscored."""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import Any

from tqdm import tqdm

from hgsi.review.diagram import describe_figure
from hgsi.review.overturning import Deltas, deltas_of, is_lowered, is_raised, printed
from hgsi.review.stored import StoredScores
from hgsi.variants import table
from hgsi.variants.alleles import Reason
from hgsi.variants.haplotypes import HaplotypeResult, HaplotypeScorer
from hgsi.variants.placement import Placed
from hgsi.variants.prediction import Prediction, Result
from hgsi.variants.reading.vcf import FILTER, Record, Vcf, genotypes
from hgsi.variants.scorer import BATCH_PAIRS, Pair, Scorer

MOST_BYTES = 15_000_000  # of rows. Beyond that, a page is slow to open, so the lowest ones go.
MOST_UNSCORED = 500  # listed for each reason; all are counted
FEW_SAMPLES = 12  # with more, a row lists only the carriers


@dataclass(order=True)
class Entry:
    """A row of the page. The lowest score sorts first, and among equals the latest."""

    score: float
    earliness: int
    pair: Pair = field(compare=False)
    deltas: Deltas = field(compare=False)
    row: dict[str, Any] = field(compare=False)
    size: int = field(compare=False)


class Shortlist:
    """Reads a whole VCF, in memory that the page's size bounds."""

    def __init__(self, scorer: Scorer, vcf: Vcf, threshold: float) -> None:
        self.scorer, self.samples, self.threshold = scorer, vcf.samples, threshold
        self.scored = 0
        self.reasons: Counter[Reason] = Counter()
        self.unscored: dict[Reason, list[list[str]]] = defaultdict(list)
        self.dropped = 0
        self.highest_dropped = 0.0
        self._entries: list[Entry] = []  # a heap
        self._bytes, self._order = 0, count()
        self._sample_numbers = {name: number for number, name in enumerate(self.samples)}
        with ExitStack() as stack:
            progress = stack.enter_context(tqdm(unit=" scores", disable=None, leave=False))
            haplotypes = stack.enter_context(scorer.haplotype_scorer(vcf)) if vcf.samples else None
            for result in scorer.results(self._without_quiet(vcf, haplotypes), progress.update):
                self._add_result(result)
                if haplotypes:
                    haplotypes.add(result)
            if haplotypes:
                self._add_haplotypes(haplotypes.results())

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The highest score first."""
        return [entry.row for entry in sorted(self._entries, reverse=True)]

    def add_second_opinion(self, other: Scorer) -> None:
        for first in range(0, len(self._entries), BATCH_PAIRS):
            entries = self._entries[first : first + BATCH_PAIRS]
            predictions = other.predict_pairs(entry.pair for entry in entries)
            for entry in entries:
                prediction = predictions[entry.pair]
                opinion = printed(prediction.highest), prediction.sentence, prediction.evidence
                entry.row["second"] = opinion

    def _without_quiet(self, vcf: Vcf, haplotypes: HaplotypeScorer | None) -> Vcf:
        """Count, and do not score again, what an earlier run has found to be of no interest."""
        stored, place = StoredScores(self.scorer, vcf), self.scorer.placer(vcf)

        def is_quiet(record: Record) -> bool:
            if (scores := stored.if_all_below(record, self.threshold)) is None:
                return False
            outcomes = place(record)
            placed = [each for each in outcomes if isinstance(each, Placed)]
            if placed != outcomes or sum(len(each.genes) for each in placed) != len(scores):
                return False  # its alleles have been split or joined since
            self.scored += len(placed)
            for number, each in enumerate(placed, 1):
                alone = {gene: scores.pop(0) for gene in each.genes}
                if haplotypes:
                    haplotypes.add_allele(record, number, each.allele, alone)
            return True

        records = (record for record in vcf.records if not is_quiet(record))
        return Vcf(vcf.header, records, vcf.is_checked or stored.are_current)

    def _add_result(self, result: Result) -> None:
        record = result.record
        for number, (alt, outcome) in enumerate(zip(result.alts, result.outcomes, strict=True), 1):
            if isinstance(outcome, Reason):
                self.reasons[outcome] += 1
                if len(self.unscored[outcome]) < MOST_UNSCORED:
                    site = table.site_row(result, alt)
                    texts = _name(site), site["ID"], result.note
                    self.unscored[outcome].append([str(text or "") for text in texts])
                continue
            self.scored += 1
            for prediction in filter(self._is_notable, outcome.predictions):
                site = table.site_row(result, alt)
                about = {
                    "variants": [_name(site)],
                    "filter": record[FILTER].decode(errors="replace"),
                    "calls": self._calls(record, number),
                    "notes": [result.note] if result.note else [],
                }
                self._add(prediction, site | table.prediction_row(prediction, result.start), about)

    def _add_haplotypes(self, results: Iterator[HaplotypeResult]) -> None:
        listed = {(each.row["variants"][0], each.pair[1]): each for each in self._entries}
        for result, samples in _with_carriers(results):
            prediction, variants = result.prediction, result.variants
            entries = [listed.get((name, prediction.gene)) for name in variants]
            # Of an allele that is not listed, only the highest delta is known.
            alone = [
                entry.deltas if entry else [printed(highest)] * len(prediction.peaks)
                for entry, highest in zip(entries, result.alone, strict=True)
            ]
            together = deltas_of(prediction)
            matters = is_raised(alone, together, self.threshold)
            for entry in filter(None, entries):
                if matters or is_lowered(entry.deltas, together):
                    entry.row["notes"].append(_haplotype_note(entry, result, samples))
                    entry.row["overturned"] = True
            if matters:
                self._add_haplotype(result, samples)

    def _add_haplotype(self, result: HaplotypeResult, samples: list[str]) -> None:
        scores = ", ".join(f"{alone:.2f}" for alone in result.alone)
        about = {
            "variants": result.variants,
            "filter": ";".join(result.filters),
            "calls": [(self._sample_numbers[sample], "in cis", True) for sample in samples],
            "notes": [f"These matter together. Alone they score {scores}."],
        }
        site: table.Row = {"CHROM": result.variants[0].rsplit(":", 3)[0], "POS": result.start + 1}
        self._add(
            result.prediction, site | table.prediction_row(result.prediction, result.start), about
        )

    def _is_notable(self, prediction: Prediction) -> bool:
        # A donor that slips by one base has a low score, and yet shifts the frame.
        return printed(prediction.highest) >= self.threshold or bool(prediction.events)

    def _calls(self, record: Record, allele: int) -> list[tuple[int, str, bool]]:
        """Each sample's number and genotype, and whether it has the allele."""
        calls = enumerate(genotypes(record)[: len(self.samples)])
        described = [(number, call.text, allele in call.alleles) for number, call in calls]
        return [each for each in described if each[2] or len(self.samples) <= FEW_SAMPLES]

    def _add(self, prediction: Prediction, cells: table.Row, about: dict[str, Any]) -> None:
        score = printed(prediction.highest)
        row = about | {
            "score": score,
            "cells": [cells.get(column) for column in table.COLUMNS],
            "sentence": prediction.sentence,
            "figure": describe_figure(prediction),
        }
        pair, size = (prediction.alleles, prediction.gene), len(json.dumps(row))
        heapq.heappush(
            self._entries, Entry(score, -next(self._order), pair, deltas_of(prediction), row, size)
        )
        self._bytes += size
        while self._bytes > MOST_BYTES:
            lowest = heapq.heappop(self._entries)
            self._bytes -= lowest.size
            self.dropped += 1
            self.highest_dropped = max(self.highest_dropped, lowest.score)


def _with_carriers(
    results: Iterator[HaplotypeResult],
) -> Iterator[tuple[HaplotypeResult, list[str]]]:
    """Each haplotype once, with the samples that have it. They come gene by gene."""
    for _, in_gene in groupby(results, lambda result: result.prediction.gene):
        found: dict[tuple[str, ...], tuple[HaplotypeResult, list[str]]] = {}
        for result in in_gene:
            found.setdefault(tuple(result.variants), (result, []))[1].append(result.sample)
        yield from found.values()


def _haplotype_note(entry: Entry, result: HaplotypeResult, samples: list[str]) -> str:
    carriers = ", ".join(samples[:FEW_SAMPLES])
    if len(samples) > FEW_SAMPLES:
        carriers += f" and {len(samples) - FEW_SAMPLES:,} more"
    others = ", ".join(name for name in result.variants if name not in entry.row["variants"])
    return (
        f"In {carriers}, it lies on one haplotype with {others}. "
        f"Together they score {result.prediction.highest:.2f}. {result.prediction.sentence}"
    )


def _name(site: table.Row) -> str:
    """Empty for a name that could not be placed."""
    return "{CHROM}:{POS}:{REF}:{ALT}".format(**site) if "CHROM" in site else ""
