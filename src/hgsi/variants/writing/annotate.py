"""From a stream of records to the files of `hgsi variants`."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from hgsi.errors import HgsiError
from hgsi.formats import format_suffix
from hgsi.variants.alleles import Reason
from hgsi.variants.engines.conventions import SPLICEAI
from hgsi.variants.prediction import Result
from hgsi.variants.reading.vcf import Vcf
from hgsi.variants.scorer import Scorer
from hgsi.variants.table import COLUMNS, HAPLOTYPE_COLUMNS, haplotype_row, result_rows
from hgsi.variants.writing.info import InfoFields
from hgsi.variants.writing.table import TABLE_SUFFIXES, table_writer
from hgsi.variants.writing.vcf import write_vcf
from hgsi.variants.writing.vep import vep_writer

log = logging.getLogger(__name__)

Writer = Callable[[Result], None]


def annotate(
    scorer: Scorer,
    vcf: Vcf,
    output: Path,
    table: Path | None = None,
    vep: Path | None = None,
    haplotypes: Path | None = None,
) -> None:
    """Score every record, and write all the outputs or none.

    Args:
        scorer: the model, the genome and the settings.
        vcf: from `scorer.open`.
        output: the annotated VCF or BCF, or the table if it is named as one.
        table: the table.
        vep: the prefix of the VEP plugin's files.
        haplotypes: the table of haplotypes.
    """
    if vep and scorer.runner.conventions is not SPLICEAI:
        raise HgsiError("VEP's plugin reports scores as SpliceAI's, so --vep needs its weights")
    fields = InfoFields(scorer)
    is_table = format_suffix(output) in TABLE_SUFFIXES
    outputs = [_rows(output) if is_table else _records(output, fields, vcf)]
    outputs += [_rows(table)] if table else []
    outputs += [vep_writer(vep, fields, scorer.normaliser)] if vep else []
    outputs += [_haplotypes(haplotypes, scorer, vcf)] if haplotypes else []
    records, counts = 0, Counter[str]()
    with ExitStack() as stack:
        writers = [stack.enter_context(each) for each in outputs]
        progress = stack.enter_context(tqdm(unit=" scores", disable=None, leave=False))
        for result in scorer.results(vcf, progress.update):
            records += 1
            for write in writers:
                write(result)
            for outcome in result.outcomes:
                counts[outcome if isinstance(outcome, Reason) else "scored"] += 1
    scored = counts.pop("scored", 0)
    log.info(f"Records: {records:,}. Alleles scored: {scored:,}. Not scored: {counts.total():,}.")
    for reason, count in counts.most_common():
        log.info(f"  {reason}: {count:,}")


@contextmanager
def _records(path: Path, fields: InfoFields, vcf: Vcf) -> Iterator[Writer]:
    with write_vcf(path, fields.header(vcf.header)) as write:
        yield lambda result: write([fields.annotate(result)])


@contextmanager
def _rows(path: Path) -> Iterator[Writer]:
    with table_writer(path, COLUMNS) as write_row:

        def write(result: Result) -> None:
            for row in result_rows(result):
                write_row(row)

        yield write


@contextmanager
def _haplotypes(path: Path, scorer: Scorer, vcf: Vcf) -> Iterator[Writer]:
    with scorer.haplotype_scorer(vcf) as haplotypes, table_writer(path, HAPLOTYPE_COLUMNS) as write:
        yield haplotypes.add
        for result in haplotypes.results():
            write(haplotype_row(result))
