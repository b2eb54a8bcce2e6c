"""The faults that users report in other tools, on a model whose scores are known by hand."""

import hashlib

import pytest
import torch
from variants_support import (
    ACCEPTOR,
    DONOR,
    Motifs,
    World,
    parse,
    planted,
    reverse_complement,
    three_exons,
    use_toy_model,
    write_gtf,
)

from hgsi.cli import main
from hgsi.models import loading
from hgsi.models.model import Model
from hgsi.variants.alleles import LONGEST

LOSS_AT_200 = {"DL": (1, 200)}


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    use_toy_model(monkeypatch)


@pytest.fixture
def world(tmp_path):
    return three_exons(tmp_path)


def one_gene(folder, pieces, strand="+"):
    return World(folder, {"1": planted(500, pieces)}, [("ONE", "1", strand, [(1, 500)])])


def test_the_ten_fields(world):
    (row,) = world.score((203, "A", "G"), options=["--no-events"])
    assert row.fields[7] == "HGSI=G|ONE|0.00|0.00|0.00|0.40|0|0|0|-3;HGSI_MAX=0.40"


def test_spelling_does_not_change_the_score(world):
    rows = world.score((201, "G", "A"), (200, "CG", "CA"), (199, "CCGTA", "CCATA"))
    assert [row.changes for row in rows] == [LOSS_AT_200] * 3


def test_a_site_that_survives_in_a_repeat_is_neither_lost_nor_gained(tmp_path):
    world = one_gene(tmp_path, {100: f"ACGGG{DONOR}"})  # the run of G ends in the donor's first
    deletions = [(at, world.at(at, 2), world.at(at)) for at in range(101, 105)]
    copies = [(at, world.at(at), world.at(at) + "G") for at in range(101, 106)]
    assert [row.changes for row in world.score(*deletions, *copies)] == [{}] * 9


def test_sites_in_a_repeat_pair_off_one_to_one(tmp_path):
    unit = f"CA{DONOR}TC"
    world = one_gene(tmp_path, {100: f"A{unit}{unit}A"})
    deletions = [(at, world.at(at, 11), world.at(at)) for at in range(100, 111)]
    copies = [
        (at, world.at(at), world.at(at) + (unit * 3)[at - 100 :][:10]) for at in (100, 104, 120)
    ]
    changes = [row.changes for row in world.score(*deletions, *copies)]
    assert changes == [{"DL": (1, 102)}] * 11 + [{"DG": (1, 100)}] * 3


@pytest.mark.parametrize("copied", [60, 9000])
def test_a_duplicated_exon_is_gained(world, copied):
    (row,) = world.score((380, world.at(380), world.at(380, 1 + copied)))
    assert {kind: delta for kind, (delta, _) in row.changes.items()} == {"AG": 1, "DG": 1}


def test_a_site_that_no_placement_saves_is_lost(world):
    rows = world.score((202, "TA", "T"), (203, "AA", "A"), (202, "T", "TA"), (204, "A", "AA"))
    assert [row.changes for row in rows] == [LOSS_AT_200] * 4


def test_mnvs_delins_and_padded_alleles_are_scored(world):
    mnv, delins, longer, padded = world.score(
        (201, "GT", "CA"),
        (201, "GTA", "C"),
        (201, "GT", "AAACC"),
        (1001, "ATTTTT", "AT"),
    )
    assert mnv.changes == LOSS_AT_200
    assert delins.changes == longer.changes == LOSS_AT_200
    assert padded.changes == {}


def test_equal_lengths_compare_base_by_base(tmp_path):
    (row,) = one_gene(tmp_path, {100: f"{DONOR}CC"}).score((100, f"{DONOR}CC", f"CC{DONOR}"))
    assert row.changes == {"DL": (1, 99), "DG": (1, 101)}


def test_a_deleted_site_is_lost_and_an_inserted_one_is_its_anchors(world):
    deleted, inserted = world.score((400, "GC", "G"), (1000, "C", f"CTC{DONOR}T"))
    assert deleted.changes == {"AL": (1, 401), "AG": (1, 402)}
    assert inserted.changes == {"DG": (1, 1000)}


@pytest.mark.parametrize(("as_spliceai", "changes"), [(False, 0), (True, 2)])
def test_only_spliceai_anchors_a_minus_strand_insertion_on_the_left(
    tmp_path, monkeypatch, as_spliceai, changes
):
    use_toy_model(monkeypatch, as_spliceai)
    world = one_gene(tmp_path, {100: reverse_complement(f"CC{DONOR}")}, "-")
    (row,) = world.score((105, "C", "CAA"))
    assert len(row.changes) == changes


def test_long_deletions_are_searched_beyond_both_ends(world):
    def deletion(first, last):
        return first - 1, world.at(first - 1, last - first + 2), world.at(first - 1)

    far_end, harmless, longest, too_long = world.score(
        deletion(3200, 6003),
        deletion(3200, 5970),
        deletion(7000, 7000 + LONGEST - 50),
        deletion(7000, 7000 + LONGEST),
    )
    assert far_end.changes == {"DL": (0.6, 6000)}
    assert harmless.changes == longest.changes == {}
    assert too_long.info == {"HGSI_REASON": "too_long"}
    (reaching,) = world.score(deletion(250, 398), options=["-D5"])
    assert reaching.changes == {"AL": (1, 401)}


@pytest.mark.parametrize(("distance", "changes"), [(5, {}), (6, LOSS_AT_200), (4999, LOSS_AT_200)])
def test_the_distance_is_inclusive(world, distance, changes):
    (row,) = world.score((206, "T", "C"), options=["-D", distance])
    assert row.changes == changes


def test_masking_comes_before_the_maximum_and_uses_every_site(tmp_path):
    pieces = {101: "GTGAGT", 121: DONOR, 141: "GTCAGT", 161: "GTCAGT"}
    exons = [(1, 100), (119, 140), (300, 500)]
    world = World(tmp_path, {"1": planted(500, pieces)}, [("ONE", "1", "+", exons)])

    def changed(first, last, letters):
        bases = [letters.get(at, world.at(at)) for at in range(first, last + 1)]
        return first, world.at(first, last - first + 1), "".join(bases)

    variants = changed(101, 121, {101: "C", 121: "C"}), changed(143, 163, {143: "A", 163: "G"})
    unmasked, masked = (world.score(*variants, options=["-M", mask]) for mask in (0, 1))
    assert [row.changes for row in unmasked] == [{"DL": (1, 120)}, {"DG": (1, 140)}]
    assert [row.changes for row in masked] == [{"DL": (0.6, 100)}, {"DG": (0.6, 160)}]


def test_an_annotated_acceptor_does_not_mask_a_donor(tmp_path):
    exons = [(1, 50), (100, 500)]
    world = World(tmp_path, {"1": planted(500, {101: "GTCAGT"})}, [("ONE", "1", "+", exons)])
    (row,) = world.score((103, "C", "A"), options=["-M1"])
    assert row.changes == {"DG": (1, 100)}


def test_contig_names_resolve_and_keep_their_spelling(tmp_path):
    bases = planted(300, {101: DONOR})
    genes = [("ONE", "1", "+", [(1, 300)]), ("MITO", "chrM", "+", [(1, 300)])]
    world = World(tmp_path, {"chr1": bases, "MT": bases}, genes)
    names = ["1", "chr1", "M", "chrM", "MT", "decoy"]
    *rows, stray = world.score(*((name, 101, "G", "A") for name in names))
    assert [row.fields[0] for row in [*rows, stray]] == names
    assert [row.changes for row in rows] == [{"DL": (1, 100)}] * 5
    assert stray.info == {"HGSI_REASON": "unknown_contig"}


def test_contigs_that_match_nothing_fail(world, capsys):
    world.write(("scaffold", 201, "G", "A"))
    assert world.run() == 1
    assert "no contig of the VCF (scaffold" in capsys.readouterr().err
    world.table.write_text(world.table.read_text().replace("\t1\t", "\tI\t"))
    assert world.run() == 1
    assert "no contig in common" in capsys.readouterr().err
    assert not world.output.exists()


def test_a_mismatch_has_a_reason_and_a_wrong_build_fails(world, tmp_path, capsys):
    *_, wrong, beyond = world.score(*[(201, "G", "A")] * 20, (201, "C", "A"), (40_000, "C", "A"))
    assert wrong.info == beyond.info == {"HGSI_REASON": "ref_mismatch"}
    world.output.unlink()
    world.write(*((at, world.at(at + 77), "G") for at in range(2000, 2040)))
    for options in ([], ["--part=1/40"]):
        assert world.run("--table", tmp_path / "out.tsv", *options) == 1
        assert "different builds" in capsys.readouterr().err
        assert not list(tmp_path.glob("out*"))


def test_case_is_folded_and_other_letters_are_unknown(tmp_path):
    pieces = {101: DONOR.lower(), 201: "GTRAGT", 295: "TTTAAGC", 400: "N" * 40}
    lower, ambiguous, resolved, not_c, gap = one_gene(tmp_path, pieces).score(
        (101, "g", "a"), (103, "A", "R"), (203, "G", "A"), (298, "A", "R"), (420, "A", "C")
    )
    assert lower.changes == ambiguous.changes == {"DL": (1, 100)}
    assert resolved.changes == {"DG": (1, 200)}
    assert not_c.changes == {}
    assert gap.info == {"HGSI_REASON": "no_sequence"}


def test_every_allele_has_a_score_or_a_reason(world, capsys):
    alts = "*,<DEL>,A,G]2:5],.G,G,-,C"
    row, outside, bare = world.score((201, "G", alts), (50, world.at(50), "G"), (201, "G", "."))
    reasons = "spanning_deletion,symbolic,.,breakend,breakend,no_change,invalid_allele,."
    assert row.info["HGSI_REASON"] == reasons
    assert row.info["HGSI_MAX"] == ".,.,1.00,.,.,.,.,1.00"
    assert [entry.allele for entry in row.entries] == ["A", "C"]
    assert outside.info == {"HGSI_REASON": "no_gene"}
    assert bare.fields[7] == "."
    summary = capsys.readouterr().err
    assert "Records: 3. Alleles scored: 2. Not scored: 7.\n  breakend: 2\n" in summary


def test_contig_ends_are_scored(tmp_path):
    world = one_gene(tmp_path, {1: f"C{DONOR}", 494: f"{ACCEPTOR}C"})
    first, deleted, last = world.score((2, "G", "A"), (1, "CG", "G"), (499, "GC", "G"))
    assert first.changes["DL"] == deleted.changes["DL"] == (1, 1)
    assert last.changes["AL"] == (1, 500)


def test_overlapping_genes_are_independent(tmp_path):
    genes = [
        ("INNER", "1", "+", [(150, 200), (250, 300)]),
        ("MINUS", "1", "-", [(1, 500)]),
        ("OUTER", "1", "+", [(1, 500)]),
    ]
    world = World(tmp_path, {"1": planted(500, {201: DONOR})}, genes)
    both, spanning = world.score(
        (201, "G", "A,C"), (120, world.at(120, 85), world.at(120)), options=["-M1"]
    )
    expected = [("INNER", 1), ("MINUS", 0), ("OUTER", 0)]
    assert [(e.allele, e.symbol, e.deltas[3]) for e in both.entries] == [
        (alt, *each) for alt in "AC" for each in expected
    ]
    assert [(entry.symbol, entry.deltas[3]) for entry in spanning.entries] == expected


def test_a_gene_has_one_entry_masked_by_its_chosen_transcript(world, tmp_path):
    isoforms = {"main": [(101, 200), (601, 700)], "minor": [(101, 215), (601, 900)]}
    tags = {"main": 'tag "MANE_Select";', "minor": ""}
    gtf = write_gtf(
        tmp_path,
        *((exons, f'gene_id "g"; transcript_id "{name}"; gene_name "A|B, C=1"; {tags[name]}')
          for name, exons in isoforms.items()),
    )  # fmt: skip
    variants = (201, "G", "A"), (216, "G", "A"), (218, "G", "A"), (850, world.at(850), "G")
    rows = world.score(*variants, options=["-M1", "-A", gtf])
    assert [row.changes for row in rows] == [LOSS_AT_200, {}, {"DG": (0.4, 215)}, {}]
    assert rows[0].entries[0].symbol == "A%7CB%2C%20C%3D1"
    (tmp_path / "chosen.csv").write_text("Gene,Transcript\nG,minor\n")
    rows = world.score(
        *variants, options=["-M1", "-A", gtf, "--transcripts", tmp_path / "chosen.csv"]
    )
    assert [row.changes for row in rows] == [{}, {"DL": (0.6, 215)}, {}, {}]


def test_an_entry_has_the_symbol_of_the_transcripts_at_the_variant(world, tmp_path):
    gtf = write_gtf(
        tmp_path,
        ([(101, 300)], 'gene_id "MSTRG.1"; transcript_id "a"; gene_name "LEFT";'),
        ([(101, 700)], 'gene_id "MSTRG.1"; transcript_id "MSTRG.1.2";'),
        ([(401, 700)], 'gene_id "MSTRG.1"; transcript_id "b"; gene_name "RIGHT";'),
    )
    rows = world.score(*((at, world.at(at), "N") for at in (201, 350, 421)), options=["-A", gtf])
    symbols = [[entry.symbol for entry in row.entries] for row in rows]
    assert symbols == [["LEFT"], ["MSTRG.1"], ["RIGHT"]]


def test_a_tables_own_start_and_end_bound_the_gene(tmp_path, monkeypatch):
    use_toy_model(monkeypatch, as_spliceai=True)  # which reads N beyond the gene
    world = World(tmp_path, {"1": planted(500, {201: DONOR})}, [("ONE", "1", "+", [(50, 203)])])
    variants = (201, "G", "A"), (300, world.at(300), "G")
    cut, outside = world.score(*variants)
    assert (cut.changes, outside.entries) == ({}, [])
    world.table.write_text(world.table.read_text().replace("\t49\t203\t", "\t49\t400\t"))
    assert [row.changes for row in world.score(*variants)] == [LOSS_AT_200, {}]


def test_an_annotation_of_another_origin_is_refused(world, capsys):
    exons = [(102, 200), (402, 420), (602, 700), (902, 999)]  # their starts count from 1
    shifted = World(world.fasta.parent, world.contigs, [("ONE", "1", "+", exons)])
    shifted.write((201, "G", "A"))
    assert shifted.run() == 1
    assert "genome and annotation don't match" in capsys.readouterr().err


def test_a_small_vcf_of_another_build_is_refused_by_either_sign(world, capsys):
    world.write((201, "G", "A"), *((at, "G", "A") for at in (2000, 2100, 2200)))
    assert world.run() == 1
    assert "REF differs from the genome in 3 of 4" in capsys.readouterr().err
    world.write((201, "G", "A"))
    agreeing = world.source.read_text()
    for length, status in ((30_000, 0), (31_000, 1)):
        contigs = f"##contig=<ID=1,length={length}>\n##contig=<ID=2,length=7>\n#CHROM"
        world.source.write_text(agreeing.replace("#CHROM", contigs))
        assert world.run() == status
    assert "31,000 bases, and the genome 30,000" in capsys.readouterr().err


def test_another_mitochondrion_costs_only_its_own_records(tmp_path):
    bases = planted(300, {101: DONOR})
    world = World(tmp_path, {"1": bases, "MT": bases}, [("ONE", "1", "+", [(1, 300)])])
    world.write((101, "G", "A"), ("chrM", 101, "G", "A"))
    header = "##contig=<ID=chrM,length=302>\n#CHROM"
    world.source.write_text(world.source.read_text().replace("#CHROM", header))
    assert world.run() == 0
    nuclear, mitochondrial = parse(world.output.read_text())
    assert nuclear.changes and mitochondrial.info == {"HGSI_REASON": "other_build"}


@pytest.mark.parametrize("strand", "+-")
def test_ties_go_to_the_nearest_site_and_then_to_the_five_prime_one(tmp_path, strand):
    turn = reverse_complement if strand == "-" else str
    piece = f"CC{DONOR}CC{DONOR}CC{DONOR}C"
    world = one_gene(tmp_path, {100: turn(piece)}, strand)
    (row,) = world.score((100, turn(piece), turn("A" + piece[1:-1].replace("G", "C") + "A")))
    assert row.changes == {"DL": (1, 109 if strand == "+" else 115)}


def test_the_header_says_how_the_scores_were_made(world):
    world.score((201, "G", "A"), options=["-D70", "-M1"])
    annotation = hashlib.sha256(world.table.read_bytes()).hexdigest()
    model = loading.load_models([])[0].sha256
    run = f"model_sha256={model}; annotation_sha256={annotation}; distance=70; mask=1\n"
    assert run in world.output.read_text()
    assert "SpliceAI" not in world.output.read_text()


def test_nan_stops_the_run(world, monkeypatch, capsys):
    monkeypatch.setattr(Motifs, "logits", lambda _, b, n: torch.full((*b.shape, 2), torch.nan))
    world.write((201, "G", "A"))
    assert world.run() == 1
    assert "not numbers" in capsys.readouterr().err
    assert not world.output.exists()


def test_a_junction_model_is_refused(world, monkeypatch, capsys):
    monkeypatch.setattr(loading, "load_models", lambda names: [Model(Motifs(), "junction")])
    world.write((201, "G", "A"))
    assert world.run() == 1
    assert "need a site model" in capsys.readouterr().err


def test_saturation_scores_every_snv(world, capsys):
    assert main(["variants", *world.files, "--saturate", "chr1:199-208"]) == 0
    rows = parse(capsys.readouterr().out)
    variants = [(row.fields[0], int(row.fields[1]), *row.fields[3:5]) for row in rows]
    assert variants == [
        ("chr1", at, world.at(at), alt)
        for at in range(199, 209)
        for alt in "ACGT"
        if alt != world.at(at)
    ]
    assert [int(row.fields[1]) for row in rows if row.changes] == sorted([*range(201, 207)] * 3)
    assert rows == world.score(*variants)
