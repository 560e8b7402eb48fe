import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_circles

from kernrec_core import DistanceKernel, InputError, evaluate

WINE = load_wine(return_X_y=True)
RNG = np.random.default_rng(0)


class Broken(DistanceKernel):
    def of_squared_distance(self, squared):
        return np.log(squared - 1)


def test_a_linear_kernel_is_not_applicable_to_rings():
    result = evaluate(*make_circles(200, noise=0.05, random_state=0), kernels=["linear", "rbf"], repeats=2)
    assert result.auc.shape == (20, 2)
    assert result.applicable == ["rbf"]


def test_the_number_of_jobs_changes_nothing():
    one, three = (evaluate(*load_breast_cancer(return_X_y=True), repeats=2, n_jobs=n) for n in (1, 3))
    for name in ("auc", "cost", "support_vectors", "arr", "applicable"):
        np.testing.assert_array_equal(getattr(one, name), getattr(three, name))


def test_libsvm_can_stand_in():
    ours, theirs = (
        evaluate(*WINE, kernels=["rbf", "linear"], repeats=1, solver=s) for s in ("smo", "libsvm")
    )
    np.testing.assert_allclose(ours.auc, theirs.auc, atol=0.002)
    np.testing.assert_allclose(ours.support_vectors, theirs.support_vectors, atol=2)


def test_measured_cost_leaves_the_scores_alone():
    counted, timed = (evaluate(*WINE, kernels=["rbf"], repeats=1, cost=cost) for cost in ("work", "cpu"))
    np.testing.assert_array_equal(timed.auc, counted.auc)
    assert (timed.cost > 0).all()
    assert (timed.cost != counted.cost).all()


def test_failed_kernels_are_marked_and_the_others_go_on():
    extreme = {"polynomial": {"gamma": 1e6, "degree": 60}}
    result = evaluate(*WINE, kernels=[Broken(), extreme, "rbf"], repeats=1)
    assert list(result.failures) == ["Broken", "polynomial(degree=60, gamma=1000000)"]
    assert np.isnan(result.auc[:, :2]).all()
    assert result.applicable == ["rbf"]


def test_values_near_the_largest_float_give_the_same_result():
    plain, huge = (evaluate(WINE[0] * factor, WINE[1], kernels=["rbf"], repeats=1) for factor in (1, 1e305))
    np.testing.assert_allclose(huge.auc, plain.auc, atol=1e-6)


HARD = {
    "conflicting duplicates": (np.repeat(np.eye(3), 10, axis=0), np.tile([0, 1], 15)),
    "99 to 1": (RNG.normal(size=(300, 4)), np.repeat([0, 1], [297, 3])),
    "15 rows": (RNG.normal(size=(15, 6)), np.repeat([0, 1], [9, 6])),
    "48 classes": (RNG.normal(size=(120, 5)), np.r_[np.arange(48), RNG.integers(0, 20, 72)]),
    "2,000 columns": (RNG.normal(size=(40, 2000)), np.tile([0, 1], 20)),
    "all nominal": (pd.DataFrame(RNG.choice(["a", "b", None], (60, 5))), np.tile([0, 1, 2], 20)),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_tables_give_a_result(name):
    result = evaluate(*HARD[name], repeats=1)
    assert ((result.auc >= 0) & (result.auc <= 1)).all()
    assert result.applicable


def test_fewer_folds_and_samples_are_announced():
    assert "Used 3 folds" in evaluate(*HARD["99 to 1"], kernels=["rbf"]).notes[0]
    assert "100 of the 178 rows" in evaluate(*WINE, kernels=["rbf"], max_rows=100).notes[0]


@pytest.mark.parametrize(
    ("X", "y", "options", "mentions"),
    [
        (WINE[0], np.zeros(178), {}, "one class"),
        (WINE[0], WINE[0][:, 0], {"task": "classification"}, "continuous"),
        (WINE[0], WINE[1][:99], {}, "178 and 99"),
        (np.ones((178, 2)), WINE[1], {}, "No column varies"),
        (np.where(WINE[0] > 1600, np.inf, WINE[0]), WINE[1], {}, "'x12' holds infinity in row 19"),
        (WINE[0][:9], [0] * 8 + [1], {}, "8, 1"),
        (*WINE, {"beta": 2}, "beta"),
        (*WINE, {"kernels": ["rbf", "rbf"]}, "twice"),
        (*WINE, {"kernels": [Broken()]}, "No kernel could be measured"),
    ],
)
def test_bad_input_is_refused(X, y, options, mentions):
    with pytest.raises(InputError, match=mentions):
        evaluate(X, y, **options)
