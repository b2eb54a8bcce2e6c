"""Formats, pipes, the other outputs, and splitting the work."""

import gzip
import io
import subprocess
import sys
import tracemalloc

import pandas as pd
import pysam
import pysam.bcftools
import pytest
import yaml
from helpers import read_table
from variants_support import COLUMNS, parse, three_exons, use_toy_model, write_gtf

from hgsi.cli import main
from hgsi.variants import scorer

HEADER = f"""##fileformat=VCFv4.2
##contig=<ID=1>
##INFO=<ID=AF,Number=A,Type=Float,Description="Fréquence">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
{COLUMNS}\tFORMAT\tmother\tchild
"""
RECORDS = """1\t421\trs1\tG\tA,*\t50\tPASS\tAF=0.5,0.25\tGT\t0|1\t1/2
1\t201\t.\tG\tC\t.\t.\t.\tGT\t./.\t1
1\t1001\t.\tA\tC\t.\t.\t.\tGT\t0/0\t0/1
"""


@pytest.fixture
def world(tmp_path, monkeypatch):
    use_toy_model(monkeypatch)
    world = three_exons(tmp_path)
    world.source.write_text(HEADER + RECORDS, "utf-8")
    return world


def calls(path):
    """What htslib makes of a file."""
    level = pysam.set_verbosity(0)
    with pysam.VariantFile(str(path)) as file:
        found = [
            (r.pos, r.alts, r.info["HGSI"], [sample["GT"] for sample in r.samples.values()])
            for r in file
        ]
    pysam.set_verbosity(level)
    return found


def convert(world, kind):
    path = world.source.with_name(f"in.{kind}")
    pysam.bcftools.view(f"-O{kind}", "-o", str(path), str(world.source), catch_stdout=False)
    return path


def test_all_else_is_untouched_however_it_was_saved(world):
    record = "1\t201\té\tG\tA\t50.00\tq10\tAF=0.123456789;NEW;HGSI_X=1\tGT:XX\t0|1:1.50\t.".encode()
    header = HEADER.replace("##contig=<ID=1>\n", "").encode()
    world.source.write_bytes(b"\xef\xbb\xbf" + (header + record + b"\n\n").replace(b"\n", b"\r\n"))
    assert world.run("--no-events") == 0
    lines = world.output.read_bytes().split(b"\n")
    scores = b";HGSI=A|ONE|0.00|0.00|0.00|1.00|0|0|0|-1;HGSI_MAX=1.00"
    assert lines[-2] == record.replace(b"X=1", b"X=1" + scores)
    assert [line for line in lines[:-2] if b"HGSI" not in line] == header.splitlines()
    bcf = world.output.with_suffix(".bcf")
    assert world.run("-O", bcf) == 0
    assert calls(bcf) == calls(world.output)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"), [("v", "out.bcf"), ("z", "out.vcf"), ("b", "out.vcf.gz"), ("u", "out.bcf")]
)
def test_formats(world, monkeypatch, kind, name, piped):
    assert world.run() == 0
    expected = calls(world.output)
    assert [position for position, *_ in expected] == [421, 201, 1001]
    source, output = convert(world, kind), world.output.with_name(name)
    stream = io.BufferedReader(io.BytesIO(source.read_bytes()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert world.run("-I", "-" if piped else source, "-O", output) == 0
    assert calls(output) == expected
    with pysam.HFile(str(output)) as file:
        assert (file.read(14)[-2:] == b"BC") == (name != "out.vcf")


def test_an_earlier_run_is_replaced(world, tmp_path):
    assert world.run("-D0", "-O", tmp_path / "first.vcf") == 0
    assert world.run("-I", tmp_path / "first.vcf", "-O", tmp_path / "second.vcf") == 0
    assert world.run() == 0
    assert (tmp_path / "second.vcf").read_bytes() == world.output.read_bytes()


def test_bcftools_filters_on_the_maximum(world):
    assert world.run() == 0
    kept = pysam.bcftools.query("-i", "HGSI_MAX>=0.5", "-f", "%POS\n", str(world.output))
    assert kept.split() == ["421", "201"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a VCF"),
        (RECORDS.encode(), "not a VCF"),
        ((HEADER + RECORDS[:-9]).encode(), "line 8: expected 11 columns"),
        ((HEADER + RECORDS.replace("201", "2e2")).encode(), "line 7"),
        (gzip.compress((HEADER + RECORDS).encode())[:-20], "cut short"),
        (b"BCF\2\2nonsense", "damaged BCF"),
    ],
)
def test_bad_input_fails_and_leaves_the_old_output(world, capsys, content, message):
    world.source.write_bytes(content)
    world.output.write_text("old")
    assert world.run() == 1
    assert message in capsys.readouterr().err
    assert world.output.read_text() == "old"


def test_bgzip_cut_between_blocks_fails(world, capsys):
    source = convert(world, "z")
    source.write_bytes(source.read_bytes()[:-28])
    assert world.run("-I", source) == 1
    assert "cut short" in capsys.readouterr().err


def test_conflicting_options_are_refused(world, tmp_path):
    assert world.run("-O", world.source) == 2
    assert world.run("--table", world.output) == 2
    assert world.run("--saturate", "1:1-5") == 2
    assert world.run("-D5000") == 2
    assert world.run("--vep", tmp_path / "vep") == 1


def test_no_records_give_a_header(world):
    world.source.write_text(HEADER, "utf-8")
    assert world.run() == 0
    assert world.output.read_text("utf-8").endswith("mother\tchild\n")


def test_the_table_has_probabilities(world, tmp_path):
    world.score((203, "A", "G,*"), options=["--table", tmp_path / "out.tsv"])
    scored, skipped = read_table(tmp_path / "out.tsv").to_dicts()
    columns = ["alt", "symbol", "ds_dl", "dp_dl", "ref_dl", "alt_dl"]
    assert [scored[name] for name in columns] == ["G", "ONE", "0.4000", "-3", "1.0000", "0.6000"]
    assert (skipped["reason"], skipped["ds_max"]) == ("spanning_deletion", ".")


def test_the_vep_layout(world, tmp_path, monkeypatch):
    use_toy_model(monkeypatch, as_spliceai=True)
    variants = [(421, "G", "A,C"), (200, "cg", "ca"), (201, "G", "A"), (203, "AA", "A")]
    variants += [(1004, "TTT", "T"), (1001, "ATTTTT", "ATTT"), (1006, "T", "TT"), (201, "G", "*")]
    world.score(*variants, options=["--vep", tmp_path / "vep"])
    found = {}
    for kind in ("snv", "indel"):
        path = str(tmp_path / f"vep.{kind}.vcf.gz")
        with pysam.TabixFile(path) as file:
            assert "SpliceAIv1.3.1" in "".join(file.header)
            rows = parse("\n".join(file.fetch("1", 0, 2000)))
        assert all(list(row.info) == ["SpliceAI"] for row in rows)
        assert all(row.entries[0].allele == row.fields[4] for row in rows)
        found[kind] = [(int(row.fields[1]), *row.fields[3:5], row.changes) for row in rows]
    first, second = {"DL": (1, 200)}, {"DL": (1, 420)}
    assert found == {
        "snv": [(201, "G", "A", first), (421, "G", "A", second), (421, "G", "C", second)],
        "indel": [
            *((200, "CG", "CA", first), (202, "TA", "T", first), (203, "AA", "A", first)),
            *((1001, "A", "AT", {}), (1001, "ATT", "A", {}), (1001, "ATTTTT", "ATTT", {})),
            *((1004, "TTT", "T", {}), (1006, "T", "TT", {})),
        ],
    }


@pytest.mark.parametrize("order", [1, -1])
def test_vep_gets_the_highest_of_genes_that_share_a_symbol(world, tmp_path, monkeypatch, order):
    use_toy_model(monkeypatch, as_spliceai=True)
    ends = {"blind": 203, "seeing": 300}  # the first gene ends inside the donor's motif
    genes = [
        ([(101, end)], f'gene_id "{name}"; transcript_id "{name}"; gene_name "ONE";')
        for name, end in ends.items()
    ]
    gtf = write_gtf(tmp_path, *genes[::order])
    world.score((201, "G", "A"), options=["-A", gtf, "--vep", tmp_path / "vep"])
    (row,) = parse(gzip.decompress((tmp_path / "vep.snv.vcf.gz").read_bytes()).decode())
    assert row.changes == {"DL": (1, 200)}


def test_bcf_keeps_every_record_whole(world, tmp_path):
    declared = '##INFO=<ID=END,Number=1,Type=Integer,Description="">\n'
    with_ends = ["1\t201\t.\tG\t<TRA>\t.\t.\tCHR2=2;END=50", "1\t202\t.\tTAA\tT\t.\tlow\tEND=204"]
    without = ["1\t201\t.\tG\tA,<*>\t.\t.\t.", "2\t5\t.\tT\tA\t.\t.\tFLAG"]
    for header, records in ((declared, with_ends), ("", without)):
        world.source.write_text("\n".join([f"##fileformat=VCFv4.2\n{header}{COLUMNS}", *records]))
        assert world.run("-O", tmp_path / "out.bcf", "--no-events") == 0
        viewed = pysam.bcftools.view("-H", str(tmp_path / "out.bcf"))
        assert world.run("-I", tmp_path / "out.bcf") == 0
        for text in (viewed, world.output.read_text()):
            for row, record in zip(parse(text), records, strict=True):
                theirs = [item for item in row.fields[7].split(";") if not item.startswith("HGSI")]
                assert "\t".join([*row.fields[:7], ";".join(theirs) or "."]) == record


def test_a_vcf_saved_by_a_spreadsheet_gives_the_clean_result(world, tmp_path):
    assert world.run() == 0
    clean = world.output.read_bytes()
    with world.source.open("w", encoding="utf-8", newline="") as file:
        for line in (HEADER + RECORDS).splitlines():
            cells = [*line.split("\t"), *[""] * 12][:12]
            quoted = ['"{}"'.format(c.replace('"', '""')) if "," in c else c for c in cells]
            file.write("\t".join(quoted) + "\r\n")
    assert world.run() == 0
    assert world.output.read_bytes() == clean


def test_an_output_holds_what_its_name_says(world, tmp_path):
    assert world.run("-O", tmp_path / "out.tsv", "--table", tmp_path / "out.csv") == 0
    tabs, commas = (pd.read_csv(tmp_path / f"out.{k}sv", sep=s) for k, s in ("t\t", "c,"))
    assert list(tabs["POS"]) == [421, 421, 201, 1001] and tabs.equals(commas)
    assert world.run("-O", tmp_path / "out.bed") == world.run("--table", tmp_path / "t.vcf") == 2


def test_a_spreadsheet_runs_no_id_as_a_formula(world, tmp_path):
    world.source.write_text(HEADER + RECORDS.replace("rs1", "=1+1"), "utf-8")
    assert world.run("-O", tmp_path / "out.tsv") == 0
    assert read_table(tmp_path / "out.tsv")["id"][0] == "'=1+1"


def test_parts_merge_to_the_whole(world, tmp_path, fail):
    # A part of the file may hold only contigs that the genome lacks, or nothing.
    world.source.write_text(HEADER + RECORDS + "decoy" + RECORDS.splitlines()[1][1:], "utf-8")
    parts = [str(tmp_path / f"{number}.vcf.gz") for number in range(1, 6)]
    for number, part in enumerate(parts, 1):
        assert world.run("--part", f"{number}/5", "-O", part) == 0
    merged = tmp_path / "merged.vcf"
    assert "part 2/5 is missing" in fail("merge-variants", parts[0], *parts[2:], "-o", merged)
    assert "part 3/5 is given twice" in fail("merge-variants", *parts, parts[2], "-o", merged)
    assert world.run("--part", "1/2") == 0
    assert "one of 2" in fail("merge-variants", *parts[1:], world.output, "-o", merged)
    assert main(["merge-variants", *parts[::-1], "-o", str(merged)]) == 0
    assert world.run() == 0
    assert merged.read_bytes() == world.output.read_bytes()
    assert world.run("-D9") == 0
    assert main(["merge-variants", parts[0], str(world.output), "-o", str(merged)]) == 1
    world.score((201, "G", "A"))
    assert main(["merge-variants", parts[0], str(world.output), "-o", str(merged)]) == 1


def test_memory_is_flat(world, monkeypatch):
    monkeypatch.setattr(scorer, "BATCH_BYTES", 100_000)
    peaks = []
    for count in (1, 1000, 10_000):
        world.write((201, "G", "A"), *[(50, world.at(50), "G")] * count)
        tracemalloc.start()
        assert world.run() == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 200_000


def test_the_workflow_scores_and_joins_files_in_order(world, tmp_path):
    other = tmp_path / "it's more.vcf"
    other.write_text(HEADER + RECORDS.splitlines()[1], "utf-8")
    settings = {"vcfs": {"trio": [str(world.source), str(other)]}, "parts": 1, "distance": 9}
    files = {"genome": str(world.fasta), "annotation": str(world.table)}
    (tmp_path / "config.yaml").write_text(yaml.dump({**files, "variants": settings}))
    command = ["workflow", "variants", "--cores=1", "--configfile", "config.yaml"]
    subprocess.run([sys.executable, "-m", "hgsi", *command], cwd=tmp_path, check=True)
    merged = tmp_path / "results/variants/trio.vcf.gz"
    assert [position for position, *_ in calls(merged)] == [421, 201, 1001, 201]
    assert b"distance=9;" in gzip.decompress(merged.read_bytes())
