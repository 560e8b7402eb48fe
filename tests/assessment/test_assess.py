"""`assess` with scikit-learn's classifiers, which are quick."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import confusion_matrix, log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from kernrec_core import AutoSVC, InputError
from kernrec_plugins.assessment.estimators import assess

NEAREST = KNeighborsClassifier(1, algorithm="kd_tree")


def subjects(count=100, visits=4, noise=0.01):
    """Rows that give their subject away, with a label drawn at random for each subject."""
    random, groups = np.random.default_rng(0), np.repeat(np.arange(count), visits)
    X = random.normal(size=(count, 4))[groups] + noise * random.normal(size=(len(groups), 4))
    return X, random.integers(2, size=count)[groups], groups


def test_it_agrees_with_cross_val_score_on_the_same_folds():
    X, y = make_classification(200, flip_y=0, class_sep=0.5, random_state=0)
    result = assess(GaussianNB(), X, y, cv=StratifiedKFold(5), n_jobs=2)
    for name, value in {
        "roc_auc": result.auc,
        "accuracy": result.accuracy,
        "neg_log_loss": -result.log_loss,
    }.items():
        assert value == pytest.approx(cross_val_score(GaussianNB(), X, y, scoring=name).mean())


def test_repeated_folds_give_the_mean_and_count_each_row_once():
    X, y = make_classification(100, flip_y=0, class_sep=0.5, random_state=0)
    splits = list(RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0).split(X, y))
    result = assess(GaussianNB(), X, y, cv=splits)
    for name, value in {"roc_auc": result.auc, "accuracy": result.accuracy}.items():
        assert value == pytest.approx(cross_val_score(GaussianNB(), X, y, cv=splits, scoring=name).mean())
    each = [cross_val_predict(GaussianNB(), X, y, cv=splits[k : k + 5]) for k in range(0, 20, 5)]
    mean = np.mean([confusion_matrix(y, predicted) for predicted in each], axis=0)
    assert abs(result.confusion - mean).max() <= 0.5
    assert result.confusion.sum(axis=1).tolist() == [50, 50]
    assert (result.rows, result.groups, result.folds, result.repeats) == (100, None, 20, 4)
    assert "100 rows" in result.verdict
    assert "tested 4 times" in result.verdict


@pytest.mark.parametrize("grouped", [False, True])
def test_the_same_folds_again_add_no_evidence(grouped):
    X, y, groups = subjects(30, noise=1)
    splits, given = list(GroupKFold(3).split(X, y, groups)), {"groups": groups} if grouped else {}
    once, thrice = (assess(GaussianNB(), X, y, cv=splits * n, **given) for n in (1, 3))
    assert thrice.auc_interval == pytest.approx(once.auc_interval)
    assert (thrice.groups, thrice.confusion.tolist()) == (once.groups, once.confusion.tolist())


def test_rows_that_are_tested_unequally_often_count_alike():
    X, y = make_classification(60, class_sep=0.5, random_state=0)
    cv, tests = ShuffleSplit(6, test_size=0.3, random_state=0), []
    for train, test in cv.split(X):
        tests.append(pd.Series(GaussianNB().fit(X[train], y[train]).predict(X[test]) == y[test], test))
    by_row, result = pd.concat(tests).groupby(level=0).mean(), assess(GaussianNB(), X, y, cv=cv)
    assert (result.rows, result.confusion.sum()) == (len(by_row), len(by_row))
    assert result.accuracy == pytest.approx(by_row.mean())


def test_rows_that_a_bootstrap_draws_twice_are_learned_twice():
    X, y = make_classification(80, random_state=0)
    train = np.random.default_rng(0).integers(80, size=80)
    test = np.setdiff1d(np.arange(80), train)
    expected = log_loss(y[test], GaussianNB().fit(X[train], y[train]).predict_proba(X[test]))
    assert assess(GaussianNB(), X, y, cv=[(train, test)]).log_loss == pytest.approx(expected)


def test_groups_stop_a_model_from_recognising_subjects(caplog):
    X, y, groups = subjects()
    assert assess(NEAREST, X, y).auc > 0.99
    result = assess(NEAREST, X, y, groups=[f"p{group}" for group in groups])
    assert result.auc_interval[0] < 0.5 < result.auc_interval[1]
    assert (result.method, result.rows, result.groups) == ("nested cross-validation", 400, 100)
    assert "no better than the baseline" in caplog.text


def test_copied_rows_stay_in_one_fold(caplog):
    result = assess(NEAREST, *subjects(noise=0)[:2])
    assert result.auc < 0.65
    assert caplog.text.count("copies of others") == 1


def test_a_column_of_subjects_puts_a_caveat_first():
    X, y, groups = subjects()
    result = assess(NEAREST, pd.DataFrame(X).add_prefix("x").assign(patient_id=groups), y)
    assert result.verdict.startswith("These figures may be far too good")


def test_a_model_that_ignores_the_columns_has_an_auc_of_one_half():
    """Pooled over folds it would be lower: the more of a class a fold tests, the less its model has seen."""
    assert assess(DummyClassifier(), np.arange(53.0)[:, None], np.arange(53) % 4 == 0).auc == 0.5


def test_a_large_table_is_fitted_once_on_four_fifths():
    result = assess(GaussianNB(), *make_classification(4000, 4, random_state=0))
    assert (result.method, result.folds) == ("held-out rows", 1)
    assert result.rows == pytest.approx(800, abs=2)


class Spy(ClassifierMixin, BaseEstimator):
    """Its first column holds what each row's group and weight should be."""

    def fit(self, X, y, sample_weight=None, groups=None):
        assert sample_weight.tolist() == (X[:, 0] + 1).tolist()
        assert groups.tolist() == X[:, 0].tolist()
        self.classes_, self.seen_ = np.unique(y), groups
        return self

    def predict(self, X):
        assert not np.isin(X[:, 0], self.seen_).any()
        return np.ones(len(X), dtype=int)


@pytest.mark.parametrize("estimator", [Spy(), make_pipeline("passthrough", Spy())])
def test_groups_and_weights_reach_the_estimator_and_the_figures(estimator):
    _, y, groups = subjects(20)
    result = assess(estimator, groups[:, None], y, groups=groups, sample_weight=groups + 1)
    assert result.accuracy == pytest.approx(np.average(y, weights=groups + 1))


class Weighed(GaussianNB):
    """Its first column holds what each row's weight should be."""

    def fit(self, X, y, sample_weight=None):
        assert sample_weight.tolist() == X[:, 0].tolist()
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize(
    "estimator",
    [
        StackingClassifier([("a", Weighed())], cv=2),
        VotingClassifier([("a", Weighed()), ("b", "drop")], voting="soft"),
        VotingClassifier([("a", make_pipeline(StandardScaler(with_mean=False, with_std=False), Weighed()))]),
        TunedThresholdClassifierCV(Weighed(), cv=2, thresholds=5),
        make_pipeline("passthrough", OneVsRestClassifier(GridSearchCV(Weighed(), {}, cv=2))),
    ],
)
def test_weights_reach_the_classifiers_inside_another(estimator):
    X, y = make_classification(60, 5, class_sep=2, random_state=0)
    X[:, 0] = np.arange(60) % 4 + 1
    before = repr(estimator)
    assert assess(estimator, X, y, sample_weight=X[:, 0], cv=2, n_jobs=2).rows == 60
    assert repr(estimator) == before


def test_a_search_gets_the_groups():
    X, y, groups = subjects(20)
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2))
    assert assess(search, X, y, groups=groups, cv=2).rows == 80


def test_classifiers_without_probabilities_and_inputs_that_are_no_tables():
    X, y = load_iris(return_X_y=True)
    by_decisions = assess(make_pipeline(StandardScaler(), RidgeClassifier()), X, y, cv=3)
    assert by_decisions.log_loss is None
    assert by_decisions.auc > 0.9
    linear, precomputed = (
        assess(SVC(kernel="linear"), X, y, cv=3),
        assess(SVC(kernel="precomputed"), X @ X.T, y, cv=3),
    )
    assert precomputed.auc == pytest.approx(linear.auc)
    texts = assess(make_pipeline(CountVectorizer(), MultinomialNB()), ["red", "blue"] * 6, [0, 1] * 6, cv=2)
    assert texts.accuracy == 1


def test_a_class_of_one_row_counts_as_missed_and_says_so():
    X, y = load_iris(return_X_y=True)
    result = assess(NEAREST, X[:101], y[:101])
    assert result.recall == {0: 1, 1: 1, 2: 0}
    assert "the class '2' left no row to learn it from" in result.notes[0]


def test_no_threshold_is_advised_for_a_class_that_lies_in_one_group():
    X, y = load_iris(return_X_y=True)
    result = assess(NEAREST, X, y, groups=np.where(y == 2, 0, np.arange(150) % 10))
    assert (result.recall[2], "--threshold" in " ".join(result.warnings)) == (0, False)
    assert "finding 0 of 50 rows" in result.verdict
    assert any("no row to learn it from" in note for note in result.notes)


def test_few_groups_give_few_folds_and_say_so():
    X, _, groups = subjects(3, 10)
    result = assess(GaussianNB(), X, np.arange(30) % 2, groups=groups)
    assert result.folds == 3
    assert "only 3 folds" in result.notes[0]
    promising = assess(
        GaussianNB(), X[:, :1] + 9 * (np.arange(30)[:, None] % 2), np.arange(30) % 2, groups=groups
    )
    assert promising.warnings[0].startswith("There are too few groups")


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        ({"estimator": StandardScaler()}, "classifier"),
        ({"estimator": GaussianNB}, "classifier"),
        ({"y": [0, 1]}, "80 rows and y has 2"),
        ({"y": [1] + [0] * 79}, "too few rows"),
        ({"groups": [7] * 80}, "same group"),
        ({"sample_weight": [-1] * 80}, "negative"),
        ({"estimator": NEAREST, "sample_weight": [1] * 80}, "takes no sample_weight"),
        ({"cv": 1}, "at least 2"),
        ({"cv": []}, "tests no row"),
        (
            {"estimator": VotingClassifier([("a", NEAREST), ("b", GaussianNB())]), "sample_weight": 1},
            "takes no",
        ),
        ({"cv": KFold(2), "groups": np.arange(80) % 20}, "both sides"),
        ({"estimator": SVC(decision_function_shape="ovo"), "y": np.arange(80) % 3}, "ovr"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_bad_input_is_refused(change, mentions):
    X, y, _ = subjects(20)
    with pytest.raises(InputError, match=mentions):
        assess(**{"estimator": GaussianNB(), "X": X, "y": y} | change)


def test_threads_see_the_callers_configuration_and_leave_the_warning_filters_alone():
    X = pd.DataFrame({"noise": np.random.default_rng(0).normal(size=90), "kind": np.arange(90) % 2})
    by_name = FunctionTransformer(lambda frame: frame[["kind"]])
    pipeline = make_pipeline(StandardScaler(), by_name, AutoSVC(["linear"], scoring="f1"))
    with sklearn.config_context(transform_output="pandas"):
        assess(pipeline, X, X["kind"], cv=2)
        filters = list(warnings.filters)
        assert assess(pipeline, X, X["kind"], cv=4, n_jobs=2).auc == 1
    assert warnings.filters == filters
