import gzip
import random
import re
from collections import defaultdict

import pytest
from pyfaidx import Fasta

from hgsi import HgsiError
from hgsi.dataset.coding import CodingSequences
from hgsi.genome import gff
from hgsi.genome.annotation import read_annotation

ROW = '1\tx\texon\t5\t9\t.\t+\t.\tgene_id "g"; transcript_id "t";\n'


def pairs_of(genome, text, tmp_path):
    (tmp_path / "genes").write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(CodingSequences(genome, tmp_path / "genes"))


def as_gff3(gtf):
    """Ensembl's GFF3 dialect: parents, no _NF tags, and stop codons inside the CDS."""
    lines = ["##gff-version 3"]
    for line in gtf.splitlines():
        *columns, text = line.split("\t")
        tags = dict(re.findall(r'(\w+) "([^"]*)"', text))
        gene, transcript = f"gene:{tags['gene_id']}", f"transcript:{tags.get('transcript_id')}"
        columns[2] = {"stop_codon": "CDS", "transcript": "mRNA"}.get(columns[2], columns[2])
        attributes = {
            "gene": f"ID={gene};Name={tags['gene_name']}",
            "mRNA": f"ID={transcript};Parent={gene};biotype={tags.get('transcript_biotype')}",
        }.get(columns[2], f"Parent={transcript}")
        lines.append("\t".join([*columns, attributes]))
    return "\n".join([*lines, "##FASTA", ">1", "ACGT", ""])


def without(pattern):
    return lambda text: re.sub(f"(?m)^.*{pattern}.*\n", "", text)


@pytest.mark.parametrize(
    "rewrite",
    [
        as_gff3,
        lambda text: without("\tgene\t")(as_gff3(text)),
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "#!genome-build x\ntrack name=genes\n" + text.rstrip(),
        lambda text: re.sub("(?m)^(?=.)", "chr", text),
        lambda text: "".join(random.Random(0).sample(text.splitlines(True), text.count("\n"))),
        lambda text: gzip.compress(text.encode()),
        without("\t(gene|transcript)\t"),
        without("\tstop_codon\t"),
    ],
    ids=[
        "gff3", "gff3 without genes", "windows", "remarks", "chr", "unsorted", "gzip",
        "only pieces", "stop codon unlisted",
    ],
)  # fmt: skip
def test_the_same_genes_give_the_same_pairs(genes, tmp_path, rewrite, monkeypatch):
    genome, gtf = genes
    expected = list(CodingSequences(genome, gtf))
    monkeypatch.setattr(gff, "BLOCK", 40_000)
    found = pairs_of(genome, rewrite(gtf.read_text()), tmp_path)
    assert [pair._replace(chrom=pair.chrom.removeprefix("chr")) for pair in found] == expected


def test_sites_have_gt_and_ag_beside_them(genes):
    found = defaultdict(list)
    with Fasta(str(genes[0])) as genome:
        for each in read_annotation(genes[1]):
            for kind, sites in (("GT", each.donors), ("AG", each.acceptors)):
                for site in sites.tolist():
                    start = site + 1 if (kind == "GT") == (each.strand == "+") else site - 2
                    letters = genome[each.chrom][start : start + 2]
                    found[kind, each.strand].append(
                        (letters if each.strand == "+" else -letters).seq
                    )
    assert len(found) == 4
    for (kind, _), letters in found.items():
        assert letters.count(kind) > 0.95 * len(letters)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no exon or CDS rows"),
        (">1\nACGT\n", "no exon or CDS rows"),
        ("# note\n\n" + ROW + ROW.replace("\t", " "), "line 4: expected 9"),
        (ROW + ROW.replace("\t5\t", "\tfive\t"), "line 2: start and end must be whole"),
        (ROW.replace("\t5\t", "\t50\t"), "line 1: start and end are not an interval"),
        (ROW.replace("+", "1"), "line 1: the strand"),
        (ROW + ROW.replace("transcript_id", "other"), "line 2: it names no transcript_id"),
        ("#NAME\tCHROM\nA\t1\t+\t0\t9\t0,5,\t3,\n", "line 2: expected name"),
    ],
)
def test_errors_name_the_line(tmp_path, text, message):
    (tmp_path / "bad.gtf").write_text(text)
    with pytest.raises(HgsiError, match=message):
        read_annotation(tmp_path / "bad.gtf")


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("dialects/ensembl.GRCh37.head.gtf.gz", 'transcript_id "([^"]+)'),
        ("dialects/ensembl111.GRCh38.gtf.gz", 'transcript_id "([^"]+)'),
        ("dialects/gencode.GRCh38.head.gtf.gz", 'transcript_id "([^"]+)'),
        ("dialects/ucsc.hg19.chrY.gtf.gz", 'transcript_id "([^"]+)'),
        ("dialects/ucsc.tablebrowser.refseq.gtf.gz", 'transcript_id "([^"]+)'),
        ("dialects/ensembl.GRCh38.chr21.gff3.gz", "Parent=transcript:([^;]+)"),
        ("dialects/gencode.head.gff3.gz", "Parent=([^;]+)"),
        ("dialects/refseq.GRCh38.p14.RS_2023_03.gff3.gz", "Parent=rna-([^;]+)"),
        ("species/arabidopsis.gff3.gz", r"Parent=([^;\s]+)"),
        ("species/fly-chr2R.gtf.gz", 'transcript_id "([^"]+)'),
        ("species/human-chr9.ensembl91.gtf.gz", 'transcript_id "([^"]+)'),
    ],
)
def test_every_provider_gives_the_listed_exons(shared, name, key):
    expected = defaultdict(set)
    for line in gzip.decompress((shared / name).read_bytes()).decode().splitlines():
        row = line.split("\t")
        if len(row) == 9 and row[2].endswith("exon"):
            for parent in re.search(key, row[8])[1].replace("transcript:", "").split(","):
                expected[parent].add((int(row[3]) - 1, int(row[4])))
    found = {each.id: each.exons.tolist() for each in read_annotation(shared / name)}
    assert found.keys() - expected.keys() <= {"AT1G01840.1"}  # its exon rows are cut off
    for transcript, exons in expected.items():
        # Exons that touch are one exon.
        edges = [edge for exon in sorted(exons) for edge in exon]
        assert [edge for exon in found[transcript] for edge in exon] == [
            edge for edge in edges if edges.count(edge) == 1
        ]
