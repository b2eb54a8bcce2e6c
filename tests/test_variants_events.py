"""Events and their products, against splicing and translating plain strings."""

import re

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqUtils import seq1
from hypothesis import given, settings
from hypothesis import strategies as st
from variants_support import (
    ACCEPTOR,
    DONOR,
    WEAK_DONOR,
    CodingGene,
    parse,
    three_exons,
    toy_scorer,
    use_toy_model,
)

import hgsi
from hgsi.variants.consequences.calling import call_events
from hgsi.variants.consequences.sentences import describe
from hgsi.variants.tracks import Tracks

START = 30  # of the CDS in the mRNA
LENGTH = 369  # of the CDS
strands = pytest.mark.parametrize("strand", "+-")


def row_of(gene, *edit, **options):
    scorer, name = toy_scorer(gene, **options), gene.name(*edit)
    return scorer.score(name).iloc[0], scorer.predict(name)  # which outlives its scorer


def event_of(row):
    return [row[column] for column in ("EVENT", "EVENT_EXON", "EVENT_SIZE", "FRAME")]


def translate(mrna, start=START):
    coding = mrna[start:]
    protein = str(Seq(coding[: len(coding) // 3 * 3]).translate())
    return protein[: protein.index("*") + 1] if "*" in protein else protein


def apply_rna_name(gene, name):
    """The mRNA that an r. name describes."""

    def offset(position):
        number = int(position.lstrip("*"))
        return START + (LENGTH + number - 1 if position[0] == "*" else number - (number > 0))

    def place(position):
        exonic, into_intron = re.fullmatch(r"([-*]?\d+)([-+]\d+)?", position).groups("0")
        places = [place for start, end in gene.exons for place in range(start, end)]
        return places[offset(exonic)] + int(into_intron)

    def spell(part):
        if not part[:1].isdigit():
            return part.upper().replace("U", "T")
        ends = [*map(place, part.split("_"))]
        return gene.sense[ends[0] : ends[-1] + 1]

    mrna = gene.mrna
    pattern = r"([-*]?\d+)(?:_([-*]?\d+))?(delins|del|dup|ins|inv|[acgu]>)(\[.*?\]|[^;)]*)"
    for first, last, kind, new in reversed(re.findall(pattern, name)):
        start, end = offset(first), offset(last or first) + 1
        old, new = mrna[start:end], "".join(map(spell, new.strip("[]").split(";")))
        new = {"dup": 2 * old, "ins": old[0] + new + old[-1]}.get(kind, new)
        new = str(Seq(old).reverse_complement()) if kind == "inv" else new
        mrna = mrna[:start] + new + mrna[end:]
    return mrna


def check_protein_name(name, old, new):
    if "=" in name:
        assert new == old
        return
    pattern = (
        r"p\.\((\D{3})(\d+)(?:_(\D{3})(\d+))?(delins|del|dup|ins)?(\D*?)((?:fs|ext)Ter(.+))?\)"
    )
    residue, first, _, last, kind, added, tail, count = re.fullmatch(pattern, name).groups("")
    start, end, added = int(first) - 1, int(last or first), seq1(added)
    assert old[start] == seq1(residue)
    if tail:
        assert new[: start + 1] == old[:start] + added and added != old[start]
        assert count == ("?" if new[-1] != "*" else str(len(new) - start - ("ext" in tail)))
        return
    added = {"dup": 2 * old[start:end], "ins": old[start] + added + old[end - 1]}.get(kind, added)
    assert (old[:start] + added + old[end:]).partition("*")[0] + "*" == new


def check_product(gene, row, mrna):
    assert apply_rna_name(gene, row["HGVS_R"]) == mrna
    check_protein_name(row["HGVS_P"], translate(gene.mrna), translate(mrna))


@pytest.fixture(scope="module", params="+-")
def plain(request, tmp_path_factory):
    gene = CodingGene(tmp_path_factory.mktemp("gene"), request.param)
    with toy_scorer(gene, as_spliceai=True) as scorer:
        yield gene, scorer


@settings(max_examples=200)
@given(
    st.sampled_from([470, 500, 840, 890, 1530, 1620, 1950, 1985]),
    st.integers(0, 8),
    st.sampled_from([0, 1, 1, 1, 2, 3, 3, 6]),
    st.text("ACGT", max_size=6) | st.sampled_from(["TAA", "CCCTGACCC", None]),
)
def test_an_exonic_allele_is_translated(plain, near, offset, removed, inserted):
    gene, scorer = plain
    start, end = near + offset, near + offset + removed
    inserted = 2 * gene.sense[start:end] if inserted is None else inserted
    at = sum(min(max(start - left, 0), right - left) for left, right in gene.exons)
    mrna = gene.mrna[:at] + inserted + gene.mrna[at + removed :]
    if mrna != gene.mrna:
        event = scorer.predict(gene.name(start, end, inserted)).unchanged
        assert apply_rna_name(gene, event.hgvs_r) == mrna
        assert event.size == len(mrna) - len(gene.mrna)
        if event.product.effect == "stop_lost":
            assert translate(mrna)[-4:] != translate(gene.mrna)[-4:]
        else:
            assert end > gene.cds[1] or event.product.frameshift == bool(event.size % 3)
        if event.product.name != "p.?" or end <= gene.cds[1] - 3:
            check_protein_name(event.product.name, translate(gene.mrna), translate(mrna))


@pytest.mark.parametrize(
    ("edit", "effect", "decay", "evidence"),
    [
        ((110, 111, "N"), "5_prime_utr", False, ["BP4"]),
        ((131, 132, "C"), "start_lost", None, []),
        ((832, 835, "TAG"), "stop_gained", True, []),
        ((1585, 1588, "TAG"), "stop_gained", True, []),  # it ends 53 bases before the junction
        ((1588, 1591, "TAG"), "stop_gained", False, []),  # and this one 50
        ((835, 838, ""), "inframe_deletion", False, []),
        ((835, 835, "CCC"), "inframe_insertion", False, []),
        ((1996, 1997, "C"), "stop_lost", False, []),
        ((1997, 1998, "G"), "synonymous", False, ["BP4", "BP7"]),
        ((2020, 2021, "N"), "3_prime_utr", False, ["BP4"]),
        ((166, 167, "G"), "intronic", None, ["BP4", "BP7"]),  # +7
        ((439, 440, "G"), "intronic", None, ["BP4", "BP7"]),  # -21
        ((440, 441, "G"), "intronic", None, ["BP4"]),
        ((162, 163, "G"), "intronic", None, ["PP3"]),
        ((161, 162, "A"), "intronic", None, []),  # +2 is for PVS1
        ((458, 459, "C"), "intronic", None, []),
    ],
)
def test_effects_decay_and_evidence(plain, edit, effect, decay, evidence):
    gene, scorer = plain
    prediction = scorer.predict(gene.name(*edit))
    assert (prediction.coding_effect, prediction.unchanged.product.decay) == (effect, decay)
    assert prediction.evidence == evidence


def test_only_spliceais_weights_give_evidence(tmp_path):
    row, _ = row_of(CodingGene(tmp_path), 162, 163, "G")
    assert row["DS_MAX"] == 0.4 and row.isna()["EVIDENCE"]


@strands
@pytest.mark.parametrize("edit", [(531, 532, "A"), (459, 460, "C"), (400, 600, "")])
def test_a_lost_site_skips_its_exon(tmp_path, strand, edit):
    gene = CodingGene(tmp_path, strand)
    row, prediction = row_of(gene, *edit)
    assert event_of(row) == ["exon_skipping", 2, -71, "frameshift"]
    check_product(gene, row, gene.mrna[:60] + gene.mrna[131:])
    verb = "skipped" if edit[2] else "deleted"
    assert prediction.sentence.startswith(f"Exon 2 is {verb}: 71 bases lost, frameshift, decay")


@strands
@pytest.mark.parametrize("distance", [0, 50, 2000])
def test_a_cryptic_donor_needs_no_gain_and_no_distance(tmp_path, strand, distance):
    gene = CodingGene(tmp_path, strand, {1011: WEAK_DONOR})
    row, prediction = row_of(gene, 923, 924, "C", distance=distance)
    assert event_of(row) == ["cryptic_donor", 3, 90, "in_frame"]
    assert row["DS_DG"] == 0 and row["EVENT_SITE"] == gene.on_genome(1010, 1011)[1]
    assert row["HGVS_R"] == "r.(191_192ins[191+1_191+2;c;191+4_191+90])"
    check_product(gene, row, gene.mrna[:221] + "GTC" + gene.sense[924:1011] + gene.mrna[221:])
    assert row["OTHER_EVENTS"] == "exon_skipping:3:.:-90,intron_retention:3:.:600"
    assert prediction.sentence.startswith("Exon 3 is spliced at a cryptic donor at c.191+90: 90")


@strands
def test_a_cryptic_acceptor_in_the_exon(tmp_path, strand):
    gene = CodingGene(tmp_path, strand, {1535: "TTTCAC"})
    row, _ = row_of(gene, 1540, 1541, "G")
    assert event_of(row) == ["cryptic_acceptor", 4, -20, "frameshift"]
    assert row["CODING_EFFECT"] != "frameshift"
    check_product(gene, row, gene.mrna[:221] + gene.mrna[241:])


@strands
def test_a_pseudoexon(tmp_path, strand):
    gene = CodingGene(tmp_path, strand, {1094: ACCEPTOR, 1184: "GCAAGT"})
    row, _ = row_of(gene, 1185, 1186, "T")
    assert event_of(row) == ["pseudoexon", 3, 84, "in_frame"]
    check_product(gene, row, gene.mrna[:221] + gene.sense[1100:1184] + gene.mrna[221:])


@strands
def test_an_exon_inside_an_insertion(tmp_path, strand):
    gene, exon = CodingGene(tmp_path, strand), "CAC" * 15 + "C"
    row, prediction = row_of(gene, 1200, 1200, f"GG{ACCEPTOR}{exon}{DONOR}GG")
    assert event_of(row) == ["pseudoexon", 3, 46, "frameshift"]
    check_product(gene, row, gene.mrna[:221] + exon + gene.mrna[221:])
    inserted = prediction.sites().query("INSERTED > 0")
    assert inserted[["SITE", "INSERTED", "REF", "ALT"]].to_numpy().tolist() == [
        ["acceptor", 9, 0, 1],
        ["donor", 54, 0, 1],
    ]
    row, prediction = row_of(gene, 1000, 1000, gene.sense[750:1000])
    assert prediction.sentence.startswith("Exon 3 is duplicated: 90 bases gained, in frame")
    check_product(gene, row, gene.mrna[:221] + gene.mrna[131:])
    row, prediction = row_of(gene, 1000, 1000, gene.sense[300:1000])
    assert prediction.sentence.startswith("Exons 2 to 3 are duplicated: 161 bases gained, frames")
    check_product(gene, row, gene.mrna[:221] + gene.mrna[60:])


@strands
def test_the_first_exon_cannot_be_skipped(tmp_path, strand):
    gene = CodingGene(tmp_path, strand)
    row, _ = row_of(gene, 160, 161, "A")
    assert event_of(row) == ["intron_retention", 1, 300, "in_frame"]
    check_product(gene, row, gene.mrna[:60] + "A" + gene.sense[161:460] + gene.mrna[60:])


@strands
@pytest.mark.parametrize(("alt", "name", "size"), [("", "del", -1), ("GG", "dup", 1)])
def test_a_donor_that_slips_one_base_shifts_the_frame(tmp_path, strand, alt, name, size):
    gene = CodingGene(tmp_path, strand, {918: "AGG"})
    row, _ = row_of(gene, 921, 922, alt, as_spliceai=True)
    assert (row["DS_MAX"], row["HGVS_C"]) == (0, f"c.191+1{name}")
    assert event_of(row) == ["cryptic_donor", 3, size, "frameshift"]
    assert row["CODING_EFFECT"] == "frameshift" and row.isna()["EVIDENCE"]
    check_product(gene, row, gene.mrna[:220] + alt + gene.mrna[221:])


def test_a_table_without_a_cds_still_gives_the_frame(tmp_path, monkeypatch):
    use_toy_model(monkeypatch)
    world = three_exons(tmp_path)
    (row,) = world.score((421, "G", "A"))
    assert row.info["HGSI_EVENT"].startswith("A|ONE|ONE|exon_skipping|2|.|-20|frameshift|.|r.(10")
    assert hgsi.score("ONE:c.1A>G", world.fasta, world.table)["REASON"][0] == "invalid_position"


def test_info_has_the_tables_event_and_stays_parseable(tmp_path, monkeypatch):
    use_toy_model(monkeypatch, as_spliceai=True)
    gene = CodingGene(tmp_path, "+", {1011: WEAK_DONOR})
    rows = gene.world.score(gene.variant(923, 924, "C"), gene.variant(1300, 1301, "G"))
    cryptic, quiet = (row.info["SpliceAI_EVENT"].split("|") for row in rows)
    names = re.search(r"SpliceAI_EVENT.*Format: (.*)\"", gene.world.output.read_text())[1]
    cryptic, quiet = (dict(zip(names.split("|"), each, strict=True)) for each in (cryptic, quiet))
    assert cryptic["HGVS_R"] == "r.(191_192ins[191+1_191+2%3Bc%3B191+4_191+90])"
    assert (cryptic["EVENT_SITE"], cryptic["EVIDENCE"]) == ("1011", "PP3")
    assert (quiet["EVENT"], quiet["EVIDENCE"]) == ("none", "BP4&BP7")
    gene.world.source.write_bytes(gene.world.output.read_bytes())
    assert gene.world.run("--no-events") == 0
    assert all("SpliceAI_EVENT" not in row.info for row in parse(gene.world.output.read_text()))


def test_a_variant_has_the_same_events_alone_and_among_many(tmp_path):
    gene = CodingGene(tmp_path, "+", {1094: ACCEPTOR, 1384: "GCAAGT", 1011: WEAK_DONOR})
    names = [gene.name(at, at + 1, base) for at, base in ((1385, "T"), (923, "C"), (1300, "G"))]
    with toy_scorer(gene) as scorer:
        together = scorer.score(names)
        assert list(together["EVENT"]) == ["pseudoexon", "cryptic_donor", "none"]
        for number, name in enumerate(names):
            assert scorer.score(name).iloc[0].equals(together.iloc[number])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({(920, 1): (0.9, 0.85)}, []),
        ({(920, 1): (0.9, 0.3), (831, 0): (0.9, 0.3), (930, 1): (0.02, 0.1)}, ["exon_skipping"]),
        ({(920, 1): (0.9, 0.3), (930, 1): (0.02, 0.6)}, ["cryptic_donor"]),
        ({(898, 1): (0.85, 0.85)}, []),  # a strong rival is nothing new
        ({(1100, 0): (0.0, 0.4), (1200, 1): (0.1, 0.5)}, ["pseudoexon"]),
    ],
)
def test_the_likeliest_event_in_given_tracks(plain, changes, expected):
    gene, scorer = plain
    prediction = scorer.predict(gene.name(935, 936, "G"))
    ref, alt = np.zeros((2, 801, 2), np.float32)
    for (place, channel), values in changes.items():
        ref[place - 535, channel], alt[place - 535, channel] = values
    events = call_events(prediction.mutant, Tracks(ref, alt, prediction.alleles, gene.strand, 400))
    assert [event.kind for event in events[:1]] == expected


@settings(max_examples=120)
@given(
    st.sampled_from([edge for exon in CodingGene.exons for edge in exon]),
    st.integers(-9, 9),
    st.integers(0, 9) | st.sampled_from([80, 400, 1900]),
    st.text("ACGT", max_size=4) | st.sampled_from([DONOR, ACCEPTOR, None]),
)
def test_any_allele_at_an_edge_has_a_true_rna_name(plain, edge, offset, removed, inserted):
    gene, scorer = plain
    start = edge + offset
    end = min(start + removed, len(gene.sense) - 1)
    inserted = 2 * gene.sense[start:end] if inserted is None else inserted
    edited = gene.sense[:start] + inserted + gene.sense[end:]
    with scorer.open(gene.name(start, end, inserted)) as vcf:
        ((outcome,),) = [result.outcomes for result in scorer.results(vcf)]
    if outcome not in ("no_gene", "no_change"):
        (prediction,) = outcome.predictions
        origin = prediction.premrna.exons[0][0] - gene.exons[0][0]
        for event in [*prediction.events, prediction.unchanged]:
            mrna = "".join(edited[left - origin : right - origin] for left, right in event.exons)
            assert event.size == len(mrna) - len(gene.mrna)
            assert event.hgvs_r == "r.0?" or apply_rna_name(gene, event.hgvs_r) == mrna
            assert describe(event).endswith(".")
