"""The files that VEP's SpliceAI plugin reads."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pysam

from hgsi.files import atomic
from hgsi.genome.alphabet import decode
from hgsi.variants.alleles import Normaliser
from hgsi.variants.reading.vcf import CHROM, COLUMNS, FILE_FORMAT
from hgsi.variants.writing.info import Fields, Result, Scored, entry
from hgsi.variants.writing.table import Export
from hgsi.variants.writing.vcf import write_vcf


def vep_paths(prefix: Path) -> list[Path]:
    return [Path(f"{prefix}.{kind}.vcf.gz") for kind in ("snv", "indel")]


@contextmanager
def vep_writer(prefix: Path, fields: Fields, normaliser: Normaliser) -> Iterator[Export]:
    """Sorted and indexed files of SNVs and of all else, with each allele and gene once."""
    # A nameless database lives on disk, so sorting and dropping repeats take no memory.
    with closing(sqlite3.connect("")) as rows:
        rows.execute(
            "CREATE TABLE rows (indel, contig, position, ref, alt, symbol, info, "
            "PRIMARY KEY (indel, contig, position, ref, alt, symbol)) WITHOUT ROWID"
        )

        def write(result: Result) -> None:
            for allele, scores in (each for each in result.outcomes if isinstance(each, Scored)):
                _, start, *codes = normaliser.leftmost(allele)
                ref, alt = (decode(np.frombuffer(each, np.uint8)) for each in codes)
                site = (len(ref + alt) > 2, result.record[CHROM], start + 1, ref, alt)
                rows.executemany(
                    "INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?)",
                    [(*site, score.gene.symbol, entry(alt, start, score)) for score in scores],
                )

        yield write
        contigs = rows.execute("SELECT DISTINCT contig FROM rows").fetchall()
        declared = [b"##contig=<ID=%b>" % contig for contig in contigs]
        header = [FILE_FORMAT, *declared, fields.declaration, fields.run, COLUMNS]
        query = "SELECT * FROM rows WHERE indel = ? ORDER BY contig, position, ref, alt, symbol"
        with ExitStack() as stack:
            for indel, path in enumerate(vep_paths(prefix)):
                index, scratch = (
                    stack.enter_context(atomic(p)) for p in (Path(f"{path}.tbi"), path)
                )
                with write_vcf(scratch, header) as write_records:
                    write_records(
                        [contig, f"{at}\t.\t{ref}\t{alt}\t.\t.\t{fields.key}={info}".encode()]
                        for _, contig, at, ref, alt, _, info in rows.execute(query, [indel])
                    )
                pysam.tabix_index(str(scratch), preset="vcf", index=str(index))
