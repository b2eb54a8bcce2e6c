"""A FASTA's index is used if, and only if, it fits the file."""

import os
import textwrap

import pysam
import pytest
from helpers import random_dna

from hgsi.genome import faidx
from hgsi.genome.alphabet import decode
from hgsi.genome.reference import Reference

A, B, C = random_dna(70_000, 1), random_dna(100, 2), random_dna(700, 3)
OLD = {"a": A, "b": B, "c": C}


def put(path, records, width=60, end="\n"):
    """Move a FASTA into place, dated before any index."""
    lines = [
        line for name in records for line in (f">{name}", *textwrap.wrap(records[name], width))
    ]
    new = path.with_name("new")
    new.write_bytes(end.join([*lines, ""]).encode())
    if path.suffix == ".gz":
        pysam.tabix_compress(str(new), str(path), force=True)
    else:
        new.replace(path)
    os.utime(path, (0, 0))


def sequences(path):
    with Reference(path) as genome:
        return {name: decode(genome.fetch(name, 0, size)) for name, size in genome.lengths.items()}


@pytest.fixture(params=["g.fa", "g.fa.gz"])
def path(request, tmp_path):
    put(tmp_path / request.param, OLD)
    assert sequences(tmp_path / request.param) == OLD
    return tmp_path / request.param


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize(
    "records",
    [
        {"a with a description": A, "b": B, "c": C},
        {"a": A, "b": B, "c": C, "d": B},
        {"a": A, "b": B},
        {"a": A, "x": B, "c": C},
        {"a": A, "b": B[:-1], "c": C + "A"},
        {"a": A, "b": B, "c": C + "A"},
    ],
    ids=["longer header", "one more", "one fewer", "renamed", "same size", "longer"],
)
def test_an_older_file_in_its_place_is_read_rightly(path, records, writable, monkeypatch):
    put(path, records)
    monkeypatch.setattr(faidx.os, "access", lambda *_: writable)
    assert sequences(path) == {name.split()[0]: each for name, each in records.items()}


def test_other_lines_in_a_file_of_the_same_size(path):
    put(path, {"b": B})
    sequences(path)
    put(path, {"b": B}, width=70)
    assert sequences(path) == {"b": B}


@pytest.mark.parametrize("spoilt", [b"", b"a\tb\n", b"a\t5\t3\t-1\t61\n"])
def test_a_damaged_index_is_written_again(path, spoilt):
    for index in path.parent.glob("g.fa*i"):
        index.write_bytes(spoilt)
        assert sequences(path) == OLD


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_fitting_index_is_kept_whatever_its_date(path, end):
    put(path, {"a one": A, "empty": "", "b": B, "short": "ACG"}, end=end)
    expected = sequences(path)
    index = path.with_name(f"{path.name}.fai")
    os.utime(index, (0, 0))
    path.touch()
    assert sequences(path) == expected and index.stat().st_mtime == 0
