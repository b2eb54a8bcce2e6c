"""Time `hgsi variants` beside the `spliceai` command, and measure its memory, as Markdown."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from hgsi.cli.options import INPUT, seed_option
from hgsi.genome.alphabet import UNKNOWN, decode
from hgsi.genome.annotation import read_annotation
from hgsi.genome.reference import Reference
from hgsi.variants.reading.vcf import COLUMNS, FILE_FORMAT, INFO, read_vcf
from hgsi.variants.writing.vcf import write_vcf

INDEL_SHARE = 0.1
EXON_FLANK = 50
IN_EACH_GENE = 4  # of an exome-like VCF, which has a few variants in each of many genes
SCORED_SHARE = 0.0005  # of the long VCF
SCORES = re.compile(rb"(?:SpliceAI|HGSI)=([^;]+)")

Variant = tuple[str, int, str, str]


class Run(NamedTuple):
    pairs: int  # of an allele and a gene
    seconds: float
    megabytes: float


class Sampler:
    """Random variants in a genome that may have gaps."""

    def __init__(self, reference: Reference, annotation: Path, seed: int) -> None:
        self.reference, self.random = reference, np.random.default_rng(seed)
        self.genes = [g for g in read_annotation(annotation) if g.chrom in reference.lengths]

    def scattered(self, count: int, indel_share: float = INDEL_SHARE) -> list[Variant]:
        """Uniform over the genes' bases, and so almost always too far apart to share any work."""
        lengths = np.array([gene.end - gene.start for gene in self.genes])
        genes = self.random.choice(self.genes, count, p=lengths / lengths.sum())
        return sorted(self._within(g.chrom, g.start, g.end, indel_share) for g in genes)

    def exome(self, count: int) -> list[Variant]:
        genes = self.random.choice(self.genes, -(-count // IN_EACH_GENE))
        return sorted(
            self._within(gene.chrom, start - EXON_FLANK, end + EXON_FLANK, INDEL_SHARE)
            for gene in genes
            for start, end in self.random.choice(gene.exons, IN_EACH_GENE)
        )

    def exon(self, length: int) -> str:
        """The region of the inner exon that is nearest to `length` with its flanks."""
        exons = [
            (gene.chrom, start - EXON_FLANK, end + EXON_FLANK)
            for gene in self.genes
            for start, end in gene.exons[1:-1].tolist()
        ]
        contig, start, end = min(exons, key=lambda each: abs(each[2] - each[1] - length))
        return f"{contig}:{start + 1}-{min(end, start + length)}"

    def mostly_intergenic(self, count: int, contig: str) -> Iterator[Variant]:
        bases = self.reference.fetch(contig, 0, self.reference.lengths[contig])
        letters, genic = decode(bases), np.zeros(len(bases), bool)
        for gene in self.genes:
            if gene.chrom == contig:
                genic[gene.start : gene.end] = True
        inside = round(count * SCORED_SHARE)
        places = [
            self.random.choice(np.flatnonzero((bases != UNKNOWN) & where), size)
            for where, size in ((genic, inside), (~genic, count - inside))
        ]
        for place in np.sort(np.concatenate(places)).tolist():
            yield contig, place + 1, letters[place], "A" if letters[place] == "G" else "G"

    def _within(self, contig: str, start: int, end: int, indel_share: float) -> Variant:
        place, size = int(self.random.integers(start, end)), int(self.random.integers(2, 7))
        letters = decode(self.reference.fetch(contig, place, place + size))
        ref, alt = letters[0], self.random.choice([*"ACGT".replace(letters[0], "")])
        if self.random.random() < indel_share:
            ref, alt = self.random.permutation([letters, ref])
        return contig, place + 1, ref, alt


@dataclass
class Bench:
    folder: Path
    reference: Reference
    files: list[str]
    threads: int

    def vcf(self, variants: Iterable[Variant]) -> list[str]:
        contigs = [f"##contig=<ID={name}>".encode() for name in self.reference.lengths]
        with write_vcf(self.folder / "in.vcf", [FILE_FORMAT, *contigs, COLUMNS]) as write:
            write(["{}\t{}\t.\t{}\t{}\t.\t.\t.".format(*each).encode()] for each in variants)
        return ["-I", str(self.folder / "in.vcf")]

    def hgsi(self, model: str, arguments: list[str]) -> Run:
        options = [f"--model={model}", f"--threads={self.threads}", "--gpus=0"]
        return self.run([sys.executable, "-m", "hgsi", "variants", *options, *arguments])

    def run(self, command: list[str]) -> Run:
        output, usage = self.folder / "out.vcf", self.folder / "usage"
        limits = ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
        environment = os.environ | dict.fromkeys(limits, str(self.threads))
        measured = ["/usr/bin/time", "-f%M", f"-o{usage}", *command, *self.files, "-O", str(output)]
        start = time.perf_counter()
        done = subprocess.run(measured, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise click.ClickException(f"{command[0]} failed:\n{done.stderr}")
        with read_vcf(output) as vcf:
            found = (SCORES.search(record[INFO]) for record in vcf.records)
            pairs = sum(match[1].count(b",") + 1 for match in found if match)
        return Run(pairs, seconds, int(usage.read_text()) * 1024 / 1e6)


@click.command(context_settings={"show_default": True})
@click.option("-R", "--reference", "genome", type=INPUT, required=True)
@click.option("-A", "--annotation", type=INPUT, required=True, help="SpliceAI's table.")
@click.option("--peer", type=INPUT, required=True, help="The `spliceai` command.")
@click.option("--threads", default=2)
@click.option("--peer-variants", default=10)
@click.option("--spliceai-variants", default=270, help="A third as many for the other workloads.")
@click.option("--shipped-variants", default=3600, help="A third as many for the other workloads.")
@click.option("--exon-bases", default=250, help="With its flanks.")
@click.option("--records", default=5_000_000, help="In the long VCF.")
@click.option("--contig", default="20", help="Of the long VCF.")
@seed_option
def benchmark(
    genome: Path,
    annotation: Path,
    peer: Path,
    threads: int,
    peer_variants: int,
    spliceai_variants: int,
    shipped_variants: int,
    exon_bases: int,
    records: int,
    contig: str,
    seed: int,
) -> None:
    """Ratios set hgsi's whole command, start-up included, against the peer without its start-up."""
    with tempfile.TemporaryDirectory() as folder, Reference(genome) as reference:
        sampler = Sampler(reference, annotation, seed)
        bench = Bench(Path(folder), reference, ["-R", str(genome), "-A", str(annotation)], threads)
        # The peer gets SNVs alone, because each new length of indel makes TensorFlow trace again.
        snvs = sampler.scattered(1 + peer_variants, indel_share=0)
        # This compiles our kernels, which happens once after installing, and fills the file cache.
        bench.hgsi("spliceai", bench.vcf(snvs[:1]))
        subprocess.run([peer, "--help"], capture_output=True, check=True)
        short, long = (bench.run([str(peer), *bench.vcf(each)]) for each in (snvs[:1], snvs))
        steady = Run(long.pairs - short.pairs, long.seconds - short.seconds, long.megabytes)

        def report(command: str, workload: str, run: Run, compare: bool = True) -> None:
            rate = run.pairs / run.seconds
            ratio = f"{rate * steady.seconds / steady.pairs:.1f}x" if compare else ""
            numbers = f"{run.pairs:,} | {run.seconds:.1f} | {rate:.2f} | {ratio}"
            print(f"| {command} | {workload} | {numbers} | {run.megabytes:.0f} |", flush=True)

        print(f"Threads: {threads}. D = 50 unless stated.\n")
        print("| Command | Workload | Scores | Seconds | Scores/s | Against the peer | Peak MB |")
        print("|---" * 7 + "|")
        report("`spliceai`", "scattered SNVs, whole command", long, compare=False)
        report("`spliceai`", "the same, less a run on one variant", steady)
        for model, size in (("spliceai", spliceai_variants), ("human", shipped_variants)):
            name = "hgsi, " + ("SpliceAI's weights" if model == "spliceai" else "shipped model")
            report(name, "scattered", bench.hgsi(model, bench.vcf(sampler.scattered(size))))
            wide = [*bench.vcf(sampler.scattered(size // 3)), "-D500"]
            report(name, "scattered, D = 500", bench.hgsi(model, wide))
            report(name, "exome-like", bench.hgsi(model, bench.vcf(sampler.exome(size // 3))))
            exon = ["--saturate", sampler.exon(exon_bases)]
            report(name, "saturation of an exon and its flanks", bench.hgsi(model, exon))
        for size in (records // 25, records):
            run = bench.hgsi("human", bench.vcf(sampler.mostly_intergenic(size, contig)))
            workload = f"{size:,} records, {SCORED_SHARE:.2%} in genes"
            report("hgsi, shipped model", workload, run, compare=False)


if __name__ == "__main__":
    benchmark()
