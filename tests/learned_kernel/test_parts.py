"""Each part of the linear-time fit, against a dense computation of the same thing."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LogisticRegression

from kernrec_core import KernelSVC, component
from kernrec_plugins.learned_kernel import logistic
from kernrec_plugins.learned_kernel.additive import smooth
from kernrec_plugins.learned_kernel.linear import LinearSolver
from kernrec_plugins.learned_kernel.loss import LogisticLoss, SquaredLoss
from kernrec_plugins.learned_kernel.partition import bounded, memberships, place_centres
from kernrec_plugins.learned_kernel.stacking import Stacking
from kernrec_plugins.preprocessing import metric_learning


def test_the_new_kernels_follow_their_formulas():
    A, B = np.random.default_rng(0).normal(size=(2, 30, 7))
    manhattan, matern = (component("kernels", name, sigma=2.0) for name in ("manhattan", "matern32"))
    np.testing.assert_allclose(manhattan(A, B), np.exp(-cdist(A, B, "cityblock") / 2))
    np.testing.assert_allclose(matern(A, B), Matern(2 * 3**0.5, nu=1.5)(A, B))


def test_a_term_that_is_nearly_exact_gets_all_the_weight():
    random, loss = np.random.default_rng(0), SquaredLoss(0.0, 1.0, -np.inf, np.inf)
    y, (close, exact) = random.normal(size=300), random.normal(size=(2, 300)) * [[0.01], [0.001]]
    terms = np.stack([0 * y, y + close, y + close[::-1], y + exact], axis=1)[:, :, None]
    stacking = Stacking.learn(loss, terms, loss.counts(y, np.ones(300), np.arange(300), 300), np.full(3, 0.5))
    np.testing.assert_allclose(stacking.weights, [0, 0, 1], atol=0.01)


def test_the_filter_equals_a_gaussian_process():
    random = np.random.default_rng(0)
    G, H, steps = random.normal(size=(9, 1)), random.random((9, 1)) * 5, random.random(8)
    places = np.append(0, steps.cumsum())
    prior = 20 + 2.0 * np.minimum.outer(places, places) + np.diag([1.0] + [0.3] * 8)
    mean = np.linalg.solve(np.linalg.inv(prior) + np.diag(H[:, 0]), G)
    evidence = ((G * mean).sum() - np.linalg.slogdet(np.eye(9) + prior * H)[1]) / 2
    fitted, walk = np.zeros((2, 9, 1))
    assert smooth(G, H, steps, 2.0, 0.3, fitted, walk) == pytest.approx(evidence)
    np.testing.assert_allclose(fitted, mean)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_cell_reaches_the_optimum_and_its_expansion_gives_its_scores(classes):
    random, width = np.random.default_rng(0), 1 if classes == 2 else classes
    Z, offset = random.normal(size=(130, 3)).astype(np.float32), random.normal(size=(130, width)) / 2
    counts = np.eye(classes)[np.digitize(Z[:, 0], np.linspace(-1, 1, classes - 1))] * random.integers(
        1, 4, (130, 1)
    )
    counts[-10:] = 0  # held out
    solver = logistic.LogisticCell(component("kernels", "manhattan", sigma=2.0), Z, offset, counts, 0)
    start = solver.scores.copy()  # the offset, and the cell's own intercept
    solver.solve(0.5, counts)
    for _ in range(10):  # each call runs at least two epochs
        solver.solve(2.0, counts)

    K = np.exp(-cdist(Z, Z, "cityblock") / 2)
    centring = np.eye(130) - (np.arange(130) < 16) / 16
    values, vectors = np.linalg.eigh(centring @ K @ centring.T + 0.1 * (1 - K[:16, :16].mean()))
    features = vectors * np.sqrt(2.0 * values.clip(0))

    def objective(flat):
        scores = start + features @ flat.reshape(130, width)
        scores = np.pad(scores, [(0, 0), (0, classes - width)])
        errors = (counts.sum(axis=1, keepdims=True) * softmax(scores, axis=1) - counts)[:, :width]
        return flat @ flat / 2 - (counts * log_softmax(scores, axis=1)).sum(), flat + (
            features.T @ errors
        ).ravel()

    best = minimize(objective, np.zeros(130 * width), jac=True, method="L-BFGS-B").x
    np.testing.assert_allclose(solver.scores, start + features @ best.reshape(130, width), atol=0.03)
    coef, bias = solver.expansion()
    np.testing.assert_allclose(offset + K @ coef + bias, solver.scores, atol=1e-3)


@pytest.mark.parametrize("name", ["manhattan", "matern32"])
def test_the_metrics_gradient_is_that_of_the_marginal_likelihood(name):
    random, kernel = np.random.default_rng(0), component("kernels", name, sigma=1.0)
    Z, t = random.normal(size=(20, 3)), random.normal(size=20)

    def likelihood(flat):
        A = kernel(flat.reshape(20, 3), flat.reshape(20, 3)) + np.eye(20) / 2
        np.fill_diagonal(A, 1.5)
        return -t.var() * (20 * np.log(t @ np.linalg.solve(A, t)) + np.linalg.slogdet(A)[1]) / 2

    given = [part.astype(np.float32) for part in (Z, t[:, None], np.eye(20) / 2)]
    if name == "manhattan":
        gradient, _ = metric_learning._manhattan_gradient(kernel, *given)
    else:
        gradient, _ = metric_learning._matern_gradient(*given)
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(Z.ravel(), likelihood, 1e-6), atol=2e-3)


@pytest.mark.parametrize(("kernel", "scaling"), [("manhattan", "learned_weights"), ("rbf", "learned_map")])
def test_a_learned_scaling_finds_two_columns_among_twelve(kernel, scaling):
    X = np.random.default_rng(0).normal(size=(800, 12))
    y = X[:, 0] * X[:, 1] > 0  # neither is correlated with the class
    plain, learned = (
        KernelSVC(kernel, C=10, scaling=name).fit(X[:400], y[:400]).score(X[400:], y[400:])
        for name in ("standard", scaling)
    )
    assert learned > max(0.9, plain + 0.05)


def test_each_row_has_its_two_nearest_cells_and_no_part_is_too_large():
    Z = np.random.default_rng(0).exponential(size=(3000, 3)).astype(np.float32) ** 2
    centres, shares = place_centres(Z, 12), np.zeros((3000, 12))
    for cell, (rows, share) in enumerate(memberships(Z, centres)):
        shares[rows, cell] = share
        parts = [part for part, _ in bounded(rows, share, 100)]
        assert max(map(len, parts)) <= 100
        assert set(rows[share > 0.5]) <= set(np.concatenate(parts))
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(np.argsort(-shares)[:, :2], np.argsort(cdist(Z, centres))[:, :2])


def test_stacking_is_logistic_regression_without_negative_weights():
    random = np.random.default_rng(0)
    terms = random.normal(size=(3, 20_000))
    y = np.array([1.5, 0.3, -1.0]) @ terms + random.logistic(size=20_000) > 0
    with_constant = np.vstack([np.zeros(20_000), terms]).T[:, :, None]
    weights = Stacking.learn(
        LogisticLoss(2), with_constant, np.column_stack([y, ~y]) * 1.0, np.full(3, 0.5)
    ).weights
    expected = LogisticRegression(fit_intercept=False).fit(terms[:2].T, y).coef_[0]
    np.testing.assert_allclose(weights, [*expected, 0], atol=0.01)


@pytest.mark.parametrize(("rows", "columns", "classes"), [(300, 8, 2), (300, 8, 4), (40, 90, 3)])
def test_the_linear_model_is_scikit_learns_logistic_regression(rows, columns, classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns)) + 3 * random.normal(size=(rows, 1)) + 1
    y = (X[:, :classes] + random.gumbel(size=(rows, classes))).argmax(axis=1)
    loss = LogisticLoss(classes)
    solver = LinearSolver(X, loss)
    coef, intercept = solver.coefficients(solver.solve(0.5, np.eye(classes, dtype=np.float32)[y]))
    expected = LogisticRegression(C=0.5, tol=1e-8, max_iter=1000).fit(X, y).predict_proba(X)
    assert np.abs(loss.predictions(X @ coef + intercept) - expected).mean() < 0.01


@pytest.mark.parametrize("repeated", [0, 5])
def test_rows_that_are_added_to_a_ridge_cell_give_the_solution_of_all_rows(repeated):
    from kernrec_core.catalog import component
    from kernrec_plugins.learned_kernel.ridge import RidgeCell

    Z = np.random.default_rng(0).normal(size=(120, 3)).astype(np.float32)
    y, weights, offset = np.sin(Z[:, 0]), 1.0 + (np.arange(120) < repeated), np.zeros((120, 1), np.float32)
    first = np.column_stack([np.ones(120), y, y * y]) * (np.arange(120) % 6 > 0)[:, None]
    cell = RidgeCell(component("kernels", "rbf").fit(Z), Z, offset, first, 0)
    cell.solve(10.0, first)
    cell.solve(10.0, np.column_stack([weights, weights * y, weights * y * y]), offset + 0.5)
    # At the optimum, each row's coefficient is C times its weighted residual.
    coef = cell.state()[1]
    np.testing.assert_allclose(coef, 10 * weights * (y - cell.scores[:, 0]), atol=2e-3)
