"""Turn a table of introns with their flanks into a small genome and its annotation, to train on.

usage: python scripts/chain_introns.py introns.tsv.gz OUT.fa OUT.gtf

The table has the columns gene, chrom, left, intron and right: an intron on its sense strand, and
200 genomic bases on each side. "/.../" marks a cut middle. Two introns whose flanks overlap enclose
a whole exon, and a chain of them becomes a transcript. Its CDS is its longest open reading frame.
An intron shorter than a flank can be passed over, and then stays inside an exon, unlabelled.
Each contig bears the name of its genes' chromosome, so that splits hold out the right ones.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl

from hgsi.files import write_text

FLANK = 200
OVERLAP = 20  # bases that two flanks must share
OUTER_EXON = 60  # the outermost exons' ends are unknown, and most reach this far
SHORTEST_CDS = 150


class Intron(NamedTuple):
    left: str
    intron: str
    right: str


def exon_between(first: Intron, second: Intron) -> str | None:
    ahead = second.left + second.intron[:FLANK]
    at = ahead.find(first.right[-OVERLAP:])
    length = 2 * FLANK - OVERLAP - at
    if at < 0 or length < 3 or not first.right.endswith(ahead[: at + OVERLAP][-FLANK:]):
        return None
    return (first.right + ahead[at + OVERLAP :])[:length]


def chains(introns: list[Intron]) -> Iterator[list[str]]:
    """Each is a flank, then introns and exons in turn, then a flank. No intron is used twice."""
    following = {
        first: {second: exon for second in introns if (exon := exon_between(first, second))}
        for first in introns
    }
    followers = {second for seconds in following.values() for second in seconds}
    unused = set(introns)
    for last in sorted(introns, key=lambda intron: intron in followers):
        if last not in unused:
            continue
        unused.remove(last)
        pieces = [last.left, last.intron]
        while candidates := [second for second in following[last] if second in unused]:
            pieces += [following[last][candidates[0]], candidates[0].intron]
            last = candidates[0]
            unused.remove(last)
        if len(pieces) > 2:
            yield [*pieces, last.right]


def longest_open_frame(mrna: str) -> tuple[int, int]:
    frames = []
    for frame in range(3):
        codons = range(frame, len(mrna) - 2, 3)
        stops = [at for at in codons if mrna[at : at + 3] in ("TAA", "TAG", "TGA")]
        frames += [(a + 3, b) for a, b in pairwise([frame - 3, *stops, codons[-1] + 3])]
    return max(frames, key=lambda span: span[1] - span[0])


def gtf_rows(name: str, chrom: str, offset: int, pieces: list[str]) -> list[str]:
    """No rows, if the chain has no long open frame."""
    edges = [offset]
    for piece in pieces:
        edges.append(edges[-1] + len(piece))
    edges[0], edges[-1] = edges[1] - OUTER_EXON, edges[-2] + OUTER_EXON
    mrna = "".join(pieces[::2])[FLANK - OUTER_EXON : OUTER_EXON - FLANK]
    first, last = longest_open_frame(mrna)
    if last - first < SHORTEST_CDS:
        return []
    rows, done = [], 0
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        rows.append(("exon", start, end, "."))
        left, right = max(first - done, 0), min(last - done, end - start)
        if left < right:
            rows.append(("CDS", start + left, start + right, (first - done - left) % 3))
        done += end - start
    names = f'gene_id "{name}"; transcript_id "{name}";'
    return [
        f"{chrom}\t.\t{kind}\t{start + 1}\t{end}\t.\t+\t{phase}\t{names}\n"
        for kind, start, end, phase in rows
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "fasta", "gtf"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    table = pl.read_csv(arguments.table, separator="\t", infer_schema=False)
    table = table.with_columns(pl.col("intron").str.replace("/.../", "", literal=True))
    table = table.filter(pl.col("left", "right").str.len_bytes().pipe(pl.min_horizontal) == FLANK)
    contigs: dict[str, str] = defaultdict(str)
    rows = []
    for (chrom, gene), group in table.group_by("chrom", "gene", maintain_order=True):
        introns = list(dict.fromkeys(Intron(*row) for row in group[Intron._fields].iter_rows()))
        for number, pieces in enumerate(chains(introns), 1):
            if found := gtf_rows(f"{gene}.{number}", chrom, len(contigs[chrom]), pieces):
                rows += found
                contigs[chrom] += "".join(pieces)
    write_text(arguments.fasta, "".join(f">{name}\n{text}\n" for name, text in contigs.items()))
    write_text(arguments.gtf, "".join(rows))


if __name__ == "__main__":
    main()
