"""A table calls its test genes unseen only if they are."""

import json

import pytest
from helpers import succeed

from hgsi.section import Section


@pytest.mark.parametrize(
    ("seen", "known", "title", "note"),
    [
        (0, True, "unseen genes", "Held out"),
        (2, True, "genes that a model has seen", "M had learnt from 2 of the 5 test genes"),
        (0, False, "genes that a model may have seen", "The file of M does not record"),
    ],
)
def test_the_title_follows_what_the_models_learnt_from(sites, tmp_path, seen, known, title, note):
    lookup, model = tmp_path / "lookup.json", tmp_path / "model.json"
    succeed("evaluate", *sites, "--model=lookup", "-o", lookup)
    changes = {"method": "M", "exposure": {"tested": 5, "seen": seen, "known": known}}
    model.write_text(json.dumps(json.loads(lookup.read_text()) | changes))
    succeed("table", model, lookup, "-o", tmp_path)
    section = Section.load(tmp_path / "section.json")
    assert section.title == f"Splice sites in genomic DNA: {title}"
    assert section.paragraphs[0].startswith(note) and note in (tmp_path / "table.md").read_text()
