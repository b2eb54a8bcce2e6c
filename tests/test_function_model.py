"""The learner, against scikit-learn and against its own definition written out slowly."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import f_oneway
from sklearn.base import clone
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor

from hgsi.errors import HgsiError
from hgsi.function.classifier import FuzzyTreeClassifier
from hgsi.function.hierarchy import Hierarchy
from hgsi.function.metrics import average_precision

SEEDS = st.integers(0, 2**16)
DIAMOND = Hierarchy({"a": ["root"], "b": ["root"], "c": ["a"], "d": ["c", "b"]})


def random_problem(seed, proteins=80, missing=0.0, width=4):
    """A random DAG of twelve classes, which depend on whole-numbered features."""
    random = np.random.default_rng(seed)
    names = [f"c{i}" for i in range(12)]
    hierarchy = Hierarchy(
        {
            name: sorted(set(random.choice(names[:i], 2).tolist())) if i > 2 else []
            for i, name in enumerate(names)
        }
    )
    features = random.integers(12, size=(proteins, width)).astype(float)
    drive = (features - 5.5) @ random.normal(size=(width, 12))
    drive += random.normal(0, 4, drive.shape)
    labels = hierarchy.labels([np.array(names)[row > 7].tolist() for row in drive])
    features[random.random(features.shape) < missing] = np.nan
    return hierarchy, features, labels


def test_weights_and_closure_follow_the_dag():
    assert DIAMOND.classes == ["a", "b", "c", "d"]
    assert DIAMOND.weights() == pytest.approx([0.75, 0.75, 0.5625, 0.75 * (0.5625 + 0.75) / 2])
    assert DIAMOND.labels([["d"], ["c"], []]).tolist() == [[1, 1, 1, 1], [1, 0, 1, 0], [0, 0, 0, 0]]


@given(SEEDS)
def test_average_precision_is_scikit_learns_even_with_ties(seed):
    random = np.random.default_rng(seed)
    labels, scores = random.random((30, 7)) < 0.3, random.random((30, 7)).round(1)
    expected = average_precision_score(labels, scores, average="micro")
    assert average_precision(labels, scores) == pytest.approx(expected)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([1, 3]), st.floats(0, 2))
def test_no_child_scores_above_its_parent(seed, trees, beta):
    hierarchy, features, labels = random_problem(seed, missing=0.1)
    model = FuzzyTreeClassifier(hierarchy, trees, beta).fit(features[:60], labels[:60])
    scores = pd.DataFrame(model.predict_proba(features), columns=hierarchy.classes)
    assert ((scores >= 0) & (scores <= 1)).all(axis=None)
    for child, parents in hierarchy.parents.items():
        assert all((scores[child] <= scores[parent]).all() for parent in parents)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([1, 3]), st.floats(-9, 9), st.floats(-100, 100))
def test_rescaling_a_feature_changes_nothing(seed, trees, exponent, shift):
    hierarchy, features, labels = random_problem(seed, missing=0.1)
    features += np.random.default_rng(seed).random(features.shape)
    rescaled = features.copy()
    rescaled[:, 0] = (features[:, 0] + shift) * 10**exponent
    before, after = (
        FuzzyTreeClassifier(hierarchy, trees).fit(table[:60], labels[:60]).predict_proba(table)
        for table in (features, rescaled)
    )
    np.testing.assert_allclose(after, before, atol=1e-5)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([0, 1e-6]))
def test_beta_near_zero_gives_the_crisp_tree(seed, beta):
    hierarchy, features, labels = random_problem(seed, proteins=200)
    model = FuzzyTreeClassifier(hierarchy, beta=beta, smallest_leaf=20).fit(features, labels)
    scale = np.sqrt(hierarchy.weights())
    crisp = DecisionTreeRegressor(min_samples_leaf=20).fit(features, labels * scale)
    expected = crisp.predict(features) / scale
    np.testing.assert_allclose(model.predict_proba(features), expected, atol=1e-5)


def low_memberships(values, threshold, beta):
    low = expit((threshold - values) / (beta * np.nanstd(values)))
    return np.where(np.isnan(low), np.nanmean(low), low)


@settings(max_examples=10)
@given(SEEDS)
def test_a_stump_matches_exhaustive_search_on_fuzzy_masses(seed):
    hierarchy, features, labels = random_problem(seed, proteins=150, missing=0.2)
    candidates = []
    for values in features.T:
        distinct = np.unique(values[~np.isnan(values)])
        for threshold in (distinct[1:] + distinct[:-1]) / 2:
            low = low_memberships(values, threshold, 0.4)
            masses = np.array([low, 1 - low])
            if masses.sum(axis=1).min() >= 51:
                means = masses @ labels / masses.sum(axis=1, keepdims=True)
                errors = (labels - means[:, None]) ** 2 @ hierarchy.weights()
                candidates.append(((masses * errors).sum(), masses.T @ means))
    _, expected = min(candidates, key=lambda candidate: candidate[0])
    model = FuzzyTreeClassifier(hierarchy, beta=0.4, smallest_leaf=51).fit(features, labels)
    np.testing.assert_allclose(model.predict_proba(features), expected, atol=1e-5)


def test_the_f_test_is_one_way_anova():
    features = np.repeat([[0.0], [1.0]], 20, axis=0)
    labels = np.repeat([[1], [0], [1], [0]], [6, 14, 13, 7], axis=0)
    p_value = f_oneway(labels[:20, 0], labels[20:, 0]).pvalue
    for level, expected in [(p_value * 1.01, [0.3, 0.65]), (p_value * 0.99, [0.475, 0.475])]:
        model = FuzzyTreeClassifier(Hierarchy({"a": []}), beta=0, level=level).fit(features, labels)
        assert model.predict_proba(features[[0, -1]]).ravel() == pytest.approx(expected)


def test_categories_gaps_and_rules():
    table = pd.DataFrame(
        {"place": ["wall", "nucleus", "vacuole"] * 20, "flat": 3.0, "void": np.nan, "blank": None}
    )
    labels = DIAMOND.labels([["b"], ["c"], ["b"]] * 20)
    model = FuzzyTreeClassifier(DIAMOND, beta=0).fit(table, labels)
    queries = table[:3].assign(place=["nucleus", None, "unseen"], flat=9.0)
    assert model.predict_proba(queries)[:, 2] == pytest.approx([1, 1 / 3, 0])
    rules, contributions = model.explain(queries[:2], np.array([[2, 0], [2, 1]]))
    assert rules == ["place is nucleus"] * 3 + ["place is not nucleus"]
    assert contributions == pytest.approx([1, 1, 1 / 3, 2 / 3])


def test_rules_are_in_the_users_units():
    table = pd.DataFrame({"mass": np.repeat([1000.0, 2000, 3000], 10)})
    labels = DIAMOND.labels([["a"]] * 10 + [["b"]] * 10 + [["a"]] * 10)
    model = FuzzyTreeClassifier(DIAMOND, beta=0).fit(table, labels)
    (rule,), _ = model.explain(table[10:11], np.array([[1]]))
    assert set(rule.split(" and ")) == {"mass > 1500", "mass < 2500"}


def test_a_forest_is_seeded_and_beats_a_tree_on_many_weak_features():
    hierarchy, features, labels = random_problem(0, proteins=400, width=20)
    tree, forest = FuzzyTreeClassifier(hierarchy), FuzzyTreeClassifier(hierarchy, trees=10)
    tree_score, forest_score = (
        cross_val_score(model, features, labels, cv=2).mean() for model in (tree, forest)
    )
    assert forest_score > tree_score
    first, again, other = (
        clone(forest).set_params(seed=seed).fit(features[:50], labels[:50]).predict_proba(features)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (np.eye(2), [[0, 0, 1, 0]] * 2, "has c but not a"),
        (np.eye(2), [[1, 0]] * 2, "2 proteins by 4 classes"),
        (np.eye(1), [[1, 0, 0, 0]], "at least two proteins"),
        (np.full((2, 2), np.inf), [[1, 0, 0, 0]] * 2, "infinite"),
        (np.zeros((2, 5001)), [[1, 0, 0, 0]] * 2, "5,000 features"),
    ],
)
def test_bad_training_data_is_refused(features, labels, message):
    with pytest.raises(HgsiError, match=message):
        FuzzyTreeClassifier(DIAMOND).fit(features, labels)


def test_too_many_classes_or_pairs_are_refused():
    with pytest.raises(HgsiError, match="limit is 100,000"):
        Hierarchy(dict.fromkeys(map(str, range(100_001)), ()))
    with pytest.raises(HgsiError, match="300,000,000 pairs"):
        Hierarchy(dict.fromkeys(map(str, range(1000)), ())).labels([[]] * 300_001)
