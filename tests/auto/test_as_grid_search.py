"""What users of `GridSearchCV(SVC())` rely on, against scikit-learn's own answers."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
from sklearn.metrics import f1_score, make_scorer, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kernrec_core import AutoSVC, InputError, KernelSVC
from kernrec_plugins.svm.scores import class_metrics

WINE = load_wine(return_X_y=True)
X, Y = make_classification(240, 6, weights=[0.8], flip_y=0.1, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(0, 30, 240) / 3
ONE_SVM = {"kernels": [{"rbf": {"gamma": 0.2}}], "C": 8, "scaling": "none"}


@pytest.mark.parametrize("class_weight", [None, {1: 3}, "balanced"])
@pytest.mark.parametrize("params", [{"kernel": "rbf"}, {"kernel": "polynomial", "degree": 2, "coef0": 1}])
def test_unscaled_and_weighted_it_is_svc(params, class_weight):
    shifted = np.column_stack([X + 3, np.full(240, 2.0)])  # SVC sees the offset and the constant column too
    shared = {"C": 2, "gamma": 0.05, "class_weight": class_weight}
    theirs = SVC(**params | {"kernel": params["kernel"][:4]}, **shared, tol=1e-6).fit(shifted, Y, WEIGHTS)
    ours = KernelSVC(**params, **shared, scaling="none").fit(shifted, Y, WEIGHTS)
    np.testing.assert_allclose(
        ours.decision_function(shifted + 0.1), theirs.decision_function(shifted + 0.1), atol=0.02
    )


def test_a_kernels_parameters_can_be_searched():
    grid = GridSearchCV(KernelSVC(scaling="none"), {"gamma": [1e3, 0.1]}, cv=2, scoring="roc_auc").fit(X, Y)
    assert clone(grid.best_estimator_).fit(X, Y).kernel_.gamma == 0.1
    with pytest.raises(InputError, match="Did you mean 'gamma'"):
        KernelSVC(gama=1).fit(X, Y)


@pytest.mark.parametrize(("data", "gamma"), [(load_digits, 0.001), (load_breast_cancer, 1e-4)])
def test_a_known_C_and_gamma_give_the_labels_of_svc(data, gamma, tmp_path):
    rows, y = data(return_X_y=True)
    AutoSVC([{"rbf": {"gamma": gamma}}], C=8, scaling="none").fit(rows[:200], y[:200]).save(tmp_path / "m")
    expected = SVC(C=8, gamma=gamma, break_ties=True).fit(rows[:200], y[:200]).predict(rows)
    model = AutoSVC.load(tmp_path / "m")
    np.testing.assert_array_equal(model.predict(rows), expected)
    np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)


def test_only_the_given_C_and_scaling_are_tried():
    trials = AutoSVC(C=[5, 0.5], scaling="rank").fit(*WINE).trials_
    assert {(t["params"]["C"], t["params"]["scaling"]) for t in trials} == {(0.5, "rank"), (5, "rank")}
    assert len({t["label"] for t in trials}) == len(trials) / 2 >= 3


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"method": "svm"}, None),
        ({"class_weight": {1: 4}, "C": 2}, None),
        ({"kernels": ["polynomial"], "scaling": "whitened", "scoring": "balanced_accuracy"}, None),
        ({"scaling": "relevance"}, WEIGHTS),
    ],
)
def test_the_winner_is_rebuilt_from_its_parameters(options, weights):
    model = AutoSVC(**options).fit(X, Y, weights)
    rebuilt, winner = KernelSVC(model.kernel_, **model.params_).fit(X, Y, weights), model._model.members[0]
    expected = -winner.svm.pairwise(winner.scaling(model._model.encoder.encode(X)))[:, 0]
    np.testing.assert_allclose(rebuilt.decision_function(X), expected, atol=0.05)
    assert KernelSVC(**model.best_params_).get_params() == rebuilt.get_params()


def test_gamma_is_that_of_svc_on_standardised_columns():
    model = AutoSVC(["rbf"], scaling="standard").fit(*WINE)
    assert model.gamma_ == pytest.approx(1 / 13 / model.params_["width"] ** 2)
    assert f"gamma={model.gamma_:.4g}" in model.explanation_


SPLITTERS = [
    KFold(4),
    ShuffleSplit(3, train_size=0.4, test_size=0.3, random_state=0),
    RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
    TimeSeriesSplit(3),
    PredefinedSplit(np.repeat([-1, 0], 120)),
]


@pytest.mark.parametrize("cv", SPLITTERS)
@pytest.mark.parametrize("scoring", ["accuracy", "f1"])
def test_scores_on_the_users_splits_are_scikit_learns(cv, scoring):
    """The search's solver stops early, which may move a row or two across the boundary."""
    expected = cross_val_score(SVC(C=8, gamma=0.2), X, Y, cv=cv, scoring=scoring)
    results = AutoSVC(**ONE_SVM, cv=cv.split(X, Y), scoring=scoring).fit(X, Y).cv_results_
    scores = [results[f"split{k}_test_score"][0] for k in range(len(expected))]
    np.testing.assert_allclose(scores, expected, atol=0.02 if scoring == "accuracy" else 0.05)


def test_a_scorer_gets_the_rows_that_it_judges_even_from_a_sample():
    frame, labels = pd.DataFrame(X, index=np.arange(240) + 1000), np.array(["no", "yes"])[Y]

    def own(estimator, rows, y):
        np.testing.assert_array_equal(y, labels[rows.index - 1000])
        assert (rows.index >= 1120).all()
        return np.mean(estimator.predict(rows) == y)

    model = AutoSVC(["rbf"], scoring=own, cv=SPLITTERS[-1], memory_mb=0.3).fit(
        frame, labels, sample_weight=WEIGHTS
    )
    assert model.best_score_ > 0.75


@pytest.mark.parametrize("scoring", [None, "roc_auc", "neg_log_loss", make_scorer(f1_score, average="macro")])
def test_the_best_attributes_agree_with_the_results(scoring):
    model = AutoSVC(["rbf", "linear"], scoring=scoring, cv=4).fit(X, Y)
    table = pd.DataFrame(model.cv_results_)
    best = table.iloc[model.best_index_]
    assert (best["rank_test_score"], best["params"]) == (1, model.best_params_)
    assert model.best_score_ == best["mean_test_score"] == table["mean_test_score"].max()
    assert table.filter(regex="^split").shape[1] == 4
    np.testing.assert_allclose(table.filter(regex="^split").mean(axis=1), table["mean_test_score"])


def test_a_row_that_a_split_repeats_counts_as_often():
    train, test = np.r_[:160, np.repeat(np.flatnonzero(Y[:160]), 9)], np.r_[160:240]
    once, often = (
        cross_val_score(SVC(C=0.3, gamma=0.2), X, Y, cv=[(rows, test)], scoring="recall")[0]
        for rows in (np.unique(train), train)
    )
    model = AutoSVC(**ONE_SVM | {"C": 0.3}, cv=[(train, test)], scoring="recall").fit(X, Y)
    assert model.best_score_ == pytest.approx(often, abs=0.07)
    assert often > once + 0.3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("labels", [[1, 2], [0, 1], ["no", "yes"]])
def test_a_likelihood_ratio_is_that_of_the_second_class(labels):
    y, options = np.array(labels)[Y], {"cv": KFold(2), "scoring": "neg_negative_likelihood_ratio"}
    expected = cross_val_score(SVC(C=8, gamma=0.2), X, Y, **options).mean()
    assert AutoSVC(**ONE_SVM, **options).fit(X, y).best_score_ == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("labels", [[0, 1], ["0", "1"], ["ill", "well"]])
def test_the_brier_score_takes_any_labels(labels):
    model = AutoSVC(["rbf"], scoring="neg_brier_score").fit(X, np.array(labels)[Y])
    assert model.best_score_ == pytest.approx(model.trials_[0]["score"] - 1, abs=1e-6)


@pytest.mark.parametrize("table", [pd.DataFrame, np.asarray])
def test_a_scorer_may_ask_about_some_of_its_rows_but_about_no_others(table):
    def accuracy_by_halves(estimator, rows, y):
        is_low = np.asarray(rows)[:, 0] < 0
        return sum(np.sum(estimator.predict(rows[part]) == y[part]) for part in (is_low, ~is_low)) / len(y)

    own, named = (AutoSVC(**ONE_SVM, scoring=s).fit(table(X), Y) for s in (accuracy_by_halves, "accuracy"))
    assert own.best_score_ == pytest.approx(named.best_score_)
    with pytest.raises(InputError, match="rows other than the test rows"):
        AutoSVC(**ONE_SVM, scoring=lambda model, rows, y: model.score(rows + 1, y)).fit(table(X), Y)


def test_f1_of_a_rare_class_with_a_text_label_is_raised():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(3000, 2))
    y = np.where(rows[:, 0] + rng.normal(size=3000) * 1.5 > 2.4, "ill", "well")
    plain, tuned = (AutoSVC(["linear"], scoring=s).fit(rows[:600], y[:600]) for s in (None, "f1"))
    before, after = (f1_score(y[600:], m.predict(rows[600:]), pos_label="ill") for m in (plain, tuned))
    assert after > before + 0.1
    assert "f1 is that of the class 'ill'." in tuned.notes_


def test_splits_that_leave_auc_undefined_are_pooled_and_an_untested_class_is_still_predicted():
    assert (
        AutoSVC(["rbf"], scoring="roc_auc", cv=LeaveOneOut()).fit(WINE[0][::6], WINE[1][::6]).best_score_
        > 0.9
    )
    assert AutoSVC(["rbf"], cv=[(np.r_[:100, 130:178], np.r_[100:130])]).fit(*WINE).score(*WINE) > 0.9


def test_weights_move_probabilities_as_repeating_rows_does_and_their_unit_does_not_matter():
    weights = np.where(Y, 4.0, 1.0)
    model, heavy = (AutoSVC(["linear"]).fit(X, Y, weights * unit) for unit in (1, 1024))
    assert np.average(model.predict_proba(X)[:, 1], weights=weights) == pytest.approx(
        np.average(Y, weights=weights), abs=0.03
    )
    np.testing.assert_allclose(heavy.predict_proba(X), model.predict_proba(X), atol=0.02)


def test_rows_of_weight_zero_have_no_effect():
    kept = WEIGHTS > 0
    spoilt = AutoSVC().fit(np.where(kept[:, None], X, 99), np.where(kept, Y, 1 - Y), WEIGHTS)
    np.testing.assert_array_equal(
        spoilt.predict_proba(X), AutoSVC().fit(X[kept], Y[kept], WEIGHTS[kept]).predict_proba(X)
    )


def test_weighted_auc_is_scikit_learns():
    probabilities = np.column_stack([-X[:, 0], X[:, 0]]).round(1)
    expected = roc_auc_score(Y, probabilities[:, 1], sample_weight=WEIGHTS)
    assert class_metrics(Y, probabilities, WEIGHTS)["auc"] == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_rows_of_one_class_have_the_auc_of_chance(weights):
    assert class_metrics(0 * Y, X[:, :2], weights)["auc"] == 0.5


def test_metadata_is_routed():
    groups = np.arange(240) // 4
    with sklearn.config_context(enable_metadata_routing=True):
        auto = AutoSVC(["rbf"], cv=GroupKFold(2)).set_fit_request(sample_weight=True)
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), auto)
        pipeline.fit(X, Y, groups=groups, sample_weight=WEIGHTS)
    direct = clone(auto).fit(pipeline[0].transform(X), Y, sample_weight=WEIGHTS, groups=groups)
    assert auto.best_score_ == direct.best_score_


def test_results_are_tables_in_a_notebook():
    model = AutoSVC(["rbf"]).fit(*WINE)
    for html in (model.trials_._repr_html_(), model.cv_results_._repr_html_()):
        assert html.count("<tr") == len(model.trials_) + 1
    assert model.trials_._repr_html_() in model._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    ("options", "weights", "mentions"),
    [
        ({}, -np.eye(178)[4], "-1 in row 5"),
        ({}, np.full(178, np.nan), "missing"),
        ({}, WINE[1] == 2, "zero in every row of the class 0"),
        ({"cv": 1}, None, "at least 2"),
        ({"cv": iter([])}, None, "only once"),
        ({"cv": [([0, 100], [500])]}, None, "indices into 178 rows"),
        ({"cv": [([0, 100], [100])]}, None, "tests rows that it trains on"),
        ({"cv": [([0, 1], [100])]}, None, "two classes to train on"),
        ({"scoring": "f1"}, None, "f1_macro"),
        ({"scoring": ["f1", "accuracy"]}, None, "Give one scorer"),
        ({"scoring": f1_score}, None, r"make_scorer\(f1_score\)"),
        ({"kernels": SVC()}, None, "no estimator or parameter grid"),
        ({"kernels": {"C": [1, 10], "gamma": [0.1, 1]}}, None, "no estimator or parameter grid"),
        ({"method": "svc"}, None, "Did you mean 'svm'"),
        ({"method": "learned", "C": 1}, None, "C is a setting of exact SVMs"),
        ({"C": [1, -1]}, None, "C must"),
        ({"scaling": "None"}, None, "'none'"),
    ],
)
def test_bad_settings_are_refused(options, weights, mentions):
    with pytest.raises(InputError, match=mentions):
        AutoSVC(**options).fit(*WINE, weights)


def test_it_says_that_balanced_accuracy_shifts_the_probabilities():
    X, y = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) % 10 == 0
    model = AutoSVC(scoring="balanced_accuracy").fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() > 0.3
    assert any("equally common" in note for note in model.notes_)
