"""Calibration and the scalings, against their formulas and scikit-learn."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import rankdata
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

from kernrec_plugins.preprocessing.scaling import Scaling
from kernrec_plugins.svm.calibration import Calibration
from kernrec_plugins.svm.calibration_fit import learn_power

RNG = np.random.default_rng(0)


def test_with_many_rows_the_sigmoid_is_logistic_regression():
    decisions = np.r_[RNG.normal(0.6, 0.7, 4000), RNG.normal(-0.3, 0.7, 12000)][:, None]
    expected = LogisticRegression(C=1e9).fit(decisions, np.arange(16000) < 4000)
    ours = Calibration.learn(decisions, np.array([0, 4000, 16000]))
    assert ours.slope[0] == pytest.approx(expected.coef_[0, 0], abs=0.02)
    assert ours.intercept[0] == pytest.approx(expected.intercept_[0], abs=0.02)


def test_an_svm_that_is_always_wrong_is_not_turned_around():
    assert Calibration.learn(np.repeat([[-1.0], [1.0]], 50, axis=0), np.array([0, 50, 100])).slope[0] > 0


def test_coupling_recovers_consistent_odds_and_heeds_class_weights():
    logits, weights = RNG.normal(size=(5, 4)), np.array([1, 2, 3, 9.0])
    first, second = np.triu_indices(4, 1)
    plain, pairs = Calibration(np.ones(6), np.zeros(6)), logits[:, first] - logits[:, second]
    np.testing.assert_allclose(plain(pairs), softmax(logits, axis=1))
    np.testing.assert_allclose(plain.shifted(weights)(pairs), softmax(logits + np.log(weights), 1))


def test_the_power_undoes_a_known_temperature():
    logits = 2 * RNG.normal(size=(5000, 8))
    y = (logits + RNG.gumbel(size=logits.shape)).argmax(axis=1)  # drawn from softmax(logits)
    power = learn_power(softmax(logits / 3, axis=1), y, np.full(5000, 1 / 5000), 5000)
    assert power == pytest.approx(3, rel=0.05)


def test_weights_in_the_sigmoid_are_those_of_logistic_regression():
    decisions, weights = (
        np.r_[RNG.normal(0.6, 0.7, 4000), RNG.normal(-0.3, 0.7, 4000)][:, None],
        RNG.random(8000),
    )
    weights[:4000] *= 3
    expected = LogisticRegression(C=1e9).fit(decisions, np.arange(8000) < 4000, weights)
    ours = Calibration.learn(decisions, np.array([0, 4000, 8000]), weights)
    np.testing.assert_allclose(
        [ours.slope, ours.intercept], [expected.coef_[0], expected.intercept_], atol=0.02
    )


def test_rank_scaling_gives_middle_ranks_and_leaves_indicators_alone():
    X = np.column_stack([RNG.integers(0, 9, 41) ** 3, RNG.integers(0, 2, 41)]).astype(float)
    scaled = Scaling.without_labels("rank", X, numeric=1)(X)
    np.testing.assert_allclose(scaled[:, 0], ((rankdata(X[:, 0]) - 1) / 40 - 0.5) * 12**0.5)
    np.testing.assert_array_equal(scaled[:, 1], X[:, 1])


def test_relevance_is_the_correlation_ratio():
    y = np.repeat([0, 1, 2], 20)
    X = RNG.normal(size=(60, 3)) + y[:, None] * [0, 0.5, 3]
    f = f_classif(X, y)[0]
    np.testing.assert_allclose(
        Scaling.from_labels("relevance", X, y).factors ** 2, 2 * f / (2 * f + 57) + 1 / 60
    )


@pytest.mark.parametrize("columns", [5, 50])
def test_whitening_gives_the_ridged_mahalanobis_distance(columns):
    y = np.repeat([0, 1], 10)
    X = RNG.normal(size=(20, columns)) @ RNG.normal(size=(columns, columns))
    within = np.vstack([X[y == c] - X[y == c].mean(axis=0) for c in (0, 1)])
    covariance = within.T @ within / 20
    ridge = np.trace(covariance) / columns * (0.03 + 3 * columns / 20)
    scaled = Scaling.from_labels("whitened", X, y)(X)
    expected = ridge * X @ np.linalg.solve(covariance + ridge * np.eye(columns), X.T)
    np.testing.assert_allclose(scaled @ scaled.T, expected, atol=1e-6)
