"""Names in and out: HGVS, lists, and the chosen transcript."""

import csv
import io
import re
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from variants_support import CodingGene, parse, toy_scorer, use_toy_model

import hgsi
from hgsi.variants.reading.builds import is_other_build


@pytest.fixture(scope="module", params="+-")
def gene(request, tmp_path_factory):
    return CodingGene(tmp_path_factory.mktemp("gene"), request.param, {300: "CAAAATCTCTCA"})


@pytest.fixture(scope="module")
def scorer(gene):
    with toy_scorer(gene, events=False) as scorer:
        yield scorer


@pytest.fixture
def plus(tmp_path, monkeypatch):
    use_toy_model(monkeypatch)
    return CodingGene(tmp_path)


@pytest.mark.parametrize(
    ("place", "position"),
    [
        *((100, "-30"), (129, "-1"), (130, "1"), (159, "30"), (160, "30+1"), (309, "30+150")),
        *((310, "31-150"), (459, "31-1"), (460, "31"), (1998, "369"), (1999, "*1"), (2059, "*61")),
    ],
)
def test_positions_count_as_hgvs_says(gene, scorer, place, position):
    name = f"c.{position}{gene.sense[place]}>{'G' if gene.sense[place] != 'G' else 'A'}"
    by_coordinates = scorer.predict(gene.name(place, place + 1, name[-1]))
    assert by_coordinates.hgvs_c == name
    assert scorer.predict(f"FIVE:{name}").alleles == by_coordinates.alleles


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        ((301, 302, ""), "c.30+145del"),  # the last A of CAAAAT
        ((301, 301, "AA"), "c.30+144_30+145dup"),
        ((305, 307, ""), "c.30+150_31-150del"),  # the last TC of TCTCTC
        ((305, 305, "GG"), "c.30+145_30+146insGG"),
        ((304, 306, "G"), "c.30+145_30+146delinsG"),
        ((301, 304, "TTT"), "c.30+142_30+144inv"),
    ],
)
def test_indels_are_named_at_their_three_prime_end(gene, scorer, edit, name):
    assert scorer.predict(gene.name(*edit)).hgvs_c == name


@settings(max_examples=150)
@given(
    st.sampled_from([110, 130, 160, 305, 460, 531, 1941, 1999, 2040]),
    st.integers(-8, 8),
    st.integers(0, 8),
    st.text("ACGT", max_size=5) | st.none(),
)
def test_an_allele_goes_to_a_name_and_back(gene, scorer, near, offset, removed, inserted):
    start, end = near + offset, near + offset + removed
    inserted = 2 * gene.sense[start:end] if inserted is None else inserted
    if inserted != gene.sense[start:end]:
        prediction = scorer.predict(gene.name(start, end, inserted))
        record = scorer.read_name(f"ENST01.3:{prediction.hgvs_c}")
        position, ref, alt = int(record[1]) - 1, record[3].decode(), record[4].decode()
        at, old, new = gene.variant(start, end, inserted)
        genome = gene.world.bases
        assert genome[position:].startswith(ref)
        edited = genome[:position] + alt + genome[position + len(ref) :]
        assert edited == genome[: at - 1] + new + genome[at - 1 + len(old) :]


def test_every_spelling_of_a_name_is_one_allele(plus):
    names = ["1:161:G:A", "chr1-161-G-A", "1 161 g a", "1:161:G>A", "1:161G>A"]
    names += ["NC_000001.10:g.161G>A", "chr1:g.161G>A", "FIVE:c.30+1G>A", "five:c.30+1g>a"]
    names += ["ENST01:c.30+1G>A", "ENST01.3(FIVE):c.30+1G>A", "NC_000001.10(ENST01):c.30+1G>A"]
    names += ["FIVE c.30+1 G>A", "FIVE:n.60+1G>A", "FIVE:c.30+1delGinsA", "FIVE:c.30+1G>A (p.?)"]
    table = hgsi.score(names, plus.fasta, plus.gtf)
    assert list(table["HGVS_C"]) == ["c.30+1G>A"] * len(names)
    assert set(table["TRANSCRIPT"]) == {"ENST01.3"} and set(table["POS"]) == {161}


def test_a_name_that_cannot_be_placed_has_a_reason(plus, caplog):
    reasons = {
        "rs123": "unreadable_name",
        "FIVE:p.Gly12Asp": "unreadable_name",
        "FIVE:c.(10_20)del": "unreadable_name",
        "FIVE:c.30+1C>A": "ref_mismatch",
        "FIVE:c.1_2delCC": "ref_mismatch",
        "FIVE:c.1_2del3": "ref_mismatch",
        "1:161:C:A": "ref_mismatch",
        "FIVE:c.29+1G>A": "invalid_position",  # 29 does not end an exon
        "FIVE:c.30+301del": "invalid_position",
        "FIVE:c.31+1del": "invalid_position",
        "FIVE:c.370del": "invalid_position",
        "FIVE:c.0del": "invalid_position",
        "FIVE:c.9_3del": "invalid_position",
        "FIVE:c.3_9insA": "invalid_position",
        "1:g.99999del": "invalid_position",
        "SIX:c.1A>G": "unknown_transcript",
        "ENST02(FIVE):c.1A>G": "unknown_transcript",
        "NM_1.1(FIVE):c.1del": "unknown_transcript",  # nothing could confirm the numbering
        "9:5:A:G": "unknown_contig",
        "FIVE:c.-90del": "no_gene",
        "FIVE:c.1A>A": "no_change",
    }
    table = hgsi.score([*reasons, "FIVE:c.1A>G"], plus.fasta, plus.gtf)
    assert dict(zip(table["ID"][:-1], table["REASON"][:-1], strict=True)) == reasons
    assert table["CODING_EFFECT"].iloc[-1] == "start_lost"
    assert "FIVE:c.30+1C>A: ENST01.3 has G there, not C" in caplog.text


def test_what_is_read_otherwise_is_reported(plus, caplog):
    table = hgsi.score(["ENST01.2:c.1A>G", "NM_1.1(FIVE):c.1A>G"], plus.fasta, plus.gtf)
    assert list(table["TRANSCRIPT"]) == ["ENST01.3"] * 2
    assert "ENST01.2 is read as ENST01.3" in caplog.text
    assert "NM_1.1 is read as ENST01.3" in caplog.text


def test_a_chromosomes_version_names_its_build():
    grch37, grch38 = 159_138_663, 159_345_973
    found = [is_other_build(f"NC_000007.{v}", "7", n) for n in (grch37, grch38) for v in (13, 14)]
    assert found == [False, True, True, False]
    assert not is_other_build("NC_000007", "7", grch37)


def test_the_chosen_transcript(plus):
    def isoform(name, keep, tag=""):
        lines = [line for line in original if keep(line.split("\t"))]
        return "".join(line.replace("ENST01", name).replace("\n", f"{tag}\n") for line in lines)

    def chosen(*isoforms, name="1:161:G:A", **settings):
        plus.gtf.write_text("".join(isoforms))
        return hgsi.score(name, plus.fasta, plus.gtf, **settings)["TRANSCRIPT"][0][:-2]

    original = plus.gtf.read_text().splitlines(keepends=True)
    whole = isoform("ENST01", lambda row: True)
    partial = isoform("ENST02", lambda row: True, ' tag "cds_end_NF";')
    short = isoform("ENST03", lambda row: row[3] != "832")
    canonical = isoform("ENST04", lambda row: row[3] != "832", ' tag "Ensembl_canonical";')
    mane = isoform("ENST05", lambda row: row[3] != "1522", ' tag "MANE_Select";')
    assert chosen(partial, short) == "ENST03"
    assert chosen(partial, short, whole) == "ENST01"
    assert chosen(whole, canonical) == "ENST04"
    assert chosen(whole, canonical, mane) == "ENST05"
    assert chosen(whole, mane, transcripts=["ENST01.9"]) == "ENST01"
    assert chosen(whole, short, mane, name="ENST03:c.1A>G", transcripts=["ENST01"]) == "ENST03"
    with pytest.raises(hgsi.HgsiError, match="no transcript ENST09"):
        chosen(whole, transcripts=["ENST09"])
    with pytest.raises(hgsi.HgsiError, match="two transcripts"):
        chosen(whole, mane, transcripts=["ENST01", "ENST05"])


@pytest.mark.parametrize(
    "text",
    [
        "FIVE:c.30+1G>A\n1:131:A:G\n",
        "\ufeff# mine\r\n\r\n  FIVE:c.30+1G>A \r\n1-131-A-G",
        "Variant\nFIVE:c.30+1G>A\nFIVE:c.1A>G\n",
        'patient,change,note\nP1,FIVE:c.30+1G>A,"new, urgent"\n,,\nP2,"FIVE:c.1A>G",\n',
        "sep=;\nClinic list;;\nPatient;HGVS;Date\nP1;FIVE:c.30+1G>A;1.2.24\nP2;FIVE:c.1A>G;\n",
        "Gene,cDNA change\nFIVE,c.30+1G>A\nFIVE,c.1A>G\n",
        "#CHROM\tPOS\tREF\tALT\n1\t161\tG\tA\n1\t131\tA\tG\n",
        "name,Alt,Ref,Position,Chr\nfirst,A,G,161,chr1\nsecond,G,A,131,chr1\n",
        "1\t161\tG\tA\n1\t131\tA\tG\n",
        'note,variant\n"two\nlines",FIVE:c.30+1G>A\n#N/A,FIVE:c.1A>G\n',
        "chrom,pos,ref,alt\n1.0,161.0,G,A\n1.0,131.0,A,G\n",
    ],
)
def test_lists_as_people_keep_them(plus, text):
    plus.world.source.write_text(text, "utf-8", newline="")
    assert plus.world.run() == 0
    rows = parse(plus.world.output.read_text())
    assert [(row.fields[1], *row.fields[3:5]) for row in rows] == [
        ("161", "G", "A"),
        ("131", "A", "G"),
    ]


def test_a_bad_first_name_is_no_header_and_never_ends_the_run(plus, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"no; such\nFIVE:c.1A>G\n")))
    assert plus.world.run("-I", "-") == 0
    bad, good = parse(plus.world.output.read_text())
    assert bad.info == {"HGSI_REASON": "unreadable_name"} and good.fields[2] == "FIVE:c.1A>G"


def test_python_takes_files_names_tuples_and_tables(plus):
    plus.world.write((161, "G", "A"))
    frame = pd.DataFrame({"CHROM": [1], "POS": [161], "REF": ["G"], "ALT": ["A"]})
    inputs = [plus.world.source, str(plus.world.source), "1:161:G:A", [("1", 161, "G", "A")]]
    inputs += [frame, pd.DataFrame({"sample": ["x"], "hgvs": ["FIVE:c.30+1G>A"]})]
    with hgsi.Scorer(plus.fasta, plus.gtf) as scorer:
        tables = [scorer.score(each).drop(columns="ID") for each in inputs]
        assert scorer.score([]).dtypes.equals(scorer.score("1:161:G:A").dtypes)
        with pytest.raises(hgsi.HgsiError, match="neither a file nor"):
            scorer.score("absent.vcf")
    assert all(table.equals(tables[0]) for table in tables)
    assert plus.world.run("-O", plus.gtf.with_name("out.tsv")) == 0
    types = tables[0].dtypes.to_dict()
    written = pd.read_csv(plus.gtf.with_name("out.tsv"), sep="\t", na_values=".", dtype=types)
    pd.testing.assert_frame_equal(written.drop(columns="ID"), tables[0])
    assert (types["POS"], types["DS_MAX"], types["EVENT_SIZE"]) == ("Int64", "float64", "Int64")


def test_a_device_that_hgsi_cannot_use_is_named(plus):
    for use in (hgsi.load, lambda **device: hgsi.Scorer(plus.fasta, plus.gtf, **device)):
        with pytest.raises(hgsi.HgsiError, match='not on "mps"'):
            use(device="mps")


def test_well_known_variants(shared, tmp_path, monkeypatch):
    """Their coordinates and protein names are as the literature has them."""
    use_toy_model(monkeypatch)
    genome = tmp_path / "genome.fa"
    subprocess.run([sys.executable, shared / "make-genome.py", genome, "17"], check=True)
    with (shared.parent / "cases/known-variants.tsv").open() as file:
        known = [row for row in csv.DictReader(file, delimiter="\t") if row["chrom"] == "17"]
    annotation = shared / "human/annotation.gtf.gz"
    with hgsi.Scorer(genome, annotation, transcripts=["ENST00000357654"]) as scorer:
        proteins = {}
        for row in known:
            symbol, name = row["name"].split(":")
            prediction = scorer.predict("{chrom}:{pos}:{ref}:{alt}".format(**row), symbol)
            assert prediction.hgvs_c == name
            assert scorer.predict(row["name"]).alleles == prediction.alleles
            proteins[name] = re.sub("[()]", "", prediction.unchanged.product.name)
    genome.unlink()
    assert proteins["c.5266dup"] == "p.Gln1756ProfsTer74"
    assert proteins["c.68_69del"] == "p.Glu23ValfsTer17"
    assert proteins["c.5074G>A"] == "p.Asp1692Asn"
    assert proteins["c.4308T>C"] == "p.Ser1436="


@settings(max_examples=200)
@given(
    st.sampled_from(["FIVE:c.30+1_31-2delinsA", "1:g.161_162insAC", "1:161:G:A", "FIVE:n.*3dup"]),
    st.integers(0, 20),
    st.integers(0, 3),
    st.text("019*-+_:>(). ,;\tcgnAN\u00b2\u0661", max_size=3) | st.just("9" * 30),
)
def test_a_damaged_name_is_placed_or_has_a_reason(gene, scorer, name, at, cut, typed):
    record = scorer.read_name(name[:at] + typed + name[at + cut :])
    assert bool(record.reason) == (record[0] == b".") and (record.note or not record.reason)
    assert not re.search(rb"\s", b"".join(record))
