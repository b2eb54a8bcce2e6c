import json
import re
from unittest import mock

import helpers
import numpy as np
import pytest
import torch
import yaml
from helpers import EXAMPLE, ROOT, as_options, random_dna, read_sequences, succeed, tiny_esm
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import hgsi
from hgsi import HgsiError, hardware
from hgsi.genome.alphabet import encode
from hgsi.inference.predictor import Predictor, Span
from hgsi.models import BACKBONES, build, default_settings
from hgsi.models.candidates import NO_SITE
from hgsi.models.model import Model
from hgsi.models.spliceai import log_odds
from hgsi.models.windows import stack
from hgsi.training.settings import resolve

NETWORKS = [*BACKBONES, "readers"]


def random_network(name, channels):
    """With "readers", horizon as the shipped model has it."""
    if name != "readers":
        return helpers.random_network(name, channels)
    with mock.patch.dict(helpers.TINY["horizon"], reader=8, joined_layers=2):
        return helpers.random_network("horizon", channels)


def run(network, texts, fill=0, extra=0):
    bases = torch.from_numpy(stack([encode(text) for text in texts], fill))
    bases = torch.nn.functional.pad(bases, (0, extra), value=fill)
    return network(bases, torch.tensor([len(text) for text in texts])).detach()


@pytest.mark.parametrize(
    ("backbone", "millions"),
    # Table 1 has 11.4 for the TCN, which counts its normalised weights twice.
    [("fcn", 5.9), ("tcn", 5.8), ("gru", 19.4), ("lstm", 25.2), ("spliceai", 0.7)],
)
def test_parameter_counts_of_table_1(backbone, millions):
    with torch.device("meta"):
        network = build(backbone, 1, {})
    count = sum(weight.numel() for weight in network.parameters())
    assert count / 1e6 == pytest.approx(millions, abs=0.06)


def test_parameter_count_of_the_transformer():
    with torch.device("meta"):
        stored = build("transformer", 1, {"pretrained": None}).settings["esm"]
        network = build("transformer", 1, {"esm": stored | {"position_embedding_type": "absolute"}})
    assert round(sum(weight.numel() for weight in network.parameters()) / 1e6, 1) == 478.8


def test_training_defaults_of_table_1():
    rates = {"fcn": 1e-4, "tcn": 1e-2, "gru": 1e-3, "lstm": 1e-3, "transformer": 1e-5}
    for backbone, rate in rates.items():
        settings, _ = resolve(backbone, {})
        assert (settings.learning_rate, settings.batch_size, settings.epochs) == (rate, 32, 20)
        assert (settings.warmup_steps, settings.seed) == (1024 * (backbone == "transformer"), 42)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_schema_lists_each_backbones_settings(backbone):
    definitions = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())[
        "$defs"
    ]
    assert backbone in definitions["backbones"]["items"]["enum"]
    listed = set(definitions["settings"]["properties"][backbone]["properties"])
    shared = set(definitions["tokens"]["properties"])
    assert listed - shared == set(default_settings(backbone)) - shared - {"esm"}


@pytest.mark.parametrize("backbone", NETWORKS)
def test_scores_do_not_depend_on_padding_or_batch(backbone):
    network = random_network(backbone, 2)
    texts = [random_dna(length, length) for length in (203, 1, 5, 6, 96, 131)]
    together = run(network, texts, fill=2, extra=7)
    for text, row in zip(texts, together, strict=True):
        torch.testing.assert_close(row[: len(text)], run(network, [text])[0], atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("backbone", ["spliceai", "fcn"])
def test_padding_stays_out_of_the_normalisation_statistics(backbone):
    texts, states = [random_dna(120), random_dna(60, 1)], []
    for extra in (0, 600):
        network = random_network(backbone, 1).train()
        network.least_tokens = extra
        run(network, texts, extra=extra)
        states.append(network.state_dict())
    torch.testing.assert_close(*states)


@pytest.mark.parametrize("backbone", ["spliceai", "horizon", "readers"])
def test_the_declared_context_is_enough(backbone):
    network = random_network(backbone, 2)
    length = 2 * network.context + 4 * network.period + 20
    text = random_dna(length)
    whole = run(network, [text])[0]
    for start in range(network.context + 5, network.context + 5 + network.period, 7):
        left, right = start - network.context, start + 1 + network.context
        changed = random_dna(left, 1) + text[left:right] + random_dna(length - right, 2)
        assert torch.equal(run(network, [changed])[0, start], whole[start])


def test_readers_score_the_candidates_and_nothing_else():
    text = random_dna(3000) + "NGTNAGN" + "CATATCC" + random_dna(50, 1)
    acceptors, donors = (run(random_network("readers", 2), [text])[0] > NO_SITE).T
    for found, pattern in ((acceptors, "(?<=AG)|(?<=[CT]AC)"), (donors, "(?=.GT|GGC|.ATATC)")):
        expected = [match.start() for match in re.finditer(f"(?:{pattern})[ACGT]", text)]
        assert found.nonzero()[:, 0].tolist() == expected
    assert (run(random_network("readers", 1), [text[:3000]]) > NO_SITE).all()


def test_the_shipped_weights_in_bfloat16_stay_near_float32(monkeypatch):
    text = read_sequences(EXAMPLE / "genome.fa.gz")["20_33146346"][368_000:398_000]
    exact = hgsi.load().predict(text, "-")
    monkeypatch.setattr(hardware, "has_fast_bfloat16", lambda _: True)
    mixed = hgsi.load().predict(text, "-")
    assert (exact > 0.5).sum() > 15 and 0 < np.abs(mixed - exact).max() < 0.05


def test_the_recurrent_trunk_is_a_bidirectional_lstm():
    network = random_network("lstm", 1)
    reference = torch.nn.LSTM(4, 4, 2, batch_first=True, bidirectional=True)
    for name, weight in reference.named_parameters():
        kind, layer = name.removesuffix("_reverse").split("_l")
        modules = network.backwards if name.endswith("reverse") else network.forwards
        weight.data = getattr(modules[int(layer)], f"{kind}_l0").data
    tokens = torch.arange(4, 24)[None]
    expected = reference(network.embedding(tokens))[0]
    torch.testing.assert_close(network.trunk(tokens, torch.tensor([20])), expected)


def test_the_tcn_is_causal():
    network, text = random_network("tcn", 1), random_dna(120)
    before, after = run(network, [text])[0], run(network, [text[:60] + random_dna(60, 1)])[0]
    assert torch.equal(before[:60], after[:60]) and not torch.equal(before[60:], after[60:])


@pytest.mark.parametrize("classes", [2, 3])
def test_log_odds_are_the_softmax(classes):
    logits = 5 * torch.randn(50, classes, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(log_odds(logits).sigmoid(), logits.softmax(1)[:, 1:])


def test_overlapping_logits_are_averaged():
    network, text = random_network("gru", 1), random_dna(480)
    first, second, third = (run(network, [text[at : at + 240]])[0] for at in (0, 120, 240))
    overlaps = (first[120:] + second[:120]) / 2, (second[120:] + third[:120]) / 2
    (logits,) = Predictor([Model(network, "junction")]).logits([Span(encode(text), 0, 480)])
    np.testing.assert_allclose(
        logits[0], torch.cat([first[:120], *overlaps, third[120:]]), atol=1e-5
    )


@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_saved_model_opens_whole(backbone, tmp_path):
    model = Model(
        random_network(backbone, 2), "site", [[2.0, 1.0], [1.0, 0.5]], [0.1, 0.2], {"a": 1}
    )
    model.save(tmp_path / "m")
    opened, text = Model.load(tmp_path / "m"), random_dna(100)
    assert torch.equal(run(opened.network, [text]), run(model.network, [text]))
    np.testing.assert_equal(vars(opened) | {"network": None}, vars(model) | {"network": None})


def test_damaged_and_foreign_model_files(tmp_path):
    path = tmp_path / "m"
    Model(random_network("gru", 1), "junction").save(path)
    data, tensors = path.read_bytes(), load_file(path)
    with safe_open(path, "pt") as file:
        newer = json.loads(file.metadata()["hgsi"]) | {"format": 99}
    for damaged in (b"", data[:-9], data[:-9] + b"123456789", b"\x80\x04pickle"):
        (tmp_path / "bad").write_bytes(damaged)
        with pytest.raises(HgsiError, match="damaged"):
            Model.load(tmp_path / "bad")
    for metadata, message in (
        (None, "not an hgsi model"),
        ({"hgsi": json.dumps(newer)}, "upgrade"),
    ):
        save_file(tensors, tmp_path / "bad", metadata)
        with pytest.raises(HgsiError, match=message):
            Model.load(tmp_path / "bad")


def test_the_transformer_fine_tunes_a_pretrained_esm(junctions, tmp_path):
    source = tiny_esm(tmp_path / "esm").esm.embeddings.word_embeddings.weight
    succeed("pretrained", tmp_path / "esm", "-o", tmp_path / "copy")
    settings = {"pretrained": tmp_path / "copy", "epochs": 1, "warmup_steps": 0}
    succeed(
        "train", *junctions, "--backbone=transformer", *as_options(settings), "-o", tmp_path / "m"
    )
    (tmp_path / "copy").rename(tmp_path / "gone")
    tuned = Model.load(tmp_path / "m").network.encoder.embeddings.word_embeddings.weight
    assert 0 < (tuned - source).abs().max() < 1e-4


def test_an_esm_with_another_vocabulary_is_refused(tmp_path):
    tiny_esm(tmp_path, vocabulary=33)
    with pytest.raises(HgsiError, match="6-mer vocabulary"):
        build("transformer", 1, {"pretrained": str(tmp_path)})


@pytest.mark.parametrize("backbone", NETWORKS)
def test_bfloat16_stays_near_float32(backbone, monkeypatch):
    network, texts = random_network(backbone, 2), [random_dna(100), random_dna(40)]
    monkeypatch.setattr(hardware, "has_fast_bfloat16", lambda _: True)
    with hardware.precision(hardware.CPU):
        mixed = run(network, texts)
    exact = run(network, texts)
    assert mixed.dtype == torch.float32
    assert mixed.equal(exact) == (backbone in ("gru", "lstm"))  # recurrences stay in float32
    assert (mixed - exact).abs().mean() < 0.02 * exact.abs().mean()
