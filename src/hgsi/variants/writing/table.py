"""The table: a row for each allele and gene."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hgsi.files import open_output
from hgsi.variants.alleles import Reason
from hgsi.variants.reading.vcf import POS, REF
from hgsi.variants.scores import EVENTS, Score
from hgsi.variants.writing.info import Result

Export = Callable[[Result], None]

TABLE_COLUMNS = [
    *("CHROM", "POS", "ID", "REF", "ALT", "REASON", "SYMBOL", "STRAND", "DS_MAX"),
    *(f"{kind}_{event}" for event in EVENTS for kind in ("DS", "DP", "REF", "ALT")),
]


@contextmanager
def table_writer(path: Path) -> Iterator[Export]:
    """A row for each allele and gene, or for an allele's reason."""
    with open_output(path) as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(TABLE_COLUMNS)

        def write(result: Result) -> None:
            site = [field.decode(errors="replace") for field in result.record[: REF + 1]]
            for alt, outcome in zip(result.alts, result.outcomes, strict=True):
                if isinstance(outcome, Reason):
                    row = [*site, alt, outcome]
                    table.writerow(row + ["."] * (len(TABLE_COLUMNS) - len(row)))
                else:
                    for score in outcome.scores:
                        table.writerow([*site, alt, ".", *_cells(score, int(site[POS]) - 1)])

        yield write


def _cells(score: Score, start: int) -> Iterator[str]:
    yield from (score.gene.symbol, score.gene.strand, f"{score.highest:.4f}")
    for event in score.events:
        yield from (f"{event.delta:.4f}", str(event.position - start))
        yield from (f"{event.ref:.4f}", f"{event.alt:.4f}")
