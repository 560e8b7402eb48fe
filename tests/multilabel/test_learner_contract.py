"""What every learner promises, whatever its method."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from kernrec_core import InputError, component


def test_the_set_is_the_labels_above_the_threshold(learner, problem):
    X, Y, new = problem
    sets, scores = learner.fit(X, Y).predict_with_scores(new)
    thresholds = learner.thresholds(new)[:, None] if hasattr(learner, "thresholds") else 0
    assert_array_equal(sets, scores > thresholds)
    assert_array_equal(sets, learner.predict(new))
    assert_array_equal(scores, learner.decision_function(new))


def test_at_least_one_fills_empty_sets_only(learner, problem):
    X, Y, _ = problem
    Y = Y[:, 2:]
    sets, scores = learner.fit(X, Y).predict_with_scores(X)
    empty = np.flatnonzero(~sets.any(axis=1))
    assert len(empty)
    sets[empty, scores[empty].argmax(axis=1)] = 1
    assert_array_equal(learner.set_params(at_least_one=True).predict(X), sets)


def test_clones_and_pickles_give_the_same_scores_in_any_batch(learner, problem):
    X, Y, new = problem
    scores = learner.fit(X, Y).decision_function(new)
    assert_array_equal(clone(learner).fit(X, Y).decision_function(new), scores)
    assert_array_equal(pickle.loads(pickle.dumps(learner)).decision_function(new), scores)
    assert_allclose(learner.decision_function(new[3:4]), scores[3:4], atol=1e-10)


def test_the_model_neither_changes_nor_keeps_the_callers_arrays(learner, problem):
    X, Y, new = problem
    given = X.copy()
    scores = learner.fit(given, Y).decision_function(new)
    assert_array_equal(given, X)
    given[:] = Y[:] = 0
    assert_array_equal(learner.decision_function(new), scores)


def test_frames_lists_and_sparse_matrices_mean_the_same_as_arrays(learner, problem):
    X, Y, new = problem
    expected = learner.fit(X, Y).decision_function(new)
    for form in (pd.DataFrame, np.ndarray.tolist, sparse.coo_array, np.asfortranarray):
        assert_allclose(learner.fit(form(X), form(Y == 1)).decision_function(form(new)), expected, atol=1e-8)
    assert_allclose(learner.fit(sparse.csc_matrix(X), Y).decision_function(new), expected, atol=1e-8)


def test_text_missing_values_constant_columns_and_constant_labels(learner):
    colour = np.tile(["red", "green", "blue"], 20)
    X = pd.DataFrame({"size": np.tile([0.1, 0.2, np.nan, 0.3], 15), "colour": colour, "one": 1, "no": np.nan})
    Y = np.column_stack([colour == "red", colour == "blue", np.ones(60), np.zeros(60)])
    assert_array_equal(learner.fit(X, Y).predict(X), Y)
    sets, scores = learner.predict_with_scores(X[:2].assign(colour=["mauve", None], no=3.0))
    assert np.isfinite(scores).all()
    assert_array_equal(sets[:, 2:], [[1, 0], [1, 0]])


@pytest.mark.parametrize("X", [np.ones((1, 2)), np.ones((6, 1)), np.full((6, 2), np.nan), [["a"]] * 6])
def test_rows_that_cannot_be_told_apart_get_their_one_set(learner, X):
    Y = np.tile([1, 0, 1], (len(X), 1))
    assert_array_equal(learner.fit(X, Y).predict(X), Y)


@pytest.mark.parametrize("labels", [np.ones((30, 3)), np.zeros((30, 3)), np.arange(30)[:, None] > 14])
def test_only_full_and_empty_sets(learner, labels):
    X = np.repeat([[0.0], [1.0]], 15, axis=0)
    if type(learner).__name__ in ("RankCVM", "RankSVM", "BPMLL"):
        with pytest.raises(InputError, match="Use 'rank_cvmz'"):
            learner.fit(X, labels)
    else:
        assert_array_equal(learner.fit(X, labels).predict(X), labels)


@pytest.mark.parametrize("n_labels", [2, 4])
def test_scikit_learns_scorers_and_cross_validation(learner, problem, n_labels):
    X, Y = problem[0], problem[1][:, :n_labels]
    expected = roc_auc_score(Y, learner.fit(X, Y).decision_function(X))
    assert get_scorer("roc_auc")(learner, X, Y) == pytest.approx(expected)
    assert roc_auc_score(Y, cross_val_predict(learner, X, Y, cv=3, method="decision_function")) > 0.65


def test_grid_search_over_a_pipeline_with_a_named_base(problem):
    X, Y, _ = problem
    pipeline = make_pipeline(component("selectors", "ig"), component("learners", "br", base="c45"))
    grid = {"informationgain__k": [1, 4], "binaryrelevance__base__min_rows": [2, 70]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="f1_micro", error_score="raise").fit(X, Y)
    assert search.best_params_ == {"informationgain__k": 4, "binaryrelevance__base__min_rows": 2}


@pytest.mark.parametrize("check", ["no_attributes_set_in_init", "get_params_invariance", "set_params"])
def test_scikit_learns_rules_for_parameters(learner, check):
    getattr(estimator_checks, f"check_{check}")(type(learner).__name__, learner)


def test_bad_data_is_refused_with_its_place(learner, problem):
    X, Y, _ = problem
    with pytest.raises(NotFittedError):
        learner.predict(X)
    for rows, labels, message in [
        (X, Y[:, 0], r"reshape\(-1, 1\)"),
        (X, 2 * Y - 1, "Y holds -1 in row 1"),
        (X, np.where(Y, np.nan, 0), "Y holds nan"),
        (X, [{"a"}] * len(X), "MultiLabelBinarizer"),
        (X, Y[1:], "150 and 149"),
        (np.where(X > 2, np.inf, X), Y, "infinity in row"),
        (sparse.csr_array(np.where(X > 2, np.inf, X)), Y, "infinity in row"),
        (X[:0], Y[:0], "0 sample"),
    ]:
        with pytest.raises(InputError, match=message):
            learner.fit(rows, labels)
    frame = pd.DataFrame(X, columns=list("abcde"))
    with pytest.raises(ValueError, match="same order"):
        learner.fit(frame, Y).predict(frame[list("edcba")])
    with pytest.raises(ValueError, match="X has 4 features"):
        learner.fit(X, Y).predict(X[:, 1:])
    with pytest.raises(InputError, match="Reshape"):
        learner.predict(X[0])


def test_huge_numbers_work_or_name_the_way_out(learner, problem):
    X, Y, new = problem
    if type(learner).__name__ == "RandomForestPCT":
        with pytest.raises(InputError, match="Rescale"):
            learner.fit(X * 1e300, Y)
        return
    if "scale" in learner.get_params():
        with pytest.raises(InputError, match="scale=True"):
            learner.fit(X * 1e300, Y)
        learner.set_params(scale=True)
    expected = learner.fit(X, Y).predict(new)
    assert_array_equal(learner.fit(X * 2.0**996, Y).predict(new * 2.0**996), expected)


@pytest.mark.parametrize("name", ["mlknn", "rank_cvmz", "rank_cvm", "rank_svm", "bp_mll"])
def test_distances_keep_the_digits_of_columns_far_from_zero(name, problem):
    (X, Y, new), learner = problem, component("learners", name)
    expected = learner.fit(X, Y).predict(new)
    assert_array_equal(learner.fit(X + 1e9, Y).predict(new + 1e9), expected)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("br", {"base": "random_forrest"}, "Did you mean 'random_forest'"),
        ("br", {"base": 3}, "base must be"),
        ("br", {"base_params": {"n_estimator": 3}}, "Did you mean 'n_estimators'"),
        ("br", {"base_params": {"n_estimators": 0}}, "n_estimators must be"),
        ("lp", {"base_params": 3}, "base_params must"),
        ("clr", {"voting": "sofft"}, "Did you mean 'soft'"),
        ("ilc", {"random_state": -1}, "random_state must"),
        ("mlknn", {"k": 0}, "k must be"),
        ("mlknn", {"smoothing": 0}, "smoothing must be"),
        ("rf_pct", {"max_features": 1.5}, "max_features"),
        ("rank_cvmz", {"C": 0}, "C must be"),
        ("rank_cvmz", {"gamma": -1}, "gamma must be"),
        ("rank_cvmz", {"kernel": "sigmoid"}, "not positive definite"),
        ("rank_cvmz", {"kernel": {"polynomial": {"coef0": -1}}}, "not positive definite"),
        ("rank_svm", {"kernel": "sigmoid"}, "not positive definite"),
        ("rank_svmz", {"max_iter": 0}, "max_iter must be"),
        ("bp_mll", {"hidden_units": 0.2}, "hidden_units must be"),
        ("bp_mll", {"decay": 1}, "decay must be"),
        ("rank_cvm", {"solver": "frankwolfe"}, "Did you mean 'frank_wolfe'"),
    ],
)
def test_bad_parameters_are_refused_before_any_data_is_seen(name, params, message):
    with pytest.raises(InputError, match=message):
        component("learners", name, **params).check_parameters()


def test_defaults_beat_the_target_on_emotions(learner, mulan):
    X, Y, X_test, Y_test = mulan("emotions")
    # Predicting no label at all loses 0.329.
    assert (type(learner)().fit(X, Y).predict(X_test) != Y_test).mean() <= 0.26
