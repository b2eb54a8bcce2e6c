"""Every subcommand, workflow target and Python call, on the example and on a larger genome.

usage: python scripts/benchmark_interfaces.py GENOME ANNOTATION REGION

REGION, of some megabases, is scanned, and every SNV of 2,000 bases in its first gene is scored.
The protein classes are random, and the RNAs are windows around predicted sites.
"""

import argparse
import contextlib
import gzip
import shlex
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from measuring import HGSI, Cost, cost

from hgsi import bundle
from hgsi.genome.alphabet import decode
from hgsi.genome.annotation import read_annotation
from hgsi.genome.reference import Reference
from hgsi.genome.regions import Region, parse_region

EXAMPLE = bundle.ROOT / "resources/example"
CLASSES = 50
COMMANDS = {
    "`--help`": "--help",
    "`download`": "download annotation --mirror {mirror} -o downloaded.gtf.gz",
    "`index`": "index {genome} -o genome.fa",
    "`pairs`": "pairs genome.fa {annotation} -o pairs.tsv",
    "`shards`": "shards pairs.tsv -o junctions",
    "`statistics`": "statistics junctions -o statistics",
    "`genes`": "genes genome.fa {annotation} -o sites",
    "`split`": "split sites -o split.json",
    "`train`, 0.05 epochs": "train sites split.json --set epochs=0.05 -o model",
    "`evaluate`": "evaluate sites split.json --model model -o metrics.json",
    "`table`": "table metrics.json -o table",
    "`report`": "report statistics/section.json table/section.json -o report.html",
    "`predict`": "predict piece.fa -o sites.bed",
    "`predict --bigwig --spsc`": "predict piece.fa -o sites.bed --bigwig track --spsc spsc.tsv",
    "`concatenate`": "concatenate sites.bed -o joined.bed",
    "`variants --saturate`": "variants --saturate {exon} -R genome.fa -A {annotation} -O all.vcf"
    " --part 1/1",
    "`merge-variants`": "merge-variants all.vcf -o merged.vcf.gz",
    "`explain`": "explain {site} -R genome.fa -A {annotation} -o explained.png",
    "`function`": "function --cds pairs.tsv --ontology x.obo --annotations x.tsv -o scores.tsv",
    "`motifs`": "motifs genome.fa --sites windows.bed -o motifs.dbn",
    "`workflow --dry-run`": "workflow --dry-run --configfile own.yaml",
    "`workflow scan`": "workflow scan --cores all --configfile own.yaml --config genome=piece.fa"
    " results=scanned",
    "`workflow variants`": "workflow variants --cores all --configfile own.yaml",
    "`workflow function`": "workflow function --cores all --configfile own.yaml",
    "`workflow motifs`": "workflow motifs --cores all --configfile own.yaml",
}
PYTHON = {
    "Python: `hgsi.load()`": "",
    "Python: and `predict`, one strand": ".predict(open('piece.fa').read().split()[1])",
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def prepare(genome: Path, annotation: Path, region: Region, size: int) -> dict[str, object]:
    """Write the inputs that no command makes, and return the blanks of `COMMANDS`."""
    with Reference(genome) as reference:
        end = min(region.end, reference.lengths[region.contig])
        bases = reference.fetch(region.contig, region.start, end)
    Path("piece.fa").write_text(f">piece\n{decode(bases)}\n")

    transcripts = [each for each in read_annotation(annotation) if each.coding]
    inside = [t for t in transcripts if t.chrom == region.contig and t.start >= region.start]
    donors = [(site, each.strand) for each in inside for site in each.donors.tolist()]
    windows = list(dict.fromkeys(donors))[: 8 if size < 1000 else 32]
    rows = [f"{region.contig}\t{site}\t{site + 1}\t.\t0\t{strand}\n" for site, strand in windows]
    Path("windows.bed").write_text("".join(rows))

    Path("x.obo").write_text("".join(f"[Term]\nid: X:{n}\n" for n in range(CLASSES)))
    genes = sorted({each.gene for each in transcripts})
    classes = [f"X:{n}" for n in np.random.default_rng(0).zipf(1.5, len(genes)) % CLASSES]
    pl.DataFrame([genes, classes]).write_csv("x.tsv", separator="\t", include_header=False)

    folder = Path("release-112/gtf/homo_sapiens")
    folder.mkdir(parents=True)
    (folder / "A.112.gtf.gz").write_bytes(gzip.compress(annotation.read_bytes(), 0))
    total = subprocess.check_output(["sum", folder / "A.112.gtf.gz"], text=True).split()[:2]
    (folder / "CHECKSUMS").write_text(" ".join([*total, "A.112.gtf.gz"]))

    config = {
        "genome": "genome.fa",
        "annotation": str(annotation),
        "variants": {"vcfs": {"all": "all.vcf"}},
        "function": {"ontology": "x.obo", "annotations": "x.tsv"},
        "motifs": {"sites": "windows.bed"},
    }
    Path("own.yaml").write_text(yaml.safe_dump(config))
    site = donors[0][0] + 1
    return {
        "genome": genome,
        "annotation": annotation,
        "site": f"{region.contig}:{site}",
        "exon": f"{region.contig}:{site - size // 2}-{site + size // 2 - 1}",
    }


def measure(genome: Path, annotation: Path, region: str, size: int) -> dict[str, Cost]:
    genome, annotation = genome.resolve(), annotation.resolve()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        blanks = prepare(genome, annotation, parse_region(region), size)
        blanks["mirror"] = f"http://127.0.0.1:{server.server_port}"
        commands = {
            name: [*HGSI, *(word.format(**blanks) for word in shlex.split(command))]
            for name, command in COMMANDS.items()
        }
        for name, call in PYTHON.items():
            commands[name] = [sys.executable, "-c", f"import hgsi; hgsi.load(){call}"]
        costs = {name: cost(*command) for name, command in commands.items()}
        server.shutdown()
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", type=Path)
    parser.add_argument("annotation", type=Path)
    parser.add_argument("region")
    arguments = parser.parse_args()
    example = EXAMPLE / "genome.fa.gz", EXAMPLE / "annotation.gtf.gz"
    small = measure(*example, "20_33146346:350001-400000", 20)
    large = measure(arguments.genome, arguments.annotation, arguments.region, 2000)
    print("| Command | Small, seconds | Large, seconds |\n|---|---|---|")
    for name in small:
        print(f"| {name} | {small[name].seconds:.1f} | {large[name].seconds:.1f} |")


if __name__ == "__main__":
    main()
