"""Functions, precomputed values, `support_` and `coef_`, against scikit-learn's `SVC` and `SVR`."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFE
from sklearn.metrics.pairwise import chi2_kernel, rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from kernrec_core import AutoSVC, AutoSVR, InputError, KernelSVC, KernelSVR, component, evaluate

X, Y = make_classification(2150, 5, n_informative=3, n_classes=3, random_state=0)
X, NUMBERS = abs(X + 3), np.sin(X[:, 0]) + X[:, 1]
NEW, TIGHT = X[2100:], {"tol": 1e-7}
PAIRS = [(KernelSVC, SVC, Y), (KernelSVC, SVC, Y % 2), (KernelSVR, SVR, NUMBERS)]


def answers(model, rows):
    return getattr(model, "decision_function", model.predict)(rows)


@pytest.mark.parametrize(("ours", "theirs", "y"), PAIRS)
def test_a_function_serves_as_in_scikit_learn(ours, theirs, y):
    found = pickle.loads(pickle.dumps(ours(chi2_kernel, scaling="none").fit(X[:150], y[:150])))
    expected = theirs(kernel=chi2_kernel, **TIGHT).fit(X[:150], y[:150])
    np.testing.assert_allclose(answers(found, NEW), answers(expected, NEW), atol=0.005)


@pytest.mark.parametrize(
    ("ours", "theirs", "y", "rows"), [*((*pair, 150) for pair in PAIRS), (*PAIRS[1], 2100), (*PAIRS[2], 1100)]
)
def test_precomputed_values_serve_as_in_scikit_learn(ours, theirs, y, rows):
    gram, new, weights = rbf_kernel(X[:rows]), rbf_kernel(NEW, X[:rows]), np.arange(rows) % 3
    found = ours("precomputed").fit(gram, y[:rows], weights)
    kept = np.flatnonzero(weights)  # LIBSVM itself misplaces precomputed columns after a weight of 0
    expected = theirs(kernel="precomputed", **TIGHT).fit(gram[np.ix_(kept, kept)], y[kept], weights[kept])
    np.testing.assert_allclose(answers(found, new), answers(expected, new[:, kept]), atol=0.01)
    assert len(set(found.support_) ^ set(kept[expected.support_])) <= 2 + rows // 200
    assert len(pickle.dumps(found)) < gram.nbytes / 5


@pytest.mark.parametrize(("ours", "theirs", "y"), PAIRS[1:])
def test_cross_validation_cuts_a_precomputed_matrix_both_ways(ours, theirs, y):
    scores = (
        cross_val_score(svm(kernel="precomputed"), rbf_kernel(X[:90]), y[:90]) for svm in (ours, theirs)
    )
    np.testing.assert_allclose(*scores, atol=0.002)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: KernelSVC("precomputed").fit(X[:30], Y[:30]), "has 5 features.* expecting 30"),
        (lambda: KernelSVC("precomputed").fit(X[:5], [0, 1, 0, 1, 0]), "not symmetric"),
        (lambda: KernelSVC("precomputed").fit(np.full((2, 2), np.nan), [0, 1]), "NaN"),
        (lambda: KernelSVC("precomputed", gamma=2).fit(np.eye(2), [0, 1]), "takes no width"),
        (lambda: KernelSVC("precomputed").fit(np.eye(2), [0, 1]).predict(np.eye(3)), "expecting 2"),
        (lambda: KernelSVC(chi2_kernel).fit(X[:30], Y[:30]), "chi2_kernel refused .* scaling='none'"),
        (lambda: KernelSVC(lambda A, B: 1.0).fit(X[:30], Y[:30]), "one value for each pair"),
        (lambda: evaluate(np.eye(30), Y[:30], kernels="precomputed"), "Only KernelSVC and KernelSVR"),
    ],
)
def test_misuse_is_explained(fit, message):
    with pytest.raises(InputError, match=message):
        fit()


def test_functions_are_measured_under_names_of_their_own():
    def rbf(A, B):
        return A @ B.T

    wide, narrow = (partial(rbf_kernel, gamma=gamma) for gamma in (0.2, 50))
    result = evaluate(
        X[:100], Y[:100], kernels=[wide, narrow, rbf, "rbf", {"linear": {"gamma": 1}}], repeats=1
    )
    assert result.kernels[:4] == ["rbf_kernel 1", "rbf_kernel 2", "rbf (function)", "rbf"]
    np.testing.assert_allclose(result.auc[:, [0, 2]], result.auc[:, [3, 4]], atol=0.01)
    assert result.support_vectors[:, 1].min() > result.support_vectors[:, 0].max()


@pytest.mark.parametrize(("auto", "y"), [(AutoSVC, Y), (AutoSVR, NUMBERS)])
def test_a_model_with_a_function_predicts_but_cannot_be_saved(auto, y, tmp_path):
    model = auto([chi2_kernel], scaling="none").fit(X[:150], y[:150])
    assert (model.kernel_, model.score(X[150:], y[150:]) > 0.6) == ("chi2_kernel", True)
    with pytest.raises(InputError, match=r"chi2_kernel is not installed.* plugin"):
        model.save(tmp_path / "model.kernrec")
    assert not list(tmp_path.iterdir())


def test_tanimoto_is_jaccard_and_chi2_is_scikit_learns():
    bits = np.vstack([X[:20] > 3, np.zeros((2, 5), dtype=bool)])
    tanimoto, chi2 = component("kernels", "tanimoto"), component("kernels", "chi2", gamma=0.3)
    np.testing.assert_allclose(tanimoto(1.0 * bits, 1.0 * bits), 1 - cdist(bits, bits, "jaccard"))
    counts = X[:22].round() * bits
    np.testing.assert_allclose(chi2.fit(counts)(counts, counts[:7]), chi2_kernel(counts, counts[:7], 0.3))
    with pytest.warns(UserWarning, match="tanimoto is meant for unscaled columns"):
        KernelSVC("tanimoto").fit(bits, Y[:22])


@pytest.mark.parametrize(("ours", "theirs", "y"), PAIRS)
@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_coef_and_support_are_scikit_learns(ours, theirs, y, scaling):
    rows = np.column_stack([np.ones(120), X[:120] * [1, 3, 1, 0.2, 1]])
    found = ours("linear", gamma=0.5, scaling=scaling).fit(rows, y[:120])
    expected = theirs(kernel="linear", C=0.5, **TIGHT).fit(
        rows if scaling == "none" else scale(rows), y[:120]
    )
    np.testing.assert_allclose(found.coef_, expected.coef_, atol=0.02)
    assert len(set(found.support_) ^ set(expected.support_)) <= 2
    assert not hasattr(ours("rbf").fit(rows, y[:120]), "coef_")


def test_coef_of_a_sparse_table_is_in_its_own_columns():
    rows = sparse.random_array((80, 3000), density=0.004, format="csr", random_state=0)
    found = KernelSVC("linear", gamma=1, scaling="none").fit(rows, Y[:80] % 2)
    expected = SVC(kernel="linear", **TIGHT).fit(rows.toarray(), Y[:80] % 2)
    np.testing.assert_allclose(found.coef_, expected.coef_, atol=0.01)


def test_rfe_keeps_the_columns_that_matter_whatever_their_units():
    rows = np.random.default_rng(0).normal(size=(200, 6))
    signal, rows = rows[:, 1] - rows[:, 4], rows * [1e-3, 1e3, 1, 1, 1, 1]
    for svm, y in ((KernelSVC("linear"), signal > 0), (KernelSVR("linear"), signal)):
        assert RFE(svm, n_features_to_select=2).fit(rows, y).get_support(indices=True).tolist() == [1, 4]


def test_a_categorical_column_has_one_weight():
    frame = pd.DataFrame({"kind": np.array(list("abc"))[Y[:90]], "noise": X[90:180, 0]})
    ((kind, noise),) = KernelSVC("linear", C=100).fit(frame, Y[:90] == 0).coef_
    # The widest margin gives the three indicators 4/3, -2/3 and -2/3.
    assert (kind, noise) == pytest.approx((np.sqrt(24) / 3, 0), abs=0.01)
