import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pybigtools
import pysam
import pytest
import torch
from Bio.Seq import reverse_complement
from helpers import random_dna, random_network, read_sequences, succeed

import hgsi
from hgsi.bundle import SHIPPED_MODEL
from hgsi.genome import faidx, fasta, reference
from hgsi.genome.annotation import read_annotation
from hgsi.inference import predictor
from hgsi.models import BACKBONES
from hgsi.models.model import Model

COLUMNS = ["chrom", "start", "end", "name", "score", "strand", "probability"]


def predict(path, *options):
    output = path.with_name("sites.bed")
    succeed("predict", path, *options, "-o", output)
    return pd.read_csv(output, sep="\t", names=COLUMNS, dtype={"chrom": str})


def assert_same(found, expected):
    drop = {"columns": "score"}  # the probability again, rounded further
    pd.testing.assert_frame_equal(
        found.drop(**drop).reset_index(drop=True),
        expected.drop(**drop).reset_index(drop=True),
        atol=2e-4,
    )


@pytest.fixture(scope="module")
def sequences(genes):
    return dict(list(read_sequences(genes[0]).items())[:4])


@pytest.fixture
def genome(sequences, tmp_path):
    lines = [f">{name} a gene\n{letters}\n" for name, letters in sequences.items()]
    (tmp_path / "genome.fa").write_text("".join(lines))
    return tmp_path / "genome.fa"


def test_the_shipped_model_finds_annotated_sites(genes):
    assert SHIPPED_MODEL.stat().st_size < 5e6
    annotated = {
        (each.chrom, site, name, each.strand)
        for each in read_annotation(genes[1])
        for name, positions in (("donor", each.donors), ("acceptor", each.acceptors))
        for site in positions.tolist()
    }
    found = predict(genes[0])
    called = set(found[["chrom", "start", "name", "strand"]].itertuples(index=False, name=None))
    assert len(called & annotated) > 0.8 * len(called) > 0.4 * len(annotated)
    assert (found["end"] == found["start"] + 1).all() and found["probability"].between(0.5, 1).all()
    assert found.groupby("chrom")["start"].is_monotonic_increasing.all()


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.lower().encode(),
        lambda text: text.replace("T", "U").encode(),
        lambda text: (
            "\ufeff\r\n" + text.replace("\n", "\r\n\r\n").replace("AAA", "AAA \r\n")
        ).encode(),
        lambda text: gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode()),
    ],
    ids=["lower case", "rna", "windows", "gzip"],
)
@pytest.mark.parametrize("options", [[], ["--part=1/1"]], ids=["streamed", "indexed"])
def test_fasta_as_users_save_it(genome, rewrite, options, monkeypatch):
    expected = predict(genome)
    monkeypatch.setattr(fasta, "BLOCK", 257)
    monkeypatch.setattr(reference, "IN_MEMORY", 1000)
    genome.write_bytes(rewrite(genome.read_text()))
    assert_same(predict(genome, *options), expected)


def test_bgzip_and_standard_input(genome):
    expected = predict(genome)
    packed = genome.with_suffix(".fa.gz")
    pysam.tabix_compress(str(genome), str(packed))
    assert_same(predict(packed, "--region=2"), expected[expected["chrom"] == "2"])
    piped = subprocess.run(
        [sys.executable, "-m", "hgsi", "predict", "-"],
        input=packed.read_bytes(),
        capture_output=True,
        check=True,
    )
    assert abs(piped.stdout.count(b"\n") - len(expected)) <= 1 < len(expected)


def test_a_read_only_folder_gets_no_index(genome, monkeypatch):
    expected = predict(genome)
    monkeypatch.setattr(faidx.os, "access", lambda path, mode: path != genome.parent)
    assert_same(predict(genome, "--region=1"), expected[expected["chrom"] == "1"])
    assert not list(genome.parent.glob("*.fai"))


def test_regions_and_parts_give_the_whole_scans_rows(genome):
    whole = predict(genome, "--threshold=0.05")
    assert_same(
        pd.concat([predict(genome, "--threshold=0.05", f"--part={n}/3") for n in (1, 2, 3)]), whole
    )
    (genome.parent / "r.bed").write_text("track name=x\r\nchr2\t900\t2000\r\n")
    chosen = predict(
        genome, "--threshold=0.05", "--region=2:301-1,000", "--regions", genome.parent / "r.bed"
    )
    assert len(chosen)
    assert_same(chosen, whole.query("chrom == '2' and 300 <= start < 2000"))
    assert_same(predict(genome, "--threshold=0.05", "--strand=-"), whole.query("strand == '-'"))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_chunks_threads_and_direction_change_nothing(backbone, tmp_path, monkeypatch):
    Model(random_network(backbone, 2), "site").save(tmp_path / "m")
    text = random_dna(1500) + "N" * 1500 + "RY" + random_dna(1001, 1)
    expected = hgsi.load(tmp_path / "m").predict(text, "-")
    assert expected[:1500].any() and not expected[1500:3002].any()
    monkeypatch.setitem(predictor.BATCH_BASES, "cpu", 173)
    torch.set_num_threads(2)
    try:
        model = hgsi.load(tmp_path / "m")
        for found in (model.predict(text, "-"), model.predict(reverse_complement(text))[::-1]):
            np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-6)
    finally:
        torch.set_num_threads(1)


def test_the_python_interface_matches_the_command(genome, sequences):
    model = hgsi.load()
    for row in predict(genome, "--region=1").itertuples():
        probabilities = model.predict(sequences["1"], row.strand)
        assert probabilities.shape == (len(sequences["1"]), 2)
        found = probabilities[row.start, model.channels.index(row.name)]
        assert found == pytest.approx(row.probability, abs=1e-4)
    assert model.predict("").shape == (0, 2)
    with pytest.raises(hgsi.HgsiError, match="not a nucleotide"):
        model.predict("MEEPQ")


def test_an_ensemble_averages_calibrated_probabilities(tmp_path):
    network, text = random_network("horizon", 2), random_dna(300)
    Model(network, "site").save(tmp_path / "raw")
    Model(network, "site", [[0.5, 1.0], [0.5, 1.0]]).save(tmp_path / "calibrated")
    raw, calibrated = (hgsi.load(tmp_path / name).predict(text) for name in ("raw", "calibrated"))
    logits = torch.from_numpy(raw).double().logit()
    np.testing.assert_allclose(calibrated, (0.5 * logits + 1).sigmoid(), atol=1e-3)
    both = hgsi.load(tmp_path / "calibrated", "human").predict(text)
    np.testing.assert_allclose(both, (calibrated + hgsi.load().predict(text)) / 2, atol=1e-5)


def test_tracks(genome, sequences, tmp_path):
    sites = predict(genome, "--bigwig", tmp_path / "t", "--spsc", tmp_path / "s.tsv")
    spsc = pd.read_csv(
        tmp_path / "s.tsv",
        sep="\t",
        names=["chrom", "offset", "strand", "kind", "score"],
        dtype={"chrom": str},
    )
    assert (spsc["score"].min(), spsc["score"].max()) == (-5, 13)
    introns = {
        ("D", "+"): (0, ["GT", "GC"]),
        ("A", "+"): (-2, ["AG"]),
        ("D", "-"): (-2, ["AC", "GC"]),
        ("A", "-"): (0, ["CT"]),
    }
    for row in spsc.itertuples():
        shift, letters = introns[row.kind, row.strand]
        assert sequences[row.chrom][row.offset + shift :][:2] in letters
    assert (spsc["score"] == 13).sum() >= len(sites) > 0
    for row in sites.itertuples():
        strand = {"+": "plus", "-": "minus"}[row.strand]
        with pybigtools.open(str(tmp_path / f"t.{row.name}.{strand}.bw")) as track:
            assert track.values(row.chrom, row.start, row.end, fillna=0).tolist() == [
                pytest.approx(row.probability, abs=1e-4)
            ]


def test_a_junction_model_marks_sequences(tmp_path, fail):
    Model(random_network("lstm", 1), "junction").save(tmp_path / "m")
    text = random_dna(500)
    probabilities = hgsi.load(tmp_path / "m").predict(text)[:-1, 0]
    threshold = np.sort(probabilities)[-6:-4].mean()
    (tmp_path / "in.fa").write_text(f">empty\n>cds\n{text}\n")
    succeed(
        "predict",
        tmp_path / "in.fa",
        "--model",
        tmp_path / "m",
        "--threshold",
        threshold,
        "-o",
        tmp_path / "out.fa",
    )
    bed = ["--model", tmp_path / "m", "-o", tmp_path / "out.bed"]
    assert "must end in .fa" in fail("predict", tmp_path / "in.fa", *bed)
    pieces = read_sequences(tmp_path / "out.fa")["cds"].split("-")
    assert "".join(pieces) == text
    ends = np.cumsum([len(piece) for piece in pieces[:-1]]) - 1
    assert ends.tolist() == sorted(np.argsort(probabilities)[-5:])


@pytest.mark.parametrize("options", [[], ["--part=1/1"]], ids=["streamed", "indexed"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b">a\n", "no sequence"),
        (b"ACGT\n", "not FASTA"),
        (b">p53\nMEEPQSDPSV\n", "'E', which is not a nucleotide"),
        (b">a\nACGT\n>a\nACGT\n", "line 3: duplicate"),
        (gzip.compress(b">a\n" + random_dna(9000).encode())[:-200], "cut short"),
        (gzip.compress(b">a\nACGT\n")[:-8] + b"12345678", "damaged"),
    ],
    ids=["empty", "only a header", "no header", "protein", "duplicate", "cut", "corrupt"],
)
def test_bad_input_leaves_no_output(tmp_path, fail, data, message, options):
    (tmp_path / "in.fa").write_bytes(data)
    outputs = ["-o", tmp_path / "out/s.bed", "--spsc", tmp_path / "out/s.tsv"]
    assert message in fail("predict", tmp_path / "in.fa", *outputs, *options)
    assert not list(tmp_path.glob("out/*"))


def test_other_refusals(genome, fail):
    assert "must end in .bed" in fail("predict", genome, "-o", genome.with_suffix(".bw"))
    assert "standard output" in fail("predict", genome, "--spsc", "-")
    assert "several bigWig" in fail("predict", genome, "--bigwig", "/dev/null")
    assert "no contig 9" in fail("predict", genome, "--region=9")
    assert "ends at" in fail("predict", genome, "--region=1:999999-1000000")
    assert "damaged" in fail("predict", genome, "--model", genome)
    assert "would replace the input" in fail("predict", genome, "-o", genome)


def test_the_index_is_that_of_samtools(tmp_path):
    (tmp_path / "in.fa").write_text(">a one\r\nACGT\r\nAC\r\n>empty\r\n>b\r\nacgun\r\n")
    succeed("index", tmp_path / "in.fa", "-o", tmp_path / "out.fa")
    with pysam.FastaFile(str(tmp_path / "out.fa")) as file:
        assert {name: file[name] for name in file.references} == {"a": "ACGTAC", "b": "acgun"}
