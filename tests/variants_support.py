"""A toy model whose every score can be worked out by hand, and small genomes to try it on."""

import re
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import torch

from hgsi import Scorer
from hgsi.cli import main
from hgsi.genome.alphabet import decode
from hgsi.models.backbone import Backbone
from hgsi.models.model import Model

ACCEPTOR, DONOR, WEAK_DONOR = "TTTCAG", "GTAAGT", "GTGAGT"
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"


class Motifs(Backbone):
    """An acceptor follows ACCEPTOR. A donor precedes DONOR, or with probability 0.6 WEAK_DONOR."""

    context = 6
    settings = {}  # noqa: RUF012

    def logits(self, bases, lengths):
        scores = torch.zeros(*bases.shape, 2)
        for row, text in enumerate(map(decode, bases.numpy())):
            for pattern, channel, probability in (
                (f"(?<={ACCEPTOR}).", 0, 1),
                (f".(?={DONOR})", 1, 1),
                (f".(?={WEAK_DONOR})", 1, 0.6),
            ):
                for match in re.finditer(pattern, text):
                    scores[row, match.start(), channel] = probability
        return scores.logit(1e-7)


def use_toy_model(monkeypatch, as_spliceai=False):
    model = Model(Motifs(), "site", provenance={"keras_file": "toy"} if as_spliceai else {})
    monkeypatch.setattr("hgsi.models.loading.load_models", lambda names: [model])


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


def planted(length, pieces):
    """Bases without G, and so without sites, but for the pieces at their 1-based positions."""
    bases = list(np.random.default_rng(0).choice([*"ACT"], length))
    for position, piece in pieces.items():
        bases[position - 1 : position - 1 + len(piece)] = piece
    return "".join(bases)


class Entry(NamedTuple):
    allele: str
    symbol: str
    deltas: list[float]  # AG, AL, DG, DL
    sites: list[int]  # POS + DP


class Row(NamedTuple):
    fields: list[str]
    info: dict[str, str]
    entries: list[Entry]

    @property
    def changes(self):
        """The one entry's events that are not zero: {event: (delta, site)}."""
        (entry,) = self.entries
        events = zip(("AG", "AL", "DG", "DL"), entry.deltas, entry.sites, strict=True)
        return {name: (delta, site) for name, delta, site in events if delta}


def parse(text):
    rows = []
    for fields in (line.split("\t") for line in text.splitlines() if not line.startswith("#")):
        info = dict(item.partition("=")[::2] for item in fields[7].split(";"))
        entries = []
        for entry in filter(None, info.get("HGSI", info.get("SpliceAI", "")).split(",")):
            allele, symbol, *numbers = entry.split("|")
            assert len(numbers) == 8
            sites = [int(fields[1]) + int(offset) for offset in numbers[4:]]
            entries.append(Entry(allele, symbol, [*map(float, numbers[:4])], sites))
        rows.append(Row(fields, info, entries))
    return rows


class World:
    """A genome and an annotation on disk. A gene is (symbol, contig, strand, 1-based exons)."""

    def __init__(self, folder: Path, contigs, genes):
        folder.mkdir(exist_ok=True)
        self.contigs, self.bases = contigs, next(iter(contigs.values()))
        self.fasta, self.table = folder / "genome.fa", folder / "genes.tsv"
        self.source, self.output = folder / "in.vcf", folder / "out.vcf"
        self.fasta.write_text("".join(f">{name}\n{bases}\n" for name, bases in contigs.items()))
        lines = ["#NAME\tCHROM\tSTRAND\tTX_START\tTX_END\tEXON_START\tEXON_END"]
        for *names, exons in genes:
            starts, ends = [start - 1 for start, _ in exons], [end for _, end in exons]
            lists = ["".join(f"{edge}," for edge in edges) for edges in (starts, ends)]
            lines.append("\t".join(map(str, [*names, starts[0], ends[-1], *lists])))
        self.table.write_text("\n".join(lines) + "\n")
        self.files = ["-R", str(self.fasta), "-A", str(self.table), "--threads=1"]

    def at(self, position, length=1):
        return self.bases[position - 1 : position - 1 + length]

    def write(self, *variants):
        """A variant is (POS, REF, ALT), or that after a contig."""
        full = [(next(iter(self.contigs)), *variant)[-4:] for variant in variants]
        lines = ["{}\t{}\t.\t{}\t{}\t.\t.\t.".format(*variant) for variant in full]
        self.source.write_text("\n".join(["##fileformat=VCFv4.2", COLUMNS, *lines]) + "\n")

    def run(self, *options):
        paths = ["-I", str(self.source), "-O", str(self.output)]
        return main(["variants", *self.files, *paths, *map(str, options)])

    def score(self, *variants, options=()):
        self.write(*variants)
        assert self.run(*options) == 0
        rows = parse(self.output.read_text())
        assert len(rows) == len(variants)
        return rows


def write_gtf(folder, *transcripts):
    """Each transcript is its 1-based exons on the plus strand of contig 1, and its attributes."""
    path = folder / "genes.gtf"
    path.write_text(
        "".join(
            f"chr1\t.\texon\t{start}\t{end}\t.\t+\t.\t{attributes}\n"
            for exons, attributes in transcripts
            for start, end in exons
        )
    )
    return path


def three_exons(folder):
    """Donors at 200 and 420, and acceptors at 401 and 601. Weak donors at 215 and 6000."""
    pieces = {199: f"CC{DONOR}", 216: WEAK_DONOR, 395: f"{ACCEPTOR}CA", 419: f"CC{DONOR}"}
    pieces |= {595: f"{ACCEPTOR}CA", 999: "ACATTTTTC", 6001: WEAK_DONOR}
    exons = [(101, 200), (401, 420), (601, 29_000)]
    return World(folder, {"1": planted(30_000, pieces)}, [("ONE", "1", "+", exons)])


def random_keras_layers(seed):
    """Convolutions and normalisations in forward order, as the paper describes SpliceAI-10k."""
    random = np.random.default_rng(seed)
    shapes = [(1, 4, 32), (1, 32, 32)]
    for taps in (11, 11, 21, 41):
        shapes += [(taps, 32, 32)] * 8 + [(1, 32, 32)]
    convolutions = [
        {
            "kernel": random.normal(0, (3 * shape[0] * shape[1]) ** -0.5, shape),
            "bias": random.normal(0, 0.1, shape[2]),
        }
        for shape in [*shapes, (1, 32, 3)]
    ]
    norms = [
        {
            "gamma": random.uniform(-0.5, 1.5, 32),
            "beta": random.normal(0, 0.2, 32),
            "moving_mean": random.normal(0, 0.2, 32),
            "moving_variance": random.uniform(0.05, 1, 32),
        }
        for _ in range(32)
    ]
    return {"conv1d": convolutions, "batch_normalization": norms}


def write_keras_folder(folder):
    for seed in range(1, 6):
        with h5py.File(folder / f"spliceai{seed}.h5", "w") as file:
            for kind, layers in random_keras_layers(seed).items():
                for number, arrays in enumerate(layers, 1):
                    for name, array in arrays.items():
                        place = f"model_weights/{kind}_{number}/{kind}_{number}/{name}:0"
                        file[place] = array.astype(np.float32)
    return folder


class CodingGene:
    """Five exons with the toy model's sites, and a CDS from the first to the last.

    `sense` is the gene's own strand, and `exons` and `cds` are 0-based ranges of it. The genome has
    it on `strand`. `pieces` overwrite bases, at places in `sense`.
    """

    exons = ((100, 160), (460, 531), (831, 921), (1521, 1641), (1941, 2060))
    cds = (130, 1999)  # 30 + 71 + 90 + 120 + 58 bases

    def __init__(self, folder, strand="+", pieces=None):
        random = np.random.default_rng(1)
        codons = [a + b + c for a in "ACG" for b in "ACGT" for c in "ACG"] + ["TAC", "TGG"]
        leader, trailer = ("".join(random.choice([*"ACGT"], size)) for size in (30, 61))
        self.mrna = leader + "ATG" + "".join(random.choice(codons, 121)) + "TAA" + trailer
        bases, used = list(planted(2200, {})), 0
        for number, (start, end) in enumerate(self.exons):
            bases[start:end] = self.mrna[used : used + end - start]
            used += end - start
            bases[start - 6 : start] = ACCEPTOR if number else "C" * 6
            bases[end : end + 6] = DONOR if number < 4 else "C" * 6
        for place, piece in (pieces or {}).items():
            bases[place : place + len(piece)] = piece
        self.sense, self.strand = "".join(bases), strand
        self.mrna = "".join(self.sense[start:end] for start, end in self.exons)
        genome = self.sense if strand == "+" else reverse_complement(self.sense)
        self.world = World(folder, {"1": genome}, [])
        self.fasta, self.gtf = self.world.fasta, folder / "coding.gtf"
        self.world.files = ["-R", str(self.fasta), "-A", str(self.gtf), "--threads=1"]
        names = 'gene_id "G1"; gene_name "FIVE"; transcript_id "ENST01"; transcript_version "3";'
        lines = []
        for start, end in self.exons:
            coding = max(start, self.cds[0]), min(end, self.cds[1])
            for kind, (left, right) in (("exon", (start, end)), ("CDS", coding)):
                left, right = self.on_genome(left, right)
                lines.append(f"1\t.\t{kind}\t{left + 1}\t{right}\t.\t{strand}\t0\t{names}\n")
        self.gtf.write_text("".join(lines))

    def on_genome(self, start, end):
        length = len(self.sense)
        return (start, end) if self.strand == "+" else (length - end, length - start)

    def variant(self, start, end, alt):
        """(POS, REF, ALT) of replacing `sense[start:end]`, with an unchanged base on each side."""
        ref, alt = self.sense[start - 1 : end + 1], self.sense[start - 1] + alt + self.sense[end]
        turn = reverse_complement if self.strand == "-" else str
        return self.on_genome(start - 1, end + 1)[0] + 1, turn(ref), turn(alt)

    def name(self, start, end, alt):
        return "1:{}:{}:{}".format(*self.variant(start, end, alt))


def toy_scorer(gene, as_spliceai=False, **settings):
    model = Model(Motifs(), "site", provenance={"keras_file": "toy"} if as_spliceai else {})
    return Scorer(gene.fasta, gene.gtf, model=model, **settings)
