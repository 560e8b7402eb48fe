"""The decomposition for large tables, against tightly converged LIBSVM."""

from contextlib import contextmanager

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from kernrec_core import DistanceKernel, InputError, Kernel, KernelSVC, component
from kernrec_core.progress import shown_by
from kernrec_plugins.svm import Candidate
from kernrec_plugins.svm.fitted import fit_svm
from kernrec_plugins.svm.solvers import decomposition, smo


def table(classes=2, rows=2400):
    """By default, just too many rows for one Gram matrix, and for a pair of classes to be solved at once."""
    X, y = make_classification(rows, n_informative=5, n_classes=classes, flip_y=0.1, random_state=0)
    return scale(X)[np.argsort(y)], np.sort(y)


def long_table(classes=2):
    """Enough rows for a progress bar and for several threads, and easy enough to be quick."""
    return make_blobs(10_002, centers=np.eye(3)[:classes], cluster_std=0.3, shuffle=False, random_state=0)


def libsvm(gram, y, C, weights=None):
    svc = SVC(kernel="precomputed", C=C, tol=1e-6, decision_function_shape="ovo").fit(gram, y, weights)
    decisions = svc.decision_function(gram)
    return decisions if decisions.ndim == 2 else -decisions[:, None]


class Manhattan(Kernel):
    def __call__(self, A, B):
        return np.exp(-cdist(A, B, "cityblock") / 20)


@pytest.mark.parametrize(
    ("name", "classes", "C", "max_bytes"),
    [
        ("rbf", 2, 1, 2**30),
        ("rbf", 2, 30, 2**21),
        ("rbf", 3, 1, 2**20),
        ("laplace", 2, 10, 2**30),
        ("linear", 2, 10, 2**30),
        (Manhattan, 2, 1, 2**30),
    ],
)
def test_it_reaches_libsvms_solution(name, classes, C, max_bytes):
    X, y = table(classes)
    kernel = (name() if callable(name) else component("kernels", name)).fit(X)
    svm, capped = fit_svm(kernel, X, y, C, max_bytes=max_bytes)
    assert not capped
    np.testing.assert_allclose(svm.pairwise(X), libsvm(kernel(X, X), y, C), atol=1e-2)


@pytest.mark.parametrize(
    ("spec", "C", "spread", "shift", "max_bytes"),
    [
        ("rbf", 30, 0.25, 0, 2**30),
        ("laplace", 3, 0.25, 0, 2**30),
        ("rbf", 1, 0.9, 0, 2**30),  # so hard that the cache is given up
        ("rbf", 1, 0.3, 0, 2**18),  # it runs out of room
        ("rbf", 1, 0.25, 1000, 2**30),  # float32 has no digits left
        ({"rbf": {"width": 300}}, 1e5, 0.25, 0, 2**30),  # a nearly constant matrix
    ],
)
def test_pairs_among_many_classes_reach_libsvms_solution(spec, C, spread, shift, max_bytes):
    X, y = make_blobs(2100, centers=np.eye(5), cluster_std=spread, shuffle=False, random_state=0)
    kernel, weights = Candidate.of(spec).fitted_kernel(X), 1.0 + np.arange(2100) % 2
    svm, capped = fit_svm(kernel, X + shift, y, C, weights, max_bytes=max_bytes)
    assert not capped
    np.testing.assert_allclose(svm.pairwise(X + shift), libsvm(kernel(X, X) - 1, y, C, weights), atol=1e-2)


def test_easy_pairs_among_many_classes_need_few_kernel_values():
    computed = []

    class Counted(DistanceKernel):
        def of_squared_distance(self, squared):
            computed.append(squared.size)
            return np.exp(-squared)

    X, y = make_blobs(3000, centers=np.eye(5), cluster_std=0.2, shuffle=False, random_state=0)
    fit_svm(Counted(), X, y, 1)
    assert sum(computed) < 10 * 1200**2 / 8  # ten pairs; their whole Gram matrices would take half the square


def test_a_numpy_scalar_as_gamma_leaves_the_formula_in_float32():
    X, _ = table(rows=50)
    kernel = Candidate.of({"rbf": {"gamma": np.float64(0.5)}}).fitted_kernel(X)
    assert kernel.of_squared_distance(np.ones(3, np.float32)).dtype == np.float32


def test_pairs_with_a_small_class_need_few_kernel_values_after_hard_ones():
    computed = []

    class Counted(DistanceKernel):
        def of_squared_distance(self, squared):
            computed.append(squared.size)
            return np.exp(-squared)

    def values_for(sizes):
        computed.clear()
        X, y = make_blobs(sizes, centers=np.eye(5)[: len(sizes)], shuffle=False, random_state=0)
        fit_svm(Counted(), X, y, 1)
        return sum(computed)

    # The first pairs overlap, so the cache fails on them. A whole Gram matrix takes half the square.
    assert values_for([700] * 4 + [10]) - values_for([700] * 4) < 4 * 710**2 / 2


def test_float32_is_given_up_where_its_rounding_matters():
    X, y = table()
    expected = libsvm(np.exp(-cdist(X, X, "sqeuclidean") / 20), y, 1)
    far = X + 1000  # squared norms of 2e7 leave float32 no digits for distances of about 40
    svm, _ = fit_svm(component("kernels", "rbf", gamma=1 / 20).fit(far), far, y, 1)
    np.testing.assert_allclose(svm.pairwise(far), expected, atol=3e-3)


def test_equal_rows_are_merged_with_their_weights():
    X, y = table()
    X, weights = np.sign(X[:, :5]), np.random.default_rng(0).uniform(0, 2, len(y))
    kernel = component("kernels", "rbf").fit(X)
    svm, _ = fit_svm(kernel, X, y, 0.1, weights)
    assert len(svm.support_vectors) <= 2 * 2**5
    np.testing.assert_allclose(svm.pairwise(X), libsvm(kernel(X, X), y, 0.1, weights), atol=5e-3)


def test_rows_that_only_round_to_one_fingerprint_stay_apart():
    X = np.array([[1e30, 1.0], [1e30, 2.0], [1e30, 2.0]])
    rows, weights = decomposition.merge_equal_rows(X, np.zeros(3, dtype=int), None)
    assert (X[rows, 1].tolist(), weights.tolist()) == ([1, 2], [1, 2])


def test_low_precision_is_close():
    X, y = table()
    kernel = component("kernels", "laplace").fit(X)
    svm, _ = fit_svm(kernel, X, y, 10, low_precision=True, max_bytes=2**22)
    np.testing.assert_allclose(
        svm.pairwise(X), libsvm(np.exp(-cdist(X, X) / kernel.scale_), y, 10), atol=0.02
    )


def test_threads_change_nothing():
    X, y = long_table()
    kernel = component("kernels", "laplace").fit(X)
    one, two = (fit_svm(kernel, X, y, 10, low_precision=True, n_jobs=n)[0] for n in (1, 2))
    np.testing.assert_array_equal(one.coef, two.coef)


def test_progress_advances_in_many_steps_to_its_total():
    steps = []

    @contextmanager
    def display(description, total, done):
        yield lambda units: steps.append(units / total)

    with shown_by(display):
        KernelSVC(C=30, memory_mb=0.25).fit(*long_table(3))
    assert sum(steps) == pytest.approx(1)
    assert 0 <= min(steps) <= max(steps) < 0.25


def test_a_deadline_stops_it():
    X, y = table()
    with pytest.raises(decomposition.OutOfTime):
        fit_svm(component("kernels", "rbf").fit(X), X, y, 1, deadline=0)


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(smo, "work_limit", lambda rows: 1)
    with pytest.warns(UserWarning, match="stopped short"):
        KernelSVC().fit(*table())


def test_values_that_overflow_are_refused():
    with pytest.raises(InputError, match="milder"):
        KernelSVC({"polynomial": {"gamma": 1e3, "degree": 99}}).fit(*table())
