"""Spliceformer's and OpenSpliceAI's published networks."""

import numpy as np
import pytest
import torch
from helpers import EXAMPLE, random_dna, read_sequences, succeed
from torch.nn import functional

import hgsi
from hgsi.models.loading import load_models

SHAPES = [(11, 1), (11, 4), (21, 10), (41, 25)]
BASES = random_dna(1500)


def random_checkpoint(publisher, seed=0):
    """The tensors under their publisher's names, and the layers in the order of their use."""
    generator, tensors, layers = torch.Generator().manual_seed(seed), {}, []

    def add(name, **parts):
        tensors.update({f"{name}.{part}": tensor for part, tensor in parts.items()})
        layers.append(list(parts.values()))

    def noise(*shape):
        return torch.randn(shape, generator=generator)

    def convolution(name, outputs=32, inputs=32, taps=1):
        weight = 0.5 * noise(outputs, inputs, taps) / (inputs * taps) ** 0.5
        add(name, weight=weight, bias=0.1 * noise(outputs))

    def norm(name):
        # Small variances make the epsilon matter.
        statistics = {"running_mean": 0.1 * noise(32), "running_var": 0.001 + noise(32).abs() / 500}
        add(name, **statistics, weight=0.04 + noise(32) / 200, bias=0.1 * noise(32))
        tensors[f"{name}.num_batches_tracked"] = torch.tensor(7)

    ours = publisher == "spliceformer"
    convolution("module.conv_layer_1" if ours else "initial_conv", inputs=4)
    convolution("module.skip_layers.0" if ours else "initial_skip.conv")
    for group, (taps, _) in enumerate(SHAPES):
        for block in range(4):
            theirs = f"module.res_layers.{group}.comboBlock.{block}"
            prefix = theirs if ours else f"residual_units.{5 * group + block}"
            for half in "12":
                norm(f"{prefix}.{'bn' if ours else 'batchnorm'}{half}")
                convolution(f"{prefix}.{'convlayer' if ours else 'conv'}{half}", taps=taps)
        unit = f"residual_units.{5 * group + 4}.conv"
        convolution(f"module.skip_layers.{group + 1}" if ours else unit)
    convolution("module.conv_final" if ours else "final_conv", outputs=3)
    return tensors, layers


def one_hot(bases):
    padded = "N" * 5000 + bases + "N" * 5000
    return torch.tensor([[[base == letter for base in padded] for letter in "ACGT"]]).float()


def forward(layers, bases, slope):
    layers = iter(layers)

    def convolve(x, dilation=1):
        return functional.conv1d(x, *next(layers), 1, "same", dilation)

    def activate(x):
        return functional.leaky_relu(functional.batch_norm(x, *next(layers)), slope)

    x = convolve(one_hot(bases))
    skips = convolve(x)
    for _, dilation in SHAPES:
        for _ in range(4):
            x = x + convolve(activate(convolve(activate(x), dilation)), dilation)
        skips = skips + convolve(x)
    return convolve(skips)[0, :, 5000:-5000].softmax(0).T.numpy()[:, 1:]


@pytest.mark.parametrize(("publisher", "slope"), [("spliceformer", 0), ("openspliceai", 0.1)])
def test_a_checkpoint_gives_its_own_numbers(tmp_path, publisher, slope):
    tensors, layers = random_checkpoint(publisher)
    torch.save(tensors, tmp_path / "network")
    expected = forward(layers, BASES, slope)
    assert expected.std(axis=0).min() > 0.005
    np.testing.assert_allclose(hgsi.load(tmp_path / "network").predict(BASES), expected, atol=1e-4)


def test_a_folder_is_an_ensemble_whatever_else_it_holds(sites, tmp_path):
    for seed in (0, 1):
        tensors, _ = random_checkpoint("openspliceai", seed)
        torch.save(tensors, tmp_path / f"{seed}.pt", _use_new_zipfile_serialization=bool(seed))
    (tmp_path / "LICENSE").write_text("GPL")
    members = [hgsi.load(tmp_path / f"{seed}.pt").predict(BASES) for seed in (0, 1)]
    np.testing.assert_allclose(hgsi.load(tmp_path).predict(BASES), np.mean(members, 0), atol=1e-6)
    succeed("evaluate", *sites, "--model", tmp_path, "-o", tmp_path / "metrics.json")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_loading_runs_no_code(tmp_path):
    torch.save({"conv_layer_1.weight": Trap(tmp_path / "ran")}, tmp_path / "network")
    with pytest.raises(hgsi.HgsiError, match="more than tensors"):
        load_models([tmp_path / "network"])
    assert not (tmp_path / "ran").exists()


def test_other_networks_are_refused(tmp_path):
    tensors, _ = random_checkpoint("openspliceai")
    short = {name: each for name, each in tensors.items() if "units.1" not in name}
    for content, message in (
        (short, "10,000 bases"),
        ({"attention.weight": torch.ones(1)}, "attention"),
    ):
        torch.save(content, tmp_path / "network")
        with pytest.raises(hgsi.HgsiError, match=message):
            load_models([tmp_path / "network"])
    (tmp_path / "empty").mkdir()
    with pytest.raises(hgsi.HgsiError, match="not a folder of"):
        load_models([tmp_path / "empty"])


def test_openspliceai_agrees_with_its_own_package(shared):
    theirs = pytest.importorskip("openspliceai.train_base.openspliceai")
    path = shared / "networks/openspliceai-arabidopsis/model_10000nt_rs10.pt"
    network = theirs.SpliceAI(32, *np.repeat(SHAPES, 4, axis=0).T).eval()
    network.load_state_dict(torch.load(path, "cpu", weights_only=True))
    bases = max(read_sequences(shared / "species/arabidopsis.fa.gz").values(), key=len)[:12_000]
    expected = network(one_hot(bases.upper())).detach()[0].T.numpy()[:, 1:]
    assert (expected > 0.5).sum() >= 10
    np.testing.assert_allclose(hgsi.load(path).predict(bases), expected, atol=1e-4)


def test_spliceformer_finds_a_real_donor(shared):
    path = next((shared / "networks/spliceformer").glob("*_0"))
    bases = read_sequences(EXAMPLE / "genome.fa.gz")["20_33146346"][368_000:379_000]
    donors = np.flatnonzero(hgsi.load(path).predict(bases, "-")[:, 1] > 0.9)
    assert 373_396 - 368_000 in donors  # GSS, five bases from the example's variant
    assert {bases[at - 2 : at] for at in donors} == {"AC"}
