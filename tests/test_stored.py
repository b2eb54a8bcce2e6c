"""What users stored with earlier releases must open whole. Never rewrite the files in stored/."""

import json

import numpy as np
import pytest
from helpers import ROOT
from scipy.special import logit

import hgsi
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.genome.alphabet import decode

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
