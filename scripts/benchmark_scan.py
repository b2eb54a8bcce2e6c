"""Speed, memory and false calls of `hgsi predict` on one chromosome.

usage: python scripts/benchmark_scan.py GENOME ANNOTATION [--chromosome 20] [--long 250]

The peer is five SpliceAI-10k networks in PyTorch: unpadded, channels-last, and in bfloat16 where
that is faster. Their weights are random, which costs the same. They scan a piece of the
chromosome, and their start-up is not counted.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import HGSI, cost

from hgsi.genome.alphabet import UNKNOWN, Bases, decode
from hgsi.genome.annotation import read_annotation
from hgsi.genome.reference import Reference
from hgsi.models import build
from hgsi.models.model import Model

PEER_BASES = 384_000


def write(path: Path, bases: Bases) -> Path:
    path.write_text(f">sequence\n{decode(bases)}\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", type=Path)
    parser.add_argument("annotation", type=Path)
    parser.add_argument("--chromosome", default="20")
    parser.add_argument("--long", type=int, default=250, help="Mb for the memory run; 0 skips it")
    arguments = parser.parse_args()
    name = arguments.chromosome
    with Reference(arguments.genome) as genome:
        bases = genome.fetch(name, 0, genome.lengths[name])
    known = bases[bases != UNKNOWN]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def scan(sequence: Bases, *options: object) -> tuple[float, float]:
            fasta = write(folder / "in.fa", sequence)
            return cost(*HGSI, "predict", fasta, "-o", folder / "out.bed", *options)

        ours = scan(bases, "--threshold=0.1")
        calls = pd.read_csv(folder / "out.bed", sep="\t", header=None, usecols=[1, 6]).to_numpy()
        rate = 2 * len(known) / ours[0]
        print(f"Chromosome {name}, both strands: {ours}; {rate / 1e6:.2f} Mb/s a strand")
        print(f"10 kb: {scan(known[:10_000])}")

        Model(build("spliceai", 2, {}), "site").save(folder / "peer")
        peer = ["--strand=+", "--threshold=1", *[f"--model={folder / 'peer'}"] * 5]
        seconds = scan(known[:PEER_BASES], *peer)[0] - scan(known[:1], *peer)[0]
        peer_rate = PEER_BASES / seconds
        print(f"SpliceAI-10k, five networks: {peer_rate / 1e6:.4f} Mb/s; {rate / peer_rate:.0f}x")
        if arguments.long:
            long = np.resize(known, arguments.long * 1_000_000)
            print(f"{arguments.long} Mb, one strand: {scan(long, '--strand=+')}")

    intergenic = bases != UNKNOWN
    for transcript in read_annotation(arguments.annotation):
        if transcript.chrom == name:
            intergenic[transcript.start : transcript.end] = False
    false = calls[intergenic[calls[:, 0].astype(int)], 1]
    megabases = intergenic.sum() / 1e6
    for threshold in (0.1, 0.2, 0.5, 0.8):
        per_megabase = (false >= threshold).sum() / megabases
        print(f"Calls at {threshold} in {megabases:.1f} intergenic Mb: {per_megabase:.1f} per Mb")


if __name__ == "__main__":
    main()
