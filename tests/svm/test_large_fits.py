"""The decomposition for large tables, against tightly converged LIBSVM."""

from contextlib import contextmanager

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from kernrec_core import InputError, Kernel, KernelSVC, component
from kernrec_core.progress import shown_by
from kernrec_plugins.svm import decomposition, fitted
from kernrec_plugins.svm.fitted import fit_svm


@pytest.fixture(autouse=True)
def small_tables_count_as_large(monkeypatch):
    monkeypatch.setattr(fitted, "_MOST_ROWS_WHOLE", 100)
    monkeypatch.setattr(fitted, "_MOST_ROWS_SHARED", 100)
    monkeypatch.setattr(decomposition, "_MOST_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(decomposition, "_FEWEST_WORKING_ROWS", 64)
    monkeypatch.setattr(decomposition, "_FEWEST_ROWS_FOR_PROGRESS", 100)


def table(classes=2):
    X, y = make_classification(900, n_informative=5, n_classes=classes, flip_y=0.1, random_state=0)
    return scale(X)[np.argsort(y)], np.sort(y)


def libsvm(gram, y, C, weights=None):
    svc = SVC(kernel="precomputed", C=C, tol=1e-6, decision_function_shape="ovo").fit(gram, y, weights)
    decisions = svc.decision_function(gram)
    return decisions if decisions.ndim == 2 else -decisions[:, None]


class Manhattan(Kernel):
    def __call__(self, A, B):
        return np.exp(-np.abs(A[:, None] - B).sum(axis=2) / 20)


@pytest.mark.parametrize(
    ("name", "classes", "C", "max_bytes"),
    [
        ("rbf", 2, 1, 2**30),
        ("rbf", 2, 30, 2**18),
        ("rbf", 3, 1, 2**18),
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
    merged, _, weights = decomposition.merge_equal_rows(X, np.zeros(3, dtype=int), None)
    assert (merged[:, 1].tolist(), weights.tolist()) == ([1, 2], [1, 2])


def test_low_precision_is_close_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(decomposition, "_VALUES_PER_TASK", 1)
    X, y = table()
    kernel = component("kernels", "laplace").fit(X)
    one, two = (fit_svm(kernel, X, y, 10, low_precision=True, max_bytes=2**19, n_jobs=n)[0] for n in (1, 2))
    np.testing.assert_allclose(
        one.pairwise(X), libsvm(np.exp(-cdist(X, X) / kernel.scale_), y, 10), atol=0.02
    )
    np.testing.assert_array_equal(one.coef, two.coef)


def test_progress_advances_in_many_steps_to_its_total():
    steps = []

    @contextmanager
    def display(description, total, done):
        yield lambda units: steps.append(units / total)

    with shown_by(display):
        KernelSVC(C=30, memory_mb=0.25).fit(*table(3))
    assert sum(steps) == pytest.approx(1)
    assert 0 <= min(steps) <= max(steps) < 0.25


def test_a_deadline_stops_it():
    X, y = table()
    with pytest.raises(decomposition.OutOfTime):
        fit_svm(component("kernels", "rbf").fit(X), X, y, 1, deadline=0)


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(decomposition, "work_limit", lambda rows: 1)
    with pytest.warns(UserWarning, match="stopped short"):
        KernelSVC().fit(*table())


def test_values_that_overflow_are_refused():
    with pytest.raises(InputError, match="milder"):
        KernelSVC({"polynomial": {"gamma": 1e3, "degree": 99}}).fit(*table())
