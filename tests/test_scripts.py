"""The scripts, at a tiny size. `make test-cluster` runs test_cluster.py."""

import gzip
import importlib
import shutil
import sys

import numpy as np
import pytest
from Bio.Seq import Seq
from helpers import EXAMPLE, ROOT, TINY, read_sequences, succeed
from variants_support import WEAK_DONOR, CodingGene, use_toy_model

from hgsi.genome.annotation import read_annotation

SCRIPTS = sorted(path.stem for path in (ROOT / "scripts").glob("*.py"))


@pytest.fixture
def script(monkeypatch):
    """Import a script, with its arguments in place and some of its constants changed."""
    monkeypatch.syspath_prepend(ROOT / "scripts")

    def load(name, *arguments, **constants):
        module = importlib.import_module(name)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        for constant, value in constants.items():
            monkeypatch.setattr(module, constant, value)
        return module

    return load


def table_rows(capsys):
    """The first cell of each row of a printed Markdown table."""
    lines = capsys.readouterr().out.splitlines()
    return [line.split("|")[1].strip() for line in lines if line.startswith("| ")][1:]


@pytest.mark.parametrize("name", SCRIPTS)
def test_every_script_imports_and_says_what_it_is_for(script, name):
    assert script(name).__doc__


def test_make_example(script, tmp_path):
    files = [tmp_path / "genome.fa.gz", tmp_path / "annotation.gtf.gz"]
    sources = [EXAMPLE / path.name for path in files]
    script("make_example", *sources, tmp_path, PIECES={"20_33146346": 2}, LENGTH=60_000).main()
    assert [len(letters) for letters in read_sequences(files[0]).values()] == [60_000] * 2
    succeed("pairs", *files, "-o", tmp_path / "pairs.tsv")


def test_benchmark_function(script, tmp_path, capsys):
    rows = "".join(f"{n % 2 + n / 100},{'01/01' if n % 2 else '02'}\n" for n in range(20))
    text = (
        f"@RELATION r\n@ATTRIBUTE a numeric\n@ATTRIBUTE c hierarchical 01,01/01,02\n@DATA\n{rows}"
    )
    for part in ("train", "valid", "test"):
        (tmp_path / f"toy.{part}.arff.gz").write_bytes(gzip.compress(text.encode()))
    script("benchmark_function", tmp_path, "toy", "--trees=1").benchmark(standalone_mode=False)
    assert table_rows(capsys) == ["toy"]


def test_benchmark_motifs(script, tmp_path, capsys):
    families = ["hairpin", "another"]
    rows = [f"{family}\t1\tGGGCGCAAAAGCGCCC\t((((((....))))))\n" for family in families * 3]
    (tmp_path / "f.tsv").write_text("family\treplicate\tsequence\tstructure\n" + "".join(rows))
    module = script("benchmark_motifs", tmp_path / "f.tsv", RANDOM_SETS=1, TIMED=[(2, 30)])
    module.main(standalone_mode=False)
    output = capsys.readouterr().out
    assert all(family in output for family in families) and "2 sequences of 30 bases" in output


def test_benchmark_models(script, genes, capsys):
    sizes = ["--batch=1", "--steps=1", "--windows=1"]
    script("benchmark_models", *genes, *sizes, "--backbones", "fcn").main()
    assert table_rows(capsys) == ["H-GSI-FCN"]


def test_benchmark_scale(script, capsys):
    script("benchmark_scale", "--scales", "0.0001", CHROMOSOMES=2).main()
    assert {"`hgsi pairs`", "Metrics with intervals"} <= set(table_rows(capsys))


def test_benchmark_interfaces(script, genes):
    module = script("benchmark_interfaces", CLASSES=2)
    assert list(module.measure(*genes, "1", 4)) == [*module.COMMANDS, *module.PYTHON]


def test_measure_events(script, tmp_path, monkeypatch, capsys):
    use_toy_model(monkeypatch)
    gene = CodingGene(tmp_path, "+", {1011: WEAK_DONOR})
    rows = ["chrom pos ref alt gene events sites sizes", "1 532 G A FIVE skipping  "]
    rows += ["1 922 G A FIVE cryptic 1011 ", "1 922 G C FIVE cryptic 1012 "]
    (tmp_path / "seen.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    gene.world.write((532, "G", "A"))
    files = [f"-R{gene.fasta}", f"-A{gene.gtf}", f"--genome-vcf={gene.world.source}"]
    script("measure_events", tmp_path / "seen.tsv", *files).measure(standalone_mode=False)
    output = capsys.readouterr().out
    assert "| All | 0.50 (2) | 1.00 (1) |" in output and "Events add" in output


def test_benchmark_scan(script, genes, capsys):
    script("benchmark_scan", genes[0], "--chromosome=1", "--long=0", PEER_BASES=100).main()
    assert "five networks" in capsys.readouterr().out


def test_benchmark_learning(script, sites, capsys):
    script("benchmark_learning", *sites, "--minutes=0.002", SPLICEAI=TINY["spliceai"]).main()
    assert table_rows(capsys)[:2] == ["SpliceAI-10k", "Horizon"]


def test_benchmark_review(script, capsys):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    files = ["-R", EXAMPLE / "genome.fa.gz", "-A", EXAMPLE / "annotation.gtf.gz"]
    script("benchmark_review", "-I", EXAMPLE / "variants.vcf", *files, "--threshold=0").main()
    assert "5 of 5 rows" in capsys.readouterr().out


def test_benchmark_variants(script, genes, tmp_path, monkeypatch, capsys):
    """In this process, and with the shipped model standing in for SpliceAI and its command."""
    module = script("benchmark_variants")

    def run(bench, command):
        source = command[-2:] if command[0] == shutil.which("true") else command[7:]
        succeed("variants", *source, *bench.files, "-O", tmp_path / "out.vcf")
        pairs = (tmp_path / "out.vcf").read_text().count("HGSI_MAX=")
        return module.Run(pairs, pairs + 1, 0)

    monkeypatch.setattr(module.Bench, "run", run)
    sizes = ["--spliceai-variants=3", "--shipped-variants=3", "--exon-bases=2", "--records=50"]
    files = ["-R", genes[0], "-A", genes[1], "--peer", shutil.which("true"), "--contig=1"]
    module.benchmark([*map(str, files), *sizes, "--peer-variants=2"], standalone_mode=False)
    assert table_rows(capsys).count("hgsi, shipped model") == 6


def test_measure_model(script, genes, tmp_path, capsys):
    contigs = read_sequences(genes[0])
    shutil.copy(genes[0], tmp_path / "GRCh37.fa")
    for name in ("annotation.gtf.gz", "canonical.tsv"):
        shutil.copy(genes[1], tmp_path / name)
    donors = [int(each.donors[0]) for each in read_annotation(genes[1]) if each.chrom == "1"]
    rows = []
    for at, label in ((donors[0] - 1, 1), (donors[0] + 1, 1), (250, 0), (260, 0)):
        ref = contigs["1"][at]
        rows.append(f"mine\t1\t{at + 1}\t{ref}\t{'T' if ref == 'A' else 'A'}\t{label}\t0.5\n")
    header = "set\tchrom\tpos\tref\talt\tlabel\tspliceai\n"
    (tmp_path / "measured-variants.tsv.gz").write_bytes(
        gzip.compress("".join([header, *rows]).encode())
    )
    options = ["--chromosomes=1,2,3", "--between=1", "--variants=5", "--teacher=human"]
    script("measure_model").measure([str(tmp_path), *options], standalone_mode=False)
    output = capsys.readouterr().out
    assert (
        "| Stop gains | 5 |" in output and "| mine | SpliceAI, published | 4, 2 | 0.500" in output
    )
    assert "teachers' mean by 0.000" in output


def test_chain_introns(script, tmp_path):
    """A real gene's introns, in reverse order and with their flanks, give back its inner exons."""
    transcripts = read_annotation(EXAMPLE / "annotation.gtf.gz")
    fitting = [
        each
        for each in transcripts
        if each.strand == "+"
        and not each.partial
        and np.diff(each.introns).min(initial=999) >= 200
        and np.diff(each.exons[1:-1]).max(initial=0) <= 380
    ]
    gene = max(fitting, key=lambda each: len(each.cds))
    letters = read_sequences(EXAMPLE / "genome.fa.gz")[gene.chrom]
    rows = [
        f"GENE\t20\t{letters[a - 200 : a]}\t{letters[a:b]}\t{letters[b : b + 200]}\n"
        for a, b in gene.introns[::-1]
    ]
    (tmp_path / "in.tsv").write_text("gene\tchrom\tleft\tintron\tright\n" + "".join(rows))
    files = [tmp_path / "out.fa", tmp_path / "out.gtf"]
    script("chain_introns", tmp_path / "in.tsv", *files).main()
    (chain,), made = read_annotation(files[1]), read_sequences(files[0])["20"]
    assert [made[a:b] for a, b in chain.exons[1:-1]] == [letters[a:b] for a, b in gene.exons[1:-1]]
    protein, real = (
        Seq("".join(text[a:b] for a, b in each.cds)).translate()
        for text, each in ((made, chain), (letters, gene))
    )
    assert len(protein) > 500 and protein in real
