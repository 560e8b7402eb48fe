"""The tiny optima were found by SciPy's general solvers, on both the primal and the dual."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from kernrec_core import InputError, component
from kernrec_core.metrics import multilabel_measures
from kernrec_plugins.learners.ranking import gram, rank_cvm
from kernrec_plugins.learners.ranking.constraints import Constraints

CASES = [("rank_cvmz", "rank_cvmz"), ("rank_cvmz", "rank_cvmz_with_empty_row"), ("rank_cvm", "rank_cvm")]


@pytest.fixture
def tiny(reference):
    return reference("rank-cvmz-tiny")


def fitted(tiny, name, case, **params):
    return component("learners", name, C=tiny["C"], gamma=tiny["gamma"], **params).fit(
        tiny["X"], tiny[case]["Y"]
    )


@pytest.mark.parametrize(("name", "case"), CASES)
def test_coordinate_descent_reaches_the_optimum(tiny, name, case):
    learner, expected = fitted(tiny, name, case, tol=1e-10), tiny[case]
    assert learner.dual_objective_ == pytest.approx(expected["dual_objective"], rel=1e-12)
    assert_allclose(learner.alpha_, np.ravel(expected["alpha"]), atol=1e-8)
    assert_allclose(learner.decision_function(tiny["X_test"]), expected["scores_test"], atol=1e-7)
    assert_array_equal(learner.predict(tiny["X_test"]), expected["predicted_test"])


def test_rank_cvm_learns_the_reference_thresholds(tiny):
    learner = fitted(tiny, "rank_cvm", "rank_cvm", tol=1e-10)
    assert_allclose(learner.thresholds(tiny["X_test"]), tiny["rank_cvm"]["thresholds_test"], atol=1e-7)


@pytest.mark.parametrize(("name", "case"), CASES)
def test_frank_wolfe_approaches_the_same_optimum(tiny, name, case):
    learner, expected = fitted(tiny, name, case, solver="frank_wolfe", tol=5e-3, max_iter=5000), tiny[case]
    # The gap bounds the distance from the optimum.
    assert 0 < learner.dual_objective_ - expected["dual_objective"] <= learner.gap_ * learner.rho_
    assert learner.gap_ <= 5e-3
    assert_allclose(learner.decision_function(tiny["X_test"]), expected["scores_test"], atol=0.1)


@pytest.mark.parametrize("case", ["rank_cvmz", "rank_cvmz_with_empty_row"])
def test_frank_wolfes_first_steps_and_recursion(tiny, case):
    matrix = gram.Gram(component("kernels", "rbf", gamma=tiny["gamma"]), np.array(tiny["X"]))
    dual = rank_cvm.Dual(matrix, Constraints.around_zero(np.array(tiny[case]["Y"]) == 1), tiny["C"])
    steps = rank_cvm.frank_wolfe_steps(dual)
    for expected in tiny[case]["frank_wolfe_first_steps"]:
        a, value, _ = next(steps)
        assert a.reshape(12, 3)[tuple(expected["vertex"])] == pytest.approx(expected["step"])
        assert value / 2 == pytest.approx(expected["objective"])
    a, value, gap = next(islice(steps, 500, None))
    afresh = dual.solution(a, 0)
    assert (value, gap) == pytest.approx((2 * afresh.objective, afresh.gap), rel=1e-9)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("rank_cvmz", {"C": 0.05, "tol": 0.2}),
        ("rank_cvmz", {"C": 0.05, "tol": 0.2, "solver": "frank_wolfe"}),
        ("rank_svm", {}),
    ],
)
def test_a_kernel_matrix_too_large_to_store_gives_the_same_model(name, params, problem):
    (X, Y, new), learner = problem, component("learners", name, **params)
    kernel, Y = component("kernels", "rbf").fit(X), Y == 1
    constraints = Constraints.around_zero(Y) if name == "rank_cvmz" else Constraints.between_pairs(Y)
    stored, recomputed = gram.Gram(kernel, X), gram.Gram(kernel, X, max_bytes=0)
    assert (stored.stored is None, recomputed.stored is None) == (False, True)
    solutions = (learner._solve(matrix, constraints, Y) for matrix in (stored, recomputed))
    assert_allclose(*(kernel(new, X) @ found.coefficients.T + found.bias for found in solutions), atol=1e-9)


def test_a_kernel_matrix_of_several_blocks():
    X = np.random.default_rng(0).normal(size=(1100, 3))
    matrix = gram.Gram(lambda A, B: A @ B.T, X)
    matrix.add(X[:, :1], X[:, 1:2])
    expected = X @ X.T + np.outer(X[:, 0], X[:, 1])
    assert_allclose(matrix.diagonal, expected.diagonal())
    assert_allclose(matrix.times(X.T), X.T @ expected.T, atol=1e-9)


@pytest.mark.parametrize("solver", ["coordinate", "frank_wolfe"])
def test_stopping_early_is_reported(tiny, solver):
    with pytest.warns(ConvergenceWarning, match="stopped after 2 passes"):
        assert fitted(tiny, "rank_cvmz", "rank_cvmz", solver=solver, max_iter=2).n_iter_ == 2


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "laplace", "spline"])
def test_other_kernels_meet_the_optimality_conditions(kernel, problem):
    X, Y, _ = problem
    learner = component("learners", "rank_cvmz", kernel=component("kernels", kernel), tol=1e-6).fit(X + 5, Y)
    size = Y.sum(axis=1, keepdims=True)
    slack = np.where(Y, size, 4 - size) * learner.alpha_.reshape(Y.shape) / learner.rho_
    assert_allclose(slack, np.maximum(0, 1 - (2 * Y - 1) * learner.decision_function(X + 5)), atol=1e-4)


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_kernel_that_overflows_is_refused(problem):
    with pytest.raises(InputError, match="NaN or infinity"):
        component("learners", "rank_cvmz", kernel={"polynomial": {"degree": 9, "gamma": 1e90}}).fit(
            *problem[:2]
        )


@pytest.mark.parametrize("name", ["rank_cvmz", "rank_cvm"])
@pytest.mark.parametrize("data", ["emotions", "scene", "yeast"])
def test_reference_measures_on_benchmarks(name, data, mulan, reference):
    X, Y, X_test, Y_test = mulan(data)
    expected = reference("rank-cvmz-benchmarks")["results"][data][name]
    learner = component("learners", name, C=expected["C"], gamma=expected["gamma"]).fit(X, Y)
    assert len(learner.alpha_) == expected["variables"]
    assert learner.dual_objective_ == pytest.approx(expected["dual_objective"], rel=1e-5)
    measures = multilabel_measures(Y_test, *learner.predict_with_scores(X_test))
    assert {name: measures[name] for name in expected["measures"]} == pytest.approx(
        expected["measures"], abs=0.005
    )
