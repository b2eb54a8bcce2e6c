import shutil

import h5py
import numpy as np
import pytest
import torch
from helpers import random_dna, read_table
from torch.nn import functional
from variants_support import World, random_keras_layers, write_keras_folder

import hgsi
from hgsi.cli import main
from hgsi.models.loading import load_models

BASES = random_dna(60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_keras_folder(tmp_path_factory.mktemp("keras"))


def keras_forward(layers, bases):
    """SpliceAI-10k straight from its arrays, with nothing of ours. Returns [bases, 3]."""
    convolutions, norms = (iter(layers[kind]) for kind in ("conv1d", "batch_normalization"))

    def convolve(x, dilation=1):
        kernel, bias = (torch.tensor(each).float() for each in next(convolutions).values())
        return functional.conv1d(x, kernel.permute(2, 1, 0), bias, 1, "same", dilation)

    def activate(x):
        gamma, beta, mean, variance = (
            torch.tensor(each).float()[:, None] for each in next(norms).values()
        )
        return (gamma * (x - mean) / (variance + 0.001).sqrt() + beta).relu()

    padded = "N" * 5000 + bases + "N" * 5000
    x = convolve(torch.tensor([[[base == letter for base in padded] for letter in "ACGT"]]).float())
    skips = convolve(x)
    for dilation in (1, 4, 10, 25):
        for _ in range(4):
            x = x + convolve(activate(convolve(activate(x), dilation)), dilation)
        skips = skips + convolve(x)
    return convolve(skips)[0, :, 5000:-5000].softmax(0).T.numpy()


@pytest.fixture(scope="module")
def expected():
    members = [keras_forward(random_keras_layers(seed), BASES) for seed in range(1, 6)]
    return np.mean(members, axis=0)[:, 1:]


@pytest.fixture
def float32(monkeypatch):
    monkeypatch.setattr("hgsi.hardware.has_fast_bfloat16", lambda device: False)


def test_a_folder_loads_as_the_mean_of_its_five_networks(folder, expected, float32):
    assert expected.std(axis=0).min() > 0.005
    np.testing.assert_allclose(hgsi.load(folder).predict(BASES), expected, atol=1e-4)


def test_predict_takes_a_folder(folder, expected, float32, tmp_path, capsys):
    (tmp_path / "in.fa").write_text(f">one\n{BASES}\n")
    threshold = np.sort(expected, axis=None)[-6:-4].mean()
    options = [f"--model={folder}", f"--threshold={threshold}", "--strand=+", "--threads=1"]
    assert main(["predict", str(tmp_path / "in.fa"), *options]) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("one")]
    assert [int(line.split()[1]) for line in lines] == np.nonzero(expected > threshold)[0].tolist()


def test_variants_reads_only_the_transcript(folder, expected, tmp_path):
    genome = random_dna(300, 1) + BASES + random_dna(300, 2)
    world = World(tmp_path, {"1": genome}, [("ONE", "1", "+", [(301, 360)])])
    table = tmp_path / "out.tsv"
    alt = "A" if BASES[30] != "A" else "C"
    (row,) = world.score(
        (331, BASES[30], alt), options=[f"--model={folder}", "-D20", "--table", table]
    )
    changed = BASES[:30] + alt + BASES[31:]
    after = np.mean([keras_forward(random_keras_layers(seed), changed) for seed in range(1, 6)], 0)
    acceptor, donor = (after[:, 1:] - expected)[10:51].T
    deltas = [acceptor.max(), -acceptor.min(), donor.max(), -donor.min()]
    assert min(deltas) > 0.005
    found = read_table(table).select("ds_ag", "ds_al", "ds_dg", "ds_dl").row(0)
    assert [*map(float, found)] == pytest.approx(deltas, abs=1e-4)
    assert "SpliceAI" in row.info
    assert "SpliceAIv1.3.1" in world.output.read_text()


@pytest.mark.parametrize("damage", ["missing", "cut", "layer", "shape"])
def test_damaged_weights_are_refused(folder, tmp_path, damage):
    path = shutil.copytree(folder, tmp_path / "weights") / "spliceai1.h5"
    if damage == "missing":
        path.unlink()
    elif damage == "cut":
        path.write_bytes(path.read_bytes()[:100_000])
    else:
        with h5py.File(path, "a") as file:
            del file["model_weights/conv1d_39"]
            if damage == "shape":
                file.copy("model_weights/conv1d_2/conv1d_2", "model_weights/conv1d_39/conv1d_39")
    with pytest.raises(hgsi.HgsiError, match=r"spliceai1\.h5"):
        load_models([path.parent])


def test_a_missing_spliceai_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("hgsi.models.keras.find_spec", lambda name: None)
    with pytest.raises(hgsi.HgsiError, match=r"non-commercial.*pip install --no-deps"):
        load_models(["spliceai"])
