"""From a stream of records to annotated files, a bounded batch at a time."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from hgsi.errors import HgsiError
from hgsi.variants.alleles import Reason
from hgsi.variants.engines.conventions import SPLICEAI
from hgsi.variants.placement import Placer, Target
from hgsi.variants.reading.vcf import Record, Vcf, read_vcf
from hgsi.variants.scorer import Scorer
from hgsi.variants.writing.info import Fields, Result, Scored
from hgsi.variants.writing.table import table_writer
from hgsi.variants.writing.vcf import write_vcf
from hgsi.variants.writing.vep import vep_writer

log = logging.getLogger(__name__)

# A batch ends at whichever comes first. The size counts a record's text and its Python objects.
BATCH_PAIRS = 2048
BATCH_BYTES = 32 << 20
RECORD_BYTES = 600
# Every part judges the whole file, so beyond its start a sample must do.
ALL_CHECKED, CHECKED_STRIDE = 10_000, 50

Batch = list[tuple[Record, list[Target | Reason]]]


def annotate(
    vcf: Vcf,
    placer: Placer,
    scorer: Scorer,
    output: Path,
    table: Path | None = None,
    vep: Path | None = None,
) -> None:
    if vep and scorer.conventions is not SPLICEAI:
        raise HgsiError("VEP's plugin reports scores as SpliceAI's, so --vep needs its weights")
    fields = Fields(scorer, placer.genes)
    records, counts = 0, Counter[str]()
    with ExitStack() as stack:
        write = stack.enter_context(write_vcf(output, fields.header(vcf.header)))
        exports = [stack.enter_context(table_writer(table))] if table else []
        if vep:
            exports.append(stack.enter_context(vep_writer(vep, fields, placer.normaliser)))
        progress = stack.enter_context(tqdm(unit=" scores", disable=None, leave=False))
        for batch in _batches(vcf.records, placer):
            results = _score(batch, scorer, progress.update)
            write(map(fields.annotate, results))
            for export in exports:
                for result in results:
                    export(result)
            records += len(results)
            outcomes = (outcome for result in results for outcome in result.outcomes)
            counts.update(each if isinstance(each, Reason) else "scored" for each in outcomes)
    scored = counts.pop("scored", 0)
    log.info(f"Records: {records:,}. Alleles scored: {scored:,}. Not scored: {counts.total():,}.")
    for reason, count in counts.most_common():
        log.info(f"  {reason}: {count:,}")


@contextmanager
def read_part(path: Path, part: tuple[int, int], placer: Placer) -> Iterator[Vcf]:
    """The nth of m equal runs of records. The contigs and the build are judged on the whole."""
    if not path.is_file():
        raise HgsiError("--part reads the input twice, so it must be a file")
    with read_vcf(path) as vcf:
        total = 0
        for total, record in enumerate(vcf.records, 1):
            if total < ALL_CHECKED or total % CHECKED_STRIDE == 0:
                placer(record)
    placer.finish()
    with read_vcf(path) as vcf:
        first, last = (total * number // part[1] for number in (part[0] - 1, part[0]))
        yield Vcf(vcf.header, islice(vcf.records, first, last))


def _batches(records: Iterable[Record], placer: Placer) -> Iterator[Batch]:
    batch: Batch = []
    pairs = size = 0
    for record in records:
        outcomes = placer(record)
        batch.append((record, outcomes))
        size += RECORD_BYTES + sum(map(len, record))
        for outcome in outcomes:
            pairs += len(outcome.genes) if isinstance(outcome, Target) else 0
        if pairs >= BATCH_PAIRS or size >= BATCH_BYTES:
            yield batch
            batch, pairs, size = [], 0, 0
    placer.finish()
    yield batch


def _score(batch: Batch, scorer: Scorer, advance: Callable[[], object]) -> list[Result]:
    targets = (each for _, outcomes in batch for each in outcomes if isinstance(each, Target))
    scores = {}
    for allele, score in scorer.score((t.allele, gene) for t in targets for gene in t.genes):
        scores[allele, score.gene] = score
        advance()

    def settle(outcome: Target | Reason) -> Scored | Reason:
        if isinstance(outcome, Reason):
            return outcome
        return Scored(outcome.allele, [scores[outcome.allele, gene] for gene in outcome.genes])

    return [Result(record, [*map(settle, outcomes)]) for record, outcomes in batch]
