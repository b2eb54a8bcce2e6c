"""`hgsi function` on ARFF files and on users' own formats."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.Data.CodonTable import standard_dna_table
from sklearn.metrics import average_precision_score

from hgsi.cli import main
from hgsi.function import study
from hgsi.function.ontology import read_annotations, read_obo
from hgsi.function.problem import from_annotations
from hgsi.function.proteins import (
    add_symbols,
    read_cds,
    read_features,
    read_proteins,
    sequence_features,
)
from hgsi.section import Section

ARFF = "--train train.arff --valid valid.arff --test test.arff"
TERMS = "--ontology go.obo --annotations terms.tsv"
FASTA, CDS = f"--proteins proteins.fa {TERMS}", f"--cds pairs.tsv {TERMS}"
TABLE = f"--features features.csv {TERMS}"
HEADER = """@RELATION toy
@ATTRIBUTE gc% numeric
@attribute 'cell part' {wall,'inner, deep'}
@ATTRIBUTE class hierarchical 01,01/01,02
@DATA
"""
OBO = """format-version: 1.2
[Term]
id: GO:0005575
[Term]
id: GO:1
name: membrane
is_a: GO:0005575 ! cellular_component
[Term]
id: GO:2
name: pore
alt_id: GO:22
relationship: part_of GO:1 ! membrane
relationship: regulates GO:3
[Term]
id: GO:3
name: nucleus
is_a: GO:0005575
[Term]
id: GO:4
is_obsolete: true
[Typedef]
id: part_of
is_a: overlaps
"""
CODONS = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    """Toy ARFF files, and 40 genes of two isoforms: even ones oily pores, odd ones nuclear."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    for part in ("train", "valid", "test"):
        rows = [
            f"{random.normal(i % 2 * 2):.4f},{random.choice(['wall', '?', repr('inner, deep')])},"
            f"{'01/01' if i % 2 else '02'}\n"
            for i in range(30)
        ]
        Path(f"{part}.arff").write_text(HEADER + "".join(rows))
    fasta, pairs, table = "", "id\tgene\tsymbol\tseq\tlabel\n", "name,gene,oil,kind\n"
    for gene in range(40):
        whole = "M" + "".join(random.choice(list("KRDESG" if gene % 2 else "LIVFAG"), 60))
        for name, protein in [(f"short{gene}", whole[:40]), (f"long{gene}", whole)]:
            bases = "".join(CODONS[residue] for residue in protein)
            fasta += f">{name} pep gene:E{gene} gene_symbol:G{gene}\n{protein}*\n"
            pairs += f"{name}\tE{gene}\tG{gene}\t{bases[:20]}-{bases[20:]}TAA\t\n"
            table += f"{name},G{gene},{protein.count('L') if gene % 7 else 'NA'},{protein[1]}\n"
    terms = "".join(f"G{gene}\tGO:{3 if gene % 2 else 2}\n" for gene in range(36))
    files = {"proteins.fa": fasta, "pairs.tsv": pairs, "features.csv": table, "terms.tsv": terms}
    for name, text in {**files, "go.obo": OBO}.items():
        Path(name).write_text(text)


def run(arguments):
    return main(["function", *arguments.split()])


def printed(capsys):
    return {k: float(v) for k, v in map(str.split, capsys.readouterr().out.splitlines())}


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


@pytest.mark.parametrize("trees", [1, 3])
def test_printed_precision_is_that_of_the_written_scores(capsys, trees):
    assert run(f"{ARFF} -o scores.tsv --trees {trees}") == 0
    scores, summary = pd.read_csv("scores.tsv", sep="\t"), printed(capsys)
    assert list(scores) == ["01", "01/01", "02"]
    truth = [[0, 0, 1], [1, 1, 0]] * 15
    expected = average_precision_score(truth, scores, average="micro")
    assert summary["average_precision"] == pytest.approx(expected, abs=1e-4)
    assert summary["average_precision"] > 0.7
    assert summary["class_frequency_baseline"] == 0.5


def test_test_labels_do_not_reach_the_model(capsys):
    assert run(f"{ARFF} -o labelled.tsv") == 0
    capsys.readouterr()
    edit("test.arff", ",01/01\n", ",?\n")
    edit("test.arff", ",02\n", ",?\n")
    edit("test.arff", "01,01/01,?", "01,01/01,02")
    assert run(f"{ARFF} -o blind.tsv --section section.json") == 0
    assert Path("blind.tsv").read_text() == Path("labelled.tsv").read_text()
    assert "average_precision" not in printed(capsys)


@pytest.mark.parametrize("arguments", [ARFF, FASTA, CDS, TABLE])
def test_line_ends_marks_and_gzip_change_nothing(arguments):
    assert run(f"{arguments} -o plain.tsv") == 0
    for path in map(Path, arguments.split()[1::2]):
        text = "\ufeff" + path.read_text().replace("\n", "\r\n\r\n")
        path.write_bytes(gzip.compress(text.encode()))
    assert run(f"{arguments} -o odd.tsv") == 0
    assert Path("odd.tsv").read_text() == Path("plain.tsv").read_text()


def test_cds_give_predictions_with_base_rates_rules_and_a_section(monkeypatch):
    monkeypatch.setattr(study, "BLOCK", 7)
    assert run(f"{CDS} -o scores.tsv --predictions best.tsv --section out/section.json") == 0
    table = pd.read_csv("best.tsv", sep="\t")
    best = table.drop_duplicates("protein")
    odd = best["gene"].str[1:].astype(int) % 2 == 1
    assert (odd == (best["name"] == "nucleus")).all()
    assert set(best["gene"][best["part"] == "unannotated"]) == {"E36", "E37", "E38", "E39"}
    assert (best["annotated"] == (best["part"] == "test")).all()
    assert best["rule"].str.contains(r"^\w+ [<>] ").all()
    assert (table["rule_contribution"] <= table["score"]).all()

    learnt = set(range(40)) - set(best["gene"].str[1:].astype(int))
    nuclear = np.mean([gene % 2 for gene in learnt])
    assert best["base_rate"][odd].to_numpy() == pytest.approx(nuclear, abs=1e-4)
    scores = pd.read_csv("scores.tsv", sep="\t", index_col="protein")
    assert list(scores.index) == list(best["protein"])
    assert scores.max(axis=1).to_numpy() == pytest.approx(best["score"], abs=1e-4)
    exhibits = Section.load(Path("out/section.json")).exhibits
    assert [Path("out", exhibit.file).is_file() for exhibit in exhibits] == [True, True]


def test_an_annotation_gives_genes_their_symbols():
    proteins = read_cds(Path("pairs.tsv"))
    gene, other = proteins.genes[0][0], list(proteins.genes[-1])
    attributes = f'gene_id "{gene}"; transcript_id "t"; gene_name "TP53";'
    Path("genes.gtf").write_text(f"1\t.\texon\t1\t9\t.\t+\t.\t{attributes}\n")
    add_symbols(proteins, Path("genes.gtf"))
    assert proteins.genes[0][-1] == "TP53" and proteins.genes[-1] == other


def test_cds_and_their_proteins_have_the_same_features():
    translated, given = read_cds(Path("pairs.tsv")), read_proteins(Path("proteins.fa"))
    pd.testing.assert_frame_equal(translated.features, given.features)
    assert translated.genes == given.genes
    features = sequence_features("GGGI")
    assert (features["length"], features["fraction_G"]) == (4, 0.75)
    assert features["hydropathy"] == pytest.approx((3 * -0.4 + 4.5) / 4)


@pytest.mark.parametrize("seed", range(3))
def test_isoforms_and_copies_stay_in_one_part_and_count_once(seed):
    proteins, ontology = read_proteins(Path("proteins.fa")), read_obo(Path("go.obo"))
    proteins.sequences[4] = proteins.sequences[0]
    known = read_annotations(Path("terms.tsv"), ontology)
    table = from_annotations(proteins, ontology, known, 5, seed).proteins
    assert (table.groupby(table["gene"].replace("E2", "E0"))["part"].nunique() == 1).all()
    counted = table[table["counted"]]
    assert counted["protein"].str.startswith("long").all()
    assert counted["part"].value_counts().to_dict() == {"train": 21, "valid": 7, "test": 7}


def test_versions_and_uniprot_isoforms_match_their_annotations():
    names = [name for i in range(20) for name in (f"G{i}.1", f"sp|G{i}-2|NAME_HUMAN")]
    Path("proteins.fa").write_text("".join(f">{n}\nM{'K' * i}\n" for i, n in enumerate(names)))
    ontology = read_obo(Path("go.obo"))
    known = read_annotations(Path("terms.tsv"), ontology)
    parts = from_annotations(
        read_proteins(Path("proteins.fa")), ontology, known, 5, 0
    ).proteins.part
    assert list(parts[::2]) == list(parts[1::2])
    assert set(parts) == {"train", "valid", "test"}


def test_a_few_classes_newer_than_the_ontology_are_skipped(caplog):
    ontology = read_obo(Path("go.obo"))
    expected = read_annotations(Path("terms.tsv"), ontology).classes
    edit("terms.tsv", "G1\t", "G1\tGO:9\nG2\tGO:8\nG1\t")
    assert read_annotations(Path("terms.tsv"), ontology).classes == expected
    assert "line 2: unknown class GO:9. Skipped 2 annotations" in caplog.text


@pytest.mark.parametrize("row", ["{},{}", '"{}";"{}";', "{}\t{}\t", '"{}"\t"{}"', '"{}"  "{}"'])
def test_annotations_as_users_save_them(row):
    ontology = read_obo(Path("go.obo"))
    expected = read_annotations(Path("terms.tsv"), ontology).classes
    pairs = [["gene", "class"], *map(str.split, Path("terms.tsv").read_text().splitlines())]
    Path("terms.tsv").write_text("".join(row.format(*pair) + "\n" for pair in pairs))
    assert read_annotations(Path("terms.tsv"), ontology).classes == expected


@pytest.mark.parametrize(
    ("names", "first", "step"), [("name", 1, 1), ("name", 5, 3), ("orf", 0, 1), ("orf", 1, 1)]
)
def test_row_numbers_are_no_feature(names, first, step):
    expected = read_features(Path("features.csv")).features
    table = pd.read_csv("features.csv").rename(columns={"name": names})
    table.set_axis(first + step * table.index).to_csv("numbered.csv")
    pd.testing.assert_frame_equal(read_features(Path("numbered.csv")).features, expected)


def test_gaf_negations_aliases_and_obsolete_terms():
    rows = [("P1", "ONE", "located_in", "GO:22"), ("P1", "ONE", "NOT|located_in", "GO:3")]
    rows.append(("P2", "TWO", "", "GO:4"))
    gaf = "".join("\t".join(["UniProtKB", *row, *[""] * 12]) + "\n" for row in rows)
    Path("go.gaf").write_text("!gaf-version: 2.2\n" + gaf)
    ontology = read_obo(Path("go.obo"))
    assert read_annotations(Path("go.gaf"), ontology).classes == {"P1": {"GO:2"}, "ONE": {"GO:2"}}
    assert ontology.hierarchy.lineage(["GO:2"]) == {"GO:2", "GO:1", "GO:0005575"}


@pytest.mark.parametrize(
    ("arguments", "name", "old", "new", "message"),
    [
        (ARFF, "train.arff", "01,01/01,02", "root/a,a/b,b/a", ", line 4: cycle of classes"),
        (ARFF, "test.arff", "@DATA\n", "@DATA\n1,wall,03\n", ", line 6: unknown class 03"),
        (ARFF, "test.arff", "@DATA\n", "@DATA\n1,02\n", ", line 6: 2 fields, not 3"),
        (ARFF, "test.arff", "@DATA\n", "@DATA\ninf,wall,02\n", ", line 6: gc% 'inf' is not a"),
        (ARFF, "test.arff", "@DATA\n", "@DATA\n1,roof,02\n", ", line 6: cell part 'roof' is not"),
        (ARFF, "test.arff", "@DATA\n", "", " is not ARFF"),
        (ARFF, "valid.arff", "gc%", "at%", " and train.arff declare different attributes"),
        (ARFF, "valid.arff", "01,01/01,", "01,01/01,03,", " and train.arff declare different cl"),
        (ARFF, "train.arff", "hierarchical", "string", ": the last attribute must"),
        (FASTA, "go.obo", "name: membrane", "is_a: GO:2", ": cycle of classes"),
        (FASTA, "go.obo", "name: membrane", "is_a: GO:9", ", line 6: unknown class GO:9"),
        (FASTA, "go.obo", "[Term]", "[Other]", " is not an OBO ontology"),
        (FASTA, "terms.tsv", "GO:3", "GO:9", ", line 2: unknown class GO:9"),
        (TABLE, "features.csv", "name,gene,oil,kind\n", "", " needs a header"),
        (FASTA, "terms.tsv", "G1\tGO:3", "G1", ", line 2: 1 fields"),
        (FASTA, "terms.tsv", "\nG", "\nH", " annotates 1 of these genes"),
        (f"{FASTA} --fewest-members 99", "terms.tsv", "", "", ": no class has 99"),
        (FASTA, "proteins.fa", "G0\nM", "G0\n-", ": short0 holds '-'"),
        (FASTA, "proteins.fa", ">short0 ", ">void\nXX\n>short0 ", ": void has no known"),
        (CDS, "pairs.tsv", "TAA\t", "TA\t", ", line 2: seq 'ATG"),
        (CDS, "pairs.tsv", "\tgene", "\tlocus", ", line 1: no column is named gene"),
        (TABLE, "features.csv", "long0,G0,NA", "long0,G0,1o", ", line 3: oil '1o' is not a"),
        (TABLE, "features.csv", "long0,", "short0,", ", line 3: name 'short0' is listed twice"),
    ],
)
def test_bad_input_is_named_and_leaves_no_output(capsys, arguments, name, old, new, message):
    edit(name, old, new)
    assert run(f"{arguments} -o scores.tsv") == 1
    assert name + message in capsys.readouterr().err
    assert not Path("scores.tsv").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nACGT\n", "holds nucleotides"),
        (">a gene=G0\nMKV\n", "annotates 1 of these genes"),
        ("".join(f">{n}\nM\n" for n in range(500_001)), "limit of 500,000 proteins"),
    ],
    ids=["dna", "single", "too many"],
)
def test_unusable_fasta_is_refused(capsys, text, message):
    Path("proteins.fa").write_text(text)
    assert run(FASTA) == 1
    assert message in capsys.readouterr().err


def test_inputs_of_both_kinds_are_refused(capsys):
    assert run(f"{ARFF} {FASTA}") == 2
    assert "Give --train" in capsys.readouterr().err


def test_one_tree_on_eisen_funcat(shared, capsys):
    files = [
        f"--{part}={shared}/function/eisen_FUN.{part}.arff.gz"
        for part in ("train", "valid", "test")
    ]
    assert main(["function", *files, "-o", "scores.tsv"]) == 0
    summary = printed(capsys)
    assert summary["average_precision"] >= 0.245
    assert summary["class_frequency_baseline"] == pytest.approx(0.158, abs=0.001)
    assert pd.read_csv("scores.tsv", sep="\t").shape == (837, 461)
