"""Cut the embedded example: gene-rich pieces of human chromosomes 20 and X, with their genes.

usage: python scripts/make_example.py GRCh37.fa GRCh37.gtf.gz resources/example
"""

import argparse
from collections import defaultdict
from pathlib import Path

from xopen import xopen

from hgsi.files import read_lines
from hgsi.genome.alphabet import decode
from hgsi.genome.annotation import read_annotation
from hgsi.genome.reference import Reference
from hgsi.genome.transcript import group_by_gene

PIECES = {"20": 12, "X": 6}
LENGTH = 550_000
MARGIN = 2_000

Span = tuple[int, int]


def richest_pieces(genes: list[tuple[Span, int]], count: int) -> list[Span]:
    """Greedily take the stretches whose whole genes have the most coding exons."""
    scored = []
    for (first, _), _ in genes:
        start = max(first - MARGIN, 0)
        end = start + LENGTH
        exons = sum(n for (left, right), n in genes if first <= left and right <= end - MARGIN)
        scored.append((-exons, start, end))
    chosen: list[Span] = []
    for _, start, end in sorted(scored):
        if len(chosen) < count and all(end <= left or right <= start for left, right in chosen):
            chosen.append((start, end))
    return sorted(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("genome", "annotation", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    spans: dict[tuple[str, str], Span] = {}
    genes = defaultdict(list)
    for isoforms in group_by_gene(read_annotation(arguments.annotation)):
        span = min(each.start for each in isoforms), max(each.end for each in isoforms)
        spans[isoforms[0].chrom, isoforms[0].gene] = span
        genes[isoforms[0].chrom].append((span, max(len(each.cds) for each in isoforms)))
    rows = [line.split("\t") for _, line in read_lines(arguments.annotation)]
    rows = [row for row in rows if row[0] in PIECES]

    with (
        Reference(arguments.genome) as genome,
        xopen(arguments.folder / "genome.fa.gz", "w", compresslevel=9, threads=0) as fasta,
        xopen(arguments.folder / "annotation.gtf.gz", "w", compresslevel=9, threads=0) as gtf,
    ):
        for chrom, count in PIECES.items():
            for start, end in richest_pieces(genes[chrom], count):
                name = f"{chrom}_{start + 1}"
                letters = decode(genome.fetch(chrom, start, end))
                fasta.write(f">{name} GRCh37 {chrom}:{start + 1}-{end}\n")
                fasta.writelines(letters[at : at + 1000] + "\n" for at in range(0, LENGTH, 1000))
                for contig, source, kind, first, last, *rest in rows:
                    left, right = spans.get((contig, rest[-1].split('"')[1]), (0, 0))
                    if contig == chrom and start <= left and right <= end:
                        moved = str(int(first) - start), str(int(last) - start)
                        gtf.write("\t".join([name, source, kind, *moved, *rest]) + "\n")


if __name__ == "__main__":
    main()
