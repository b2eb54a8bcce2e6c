import re

import pytest
from helpers import random_dna, read_table
from matplotlib.text import Text
from variants_support import (
    DONOR,
    WEAK_DONOR,
    CodingGene,
    World,
    planted,
    reverse_complement,
    three_exons,
    toy_scorer,
    use_toy_model,
)

from hgsi.cli import main


def explain(world, subject, *options):
    """The figure, and each base's row of the mutagenesis."""
    figure, table = world.output.with_suffix(".svg"), world.output.with_suffix(".tsv")
    files = [*world.files, f"--output={figure}", f"--table={table}"]
    assert main(["explain", subject, *files, "--flank=8", *options]) == 0
    return figure.read_text(), read_table(table).to_dicts()


def drivers(rows):
    chosen = [row for row in rows if float(row["importance"]) > 0.1]
    return int(chosen[0]["offset"]), "".join(row["base"] for row in chosen)


@pytest.mark.parametrize(
    ("subject", "summary", "expected"),
    [
        ("chr1:201:G:A", "donor at 200, loss 1.00 (REF 1.00, ALT 0.00)", (1, DONOR)),
        ("1-218-G-A", "donor at 215, gain 0.40 (REF 0.60, ALT 1.00)", (1, DONOR)),
        ("1:230:N:G", "donor at 215, loss 0.00 (REF 0.60, ALT 0.60)", (1, WEAK_DONOR)),
        ("1:401", "acceptor at 401, probability 1.00", (-6, "TTTCAG")),
        (f"1:1,000:C>CTC{DONOR}T", "donor at 1,000, gain 1.00", (1, DONOR)),
    ],
)
def test_mutagenesis_finds_the_motif(tmp_path, monkeypatch, capsys, subject, summary, expected):
    use_toy_model(monkeypatch)
    figure, rows = explain(three_exons(tmp_path), subject)
    assert summary in capsys.readouterr().err
    assert summary in figure
    assert len(rows) == 17
    assert drivers(rows) == expected


@pytest.mark.parametrize("as_spliceai", [False, True])
def test_the_minus_strand_reads_five_prime_to_three(tmp_path, monkeypatch, capsys, as_spliceai):
    use_toy_model(monkeypatch, as_spliceai)
    bases = planted(300, {101: reverse_complement("CAGTACCAGT")})
    genes = [("PLUS", "1", "+", [(1, 300)]), ("MINUS", "1", "-", [(1, 300)])]
    _, rows = explain(World(tmp_path, {"1": bases}, genes), "1:103:TGG:T")
    assert re.match(r"MINUS (.*\n)+Site: donor at 109, gain 1.00", capsys.readouterr().err)
    assert drivers(rows) == (1, DONOR)
    assert [float(rows[8 + 3][letter]) for letter in "acgt"] == [1, 0, 0.6, 0]


def test_the_shipped_model_mutates_the_site_that_it_reported(tmp_path, capsys):
    left, right = random_dna(1500) + "CCTCTTTCTCTTTCTTTTCCCT", "CAGGTGGAA" + random_dna(1500, 1)
    world = World(tmp_path, {"1": left + right}, [("ONE", "1", "+", [(1, 3000)])])
    _, rows = explain(world, f"1:{len(left) - 3}:C:C{'T' * 7}")
    summary, (site,) = capsys.readouterr().err, [row for row in rows if row["offset"] == "0"]
    haplotype = "ALT" if ", gain" in summary else "REF"
    reported = float(summary.split(f"{haplotype} ")[1][:4])
    assert float(site[site["base"].lower()]) == pytest.approx(reported, abs=0.0051)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


@pytest.mark.parametrize("strand", "+-")
def test_the_figure_is_fit_for_a_report(tmp_path, strand):
    gene = CodingGene(tmp_path, strand, {1011: WEAK_DONOR})
    explanation = toy_scorer(gene).explain("FIVE:c.191+3A>C", flank=8)
    figure = explanation.figure()
    assert figure.texts[0].get_text().startswith("FIVE c.191+3A>C: Exon 3 is spliced at a cryptic")
    shown = texts(figure)
    assert {"Exon 2", "Exon 3", "Exon 4", "c.102", "c.191", "c.191+90", "variant"} <= set(shown)
    assert {"1.00", "0.60"} <= set(shown)
    assert any("transcript ENST01.3 of coding.gtf" in text for text in shown)
    left, right = explanation.window
    start, end = explanation.prediction.premrna.exons[2]
    assert left < start and end + 90 < right
    rows = explanation.sites.query("SITE == 'donor' and HGVS.str.startswith('c.191')")
    assert rows[["HGVS", "REF", "ALT"]].to_numpy().tolist() == [
        ["c.191", 1, 0],
        ["c.191+90", 0.6, 0.6],
    ]


@pytest.mark.parametrize("edit", [(400, 1000, ""), (1000, 1000, "CAT" * 40), (100, 104, "G")])
def test_any_allele_can_be_drawn(tmp_path, edit):
    gene = CodingGene(tmp_path, "-")
    explanation = toy_scorer(gene).explain(gene.name(*edit), flank=2)
    assert explanation.summary[0][:12] in explanation.figure().texts[0].get_text()


def test_a_coding_gene_comes_first_and_its_name_stays_text(tmp_path, monkeypatch, capsys):
    use_toy_model(monkeypatch)
    gene = CodingGene(tmp_path, "+", {1301: reverse_complement(DONOR)})
    antisense = '1\t.\texon\t1\t2200\t.\t-\t.\tgene_id "AS"; transcript_id "a";\n'
    gene.gtf.write_text(antisense + gene.gtf.read_text().replace("FIVE", "$\\bad{$"))
    sites = tmp_path / "sites.csv"
    figure, _ = explain(gene.world, gene.name(1306, 1307, "A"), f"--sites={sites}")
    assert capsys.readouterr().err.startswith("$\\bad{$ c.192-215C>A: ")
    assert "$\\bad{$ c.192-215C" in figure
    assert "acceptor,1522,c.192,0,1.0000,1.0000" in sites.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rs123"], "expected a name such as"),
        (["2:5"], "no contig 2"),
        (["1:201:C:A"], "ref_mismatch. the genome has G there, not C"),
        (["1:50"], "in no gene"),
        (["1:201", "--gene=TWO"], "in ONE, not TWO"),
    ],
)
def test_bad_subjects_are_named(tmp_path, monkeypatch, capsys, arguments, message):
    use_toy_model(monkeypatch)
    figure = tmp_path / "out.png"
    assert main(["explain", *arguments, *three_exons(tmp_path).files, "-o", str(figure)]) == 1
    assert message in capsys.readouterr().err
    assert not figure.exists()
