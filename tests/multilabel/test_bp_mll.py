import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernrec_core import component
from kernrec_core.metrics import multilabel_measures


def loss(weights, x, relevant):
    V, v, W, w = weights
    o = np.tanh(W @ np.tanh(x @ V + v) + w)
    return np.exp(o[~relevant][:, None] - o[relevant]).mean()


def gradient(weights, x, relevant):
    """By complex steps, which are exact to rounding."""
    weights = [array.astype(complex) for array in weights]
    slopes = [np.zeros(array.shape) for array in weights]
    for array, slope in zip(weights, slopes, strict=True):
        for at in np.ndindex(array.shape):
            array[at] += 1e-20j
            slope[at] = loss(weights, x, relevant).imag / 1e-20
            array[at] -= 1e-20j
    return slopes


def test_training_is_plain_gradient_descent_on_the_pairwise_loss():
    X = np.array([[0, 2, 0], [1, 0, 0], [0, 0, 5], [0.5, 1, 0], [0, 1, 1]])
    Y = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [1, 1, 1], [0, 1, 0]]) == 1
    random = np.random.RandomState(0)
    weights = [random.uniform(-0.5, 0.5, shape) for shape in [(3, 2), 2, (3, 2), 3]]
    for _ in range(3):
        for i in random.permutation([0, 1, 2, 4]):
            slopes = gradient(weights, 1.6 * X[i] / X.max(axis=0) - 0.8, Y[i])
            weights = [w - 0.3 * slope - 0.01 * w for w, slope in zip(weights, slopes, strict=True)]
    learner = component("learners", "bp_mll", hidden_units=2, learning_rate=0.3, epochs=3, decay=0.01).fit(
        X, Y
    )
    (V, W), (v, w) = learner.coefs_, learner.intercepts_
    for found, expected in zip((V, v, W.T, w), weights, strict=True):
        assert_allclose(found, expected, atol=1e-12)


def test_the_strongest_decay_does_not_underflow(problem):
    X, Y = np.tile(problem[0], (10, 1)), np.tile(problem[1], (10, 1))
    assert np.isfinite(
        component("learners", "bp_mll", decay=0.5, epochs=1).fit(X, Y).decision_function(X)
    ).all()


@pytest.mark.parametrize(("data", "low", "high"), [("emotions", 0.20, 0.21), ("yeast", 0.23, 0.24)])
def test_the_hamming_loss_of_a_separate_implementation(mulan, data, low, high):
    X, Y, X_test, Y_test = mulan(data)
    sets = component("learners", "bp_mll").fit(X, Y).predict(X_test)
    assert low <= round(multilabel_measures(Y_test, sets)["hamming_loss"], 2) <= high
