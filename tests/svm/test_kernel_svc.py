import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernrec_core import InputError, KernelSVC, evaluate
from kernrec_core.data import columns

# Like SVC, it weighs rows in the loss alone, so a weight of 2 is not to the last digit a row given twice.
AS_FOR_SVC = {f"check_sample_weight_equivalence_on_{kind}_data": "as for SVC" for kind in ("dense", "sparse")}


@parametrize_with_checks([KernelSVC()], expected_failed_checks=lambda _: AS_FOR_SVC)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("solver", ["smo", "libsvm"])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5}])
@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_it_is_scikit_learns_svc_on_standardised_columns(load, class_weight, solver):
    X, y = load(return_X_y=True)
    theirs = SVC(C=3, class_weight=class_weight, tol=1e-6).fit(scale(X), y)
    ours = KernelSVC(C=3, class_weight=class_weight, solver=solver).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(scale(X)), atol=3e-3)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(scale(X)))
    np.testing.assert_allclose(ours.n_support_, theirs.n_support_, atol=2)


def test_text_missing_values_and_unseen_categories():
    X = pd.DataFrame({"colour": ["red", "blue", None] * 10, "size": [1, np.nan, 3, 4, 5] * 6})
    model = KernelSVC(C=10).fit(X, ["a", "b", "c"] * 10)
    new = pd.DataFrame({"colour": ["blue", None, "mauve"], "size": [np.nan, 2, 1e300]})
    assert model.predict(new)[:2].tolist() == ["b", "c"]
    assert np.isfinite(model.decision_function(new)).all()


def test_a_text_column_with_only_missing_values_in_training_is_ignored():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = KernelSVC().fit(X.assign(remark=None), y)
    np.testing.assert_array_equal(model.predict(X.assign(remark="corked")), KernelSVC().fit(X, y).predict(X))


def test_numbers_held_as_text_get_a_warning_unless_they_are_declared_categories(caplog):
    X, y = pd.DataFrame({"dose": ["?", *map(str, np.linspace(0, 1, 29))]}), np.arange(30) < 15
    KernelSVC().fit(X.astype("category"), y)
    assert not caplog.records
    KernelSVC().fit(X, y)
    assert "'dose' holds numbers as text, and also '?'" in caplog.text


def test_codes_that_come_back_as_numbers_are_recognised():
    X = pd.DataFrame({"area": ["01", "02"] * 5})
    assert KernelSVC().fit(X, [0, 1] * 5).predict(X.astype(int)).tolist() == [0, 1] * 5


def test_a_missing_value_in_a_list_of_labels_is_no_class():
    with pytest.raises(InputError, match="NaN"):
        KernelSVC().fit(np.eye(6), ["a", "b", np.nan] * 2)


def test_a_failed_fit_does_not_leave_the_old_svm_under_new_classes():
    X, y = load_wine(return_X_y=True)
    model = KernelSVC().fit(X, y)
    with pytest.raises(InputError, match="inconsistent"):
        model.fit(X, list("abc"))
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_large_sparse_tables_are_predicted_in_blocks_and_cut_columns_are_reported(monkeypatch):
    X, y = load_wine(return_X_y=True)
    model = KernelSVC().fit(X, y)
    expected, heights, whole = model.decision_function(X), [], columns.Columns.values
    monkeypatch.setattr(columns, "MAX_DENSE_CELLS", 100 * X.shape[1])
    monkeypatch.setattr(columns.Columns, "values", lambda c, X: heights.append(X.shape[0]) or whole(c, X))
    np.testing.assert_allclose(model.decision_function(sparse.coo_array(X)), expected)
    assert heights == [100, 78]
    assert "7 fullest of 13" in evaluate(sparse.csr_array(X), y, kernels="rbf", repeats=1).notes[0]


def test_sparse_rows_give_what_dense_ones_do():
    X, y = load_digits(n_class=3, return_X_y=True)
    dense, from_sparse = (KernelSVC().fit(Z, y).decision_function(Z) for Z in (X, sparse.csr_array(X)))
    np.testing.assert_array_equal(from_sparse, dense)


@pytest.mark.parametrize(
    ("params", "mentions"),
    [
        ({"kernel": "rfb"}, "'rbf'"),
        ({"C": -1}, "C must"),
        ({"kernel": "linear", "width": 2}, "no width"),
        ({"class_weight": {7: 1}}, "no class"),
        ({"kernel": {"polynomial": {"gamma": 1e3, "degree": 99}}}, "milder"),
    ],
)
def test_bad_parameters_are_refused(params, mentions):
    with pytest.raises(InputError, match=mentions):
        KernelSVC(**params).fit(*load_wine(return_X_y=True))
