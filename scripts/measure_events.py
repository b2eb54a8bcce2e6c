"""How often the predicted event is the one seen in RNA, and what events cost, as Markdown."""

import csv
import statistics
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click

from hgsi import Scorer
from hgsi.cli.options import INPUT, models_option, threads_option
from hgsi.hardware import prepare_cpu
from hgsi.variants.consequences.events import Event, Kind
from hgsi.variants.prediction import Result, Scored
from hgsi.variants.scorer import WIDE

TEST_CHROMOSOMES = {"1", "3", "5", "7", "9"}
RECORDED_AS = {
    Kind.EXON_SKIPPING: "skipping",
    Kind.CRYPTIC_DONOR: "cryptic",
    Kind.CRYPTIC_ACCEPTOR: "cryptic",
    Kind.PSEUDOEXON: "pseudoexon",
    Kind.INTRON_RETENTION: "retention",
}
WARM_CALLS = 30


class Case(NamedTuple):
    chromosome: str
    kinds: list[str]
    sites: list[int]  # of cryptic donors, where they were recorded
    sizes: list[int]
    called: list[Event]

    def is_recorded(self, event: Event) -> bool:
        """Where a cryptic donor's position was recorded, it must be right to the base."""
        if self.sites:
            return event.kind is Kind.CRYPTIC_DONOR and event.site in self.sites
        return RECORDED_AS[event.kind] in self.kinds

    def is_among(self, first: int) -> bool:
        return any(map(self.is_recorded, self.called[:first]))


Test = Callable[[Case], object]
MEASURES: dict[str, tuple[Test, Test]] = {  # which cases count, and which of them are right
    "Cryptic donor, to the base": (lambda case: case.sites, lambda case: case.is_among(1)),
    "Skipping": (lambda case: case.kinds == ["skipping"], lambda case: case.is_among(1)),
    "Retention": (lambda case: case.kinds == ["retention"], lambda case: case.is_among(1)),
    "Pseudoexon": (lambda case: case.kinds == ["pseudoexon"], lambda case: case.is_among(1)),
    "Pseudoexon, with its size": (
        lambda case: case.kinds == ["pseudoexon"] and case.sizes,
        lambda case: case.is_among(1) and case.called[0].size in case.sizes,
    ),
    "Any, among the three given": (lambda case: True, lambda case: case.is_among(3)),
}


def called_events(result: Result, symbol: str) -> list[Event]:
    """In the recorded gene, or if the annotation calls it otherwise, as `explain` would choose."""
    (outcome,) = result.outcomes
    if not isinstance(outcome, Scored):
        return []
    best = max(
        outcome.predictions,
        key=lambda each: (each.gene.symbol == symbol, each.transcript.coding, each.highest),
    )
    return best.events or []


def call_cases(scorer: Scorer, rows: list[dict[str, str]]) -> list[Case]:
    def numbers(cell: str) -> list[int]:
        return [int(each) for each in cell.split(",") if each]

    with scorer.open(map(name_of, rows)) as vcf:
        return [
            Case(
                row["chrom"],
                row["events"].split(","),
                numbers(row["sites"]),
                numbers(row["sizes"]),
                called_events(result, row["gene"]),
            )
            for row, result in zip(rows, scorer.results(vcf), strict=True)
        ]


def name_of(row: dict[str, str]) -> str:
    return "{chrom}:{pos}:{ref}:{alt}".format(**row)


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_accuracy(model: str, cases: list[Case]) -> None:
    print_row(["Model", "Chromosomes", *MEASURES])
    print("|---" * (2 + len(MEASURES)) + "|")
    groups = {
        "All": cases,
        "Training": [case for case in cases if case.chromosome not in TEST_CHROMOSOMES],
        "Test": [case for case in cases if case.chromosome in TEST_CHROMOSOMES],
    }
    for group, members in groups.items():
        cells = []
        for counts, is_right in MEASURES.values():
            verdicts = [bool(is_right(case)) for case in members if counts(case)]
            cells.append(f"{statistics.mean(verdicts):.2f} ({len(verdicts)})" if verdicts else "")
        print_row([model, group, *cells])


def seconds_for(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def print_warm_call(scorer: Scorer, names: list[str]) -> None:
    scorer.score(names[0])
    chosen = names[:: max(len(names) // WARM_CALLS, 1)]
    calls = {"predict": lambda name: scorer.predict(name).sentence, "score": scorer.score}
    for method, call in calls.items():
        times = [seconds_for(lambda: call(name)) for name in chosen]  # noqa: B023
        print(f"A warm `Scorer.{method}` of one variant: {1000 * statistics.median(times):.0f} ms.")


def print_extra_time(scorer: Scorer, path: Path, records: int) -> None:
    def run(events: bool) -> None:
        scorer.calls_events = events
        with scorer.open(path) as vcf:
            for result in scorer.results(vcf._replace(records=islice(vcf.records, records))):
                for outcome in result.outcomes:
                    for each in outcome.predictions if isinstance(outcome, Scored) else []:
                        _ = [(event.product, event.hgvs_r) for event in (each.events or [])[:1]]

    without, with_events = seconds_for(lambda: run(False)), seconds_for(lambda: run(True))
    print(
        f"Events add {with_events / without - 1:.0%} to the {without:.1f} s "
        f"of scoring the first {records:,} records of {path.name}."
    )


@click.command(context_settings={"show_default": True})
@click.argument("outcomes", type=INPUT)
@click.option("-R", "--reference", type=INPUT, required=True, help="GRCh37.")
@click.option("-A", "--annotation", required=True)
@click.option("--genome-vcf", type=INPUT, help="A genome's variants, on which to time events.")
@click.option("--records", default=1500, help="Of that VCF.")
@models_option
@threads_option
def measure(
    outcomes: Path,
    reference: Path,
    annotation: str,
    genome_vcf: Path | None,
    records: int,
    models: tuple[str, ...],
    threads: int | None,
) -> None:
    """OUTCOMES has the columns chrom, pos, ref, alt, gene, events, sites and sizes.

    Each cell is the share called rightly, and the number of variants. Times are the processor's.
    """
    prepare_cpu(threads)
    with outcomes.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    # Events are the same at any distance. At this one, every variant needs only one pass.
    with Scorer(reference, annotation, model=models, distance=WIDE) as scorer:
        print_accuracy(scorer.model_name, call_cases(scorer, rows))
        if genome_vcf:
            scorer.distance = 50
            print()
            print_warm_call(scorer, [*map(name_of, rows)])
            print_extra_time(scorer, genome_vcf, records)


if __name__ == "__main__":
    measure()
