import json

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, as_options, succeed
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, average_precision_score, precision_score, recall_score

from hgsi.evaluation import metrics
from hgsi.evaluation.metrics import Tally
from hgsi.section import Exhibit, Section
from hgsi.training.calibration import kth_highest, platt


def measure(scores, labels, genes=20, threshold=0.5):
    with Tally() as tally:
        for gene, part in enumerate(np.array_split(np.arange(len(scores)), genes)):
            tally.add(scores[part], labels[part], gene)
        return tally.measure({"fixed": threshold}, seed=0)


def sample(seed, size, decimals=6, share=0.05):
    rng = np.random.default_rng(seed)
    labels = rng.random(size) < share
    labels[0] = True
    return (rng.normal(size=size) + 2 * labels).round(decimals).astype(np.float32), labels


@given(st.integers(0, 999), st.sampled_from([0, 1, 6]))
def test_agrees_with_scikit_learn_even_with_ties(seed, decimals):
    scores, labels = sample(seed, 600, decimals)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metrics, "SORTED_AT_ONCE", 128)
        values = measure(scores, labels).values
    assert values["auc_pr"] == pytest.approx(average_precision_score(labels, scores))
    assert values["fixed_precision"] == pytest.approx(precision_score(labels, scores > 0.5))
    assert values["fixed_recall"] == pytest.approx(recall_score(labels, scores > 0.5))
    k = labels.sum()
    cut = np.sort(scores)[-k]
    hits = labels[scores > cut].sum() + (k - (scores > cut).sum()) * labels[scores == cut].mean()
    assert values["top_k"] == pytest.approx(hits / k)


def test_random_accuracy_has_appendix_as_expectation():
    scores, labels = sample(0, 400_000, share=0.006)
    weighted = accuracy_score(labels, scores > 0.5, sample_weight=np.where(labels, 1, 0.01))
    measured = measure(scores, labels)
    assert measured.values["fixed_accuracy"] == pytest.approx(weighted, abs=0.005)
    assert measured.draws["fixed_accuracy"].mean() == pytest.approx(weighted, abs=0.001)


def test_intervals_are_those_of_resampling_whole_genes():
    scores, labels = sample(1, 20_000, share=0.1)
    rng = np.random.default_rng(2)
    scores += labels * np.repeat(rng.normal(size=20), 1000).astype(np.float32)
    weights = np.repeat(rng.multinomial(20, [0.05] * 20, 300), 1000, axis=1)
    plain = [average_precision_score(labels, scores, sample_weight=each) for each in weights]
    draws = measure(scores, labels).draws["auc_pr"]
    assert draws.mean() == pytest.approx(np.mean(plain), abs=0.01)
    assert draws.std() == pytest.approx(np.std(plain), rel=0.15)


@given(st.integers(0, 99), st.integers(1, 200))
def test_the_dynamic_threshold_is_the_kth_highest(seed, k):
    scores, _ = sample(seed, 1000, decimals=1)
    assert kth_highest(np.array_split(scores, 37), k) == np.sort(scores)[-k]


def test_calibration_recovers_true_log_odds():
    rng = np.random.default_rng(0)
    true = rng.normal(-3, 3, 100_000)
    labels = rng.random(len(true)) < 1 / (1 + np.exp(-true))
    assert platt(2 * true + 4, labels, np.ones(len(true))) == pytest.approx((0.5, -2), abs=0.03)


def test_from_a_model_to_table_2(junctions, tmp_path, fail):
    dataset, unseen = junctions
    split, model = tmp_path / "split.json", tmp_path / "gru.safetensors"
    succeed("split", dataset, "--method=paper", "-o", split)
    options = as_options(TINY["gru"] | {"epochs": 1})
    succeed("train", dataset, split, "--backbone=gru", *options, "-o", model)
    for name, method in (("gru", model), ("lookup", "lookup")):
        succeed("evaluate", dataset, split, "--model", method, "-o", tmp_path / f"{name}.json")
    succeed("table", tmp_path / "gru.json", tmp_path / "lookup.json", "-o", tmp_path)

    table = pd.read_csv(tmp_path / "table2.tsv", sep="\t", index_col=0)
    assert table.loc["H-GSI-GRU", "published_dynamic_accuracy"] == 0.9720
    leak = json.loads(split.read_text())["summary"]["leak_share"]
    assert (
        table.loc["Lookup", "fixed_recall"] == table.loc["Lookup", "leak_share"] == round(leak, 4)
    )
    assert f"{leak:.1%}" in (tmp_path / "table2.md").read_text()
    assert f"{100 * leak:.1f}\\%" in (tmp_path / "table2.tex").read_text()

    out = ["-o", tmp_path / "other.json"]
    assert "trained on another split" in fail("evaluate", dataset, unseen, "--model", model, *out)
    succeed("evaluate", dataset, unseen, "--model=lookup", *out)
    assert "same test set" in fail("table", tmp_path / "gru.json", out[1], "-o", tmp_path)


def test_users_text_stays_text_in_the_report(tmp_path):
    (tmp_path / "t.tsv").write_text("<i>\n<script>\n")
    Section("<script>", ["<script>"], [Exhibit("t.tsv", "<script>")]).save(tmp_path / "s.json")
    succeed("report", tmp_path / "s.json", "--note=<script>", "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page and page.count("&lt;script&gt;") == 6
