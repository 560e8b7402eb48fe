"""One procedure at every size: no option or number of rows decides which kinds of model are possible."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, PredefinedSplit, ShuffleSplit, TimeSeriesSplit, cross_val_score
from sklearn.svm import SVC

from kernrec_core import AutoSVC, InputError, KernelSVC
from kernrec_core.registry import preset
from kernrec_plugins.auto.plan import Shape, make_plan
from kernrec_plugins.auto.search import Entrant


def checkerboard(rows, seed=0):
    """A pattern in two of six columns, which an SVM without learned column weights cannot find."""
    X = np.random.default_rng(seed).random((rows, 6))
    return X, (np.floor(X[:, :2] * 4).sum(axis=1) % 2).astype(int)


NEW_SQUARES = checkerboard(1000, seed=1)


@given(
    rows=st.integers(4, 10**7),
    columns=st.integers(1, 5000),
    classes=st.integers(2, 300),
    grouped=st.booleans(),
    folds=st.none() | st.integers(2, 10),
    budget=st.none() | st.floats(0.01, 1e4),
)
def test_every_plan_has_every_kind(rows, columns, classes, grouped, folds, budget):
    shape = Shape(rows, rows // 2 if grouped else None, columns, classes, rows // 2, is_sparse=False)
    plan = make_plan(shape, folds=folds, budget=budget)
    assert (plan.kinds.keys(), plan.ruled_out) == ({"svm", "learned", "linear"}, {})
    assert make_plan(shape, "svm").kinds["svm"].final_rows == rows


def test_a_budget_goes_to_the_learned_kernel_of_a_large_table_and_the_svms_of_a_small_one():
    large, small = (Shape(rows, None, 10, 2, rows // 2, is_sparse=False) for rows in (20_000, 500))
    plain, patient = make_plan(large), make_plan(large, budget=60)
    assert (patient.kinds["svm"], patient.svm_paths) == (plain.kinds["svm"], plain.svm_paths)
    assert patient.learned_effort.steps > plain.learned_effort.steps
    assert make_plan(small, budget=60).svm_paths > make_plan(small).svm_paths


@pytest.mark.parametrize("seed", range(3))
def test_a_generous_budget_gives_the_linear_model_every_fold(seed):
    X, y = checkerboard(100, seed)
    model = AutoSVC(budget=600).fit(X, X[:, 0] > X[:, 1] ** 2 + 0.3 * y)
    assert "A linear model: tried on all rows." in model.plan_


@pytest.mark.parametrize("is_far_ahead", [False, True])
def test_a_kind_that_gets_one_fold_narrows_the_comparison_only_if_far_ahead(is_far_ahead, monkeypatch):
    monkeypatch.setattr(Entrant, "second_round", lambda self, limits: None)  # as when the time is up
    X, y = checkerboard(600)
    model = AutoSVC(budget=600).fit(X, y if is_far_ahead else X[:, 0] + np.arange(600) % 7 / 7 > 1)
    assert ("only the first of those splits decided" in model.plan_) == is_far_ahead
    tested = "on 200 rows held out from 600 rows" if is_far_ahead else "in cross-validation on 600 rows"
    assert tested in model.explanation_


@pytest.mark.parametrize("rows", [900, 1500, 1501])
def test_a_pattern_in_two_columns_is_found_at_every_size(rows):
    assert AutoSVC().fit(*checkerboard(rows)).score(*NEW_SQUARES) > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"cv": 3},
        {"cv": KFold(2)},
        {"cv": ShuffleSplit(1, test_size=0.2, random_state=0)},
        {"scoring": "f1"},
        {"class_weight": "balanced"},
        {"budget": 5},
        {"kernels": ["paper", "matern32"]},
        {"groups": np.arange(1600) // 40},
    ],
    ids=lambda options: next(iter(options)),
)
def test_no_option_hides_the_pattern(options):
    options = dict(options)
    groups = options.pop("groups", None)
    assert AutoSVC(**options).fit(*checkerboard(1600), groups=groups).score(*NEW_SQUARES) > 0.9


@settings(max_examples=6)
@given(rows=st.sampled_from([299, 1500, 2999]), seed=st.integers(0, 99))
def test_one_more_row_changes_little(rows, seed):
    X, y = make_classification(rows + 2001, 8, n_informative=4, flip_y=0.05, random_state=seed)
    before, after = (AutoSVC().fit(X[:n], y[:n]).predict_proba(X[-2000:])[:, 1] for n in (rows, rows + 1))
    assert roc_auc_score(y[-2000:], before) == pytest.approx(roc_auc_score(y[-2000:], after), abs=0.02)


@settings(max_examples=12)
@given(
    options=st.sampled_from(
        [
            {"kernels": "paper"},
            {"kernels": preset("kernels")[::-1]},
            {"method": "auto"},
            {"cv": 5},
            {"class_weight": {0: 1, 1: 1}},
            {"memory_mb": 4096},
        ]
    ),
    seed=st.integers(0, 99),
)
def test_restating_a_default_changes_nothing(options, seed):
    X, y = make_classification(120, 6, flip_y=0.1, random_state=seed)
    plain, restated = (AutoSVC(**given).fit(X, y).predict_proba(X) for given in ({}, options))
    np.testing.assert_allclose(restated, plain, atol=1e-6)


@pytest.mark.parametrize("rows", [300, 1600])
def test_the_method_svm_gives_only_svms_with_the_papers_kernels(rows):
    model = AutoSVC(method="svm").fit(*checkerboard(rows))
    assert {(t["method"], t["kernel"]) for t in model.trials_} <= {("svm", k) for k in preset("kernels")}
    assert "The learned kernel: ruled out, as method is 'svm'." in model.plan_


@pytest.mark.parametrize("option", [{"kernels": ["rbf"]}, {"C": 1}, {"scaling": "rank"}])
def test_the_plan_says_what_an_option_ruled_out(option):
    plan = AutoSVC(**option).fit(*checkerboard(60)).plan_
    assert f"The learned kernel: ruled out, as setting {next(iter(option))} narrows" in plan


def test_the_plan_says_what_was_tried_on_how_many_rows():
    splits, svms, learned, linear = AutoSVC().fit(*checkerboard(4000)).plan_.splitlines()
    assert "one held-out part, 800 of the 4,000 rows" in splits
    assert "on a sample of 1,000 rows, and dropped" in svms
    assert "in the model with a weight of 1.00, fitted on all rows" in learned
    assert "dropped" in linear


def test_a_sparse_table_gets_svms_and_a_linear_model():
    X = sparse.random_array((200, 600), density=0.05, rng=np.random.default_rng(0), format="csr")
    y = X[:, :100].sum(axis=1) > 2.5
    plan = AutoSVC().fit(X, y).plan_
    assert "ruled out, as it needs dense columns" in plan
    assert "A linear model: tried" in plan
    with pytest.raises(InputError, match="needs dense columns"):
        AutoSVC(method="learned").fit(X, y)


@pytest.mark.parametrize(("rows", "members", "method"), [(1000, 6, "auto"), (5000, 10, "learned")])
def test_a_rare_class_that_lies_apart_is_found(rows, members, method):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + 100, 10))
    y = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(int)
    X[-100 - members :, 5:8], y[-100 - members :] = random.normal(6, 0.3, (100 + members, 3)), 2
    assert AutoSVC(method=method).fit(X[:rows], y[:rows]).score(X[rows:], y[rows:]) > 0.8


@pytest.mark.parametrize("method", ["auto", "learned"])
def test_a_linear_truth_in_correlated_columns_is_found(method):
    random = np.random.default_rng(0)
    own = random.normal(size=(4000, 120))
    X, y = 3 * random.normal(size=(4000, 5)) @ random.normal(size=(5, 120)) + own, own.sum(axis=1) > 0
    X /= X.std(axis=0)
    ours, theirs = (
        model.fit(X[:2500], y[:2500]).score(X[2500:], y[2500:])
        for model in (AutoSVC(method=method), LogisticRegression(max_iter=500))
    )
    assert ours > theirs - 0.02


@pytest.mark.parametrize("options", [{"kernels": ["linear"]}, {}])
def test_rows_that_score_a_model_do_not_calibrate_it(options):
    """The test rows come from a batch that reads higher, which a model of the other rows cannot know."""
    random = np.random.default_rng(0)
    y, X = random.integers(0, 2, 1450), random.normal(size=(1450, 3))
    X[:, 0] += 3 * y + 3 * np.isin(np.arange(1450), np.r_[300:450])
    cv = PredefinedSplit([-1] * 300 + [0] * 150)
    model = AutoSVC(**options, cv=cv, scoring="accuracy").fit(X[:450], y[:450])
    expected = cross_val_score(SVC(kernel="linear"), X[:450], y[:450], cv=cv)[0]
    assert model.best_score_ == pytest.approx(expected, abs=0.1)
    assert model.score(X[450:], y[450:]) > 0.8


def test_a_class_that_first_appears_in_the_last_test_part_keeps_its_share():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 4))
    y = np.where((np.arange(600) > 500) & (random.random(600) < 0.25), 2, X[:, 0] > 0)
    model = AutoSVC(cv=TimeSeriesSplit(3)).fit(X, y)
    assert model.predict_proba(random.normal(size=(500, 4)))[:, 2].mean() == pytest.approx(
        np.mean(y == 2), abs=0.03
    )


def test_a_scorer_is_not_replaced_when_a_class_is_too_rare_to_be_held_out():
    X = np.random.default_rng(0).normal(size=(1600, 3))
    y = np.append(2, X[1:, 0] > 0)
    assert -0.5 < AutoSVC(scoring="neg_log_loss").fit(X, y).best_score_ < 0
    undefined = AutoSVC(scoring="roc_auc_ovr").fit(X, y)
    assert np.isnan(undefined.best_score_)
    assert "roc_auc_ovr is undefined" in " ".join(undefined.notes_)
    assert undefined.score(X, y) > 0.95


@pytest.mark.parametrize("estimator", [AutoSVC(), AutoSVC(method="svm"), KernelSVC()], ids=repr)
class TestColumns:
    @pytest.mark.parametrize("values", [[1.0], [-2.0, 1.0, 3.0]], ids=["ticked or blank", "measured or not"])
    def test_a_gap_that_tells_the_class_is_used(self, estimator, values):
        random = np.random.default_rng(0)
        y = random.random(400) < 0.5
        X = np.column_stack([random.normal(size=(400, 2)), np.where(y, np.nan, random.choice(values, 400))])
        assert estimator.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95

    @pytest.mark.parametrize("dtype", [np.float64, np.float32])
    def test_a_column_of_rounding_noise_counts_as_constant(self, estimator, dtype):
        random = np.random.default_rng(0)
        X, parts = random.normal(size=(100, 2)), random.random((100, 3)).astype(dtype)
        total, y = (parts / parts.sum(axis=1, keepdims=True)).sum(axis=1), X[:, 0] > 0
        assert np.ptp(total) > 0
        assert estimator.fit(np.c_[X, total], y).score(np.c_[X, total + 0.001], y) > 0.9

    def test_a_class_without_weight_is_never_predicted(self, estimator):
        y = np.arange(60) % 3
        X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (60, 2))
        model = estimator.fit(X, y, sample_weight=y != 1)
        assert model.decision_function(X).shape == (60, 3)
        assert set(model.predict(X)) == {0, 2}
        assert model.score(X[y != 1], y[y != 1]) == 1


def test_bagging_may_leave_out_a_rare_class():
    y = np.r_[2, 2, np.arange(78) % 2]
    X = 3 * y[:, None] + np.random.default_rng(0).normal(size=(80, 2))
    assert BaggingClassifier(KernelSVC(), 10, max_samples=0.5, random_state=0).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(("method", "lumps"), [("svm", True), ("learned", False)])
def test_rare_categories_are_said_to_be_lumped_only_if_they_are(method, lumps):
    code = np.arange(860) % 300
    X = pd.DataFrame({"postcode": pd.Categorical(code), "noise": np.random.default_rng(0).normal(size=860)})
    model = AutoSVC(method=method).fit(X, code % 2)
    assert any("are told apart" in note for note in model.notes_) == lumps
    assert (np.ptp(model.predict_proba(X[290:300].assign(noise=0.0))[:, 1]) < 1e-9) == lumps
