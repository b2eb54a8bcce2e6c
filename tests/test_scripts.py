"""The scripts, at a tiny size. `make test-cluster` runs test_cluster.py."""

import gzip
import importlib
import sys

import pytest
from helpers import EXAMPLE, ROOT, read_sequences, succeed
from variants_support import WEAK_DONOR, CodingGene, use_toy_model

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
