"""Speed and memory of `hgsi predict` on one chromosome.

usage: python scripts/benchmark_scan.py GENOME [--chromosome 20] [--long 250]

The peer is five SpliceAI-10k networks in plain PyTorch: unpadded, channels-last, a thread a core,
and in bfloat16 where that is faster. Their weights are random, which costs the same. They scan a
piece of the chromosome, and their start-up is not counted.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import HGSI, Cost, cost

from hgsi.genome.alphabet import UNKNOWN, Bases, decode
from hgsi.genome.reference import Reference
from hgsi.hardware import prepare_cpu
from hgsi.inference.predictor import Predictor, Span
from hgsi.models import build
from hgsi.models.model import Model

PEER_BASES = 192_000


def scan(bases: Bases, *options: object) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, "in.fa")
        fasta.write_text(f">sequence\n{decode(bases)}\n")
        return cost(*HGSI, "predict", fasta, "-o", Path(folder, "out.bed"), *options)


def peer_rate(bases: Bases) -> float:
    prepare_cpu(None)
    peer = Predictor([Model(build("spliceai", 2, {}), "site")] * 5)
    peer.networks = [model.network for model in peer.models]  # without our Fourier layers
    for size in (1, PEER_BASES):  # the first pass warms it up
        began = time.perf_counter()
        span = Span(np.resize(bases, size + 2 * peer.context), peer.context, peer.context + size)
        list(peer.logits([span]))
    return PEER_BASES / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", type=Path)
    parser.add_argument("--chromosome", default="20")
    parser.add_argument("--long", type=int, default=250, help="Mb for the memory run; 0 skips it")
    arguments = parser.parse_args()
    name = arguments.chromosome
    with Reference(arguments.genome) as genome:
        bases = genome.fetch(name, 0, genome.lengths[name])
    known = bases[bases != UNKNOWN]

    ours = scan(bases)
    rate = 2 * len(known) / ours.seconds
    print(f"Chromosome {name}, both strands: {ours}; {rate / 1e6:.2f} Mb/s a strand")
    print(f"10 kb: {scan(known[:10_000])}")
    theirs = peer_rate(known)
    print(f"SpliceAI-10k, five networks: {theirs / 1e6:.4f} Mb/s; {rate / theirs:.0f}x")
    if arguments.long:
        long = np.resize(known, arguments.long * 1_000_000)
        print(f"{arguments.long} Mb, one strand: {scan(long, '--strand=+')}")


if __name__ == "__main__":
    main()
