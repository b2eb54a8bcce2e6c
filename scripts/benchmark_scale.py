"""Time and memory at the size of Ensembl human, and at a tenth of it, by tiling the example.

usage: python scripts/benchmark_scale.py [--scales 0.1 1]

It writes 6 GB to the temporary folder.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from measuring import HGSI, cost

from hgsi import bundle
from hgsi.evaluation.metrics import Tally
from hgsi.files import read_lines
from hgsi.genome.fasta import read_fasta

BASES, LINES, POSITIONS, CHROMOSOMES = 3.1e9, 3.4e6, 300e6, 24
# The example's rows are half as long as Ensembl's, which carry attributes like these.
MORE = (
    ' gene_version "7"; transcript_version "2"; gene_source "ensembl_havana"; transcript_source '
    '"havana"; transcript_name "GENE-201"; exon_id "ENSE00003812156"; exon_version "1"; '
    'tag "basic"; transcript_support_level "1";\n'
)


def tile(scale: float, genome: Path, annotation: Path) -> None:
    example = bundle.ROOT / "resources/example"
    rows = defaultdict(list)
    for _, line in read_lines(example / "annotation.gtf.gz"):
        name, source, kind, start, end, rest = line.split("\t", 5)
        rows[name].append((f"{source}\t{kind}", int(start), int(end), rest + MORE))
    pieces = []
    for name, letters in read_fasta(example / "genome.fa.gz"):
        lines = [letters[at : at + 60] + b"\n" for at in range(0, len(letters), 60)]
        lines[-1] = lines[-1].strip().ljust(60, b"N") + b"\n"
        pieces.append((rows[name], b"".join(lines), 60 * len(lines)))
    # Sizes fall off as human chromosomes' do, from 8% of the genome to 1.5%.
    shares = np.linspace(0.07, 0.013, CHROMOSOMES)
    copies, bases, written = enumerate(itertools.cycle(pieces)), 0, 0
    with genome.open("wb") as fasta, annotation.open("w") as gtf:
        for chrom, share in enumerate(shares / shares.sum(), 1):
            fasta.write(f">{chrom}\n".encode())
            offset = 0
            while offset < scale * share * BASES:
                copy, (genes, text, length) = next(copies)
                fasta.write(text)
                if written <= bases * LINES / BASES:
                    for kind, start, end, rest in genes:
                        renamed = rest.replace('_id "', f'_id "{copy}.', 2)
                        gtf.write(f"{chrom}\t{kind}\t{offset + start}\t{offset + end}\t{renamed}")
                    written += len(genes)
                offset, bases = offset + length, bases + length
    print(f"Scale {scale}: {bases:,} bases and {written:,} lines", file=sys.stderr)


def tally(positions: float) -> None:
    """Metrics with intervals, for sequences of 2,000 positions, five to a gene."""
    rng = np.random.default_rng(0)
    with Tally() as scores:
        for sequence in range(int(positions) // 2000):
            labels = rng.random(2000, np.float32) < 0.006
            scores.add(rng.standard_normal(2000, np.float32) + 3 * labels, labels, sequence // 5)
        scores.measure({"fixed": 0.0, "dynamic": 2.5}, seed=0)


def measure(scale: float, folder: Path) -> dict[str, object]:
    genome, gtf, pairs, data, split = (
        folder / name for name in ("g.fa", "g.gtf", "p.tsv", "d", "s")
    )
    tile(scale, genome, gtf)
    costs = {"`hgsi pairs`": cost(*HGSI, "pairs", genome, gtf, "-o", pairs)}
    costs["`hgsi shards`"] = cost(*HGSI, "shards", pairs, "-o", data)
    costs["`hgsi statistics`"] = cost(*HGSI, "statistics", data, "-o", folder)
    if shutil.which("gffread"):
        gffread = ["gffread", "-x", folder / "x", "-g", genome, gtf]
        costs["`gffread -x`, which first indexes the genome"] = cost(*gffread)
        costs["`gffread -x` again, with the index"] = cost(*gffread)
    costs["`hgsi split --method paper`"] = cost(*HGSI, "split", data, "--method=paper", "-o", split)
    small = [f"--set={each}" for each in ("embedding=4", "hidden=4", "layers=1", "epochs=0.05")]
    train = ["train", data, split, "--backbone=tcn", *small, "-o", folder / "m"]
    costs["`hgsi train`, a tiny TCN"] = cost(*HGSI, *train)
    costs["Metrics with intervals"] = cost(sys.executable, __file__, "--tally", scale * POSITIONS)
    return dict(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", type=float, nargs="+", default=[0.1, 1])
    parser.add_argument("--tally", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.tally:
        return tally(arguments.tally)
    columns = []
    for scale in arguments.scales:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(scale, Path(folder)))
    print("| Step |", " | ".join(f"Scale {scale:g}" for scale in arguments.scales), "|")
    print("|---" * (len(columns) + 1) + "|")
    for step in columns[0]:
        print(f"| {step} |", " | ".join(str(column[step]) for column in columns), "|")


if __name__ == "__main__":
    main()
