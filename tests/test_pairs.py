import gzip
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from Bio.Seq import Seq
from helpers import read_sequences, succeed

from hgsi.dataset.coding import CodingSequences
from hgsi.dataset.example import site_labels
from hgsi.dataset.pairs import Pair, read_pairs
from hgsi.dataset.shards import Dataset
from hgsi.genome.alphabet import decode

INTRON = "GTAAGTTTTTTTTTTCAG"


def one_gene(folder, exons, cds, strand="+", chrom="1"):
    """A genome of one transcript. `cds` is its coding range, in spliced coordinates."""
    letters = "CC" + INTRON.join(exons) + "CC"
    rows, start, spliced = [], 2, 0
    for exon in exons:
        left, right = max(cds[0] - spliced, 0), min(cds[1] - spliced, len(exon))
        rows += [("exon", start, start + len(exon))]
        rows += [("CDS", start + left, start + right)] * (left < right)
        start, spliced = start + len(exon) + len(INTRON), spliced + len(exon)
    if strand == "-":
        letters = str(Seq(letters).reverse_complement())
        rows = [(kind, len(letters) - end, len(letters) - start) for kind, start, end in rows]
    (folder / "g.fa").write_text(f">{chrom}\n{letters.lower()}\n")
    lines = [
        f'{chrom}\t.\t{k}\t{a + 1}\t{b}\t.\t{strand}\t0\ttranscript_id "t";\n' for k, a, b in rows
    ]
    (folder / "g.gtf").write_text("".join(lines))
    return folder / "g.fa", folder / "g.gtf"


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("exons", "cds", "chrom", "expected"),
    [
        (["CCATGAA", "ATAACC"], (2, 11), "1", "ATGAA-ATAA"),
        (["CCATGAAAT", "AACC"], (2, 8), "1", "ATGAAAT-AA"),  # an intron splits the stop codon
        (["ATGAAA", "TAACC"], (0, 6), "1", "ATGAAA-TAA"),
        (["ATGTGA", "AAATAG"], (0, 12), "1", "ATGTGA-AAATAG"),  # selenocysteine
        (["CCCTGAAATAA"], (2, 11), "1", "CTGAAATAA"),
        (["ATTAAAAGA"], (0, 9), "MT", "ATTAAAAGA"),
    ],
)
def test_complete_sequences(tmp_path, exons, cds, chrom, expected, strand):
    (pair,) = CodingSequences(*one_gene(tmp_path, exons, cds, strand, chrom))
    assert pair.seq == expected


@pytest.mark.parametrize(
    ("exon", "reason"),
    [
        ("ATGAAAAAA", "no stop codon"),
        ("CTGAAATAA", "no start codon"),
        ("ATGAAAATAA", "not a whole number of codons"),
        ("ATGTAGAAATAA", "early stop codon"),
    ],
)
def test_incomplete_sequences_are_reported(tmp_path, fail, exon, reason):
    files = one_gene(tmp_path, [exon], (0, len(exon)))
    assert reason in fail("pairs", *files, "-o", tmp_path / "out.tsv")
    assert not (tmp_path / "out.tsv").exists()
    assert [pair.seq for pair in CodingSequences(*files, keep_incomplete=True)] == [exon]


def test_real_pairs_translate_and_every_transcript_is_accounted_for(genes, tmp_path):
    succeed("pairs", *genes, "-o", tmp_path / "p.tsv", "--summary", tmp_path / "p.json")
    table = pd.read_csv(tmp_path / "p.tsv", sep="\t", dtype=str)
    assert list(table.columns) == ["id", "gene", "chrom", "seq", "label"]
    assert table["seq"].str.replace("[ACGT]", "0", regex=True).equals(table["label"])
    for seq in table["seq"]:
        protein = Seq(seq.replace("-", "")).translate()
        assert protein.find("*") == len(protein) - 1
    summary = json.loads((tmp_path / "p.json").read_text())
    assert summary["kept"] == len(table) > 24
    assert len(table) + sum(summary["dropped"].values()) == genes[1].read_text().count(
        "\ttranscript\t"
    )


@pytest.mark.skipif(not shutil.which("gffread"), reason="gffread is not installed")
def test_agrees_with_gffread(genes, tmp_path):
    subprocess.run(["gffread", "-x", tmp_path / "cds.fa", "-g", *genes], check=True)
    theirs = read_sequences(tmp_path / "cds.fa")
    for pair in CodingSequences(*genes):
        assert pair.seq.replace("-", "") == theirs[pair.id].upper()


@pytest.mark.parametrize(
    ("old", "new", "evidence"),
    [
        ("\n(?=[ACGT])", "\nAAAAAAA", "introns are GT-AG"),
        (">", ">scaffold", "the genome has scaffold1"),
        ("[ACGT]{500}\n", "\n", "ends at"),
    ],
)
def test_a_wrong_genome_stops_the_run(genes, tmp_path, fail, old, new, evidence):
    (tmp_path / "other.fa").write_text(re.sub(old, new, genes[0].read_text()))
    (tmp_path / "p.tsv").write_text("earlier")
    message = fail("pairs", tmp_path / "other.fa", genes[1], "-o", tmp_path / "p.tsv")
    assert "genome and annotation don't match" in message and evidence in message
    assert (tmp_path / "p.tsv").read_text() == "earlier"


def test_the_papers_label_example():
    example = Pair("", "", "", "ATG-TCT").example()
    assert site_labels(example.labels, 1)[:, 0].tolist() == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "seq\tlabel\nATG-TAA\t000-000\n",
        "\ufeffSeq,Label\r\nATG-TAA,000-000\r\n,\r\n\r\n",
        '"seq";"label";"note"\n"ATGTAA ";"000-000";"a;b"\n',
        "sep=;\rMy pairs;;\r;;\rseq;label;\rATG-TAA;000-000;\r",
    ],
)
def test_tables_as_users_save_them(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    assert list(read_pairs(tmp_path / "p.csv")) == [Pair("1", "", "", "ATG-TAA")]


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_the_authors_arrow_file(junctions, tmp_path, writer):
    pairs = pd.read_csv(junctions[0].parent / "pairs.tsv", sep="\t", dtype=str)
    table = pa.table({name: pa.array(list(pairs[name]), pa.string()) for name in ("seq", "label")})
    with writer(str(tmp_path / "data.arrow"), table.schema) as file:
        file.write(table)
    succeed("shards", tmp_path / "data.arrow", "-o", tmp_path / "dataset")
    for example, seq in zip(Dataset(tmp_path / "dataset").examples(), pairs["seq"], strict=True):
        pieces = np.split(example.bases, np.flatnonzero(example.labels & 1) + 1)
        assert "-".join(map(decode, pieces)) == seq
    # With no gene names, isoforms must still stay on one side.
    succeed("split", tmp_path / "dataset", "-o", tmp_path / "split.json")
    split = json.loads((tmp_path / "split.json").read_text())
    assert split["summary"]["leak_share"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a table"),
        ("seq\tlabel\n", "holds no pairs"),
        ("seq\tname\nA\t0\n", "no column is named label"),
        ("seq\tlabel\nATGTAA\t0\n", "line 2: seq has 6 bases, and label has 1"),
        ("seq\tlabel\nATG\t000\nMEL\t000\n", "line 3: seq holds 'E'"),
        ("seq\tlabel\nATG\t010\n", "label may hold only"),
        ("id\tseq\tlabel\na\tA\t0\na\tC\t0\n", "used twice"),
    ],
)
def test_bad_tables(tmp_path, fail, text, message):
    (tmp_path / "p.tsv").write_text(text)
    assert message in fail("shards", tmp_path / "p.tsv", "-o", tmp_path / "dataset")
    assert [path.name for path in tmp_path.iterdir()] == ["p.tsv"]


@pytest.mark.skipif(not shutil.which("gffread"), reason="gffread is not installed")
@pytest.mark.parametrize(
    "names",
    [("human-chr9.fa", "human-chr9.ensembl91.gtf"), ("arabidopsis.fa", "arabidopsis.gff3")],
    ids=["ensembl", "tair"],
)
def test_providers_own_files_agree_with_gffread(shared, tmp_path, names):
    for name in names:
        (tmp_path / name).write_bytes(gzip.decompress((shared / f"species/{name}.gz").read_bytes()))
    subprocess.run(["gffread", "-x", "cds.fa", "-g", *names], cwd=tmp_path, check=True)
    theirs = read_sequences(tmp_path / "cds.fa")
    pairs = list(CodingSequences(*(shared / f"species/{name}.gz" for name in names)))
    assert len(pairs) > 10
    for pair in pairs:
        assert pair.seq.replace("-", "") == re.sub("[^ACGT]", "N", theirs[pair.id].upper())
