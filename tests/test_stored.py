"""What users stored with earlier releases must open whole. Never rewrite the files in stored/."""

import json

import numpy as np
import pytest
from helpers import ROOT
from scipy.special import expit, logit

import hgsi
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.distillation.lessons import LOGIT_OF_CODE, Lesson
from hgsi.genome.alphabet import decode
from hgsi.models.model import Model

FOLDER = ROOT / "tests/stored/format-1"
LOGITS = json.loads((FOLDER / "logits.json").read_text())


@pytest.mark.parametrize("backbone", LOGITS)
def test_models(backbone):
    found = hgsi.load(FOLDER / f"{backbone}.safetensors").predict("ATGTCTGCTGCAAATCCTGAG" * 15)
    np.testing.assert_allclose(logit(found[::45, 0]), LOGITS[backbone], atol=1e-3)


def test_datasets_and_splits():
    dataset = Dataset(FOLDER / "dataset")
    example = dataset[2]
    assert (example.id, example.gene, decode(example.bases)) == ("t2", "g2", "ATGTCTGCTAA")
    assert np.flatnonzero(example.labels & 1).tolist() == [2, 7]
    split = Split.load(dataset, FOLDER / "split.json")
    assert (len(split.train), len(split.test)) == (2, 1)


def test_models_and_lessons_of_format_2():
    folder = FOLDER.with_name("format-2")
    expected = json.loads((folder / "expected.json").read_text())
    model, lesson = (
        Model.load(folder / "readers.safetensors"),
        Lesson.load(folder / "lesson.safetensors"),
    )
    assert (model.sha256, model.seen.tolist()) == (expected["sha256"], [7, 2**32 - 1])
    found = hgsi.load(folder / "readers.safetensors").predict(decode(lesson.bases))
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)
    np.testing.assert_allclose(expit(LOGIT_OF_CODE[lesson.codes]), found, atol=0.02)
