"""Small inputs, and a mirror in Ensembl's layout."""

import gzip
import resource
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import polars as pl
from Bio import SeqIO

from hgsi.cli import main

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "resources/example"

TINY = {
    "spliceai": {"hidden": 4, "groups": 1},
    "tcn": {"embedding": 4, "hidden": 8, "layers": 2, "window": 40, "stride": 20},
    "fcn": {"embedding": 4, "hidden": 4, "groups": 1, "window": 40, "stride": 20},
    "lstm": {"embedding": 4, "hidden": 8, "layers": 2, "window": 40, "stride": 20},
    "gru": {"embedding": 4, "hidden": 8, "layers": 2, "window": 40, "stride": 20},
    "transformer": {
        "pretrained": None, "hidden": 8, "layers": 1, "heads": 2, "window": 40, "stride": 20,
    },
    "horizon": {"stem": 8, "frame": 4, "hidden": 8, "near_layers": 2, "far_layers": 2, "grids": 2},
}  # fmt: skip


def succeed(*arguments):
    assert main([str(each) for each in arguments]) == 0


def as_options(settings):
    return [f"--set={key}={'null' if value is None else value}" for key, value in settings.items()]


@contextmanager
def room_for(size):
    """Files can grow no larger, as on a full disk."""
    old = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, old[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, old)


def random_dna(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


def random_network(backbone, channels):
    """A tiny network in which every weight matters, as it would after training."""
    import torch

    from hgsi.models import build

    torch.manual_seed(0)
    network = build(backbone, channels, TINY[backbone]).eval()
    for weight in network.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    return network


def read_sequences(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return {record.id: str(record.seq) for record in SeqIO.parse(file, "fasta")}


def read_table(path):
    return pl.read_csv(path, separator="\t", infer_schema=False).rename(str.lower)


def cut_genes(folder, count, longest=8000):
    sequences, rows = read_sequences(EXAMPLE / "genome.fa.gz"), defaultdict(list)
    for line in gzip.decompress((EXAMPLE / "annotation.gtf.gz").read_bytes()).decode().splitlines():
        row = line.split("\t")
        rows[row[8].split('"')[1]].append(row)
    fasta, gtf = [], []
    for gene in rows.values():
        start, end = min(int(row[3]) for row in gene) - 201, max(int(row[4]) for row in gene) + 200
        kinds = [row[2] for row in gene]
        spliced = kinds.count("CDS") > 3 * kinds.count("start_codon") > 0 and "stop_codon" in kinds
        if spliced and start > 0 and end - start < longest and len(fasta) < count:
            name = str(len(fasta) + 1)
            fasta.append(f">{name}\n{sequences[gene[0][0]][start:end]}\n")
            for _, source, kind, left, right, *rest in gene:
                moved = str(int(left) - start), str(int(right) - start)
                gtf.append("\t".join([name, source, kind, *moved, *rest]) + "\n")
    (folder / "genome.fa").write_text("".join(fasta))
    (folder / "genes.gtf").write_text("".join(gtf))
    return folder / "genome.fa", folder / "genes.gtf"


def tiny_esm(folder, vocabulary=4105):
    """A masked language model laid out as the Nucleotide Transformer is."""
    from transformers import EsmConfig, EsmForMaskedLM

    config = EsmConfig(
        vocab_size=vocabulary, pad_token_id=1, mask_token_id=2, hidden_size=8, intermediate_size=16,
        num_hidden_layers=1, num_attention_heads=2, max_position_embeddings=1002,
        position_embedding_type="absolute", token_dropout=True, attention_probs_dropout_prob=0.0,
    )  # fmt: skip
    model = EsmForMaskedLM(config)
    model.save_pretrained(folder)
    return model


class Mirror:
    """Serves `root` on loopback. Each of `faults` spoils one request for a .gz file."""

    def __init__(self, root):
        self.root, self.faults, self.requests = root, [], []
        mirror = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                mirror.answer(self)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def add(self, path, data):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        checksum = 0
        for byte in data:
            checksum = ((checksum >> 1) + ((checksum & 1) << 15) + byte) & 0xFFFF
        with (path.parent / "CHECKSUMS").open("a") as file:
            file.write(f"{checksum:05} {-(-len(data) // 1024):5} {path.name}\n")

    def add_human(self, genome, annotation):
        text = genome.read_bytes()
        members = gzip.compress(text[: len(text) // 2]) + gzip.compress(text[len(text) // 2 :])
        fasta = "release-112/fasta/homo_sapiens/dna/Homo_sapiens.GRCh38"
        for decoy in ("dna.toplevel", "dna.chromosome.1", "dna_sm.primary_assembly"):
            self.add(f"{fasta}.{decoy}.fa.gz", b"decoy")
        self.add(f"{fasta}.dna.primary_assembly.fa.gz", members)
        gtf = "release-112/gtf/homo_sapiens/Homo_sapiens.GRCh38.112"
        for decoy in ("abinitio", "chr", "chr_patch_hapl_scaff"):
            self.add(f"{gtf}.{decoy}.gtf.gz", b"decoy")
        self.add(f"{gtf}.gtf.gz", gzip.compress(annotation.read_bytes()))

    def answer(self, request):
        path = self.root / request.path.lstrip("/")
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        self.requests.append((path.name, start))
        fault = self.faults.pop(0) if self.faults and path.suffix == ".gz" else None
        if not path.is_file() or fault == "busy":
            return request.send_error(503 if fault else 404)
        start *= fault != "no ranges"
        data = path.read_bytes()[start:]
        if not data:
            return request.send_error(416)
        request.send_response(206 if start else 200)
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        spoilt = {"cut": data[: len(data) // 2], "corrupt": data[:-1] + bytes([data[-1] ^ 1])}
        request.wfile.write(spoilt.get(fault, data))
