"""Every parser gives a result for a damaged file, or an error that names it.

`make fuzz` runs many more rounds, under a cap on time and memory.
"""

import os
import random
from collections import deque

import pytest
from helpers import ROOT

from hgsi import HgsiError
from hgsi.cli import main
from hgsi.dataset.pairs import read_pairs
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.function.arff import read_arff
from hgsi.function.ontology import read_annotations, read_obo
from hgsi.function.proteins import read_cds, read_features, read_proteins
from hgsi.genome.annotation import read_annotation
from hgsi.genome.fasta import read_bases
from hgsi.genome.reference import Reference
from hgsi.genome.regions import read_bed
from hgsi.models.model import Model
from hgsi.motifs.families import read_samples
from hgsi.motifs.weights import SHIPPED, load_weights
from hgsi.section import Section
from hgsi.variants.reading.vcf import read_vcf

ROUNDS = int(os.environ.get("HGSI_FUZZ_ROUNDS", 150))
STORED = ROOT / "tests/stored/format-1"
WORDS = [
    *(bytes([each]) for each in b"\t\n\r\0 ;,\"'=:/@>#%|-+.019AN[]{}\xff"),
    *b"exon CDS Parent= ID= [Term] is_a: id: @DATA null nan 1e999".split(),
    *("é".encode(), "²".encode(), b"\xef\xbb\xbf", b"\x1f\x8b", b"9" * 30, b"9" * 5000, b""),
]
OBO = (
    b"[Term]\nid: X:1\nname: a\n[Term]\nid: X:2\nalt_id: X:4\nis_a: X:1 ! a\n"
    b"[Term]\nid: X:3\nrelationship: part_of X:2\n[Typedef]\nid: part_of\n"
)
FASTA = b">1 one\nACGTACGTAC\nGTTAGGTAAG\nAC\n>2\nacgun\n"
GTF = b"".join(
    b'1\tx\t%s\t.\t+\t0\tgene_id "g"; transcript_id "t";\n' % row
    for row in (b"transcript\t1\t22", b"exon\t1\t2", b"exon\t15\t22", b"CDS\t16\t21")
)
VCF = (
    b"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS\n"
    b"1\t3\t.\tG\tA,<DEL>\t.\t.\tDP=3\tGT\t0/1\n1\t12\t.\tTTA\tT\t.\t.\t.\tGT\t1/1\n"
)


def transcripts(path):
    found = read_annotation(path)
    assert found and all(0 <= each.start < each.end for each in found)


def indexed_fasta(path):
    path.with_name(f"{path.name}.fai").unlink(missing_ok=True)
    with Reference(path) as genome:
        for name, length in genome.lengths.items():
            assert len(genome.fetch(name, 0, length)) == length


def vcf_records(path):
    with read_vcf(path) as vcf:
        assert all(int(record[1]) >= 0 and len(record) >= 8 for record in vcf.records)


def annotations(path):
    path.with_name("x.obo").write_bytes(OBO)
    read_annotations(path, read_obo(path.with_name("x.obo")))


PARSERS = {
    "fasta": (lambda path: deque(read_bases(path)), FASTA),
    "indexed fasta": (indexed_fasta, FASTA),
    "gtf": (transcripts, GTF),
    "gff3": (
        transcripts,
        b"1\t.\tgene\t1\t9\t.\t-\t.\tID=g\n1\t.\tmRNA\t1\t9\t.\t-\t.\tID=t;Parent=g\n"
        b"1\t.\tCDS\t1\t9\t.\t-\t0\tParent=t,u\n##FASTA\n>1\nACGT\n",
    ),
    "spliceai table": (transcripts, b"#NAME\tCHROM\nA\t1\t+\t0\t9\t0,5,\t3,9,\n"),
    "genepred": (transcripts, b"7\tA\t1\t-\t0\t9\t1\t7\t2\t0,5,\t3,9,\t0\tG\tcmpl\tcmpl\t2,0,\n"),
    "bed12": (transcripts, b"1\t0\t9\tA\t0\t+\t1\t7\t0\t2\t3,4,\t0,5,\n"),
    "bed": (read_bed, b"track name=x\nbrowser\thide all\n1\t0\t9\ta\t0\t+\n2 3 4\n"),
    "pairs": (
        lambda path: [pair.example() for pair in read_pairs(path)],
        b'id,gene,seq,label\na,g,ATG-TAA,000-000\n"b",h,AT,00\n',
    ),
    "vcf": (vcf_records, VCF),
    "arff": (
        read_arff,
        b"@RELATION r\n@ATTRIBUTE a numeric\n@ATTRIBUTE b {x,'y z'}\n"
        b"@ATTRIBUTE c hierarchical 1,1/2,3\n@DATA\n1.5,x,1/2@3\n?,'y z',3\n",
    ),
    "obo": (read_obo, OBO),
    "gaf": (annotations, b"!gaf\nD\tP\tS\tenables\tX:2" + b"\tx" * 12 + b"\nG\tX:4\n"),
    "proteins": (read_proteins, b">a gene:g\nMKLV*\n>b GN=h\nMEEP\n"),
    "cds": (read_cds, b"id\tgene\tseq\na\tg\tATG-AAATAA\nb\th\tATGCCC\n"),
    "features": (read_features, b"name;gene;size;kind\na;g;1.5;x\nb;h;NA;y\nc;h;2;y\n"),
    "families": (
        lambda path: read_samples(path, flanked=True),
        b"family\treplicate\tsequence\tstructure\tflank5\n" + b"f\t1\tGCAAAGC\t([...)]\tA\n" * 2,
    ),
    "motif weights": (load_weights, SHIPPED.read_bytes()),
    "split": (
        lambda path: Split.load(Dataset(STORED / "dataset"), path),
        (STORED / "split.json").read_bytes(),
    ),
    "model": (Model.load, (STORED / "tcn.safetensors").read_bytes()),
    "section": (
        Section.load,
        b'{"title": "t", "paragraphs": ["p"], "exhibits": [{"file": "a.tsv", "caption": "c"}]}',
    ),
}


def damaged(data, seed):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 3)):
        at, source = (rng.randrange(min(len(data), 2000) + 1) for _ in range(2))
        word = rng.choice(WORDS) if rng.random() < 0.8 else data[source:][: rng.randrange(60)]
        data = data[:at] + word + data[at + rng.choice([0, 1, 1, 2, 5, 20, len(data)]) :]
    return data


@pytest.mark.parametrize("name", PARSERS)
def test_parsers(tmp_path, name):
    (parse, sample), path = PARSERS[name], tmp_path / "sample"
    path.write_bytes(sample)
    parse(path)
    refused = 0
    for seed in range(ROUNDS):
        path.write_bytes(data := damaged(sample, seed))
        try:
            parse(path)
        except HgsiError as error:
            assert str(path) in str(error), data
            refused += 1
        except BaseException as error:
            error.add_note(repr(data[:1000]))
            raise
    assert refused


def test_scoring_damaged_records(tmp_path, capsys):
    (tmp_path / "g.fa").write_bytes(FASTA)
    (tmp_path / "g.gtf").write_bytes(GTF)
    files = [f"-R{tmp_path}/g.fa", f"-A{tmp_path}/g.gtf", f"-I{tmp_path}/in", f"-O{tmp_path}/out"]
    start, statuses = VCF.index(b"1\t3"), set()
    for seed in range(ROUNDS // 3):
        (tmp_path / "in").write_bytes(VCF[:start] + damaged(VCF[start:], seed))
        statuses.add(status := main(["variants", *files, f"--table={tmp_path}/table"]))
        assert ("error" if status else "Records:") in capsys.readouterr().err
    assert statuses == {0, 1}
