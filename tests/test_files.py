"""Opening inputs and placing outputs, which every command does in the same way."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pysam
import pytest
from helpers import random_dna, room_for, succeed
from xopen import xopen

from hgsi import HgsiError
from hgsi.dataset import shards
from hgsi.dataset.shards import Dataset
from hgsi.files import BGZF_END, atomic, open_input, open_output, write_text
from hgsi.genome.annotation import read_annotation
from hgsi.genome.fasta import read_fasta
from hgsi.genome.reference import Reference

FASTA = f">1\n{random_dna(3000)}\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", ["", ".gz", ".bgz", ".bz2", ".xz", ".zst"])
def test_what_is_written_is_read_back_under_any_name(tmp_path, suffix):
    path = tmp_path / f"x.fa{suffix}"
    write_text(path, FASTA)
    assert (path.read_bytes() == FASTA.encode()) == (not suffix)
    with open_input(path.rename(tmp_path / "renamed.gz")) as file:
        assert file.read() == FASTA.encode()


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("spoil", [lambda data: data[:200], lambda data: data[:7] + data[:6:-1]])
def test_damaged_compression_is_named(tmp_path, suffix, spoil):
    path = tmp_path / f"x{suffix}"
    with xopen(path, "w", threads=0) as file:
        file.write(FASTA)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(HgsiError, match=f"x{suffix} is cut short or damaged"):
        list(read_fasta(path))


def test_bgzip_cut_between_blocks_is_refused(genes, tmp_path, monkeypatch):
    for source, read in zip(genes, (Reference, read_annotation), strict=True):
        path = tmp_path / f"{source.name}.gz"
        pysam.tabix_compress(str(source), str(path))
        path.write_bytes(path.read_bytes().removesuffix(BGZF_END))
        with pytest.raises(HgsiError, match="end-of-file marker"):
            read(path)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
        with pytest.raises(HgsiError, match="end-of-file marker"):
            read(Path("-"))


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda text: text.encode("utf-16"), "UTF-16"),
        (lambda text: gzip.compress(text.encode("utf-16")), "UTF-16"),
        (lambda text: text.replace("\n", "\r").encode(), "CR alone"),
    ],
)
def test_other_encodings_and_line_ends_are_named(genes, tmp_path, save, cause):
    for source, read in zip(genes, (Reference, read_annotation), strict=True):
        (tmp_path / source.name).write_bytes(save(source.read_text()))
        with pytest.raises(HgsiError, match=cause):
            read(tmp_path / source.name)


def write_by_name(path, text):
    with atomic(path) as scratch:
        scratch.write_text(text)


@pytest.mark.parametrize("write", [write_text, write_by_name])
def test_streams_are_written_through(tmp_path, write, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("-"), "out\n")
    assert capsys.readouterr().out == "out\n" and not list(tmp_path.iterdir())

    with Path("log").open("ab", buffering=0) as log:
        log.write(b"before\n")
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write(Path("link"), "between\n")
        log.write(b"after\n")
    assert Path("log").read_text() == "before\nbetween\nafter\n"

    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(Path("pipe"), "piped\n")
    assert os.read(reader, 99) == b"piped\n" and Path("pipe").is_fifo()
    os.close(reader)


def test_dev_stdout_appends_to_a_log(tmp_path):
    (tmp_path / "log").write_text("before\n")
    (tmp_path / "a.bed").write_text("1\t2\t3\n")
    command = [sys.executable, "-m", "hgsi", "concatenate", tmp_path / "a.bed", "-o", "/dev/stdout"]
    with (tmp_path / "log").open("a") as log:
        subprocess.run(command, stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "before\n1\t2\t3\n"


def test_parts_are_joined_as_the_outputs_name_says(tmp_path):
    (tmp_path / "a.bed.bz2").write_bytes(bz2.compress(b"a\n"))
    (tmp_path / "b.bed").write_bytes(b"b\n")
    succeed("concatenate", tmp_path / "a.bed.bz2", tmp_path / "b.bed", "-o", tmp_path / "c.bed.xz")
    assert lzma.decompress((tmp_path / "c.bed.xz").read_bytes()) == b"a\nb\n"


@pytest.mark.parametrize("name", ["x.txt", "x.gz", "x.bgz"])
@pytest.mark.parametrize("length", [2000, 300_000])
def test_a_full_disk_is_named_and_the_old_file_kept(tmp_path, name, length):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(HgsiError, match=f"cannot write .*{name}: File too large"), room_for(100):
        write_text(tmp_path / name, random_dna(length))
    assert contents(tmp_path) == {name: b"earlier"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_device_is_named():
    with pytest.raises(HgsiError, match="cannot write /dev/full: No space left"):
        write_text(Path("/dev/full"), "text")


def test_a_part_is_not_joined_twice(genes, tmp_path, fail):
    assert "given twice" in fail("concatenate", genes[1], genes[1], "-o", tmp_path / "x.bed")


def test_a_private_file_stays_private_and_a_link_a_link(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    with open_output(tmp_path / "link") as file:
        file.write("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


def test_a_derived_name_does_not_replace_an_input(tmp_path, fail):
    (tmp_path / "x.fa.fai").write_text(FASTA)
    assert "replace the input" in fail("index", tmp_path / "x.fa.fai", "-o", tmp_path / "x.fa")
    assert (tmp_path / "x.fa.fai").read_text() == FASTA


def test_an_output_does_not_replace_a_part_of_the_dataset(sites, fail):
    assert "replace the input" in fail("split", sites[0], "-o", sites[0] / "dataset.json")


def test_a_rebuilt_dataset_replaces_only_its_own_files(genes, tmp_path, monkeypatch):
    inputs = [shutil.copy(path, tmp_path) for path in genes]
    (tmp_path / "thesis.tex").write_text("years of work")
    others = contents(tmp_path)
    monkeypatch.setattr(shards, "SHARD_BASES", 100_000)
    succeed("genes", *inputs, "-o", tmp_path)
    assert (tmp_path / "shard-0001.npy").exists()
    succeed("genes", *inputs, "-o", tmp_path, "--chromosome", "1")
    found = contents(tmp_path)
    assert found.keys() - others.keys() == {"dataset.json", "records.tsv", "shard-0000.npy"}
    assert others.items() <= found.items() and len(Dataset(tmp_path)) == 1


def test_a_failed_rebuild_keeps_the_dataset(genes, tmp_path, fail):
    succeed("genes", *genes, "-o", tmp_path, "--chromosome", "1")
    before = contents(tmp_path)
    with room_for(100_000):
        assert "File too large" in fail("genes", *genes, "-o", tmp_path)
    assert contents(tmp_path) == before


def test_a_dataset_that_lost_its_manifest_is_built_again(genes, tmp_path):
    succeed("genes", *genes, "-o", tmp_path, "--chromosome", "1")
    (tmp_path / "dataset.json").unlink()
    succeed("genes", *genes, "-o", tmp_path, "--chromosome", "1", "--chromosome", "2")
    assert len(Dataset(tmp_path)) == 2


@pytest.mark.parametrize("name", ["dataset.json", "records.tsv"])
def test_a_dataset_does_not_replace_a_namesake(genes, tmp_path, fail, name):
    (tmp_path / name).write_text("{}")
    assert "not part of a dataset" in fail("genes", *genes, "-o", tmp_path)
    assert contents(tmp_path) == {name: b"{}"}
