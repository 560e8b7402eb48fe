"""Small cases whose answers follow from the published formulas, or from scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm
from sklearn.datasets import load_digits, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from kernrec_plugins.classifiers.c45 import expected_errors
from kernrec_plugins.classifiers.estimators import C45, IB1, NaiveBayes, RandomForest, Ripper
from kernrec_plugins.classifiers.ripper import ABOVE, AT_MOST, prune
from kernrec_plugins.classifiers.tree import COUNTS, FIRST_CHILD, N_CHILDREN, THRESHOLD


@pytest.fixture
def golf():
    """The worked example of Quinlan (1993)."""
    X = pd.DataFrame(
        {
            "outlook": ["sunny"] * 5 + ["overcast"] * 4 + ["rain"] * 5,
            "temperature": [75, 80, 85, 72, 69, 72, 83, 64, 81, 71, 65, 75, 68, 70],
            "humidity": [70, 90, 85, 95, 70, 90, 78, 65, 75, 80, 70, 80, 80, 96],
            "windy": [flag == "1" for flag in "11000101011000"],
        }
    )
    return X, np.array([flag == "1" for flag in "10001111100111"])


def test_c45_grows_quinlans_tree(golf):
    tree = C45().fit(*golf).model_
    assert tree.feature.tolist() == [0, -1, 3, 2, -1, -1, -1, -1]
    assert tree.nodes[3, THRESHOLD] == 75  # a value of the training set, though no sunny day has it
    assert tree.depth.tolist() == [0, 1, 1, 1, 2, 2, 2, 2]
    assert tree.nodes[tree.nodes[:, N_CHILDREN] > 0, FIRST_CHILD].tolist() == [1, 4, 6]
    assert tree.nodes[tree.feature < 0, COUNTS:].tolist() == [[0, 4], [0, 3], [2, 0], [0, 2], [3, 0]]


def test_c45_shares_out_a_row_with_a_missing_value():
    X = pd.DataFrame({"x": ["a"] * 6 + ["b"] * 2 + [None]})
    model = C45(prune=False).fit(X, [0] * 6 + [1] * 3)
    np.testing.assert_allclose(model.model_.nodes[:, COUNTS:], [[6, 3], [6, 0.75], [0, 2.25]])
    found = model.predict_proba(pd.DataFrame({"x": ["a", None, "new"]}))
    np.testing.assert_allclose(found[:, 1], [0.75 / 6.75, 1 / 3, 1 / 3])


@pytest.mark.parametrize("total", [1, 6, 9, 200])
def test_the_error_estimate_is_the_upper_confidence_limit(total):
    z = norm.isf(0.25)
    exact = binomtest(0, total, alternative="less").proportion_ci(0.75).high
    assert expected_errors(float(total), 0.0, 0.25, z) == pytest.approx(total * exact)
    wilson = binomtest(1, total, alternative="less").proportion_ci(0.75, "wilsoncc").high
    assert expected_errors(float(total), 1.0, 0.25, z) == pytest.approx(total * wilson)


def test_each_c45_parameter_moves_the_size_as_documented():
    X, y = load_digits(return_X_y=True)
    settings = [{"prune": False}, {}, {"confidence": 0.001}, {"min_rows": 40}]
    sizes = [len(C45(**chosen).fit(X, y).model_.nodes) for chosen in settings]
    assert (np.diff(sizes) < 0).all()


def test_ripper_finds_planted_rules_through_noise_rarest_class_first():
    random = np.random.default_rng(0)
    X = random.integers(10, size=(3000, 6)).astype(float)
    truth = np.where(X[:, 0] > 8, 2, np.where((X[:, 1] < 5) & (X[:, 2] > 3), 0, 1))
    model = Ripper(random_state=0).fit(X, np.where(random.random(3000) < 0.05, 1, truth))
    assert [sorted(rule.tolist()) for rule in model.model_.rules] == [
        [[0, ABOVE, 8.5]],
        [[1, AT_MOST, 4.5], [2, ABOVE, 3.5]],
        [],
    ]
    assert model.predict(np.full((1, 6), np.nan)) == 1


def test_ripper_finds_no_rule_in_noise():
    random = np.random.default_rng(0)
    model = Ripper(random_state=0).fit(random.normal(size=(600, 5)), random.random(600) < 0.2)
    assert len(model.model_.rules) == 1


def test_rippers_optimisation_helps():
    X, y = load_digits(return_X_y=True)
    scores = [
        np.mean(
            [Ripper(n, random_state=seed).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for seed in range(5)]
        )
        for n in (0, 2)
    ]
    assert scores[1] > scores[0]


@pytest.mark.parametrize(("by_accuracy", "length"), [(False, 2), (True, 1)])
def test_a_new_rule_is_pruned_for_precision_and_a_revised_one_for_accuracy(by_accuracy, length):
    # One condition covers 8 positive and 3 negative rows; two or three cover 3 and 0.
    values = np.array([[1.0, 1, 1]] * 3 + [[1, 0, 0]] * 8)
    rule = np.array([[j, ABOVE, 0.5] for j in range(3)])
    assert len(prune(rule, values, np.arange(11, dtype=np.uint32), np.arange(11) < 8, by_accuracy)) == length


def test_naive_bayes_equals_scikit_learns_and_skips_missing_values():
    X, y = load_wine(return_X_y=True)
    priors = (np.bincount(y) + 1) / (len(y) + 3)
    gapped = np.column_stack([np.full(len(y), np.nan), X[:, 1:]])
    expected = GaussianNB(priors=priors, var_smoothing=0).fit(X[:, 1:], y).predict_proba(X[:, 1:])
    np.testing.assert_allclose(NaiveBayes().fit(X, y).predict_proba(gapped), expected, atol=1e-10)
    codes = (np.median(X, axis=0) < X) * 1 + (X.mean(axis=0) < X)
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in codes.T])
    expected = CategoricalNB(class_prior=priors).fit(codes, y).predict_proba(codes)
    np.testing.assert_allclose(
        NaiveBayes().fit(codes.astype(str), y).predict_proba(codes.astype(str)), expected
    )


def test_ib1_equals_scikit_learns_nearest_neighbour_on_scaled_columns():
    X, y = load_wine(return_X_y=True)
    peer = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1)).fit(X[::3], y[::3])
    np.testing.assert_array_equal(IB1().fit(X[::3], y[::3]).predict(X), peer.predict(X))


def test_ib1_puts_a_missing_value_far_away_and_shares_ties():
    model = IB1().fit([[0.0], [4], [10], [np.nan]], [0, 1, 2, 3])
    assert model.predict_proba([[2.0], [np.nan]]).tolist() == [[0.5, 0.5, 0, 0], [0, 1, 0, 0]]


def test_the_forest_gives_scikit_learns_probabilities_up_to_sampling_noise():
    X, y = load_wine(return_X_y=True)
    ours = RandomForest(5000, random_state=0).fit(X[::2], y[::2]).predict_proba(X[1::2])
    theirs = RandomForestClassifier(400, random_state=0).fit(X[::2], y[::2]).predict_proba(X[1::2])
    assert np.abs(ours - theirs).mean() < 0.015


@pytest.mark.parametrize("y", [[0, 0, 1, 0], [0, 1, 1, 1], [0, 0, 0, 1], [0, 1, 0, 1]])
def test_the_forest_learns_where_missing_values_belong(y):
    X = np.repeat([[1.0], [2], [3], [np.nan]], 20, axis=0)
    model = RandomForest(10, random_state=0).fit(X, np.repeat(y, 20))
    assert model.predict_proba(X[::20])[:, 1].tolist() == y
