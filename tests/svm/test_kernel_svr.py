"""`KernelSVR` against scikit-learn's `SVR`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernrec_core import InputError, KernelSVR, component
from kernrec_core.registry import preset

X, Y = make_friedman1(1300, 6, noise=1, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(0, 9, 1300) / 3
AS_FOR_SVR = {f"check_sample_weight_equivalence_on_{kind}_data": "as for SVR" for kind in ("dense", "sparse")}


@parametrize_with_checks([KernelSVR()], expected_failed_checks=lambda _: AS_FOR_SVR)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("rows", [200, 1200], ids=["whole Gram matrix", "decomposition"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("params", [{"kernel": "rbf"}, {"kernel": "polynomial", "degree": 2, "coef0": 1}])
def test_unscaled_it_is_svr(params, weighted, rows):
    train = X[:rows], Y[:rows] + 1000, WEIGHTS[:rows] if weighted else None
    shared = {"C": 30, "epsilon": 0.2, "gamma": 0.5}
    theirs = SVR(**params | {"kernel": params["kernel"][:4]}, **shared, tol=1e-7).fit(*train)
    ours = KernelSVR(**params, **shared, scaling="none").fit(*train)
    np.testing.assert_allclose(ours.predict(X[1200:]), theirs.predict(X[1200:]), atol=0.003 * Y.std())
    assert ours.n_support_[0] == pytest.approx(len(theirs.support_), abs=3)


@pytest.mark.parametrize("name", [k for k in preset("kernels") if component("kernels", k).positive_definite])
def test_every_definite_kernel_is_svr_on_its_gram_matrix(name):
    ours = KernelSVR(name, C=3, scaling="none").fit(X[:150], Y[:150])
    gram = ours.kernel_(X[:200], X[:150])
    expected = SVR(kernel="precomputed", C=3, tol=1e-7).fit(gram[:150], Y[:150]).predict(gram[150:])
    np.testing.assert_allclose(ours.predict(X[150:200]), expected, atol=0.01)


@pytest.mark.parametrize("name", preset("kernels"))
def test_every_kernel_beats_the_mean(name):
    assert KernelSVR(name, C=3).fit(X[:200], Y[:200]).score(X[200:500], Y[200:500]) > 0.3


def test_the_targets_unit_does_not_matter_if_C_and_epsilon_follow_it():
    small, large = (KernelSVR(C=3 * k, epsilon=0.1 * k).fit(X[:100], Y[:100] * k) for k in (1e-9, 1e9))
    np.testing.assert_allclose(small.predict(X[100:120]) * 1e18, large.predict(X[100:120]), rtol=1e-3)


def test_wide_sparse_rows_give_what_svr_does():
    rows = sparse.random_array((120, 800), density=0.03, rng=np.random.default_rng(0), format="csr")
    y, options = rows[:, :200].sum(axis=1), {"C": 3, "gamma": 0.1}
    expected = SVR(**options, tol=1e-7).fit(rows[:100].toarray(), y[:100]).predict(rows[100:].toarray())
    found = KernelSVR(**options, scaling="none").fit(rows[:100], y[:100]).predict(rows[100:])
    np.testing.assert_allclose(found, expected, atol=0.005)


@pytest.mark.parametrize(
    ("y", "mentions"),
    [
        ([1.0, np.nan, 2.0], "first in row 2"),
        ([1.0, None, 2.0], "first in row 2"),
        (["low", "mid", "high"], "'low', but a regression needs numbers"),
        (pd.to_timedelta([1, 2, 3], "s"), "number of days or seconds"),
    ],
)
def test_a_target_that_is_no_number_is_refused(y, mentions):
    with pytest.raises(InputError, match=mentions):
        KernelSVR().fit(X[:3], y)
