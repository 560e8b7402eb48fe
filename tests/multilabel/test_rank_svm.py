"""The tiny optima were found by SciPy's SLSQP, and the benchmark figures by a separate implementation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from kernrec_core import component
from kernrec_core.metrics import multilabel_measures


@pytest.mark.parametrize(
    ("name", "variables", "optima", "scores"),
    [
        ("rank_svm", 22, {1: 2.672260872, 16: 3.061798691}, [0.89086, -0.48399, -0.40687]),
        ("rank_svmz", 36, {1: 9.913289117, 16: 19.272569240}, [1.59222, -2.08167, -1.52354]),
    ],
)
def test_the_tiny_optima(reference, name, variables, optima, scores):
    tiny = reference("rank-cvmz-tiny")
    for C, optimum in optima.items():
        learner = component("learners", name, C=C, gamma=2, tol=1e-11).fit(tiny["X"], tiny["rank_cvm"]["Y"])
        assert learner.dual_objective_ == pytest.approx(optimum, abs=1e-9)
    assert len(learner.alpha_) == variables
    assert_allclose(learner.decision_function(tiny["X_test"])[0], scores, atol=1e-5)


@pytest.mark.parametrize(("kernel", "gamma"), [("rbf", 0.3), ("rbf", 0.003), ("linear", 1)])
def test_rank_svmz_of_one_label_is_an_ordinary_svm(problem, kernel, gamma):
    # With w_1 = -w_0 = w / 2, the objective is half of |w|^2 / 2 + 2 C sum(xi).
    X, Y, new = problem
    expected = SVC(kernel=kernel, gamma=gamma, C=6, tol=1e-9).fit(X, Y[:, 0]).decision_function(new)
    learner = component("learners", "rank_svmz", C=3, kernel=kernel, gamma=gamma, tol=1e-8, max_iter=10**5)
    assert_allclose(learner.fit(X, Y[:, :1]).decision_function(new)[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize("name", ["rank_svm", "rank_svmz"])
def test_labels_that_never_vary_keep_their_value_and_their_end_of_the_ranking(name, problem):
    X, Y, new = problem
    Y = np.column_stack([np.zeros(len(Y)), Y, np.ones(len(Y))])
    sets, scores = component("learners", name, kernel="linear").fit(X, Y).predict_with_scores(100 * new)
    assert_array_equal(sets[:, [0, -1]], np.tile([0, 1], (len(new), 1)))
    assert (scores.argmin(axis=1) == 0).all() and (scores.argmax(axis=1) == 5).all()


def test_stopping_early_is_reported(problem):
    with pytest.warns(ConvergenceWarning, match="RankSVMz stopped after 2 passes"):
        component("learners", "rank_svmz", max_iter=2).fit(*problem[:2])


@pytest.mark.parametrize(
    ("data", "gamma", "C", "name", "optimum", "hamming", "ranking"),
    [
        ("emotions", 0.5, 2, "rank_svm", 219.35, 0.202, 0.157),
        ("emotions", 0.5, 2, "rank_svmz", 638.70, 0.215, 0.154),
        ("scene", 0.125, 8, "rank_svm", 430.15, 0.088, 0.065),
        ("scene", 0.125, 8, "rank_svmz", 1608.5, 0.081, 0.065),
        ("yeast", 1, 8, "rank_svm", 1592.1, 0.192, 0.160),
        ("yeast", 1, 8, "rank_svmz", 5791.4, 0.191, 0.158),
    ],
)
def test_reference_measures_on_benchmarks(mulan, data, gamma, C, name, optimum, hamming, ranking):
    X, Y, X_test, Y_test = mulan(data)
    learner = component("learners", name, C=C, gamma=gamma).fit(X, Y)
    assert learner.dual_objective_ == pytest.approx(optimum, rel=1e-3)
    measures = multilabel_measures(Y_test, *learner.predict_with_scores(X_test))
    assert (measures["hamming_loss"], measures["ranking_loss"]) == pytest.approx(
        (hamming, ranking), abs=0.005
    )
