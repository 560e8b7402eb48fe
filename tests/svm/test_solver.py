"""The solver against tightly converged LIBSVM, and each known way in which such a solver goes wrong."""

import os
import signal
import threading

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from kernrec_core import KernelSVC, component, evaluate
from kernrec_plugins.grouping.stratified import held_out_rows, stratified_folds
from kernrec_plugins.svm.gram import GramBuilder
from kernrec_plugins.svm.scores import ovr_scores, split_metrics
from kernrec_plugins.svm.solvers import one_vs_one, smo
from kernrec_plugins.svm.solvers.one_vs_one import class_starts, list_held_out, train


def bundled(load):
    X, y = load(return_X_y=True)
    order = np.argsort(y, kind="stable")
    return scale(X)[order], y[order]


def overlapping_classes():
    """No hyperplane separates them, so a linear SVM's steps grow in proportion to C."""
    y = np.repeat([0, 1], 150)
    return scale(np.random.default_rng(0).normal(size=(300, 8)) + 0.5 * y[:, None]), y


def rare_class():
    """Long-tailed columns that say so little about 1.5% of the rows that the best SVM is nearly constant."""
    rng, y = np.random.default_rng(2), np.repeat([0, 1], [1182, 18])
    X = rng.lognormal(size=(1200, 1)) * rng.lognormal(sigma=0.4, size=(1200, 12))
    return scale(X * (1 + y[:, None])), y


@pytest.fixture
def table(request):
    """A made-up table, or a real one by its name, which skips the test if the real ones are absent."""
    source = request.param
    return source() if callable(source) else request.getfixturevalue("problem")(source, max_rows=2000)


def fitted(name, X, **params):
    return component("kernels", name, **params).fit(X)


def our_auc(kernel, X, y, C, held_out):
    svms = train(GramBuilder(X).build(kernel), class_starts(y), [C], held_out)
    assert not svms.capped.any()
    rows, starts = list_held_out(held_out)
    return split_metrics(y[rows], ovr_scores(svms.decisions[0], y.max() + 1), starts)[0].mean()


def libsvm_auc(kernel, X, y, C, held_out, tol=1e-7):
    gram, aucs = kernel(X, X), []
    gram -= gram.min().clip(0)  # LIBSVM caches in float32 too
    for held in held_out:
        svc = SVC(kernel="precomputed", C=C, tol=tol).fit(gram[~held][:, ~held], y[~held])
        scores = svc.decision_function(gram[held][:, ~held])
        truth = y[held] if scores.ndim == 1 else y[held, None] == svc.classes_
        aucs.append(roc_auc_score(truth, scores, average="weighted"))
    return np.mean(aucs)


def five_folds(y):
    return held_out_rows(stratified_folds(y, 1, 5, seed=0))


def optimality_gap(gram, signs, C, coef):
    residual, alpha = signs - gram.astype(float) @ coef, signs * coef
    assert abs(coef.sum()) < 1e-8 * C
    assert ((alpha >= 0) & (alpha <= C)).all()
    can_rise, can_fall = np.where(signs > 0, alpha < C, alpha > 0), np.where(signs > 0, alpha > 0, alpha < C)
    return residual[can_rise].max() - residual[can_fall].min()


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("name", ["linear", "polynomial", "rbf", "laplace", "multiquadric", "spline"])
@pytest.mark.parametrize("C", [0.1, 1, 100])
def test_decision_values_match_libsvm(load, name, C):
    X, y = bundled(load)
    kernel, held = fitted(name, X), five_folds(y)[:1]
    gram, tests = kernel(X, X), held[0]
    svc = SVC(kernel="precomputed", C=C, tol=1e-6, decision_function_shape="ovo")
    expected = svc.fit(gram[~tests][:, ~tests], y[~tests]).decision_function(gram[tests][:, ~tests])
    ours = train(GramBuilder(X).build(kernel), class_starts(y), [C], held, tolerance=1e-5).decisions[0]
    np.testing.assert_allclose(ours, expected if expected.ndim == 2 else -expected[:, None], atol=5e-3)


@pytest.mark.parametrize("name", ["credit-a", "vehicle", "pc1", "vowel"])
@pytest.mark.parametrize("kernel", ["rbf", "laplace", "rational_quadratic"])
def test_auc_matches_libsvm_on_real_data(problem, name, kernel):
    X, y = problem(name)
    setting = fitted(kernel, X), X, y, 1.0, five_folds(y)
    assert our_auc(*setting) == pytest.approx(libsvm_auc(*setting), abs=0.002)


@pytest.mark.parametrize("table", [overlapping_classes, "diabetes"], indirect=True)
def test_large_C_is_not_ruined_by_the_cap(table):
    X, y = table
    setting = fitted("linear", X), X, y, 1000.0, five_folds(y)[:2]
    assert our_auc(*setting) == pytest.approx(libsvm_auc(*setting, tol=1e-4), abs=0.002)


def test_a_capped_fit_is_reported(monkeypatch):
    monkeypatch.setattr(one_vs_one, "work_limit", lambda n: 1)
    X, y = bundled(load_breast_cancer)
    assert "stopped short" in evaluate(X, y, kernels=["linear"], repeats=1, C=1000).notes[0]
    with pytest.warns(UserWarning, match="stopped short"):
        KernelSVC("linear", C=1000).fit(X, y)


@pytest.mark.parametrize("table", [rare_class, "pc2", "mc1"], indirect=True)
def test_near_tied_decision_values_are_put_in_order(table):
    X, y = table
    setting = fitted("rbf", X, width=4), X, y, 1.0, five_folds(y)
    assert our_auc(*setting) == pytest.approx(libsvm_auc(*setting), abs=0.002)


def test_a_nearly_constant_gram_matrix_keeps_its_digits():
    X, y = bundled(load_breast_cancer)
    kernel = fitted("rbf", X, width=3000)
    exact, gram = kernel(X, X), GramBuilder(X).build(kernel)
    np.testing.assert_allclose(gram - gram[0, 0], exact - 1, atol=1e-5 * np.ptp(exact))
    setting = kernel, X, y, 1000.0, five_folds(y)
    assert our_auc(*setting) == pytest.approx(libsvm_auc(*setting), abs=0.002)


def test_a_polynomial_with_huge_values_keeps_its_small_ones():
    X, _ = bundled(load_breast_cancer)
    kernel = fitted("polynomial", X, gamma=1, coef0=1, degree=4)
    np.testing.assert_allclose(GramBuilder(X).build(kernel), kernel(X, X), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("table", [overlapping_classes, "credit-a"], indirect=True)
def test_linear_with_large_C_does_less_work_than_plain_smo(table):
    X, y = table
    kernel = fitted("linear", X)
    plain_steps = SVC(kernel="precomputed", C=100, shrinking=False).fit(kernel(X, X), y).n_iter_[0]
    assert train(GramBuilder(X).build(kernel), class_starts(y), [100]).work.sum() < plain_steps * len(y) / 2


def test_a_large_C_is_reached_with_less_work_than_from_zero():
    X, y = overlapping_classes()
    gram = GramBuilder(X).build(fitted("linear", X))
    from_zero = smo.solve_binary(gram, 1 - 2.0 * y, np.full(len(y), 1000.0))[2]
    assert train(gram, class_starts(y), [1000]).work.sum() < from_zero / 2


def test_equal_held_out_rows_tie_exactly_whatever_their_class():
    X, y = bundled(load_wine)
    copies = np.searchsorted(y, [0, 1, 2])
    X[copies] = X.mean(axis=0)
    gram = GramBuilder(X).build(fitted("rbf", X))
    gram[copies] = gram[copies[0]]  # the trap is in the solver, so BLAS's rounding is kept out
    decisions = train(gram, class_starts(y), [1], np.isin(np.arange(len(y)), copies)[None]).decisions[0]
    np.testing.assert_array_equal(decisions, decisions[[0, 0, 0]])


def test_a_class_with_no_training_row_loses_at_once():
    X, y = bundled(load_wine)
    svms = train(GramBuilder(X).build(fitted("rbf", X)), class_starts(y), [1], held_out=(y == 1)[None])
    assert not svms.capped.any()
    assert (svms.decisions[0, :, 0] == 1).all()  # 0 against 1
    assert (svms.decisions[0, :, 2] == -1).all()  # 1 against 2


@pytest.mark.parametrize("C", [1, 1000])
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("sigmoid", {"width": 0.3}),
        ("wave", {"width": 0.3}),
        ("circular", {}),
        ("multiquadric", {"printed": True}),
    ],
)
def test_indefinite_kernels_end_at_a_stationary_point(name, params, C):
    X, y = bundled(load_breast_cancer)
    gram = GramBuilder(X).build(fitted(name, X, **params))
    svms = train(gram, class_starts(y), [C])
    assert not svms.capped.any()
    assert optimality_gap(gram, 1 - 2.0 * y, C, svms.coef[0, 0, 0]) <= 1e-3


def test_equal_rows_with_conflicting_classes():
    X, signs = np.repeat(np.eye(3), 10, axis=0), np.tile([1.0, -1.0], 15)
    gram = GramBuilder(X).build(fitted("rbf", X))
    coef, bias, _ = smo.solve_binary(gram, signs, np.full(30, 5.0))
    np.testing.assert_array_equal(coef, 5 * signs)  # no row can be classified, so all sit at their bound
    assert bias == pytest.approx(0, abs=1e-6)


def test_held_out_labels_do_not_reach_the_svm():
    X, y = bundled(load_breast_cancer)
    gram, box = GramBuilder(X).build(fitted("sigmoid", X)), 1.0 * ~five_folds(y)[0]
    signs = 1 - 2.0 * y
    flipped = np.where(box > 0, signs, -signs)
    np.testing.assert_allclose(smo.solve_binary(gram, signs, box)[0], smo.solve_binary(gram, flipped, box)[0])


def test_argument_types_cause_no_second_compilation():
    X, y = bundled(load_wine)
    for C, table in ((1, X), (np.float32(2), np.asfortranarray(X, dtype=np.float32)), (3.0, X.astype(int))):
        KernelSVC(C=C).fit(table, y.astype(np.int8))
        evaluate(table, y, kernels=["rbf"], repeats=1, C=C)
    assert len(one_vs_one._train.signatures) == 1


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_a_signal_stops_the_compiled_solver():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 30)), np.repeat([0, 1], 750)
    gram = GramBuilder(X).build(fitted("linear", X))
    train(gram, class_starts(y), [1])  # compile
    svms = one_vs_one.BinarySVMs.blank(1, held := held_out_rows(stratified_folds(y, 5, 10, 0)), 2)
    path = one_vs_one.regularisation_path((1e5,))
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            one_vs_one._train(
                gram,
                class_starts(y),
                held,
                np.ones(1500),
                np.empty(0),
                *path,
                1e-3,
                10**9,
                *vars(svms).values(),
            )
    finally:
        signal.signal(signal.SIGINT, previous)
    assert svms.work[0, -1] == 0  # it never reached the last fold
