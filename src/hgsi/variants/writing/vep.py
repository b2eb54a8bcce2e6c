"""The files that VEP's SpliceAI plugin reads."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pysam

from hgsi.files import atomic
from hgsi.variants.alleles import Normaliser, letters_of
from hgsi.variants.prediction import Result, Scored
from hgsi.variants.reading.vcf import CHROM, COLUMNS, FILE_FORMAT, REF
from hgsi.variants.writing.info import InfoFields, score_entry
from hgsi.variants.writing.vcf import write_vcf

KEY = "indel, contig, position, ref, alt, symbol"
# The plugin takes one entry for a symbol, so of genes that share one, the highest must be it.
INSERT = (
    f"INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT ({KEY}) "
    "DO UPDATE SET highest = excluded.highest, info = excluded.info "
    "WHERE excluded.highest > highest"
)


def vep_paths(prefix: Path) -> list[Path]:
    return [Path(f"{prefix}.{kind}.vcf.gz") for kind in ("snv", "indel")]


@contextmanager
def vep_writer(
    prefix: Path, fields: InfoFields, normaliser: Normaliser
) -> Iterator[Callable[[Result], None]]:
    """Sorted and indexed files of SNVs and of all else, with each spelling and symbol once."""
    # A nameless database lives on disk, so sorting and dropping repeats take no memory.
    with closing(sqlite3.connect("")) as rows:
        rows.execute(f"CREATE TABLE rows ({KEY}, highest, info, PRIMARY KEY ({KEY})) WITHOUT ROWID")

        def write(result: Result) -> None:
            for alt, outcome in zip(result.alts, result.outcomes, strict=True):
                if not isinstance(outcome, Scored):
                    continue
                # The plugin matches exactly, and VEP may or may not have been given it normalised.
                _, start, *codes = normaliser.leftmost(outcome.allele)
                as_written = result.start, result.record[REF].decode().upper(), alt.upper()
                normalised = start, letters_of(codes[0]), letters_of(codes[1])
                for start, ref, alt in {as_written, normalised}:
                    site = len(ref + alt) > 2, result.record[CHROM], start + 1, ref, alt
                    for each in outcome.predictions:
                        scores = each.gene.symbol, each.highest, score_entry(alt, start, each)
                        rows.execute(INSERT, (*site, *scores))

        yield write
        contigs = rows.execute("SELECT DISTINCT contig FROM rows").fetchall()
        declared = [b"##contig=<ID=%b>" % contig for contig in contigs]
        header = [FILE_FORMAT, *declared, fields.declaration, fields.run, COLUMNS]
        query = f"SELECT contig, position, ref, alt, info FROM rows WHERE indel = ? ORDER BY {KEY}"
        with ExitStack() as stack:
            for indel, path in enumerate(vep_paths(prefix)):
                index, scratch = (
                    stack.enter_context(atomic(p)) for p in (Path(f"{path}.tbi"), path)
                )
                with write_vcf(scratch, header) as write_records:
                    write_records(
                        [contig, f"{at}\t.\t{ref}\t{alt}\t.\t.\t{fields.key}={info}".encode()]
                        for contig, at, ref, alt, info in rows.execute(query, [indel])
                    )
                pysam.tabix_index(str(scratch), preset="vcf", index=str(index))
