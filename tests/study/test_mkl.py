from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import load_iris, load_wine

from kernrec_core import Dataset, InputError, component
from kernrec_plugins.evaluation.measurement import measure
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.study.comparators.simple_mkl import SimpleMKL
from kernrec_plugins.svm.candidate import Candidate


def small_problem(classes):
    """One RBF kernel per column. Two columns each tell part of the class, and the third is noise."""
    random = np.random.RandomState(0)
    y = np.arange(24) % classes
    X = random.normal(size=(24, 3)) + np.c_[1.5 * (y == 0), 1.5 * (y == 1), 0 * y]
    return np.exp(-((X.T[:, :, None] - X.T[:, None, :]) ** 2) / 2), y


def generic_optimum(grams, y, C):
    """SciPy's SLSQP on the dual: maximise sum(alpha) - t, where t bounds every kernel's quadratic term.

    By the minimax theorem this equals the minimum of J.
    """
    pairs = list(combinations(range(y.max() + 1), 2))
    rows = np.concatenate([np.flatnonzero(np.isin(y, pair)) for pair in pairs])
    pair_of = np.concatenate([np.full(np.isin(y, pair).sum(), p) for p, pair in enumerate(pairs)])
    signs = np.where(y[rows] == np.array(pairs)[pair_of, 0], 1.0, -1.0)
    Q = grams[:, rows][:, :, rows] * np.outer(signs, signs) * (pair_of[:, None] == pair_of)
    balance = (pair_of == np.arange(len(pairs))[:, None]) * signs
    found = minimize(
        lambda v: v[-1] - v[:-1].sum(),
        np.zeros(len(rows) + 1),
        method="SLSQP",
        bounds=[(0, C)] * len(rows) + [(0, None)],
        constraints=[
            {"type": "eq", "fun": lambda v: balance @ v[:-1]},
            {"type": "ineq", "fun": lambda v: v[-1] - Q @ v[:-1] @ v[:-1] / 2},
        ],
        options={"ftol": 1e-8, "maxiter": 500},
    )
    assert found.success
    return -found.fun


@pytest.mark.parametrize(("classes", "C"), [(2, 1.0), (2, 10.0), (3, 1.0)])
def test_reaches_the_optimum_of_a_generic_solver(classes, C):
    grams, y = small_problem(classes)
    optimum = generic_optimum(grams, y, C)
    problem = SimpleMKL(grams, y, np.full(len(y), C))
    assert problem.solve(np.inf).objective > 1.004 * optimum  # equal weights are not the answer

    tight = problem.solve(1e-3)
    assert tight.objective == pytest.approx(optimum, rel=1e-3)
    assert tight.weights.sum() == pytest.approx(1) and tight.weights.min() >= 0

    loose = problem.solve(0.05)
    assert loose.objective - optimum <= loose.gap <= 0.05 * loose.objective


def test_held_out_labels_do_not_reach_the_model():
    grams, y = small_problem(3)
    held = np.arange(len(y)) < 6
    answers = []
    for labels in (y, np.where(held, 0, y)):
        problem = SimpleMKL(grams, labels, np.where(held, 0.0, 1.0))
        answers.append(problem.decision_values(problem.solve(0.01), held))
    np.testing.assert_array_equal(*answers)


def test_one_base_kernel_is_that_svm_on_the_same_sample_and_folds():
    X, y = load_iris(return_X_y=True)
    order = np.random.RandomState(0).permutation(len(y))
    data, protocol = Dataset.of(X[order, :2], y[order]), Protocol(repeats=2, folds=4, max_rows=90, seed=3)
    [svm] = measure(data, [Candidate.of("rbf")], protocol)
    mkl = component("comparators", "mkl_rbf", widths=[1]).measure(data, protocol)
    assert svm.scores["auc"].std() > 0.01
    np.testing.assert_allclose(mkl["auc"], svm.scores["auc"], atol=0.004)


@pytest.mark.parametrize("name", ["mkl_poly", "mkl_rbf"])
def test_costs_more_than_one_svm_and_copes_with_a_one_member_class(name):
    X, y = load_wine(return_X_y=True)
    data, protocol = Dataset.of(X, np.r_[3, y[1:]]), Protocol(repeats=1, folds=3)
    [svm] = measure(data, [Candidate.of("rbf")], protocol)
    mkl = component("comparators", name).measure(data, protocol)
    assert mkl["auc"].min() > 0.95
    assert (mkl["cost"] > svm.scores["cost"]).all()


@pytest.mark.parametrize("params", [{"widths": []}, {"widths": 2}, {"widths": [-1]}, {"C": 0}, {"tol": "x"}])
def test_bad_parameters_are_refused(params):
    with pytest.raises(InputError, match="must be"):
        component("comparators", "mkl_rbf", **params)
