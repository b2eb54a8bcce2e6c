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


def described(transcripts):
    return [(t.id, t.chrom, t.strand, t.exons.tolist(), t.cds.tolist()) for t in transcripts]


def listed(numbers):
    return "".join(f"{number}," for number in numbers)


def genepred_row(each):
    cds = (each.cds[0, 0], each.cds[-1, 1]) if len(each.cds) else (each.end, each.end)
    place = [each.chrom, each.strand, each.start, each.end, *cds]
    return [each.id, *place, len(each.exons), listed(each.exons[:, 0]), listed(each.exons[:, 1])]


def extended_row(each):
    frames = [-each.phase % 3 if len(each.cds) else -1] * len(each.exons)
    return [585, *genepred_row(each), 0, each.symbol, "cmpl", "cmpl", listed(frames)]


def bed_row(each):
    name, chrom, strand, start, end, *cds, count, _, _ = genepred_row(each)
    starts, ends = each.exons.T
    blocks = [count, listed(ends - starts), listed(starts - start)]
    return [chrom, start, end, name, 0, strand, *cds, 0, *blocks]


@pytest.mark.parametrize(
    ("header", "row", "names_genes"),
    [
        ("", genepred_row, False),
        ("#bin\tname\tchrom\n", extended_row, True),
        ("", lambda each: [each.symbol, *genepred_row(each)], True),
        ("track name=genes\n", bed_row, False),
    ],
    ids=["genePred", "UCSC table", "refFlat", "BED12"],
)
def test_a_row_for_each_transcript(genes, tmp_path, header, row, names_genes):
    expected = read_annotation(genes[1])
    lines = ["\t".join(map(str, row(each))) + "\r\n" for each in expected]
    (tmp_path / "genes").write_text(header + "".join(lines))
    found = read_annotation(tmp_path / "genes")
    assert described(found) == described(expected)
    assert [t.symbol for t in found] == [t.symbol if names_genes else t.id for t in expected]
    if row is extended_row:
        assert [each.phase for each in found] == [each.phase for each in expected]


@pytest.mark.parametrize(
    "text",
    [
        "#NAME\tCHROM\tSTRAND\tTX_START\tTX_END\tEXON_START\tEXON_END\nA\t1\t-\t2\t90\t5,40,\t9,50,\n",
        "#NAME\tCHROM\tSTRAND\tEXON_START\tEXON_END\tTX_START\tTX_END\nA\t1\t-\t5,40\t9,50\t2\t90\n",
        '"chrom"\t"#name"\tstrand\ttx_start\ttx_end\texon_start\texon_end\n1\tA\t-\t2\t90\t5,40\t9,50',
        'A\t1\t-\t2\t90\t"5,40,"\t"9,50,"\t\n',
    ],
)
def test_a_table_keeps_its_own_span(tmp_path, text):
    (tmp_path / "genes").write_text(text)
    (found,) = read_annotation(tmp_path / "genes")
    assert (found.span, found.exons.tolist()) == ((2, 90), [[5, 9], [40, 50]])


def test_genes_that_share_a_transcript_id_stay_apart(tmp_path):
    other = ROW.replace("5\t9", "25\t29")
    (tmp_path / "x.gtf").write_text(ROW + other.replace('"g"', '"h"'))
    found = [(t.id, t.symbol, t.exons.tolist()) for t in read_annotation(tmp_path / "x.gtf")]
    assert found == [("t", "g", [[4, 9]]), ("t_2", "h", [[24, 29]])]
    (tmp_path / "x.gtf").write_text(ROW + other.replace('gene_id "g"; ', ""))
    assert [len(each.exons) for each in read_annotation(tmp_path / "x.gtf")] == [2]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('transcript_id "ENST01"; transcript_version "2"; tag "MANE_Select";', ("ENST01", 2, True)),
        ('transcript_id "ENST01.3_PAR_Y"; tag "Ensembl_canonical";', ("ENST01", 3, False)),
        ('transcript_id "AT1G01010.2"; tag "MANE_Plus_Clinical";', ("AT1G01010.2", None, False)),
        ("ID=rna-NM_015120.4;tag=MANE Select", ("NM_015120", 4, True)),
        ("ID=transcript:ENST01;version=7", ("ENST01", 7, False)),
    ],
)
def test_what_chooses_and_names_a_transcript(tmp_path, attributes, expected):
    rows = [f"mRNA\t5\t20\t.\t-\t.\t{attributes}"]
    rows.append("CDS\t5\t20\t.\t-\t2\t" + attributes.replace("ID=", "Parent="))
    (tmp_path / "genes").write_text("".join(f"1\tx\t{row}\n" for row in rows))
    (found,) = read_annotation(tmp_path / "genes")
    assert (found.accession, found.version, found.mane) == expected
    assert found.canonical == ("canonical" in attributes)
    assert (found.biotype, found.phase) == ("protein_coding", 2)
