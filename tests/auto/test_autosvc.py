import pickle
import re
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_wine, make_circles, make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernrec_core import AutoSVC, DistanceKernel, InputError, Kernel
from kernrec_core.knowledge import Knowledge
from kernrec_plugins.candidates.prior import prior_of
from kernrec_plugins.svm.fitted import fit_svm
from kernrec_plugins.svm.solvers.decomposition import OutOfTime

WINE = load_wine(return_X_y=True)


@dataclass
class Cauchy(DistanceKernel):
    width: float = 1.0

    def of_squared_distance(self, squared):
        return 1 / (1 + 8 * squared / (self.scale_ * self.width) ** 2)


class Broken(DistanceKernel):
    def of_squared_distance(self, squared):
        return squared * np.nan


class BrokenOnManyRows(Cauchy):
    def fit(self, X):
        super().fit(X)
        self.scale_ *= 1 if len(X) < 500 else np.nan
        return self


@dataclass
class Weighted(Kernel):
    weights: np.ndarray | None = None

    def __call__(self, A, B):
        return (A * self.weights) @ B.T


def logistic_rows(n, intercept=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    truth = expit(2 * X[:, 0] - X[:, 1] + intercept)
    return X, (rng.random(n) < truth).astype(int), truth


# Like SVC, it weighs rows in the loss alone, so a weight of 2 is not to the last digit a row given twice.
AS_FOR_SVC = {f"check_sample_weight_equivalence_on_{kind}_data": "as for SVC" for kind in ("dense", "sparse")}


@parametrize_with_checks([AutoSVC()], expected_failed_checks=lambda _: AS_FOR_SVC)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipelines_and_cross_validation():
    model = make_pipeline(StandardScaler(), AutoSVC())
    assert cross_val_score(model, *make_circles(300, noise=0.03, random_state=0), cv=3).min() > 0.95


def test_probabilities_are_near_the_true_ones():
    X, y, truth = logistic_rows(3000)
    model = AutoSVC().fit(X[:1500], y[:1500])
    assert np.abs(model.predict_proba(X[1500:])[:, 1] - truth[1500:]).mean() < 0.04


@pytest.mark.parametrize(("classes", "rows_each"), [(12, 8), (30, 5), (70, 5)])
def test_many_classes_far_apart_are_predicted_with_confidence(classes, rows_each):
    centres = np.column_stack(np.divmod(np.arange(classes), 6)) * 10
    y = np.tile(np.arange(classes), rows_each)
    X, new = np.random.default_rng(0).normal(centres[y], 0.3, (2, len(y), 2))
    probabilities = AutoSVC().fit(X, y).predict_proba(new)
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.98
    assert probabilities.max(axis=1).mean() > 0.95


def test_many_classes_of_noise_are_not():
    X, new = np.random.default_rng(0).normal(size=(2, 160, 4))
    assert AutoSVC().fit(X, np.arange(160) % 20).predict_proba(new).max(axis=1).mean() < 0.12


@pytest.mark.parametrize(
    "options", [{"method": "svm", "memory_mb": 1}, {"budget": 1e-9}, {"method": "learned", "budget": 1e-9}]
)
def test_oversampling_a_rare_class_does_not_bias_its_probability(options):
    tables = [logistic_rows(3000, intercept=-5.5, seed=seed)[:2] for seed in range(4)]
    share = np.mean([y for _, y in tables])
    assert share < 0.04  # the samples hold over 10%
    found = [AutoSVC(**options).fit(X, y).predict_proba(X)[:, 1] for X, y in tables]
    assert np.mean(found) == pytest.approx(share, abs=0.015)


def test_validation_of_pure_noise_shows_no_skill():
    """With 1,000 columns, a scaling that saw the held-out classes would score an AUC near 1."""
    X, y = np.random.default_rng(0).normal(size=(80, 1000)), np.tile([0, 1], 40)
    trials = AutoSVC(method="svm", budget=600).fit(X, y).trials_
    assert {"relevance", "whitened"} <= {trial["params"]["scaling"] for trial in trials}
    assert max(trial["auc"] for trial in trials) < 0.75


@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {"scoring": "balanced_accuracy"}])
def test_balancing_finds_more_of_a_rare_class(options):
    X, y, _ = logistic_rows(3000, intercept=-4)
    plain, balanced = (AutoSVC(**o).fit(X[:1000], y[:1000]).predict(X[1000:]) for o in ({}, options))
    assert balanced_accuracy_score(y[1000:], balanced) > balanced_accuracy_score(y[1000:], plain) + 0.1


@pytest.mark.parametrize(("scoring", "metric"), [("roc_auc", "auc"), ("accuracy", "accuracy")])
def test_the_score_follows_scoring(scoring, metric):
    usual, asked = (AutoSVC(["rbf"], scoring=s).fit(*WINE).trials_ for s in (None, scoring))
    before, after = (next(trial for trial in trials if trial["default"]) for trials in (usual, asked))
    assert after["score"] == pytest.approx((before["score"] + before[metric]) / 2)


def test_it_says_what_it_tried_and_why():
    model = AutoSVC().fit(*WINE)
    best, scores = model.trials_[0], [trial["score"] for trial in model.trials_]
    assert (best["kernel"], best["params"]) == (model.kernel_, model.params_)
    assert scores == sorted(scores, reverse=True)
    assert sum(trial["weight"] for trial in model.trials_) == pytest.approx(1)
    assert "Default RBF is as good" in model.explanation_
    assert "optimistic" in model.explanation_


def test_it_says_when_default_rbf_is_behind():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 60))
    assert "trails on these folds" in AutoSVC().fit(X, X[:, 0] > 0).explanation_


def test_the_list_of_kernels_is_kept_to():
    model = AutoSVC(["linear", {"polynomial": {"degree": 2}}]).fit(*WINE)
    assert {trial["label"] for trial in model.trials_} == {"linear", "polynomial(degree=2)"}


def test_a_kernel_unknown_to_the_knowledge_can_win():
    model = AutoSVC(["linear", Cauchy(), Broken()]).fit(*make_circles(200, noise=0.05, random_state=0))
    assert model.kernel_ == "Cauchy"
    assert "Broken failed" in model.notes_[0]


def test_a_winner_that_fails_beyond_the_sample_gives_way_to_the_next():
    X, y = make_circles(600, noise=0.05, random_state=0)
    model = AutoSVC(["linear", BrokenOnManyRows()], memory_mb=1).fit(X, y)
    assert model.trials_[0]["kernel"] == "BrokenOnManyRows"
    assert model.kernel_ == "linear"
    assert "linear" in model.explanation_
    assert any("BrokenOnManyRows failed" in note for note in model.notes_)
    with pytest.raises(InputError, match="NaN"):
        AutoSVC([BrokenOnManyRows()], memory_mb=1).fit(X, y)


def test_a_kernel_may_take_an_array_as_a_parameter():
    X, y, _ = logistic_rows(200)
    model = AutoSVC([Weighted(np.array([1.0, 1.0, 0.0]))]).fit(X, y)
    np.testing.assert_array_equal(model.predict(X * [1, 1, -9]), model.predict(X))


def test_a_budget_does_not_sample_a_rare_class_away():
    X, y, _ = logistic_rows(40_000, intercept=-8)
    assert 40 < y.sum() < 200  # a sample of 200 rows would hold less than one, in proportion
    model = AutoSVC(["rbf"], class_weight="balanced", budget=1e-9).fit(X, y)
    assert balanced_accuracy_score(y, model.predict(X)) > 0.8


def test_a_few_heavy_rows_cannot_put_the_default_clearly_behind():
    """On pure noise nothing is better than anything else, whatever six rows with half the weight suggest."""
    y = np.arange(600) < 6
    tables = (np.random.default_rng(seed).normal(size=(600, 3)) for seed in range(8))
    models = [AutoSVC(["rbf", "linear"], class_weight="balanced").fit(X, y) for X in tables]
    assert sum("trails on these folds" in model.explanation_ for model in models) <= 2


def test_too_many_classes_for_the_memory_are_refused_at_once():
    with pytest.raises(InputError, match="500 classes needs a memory_mb"):
        AutoSVC().fit(np.arange(2000.0)[:, None], np.arange(2000) % 500)


def test_the_prior_groups_candidates_along_C():
    paths = {tuple(key["C"] for key in path) for path in prior_of(Knowledge.of(None)).paths}
    assert paths == {(0.3, 3, 30), (0.3, 3)}


def test_a_held_out_family_is_absent_from_the_prior():
    knowledge = Knowledge.of(None)
    siblings = sum(known.family == "nasa-mdp" for known in knowledge.datasets)
    held_out = prior_of(knowledge.without_families(["nasa-mdp"]))
    assert len(held_out.scores["auc"]) == len(knowledge.datasets) - siblings < len(knowledge.datasets)


def test_results_repeat_across_jobs_pickling_and_sparsity():
    X, y = load_breast_cancer(return_X_y=True)
    model = AutoSVC().fit(X, y)
    others = (
        AutoSVC(n_jobs=2).fit(X, y),
        pickle.loads(pickle.dumps(model)),
        AutoSVC().fit(sparse.csr_array(X), y),
    )
    for other in others:
        np.testing.assert_array_equal(other.predict_proba(X), model.predict_proba(X))


RNG = np.random.default_rng(0)
HARD = {
    "one row of a class": (RNG.normal(size=(9, 2)), [0] * 8 + [1]),
    "two rows": ([[0.0], [1.0]], [0, 1]),
    "every class has one row": (RNG.normal(size=(6, 2)), list("abcdef")),
    "conflicting duplicates": (np.repeat(np.eye(3), 10, axis=0), np.tile([0, 1], 15)),
    "1e300": (WINE[0] * 1e300, WINE[1]),
    "48 classes": (RNG.normal(size=(120, 5)), np.r_[np.arange(48), RNG.integers(0, 20, 72)]),
    "all nominal": (pd.DataFrame(RNG.choice(["a", "b", None], (60, 5))), np.tile([0, 1, 2], 20)),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_tables_give_probabilities(name):
    X, y = HARD[name]
    model = AutoSVC().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.kernel_ in model.explanation_ or model.trials_[0]["method"] == "learned"


def test_over_the_memory_limit_it_searches_a_sample_and_fits_every_row():
    X, y = make_classification(1500, class_sep=2, random_state=0)
    model = AutoSVC(method="svm", memory_mb=1).fit(X, y)
    [note] = model.notes_  # two Gram matrices of 362 rows take 1 MiB
    assert re.fullmatch("Candidates were compared on a stratified sample of 36[123] of the 1,500 rows.", note)
    assert "fitted on all rows" in model.plan_
    assert model.score(X, y) > 0.9


def test_a_spent_budget_still_gives_a_model_and_says_what_was_cut():
    X, y = make_classification(3000, class_sep=2, random_state=0)
    model = AutoSVC(budget=1e-9).fit(X, y)
    assert "cut the search short" in model.notes_[0]
    [rows] = re.findall(r"final fit a sample of ([\d,]+) of the 3,000 rows", " ".join(model.notes_))
    assert 200 <= int(rows.replace(",", "")) < 1500
    assert model.score(X, y) > 0.85


class SlowOnManyRows(Cauchy):
    def fit(self, X):
        if len(X) == 1500:
            raise OutOfTime
        return super().fit(X)


def test_a_fit_that_overruns_falls_back_on_the_last_that_finished():
    model = AutoSVC([SlowOnManyRows()], budget=600, memory_mb=1).fit(
        *make_classification(1500, random_state=0)
    )
    assert "final fit a sample of 500 of the 1,500 rows" in model.notes_[-1]


def test_a_large_fit_heeds_its_deadline():
    X, y = make_classification(5000, random_state=0)
    with pytest.raises(OutOfTime):
        fit_svm(Cauchy().fit(X), X, np.sort(y), 1.0, deadline=time.monotonic())


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ({"scoring": "auc"}, "roc_auc"),
        ({"budget": 0}, "budget"),
        ({"kernels": [Broken()]}, "No kernel works"),
        ({"knowledge": "nowhere"}, "nowhere"),
    ],
)
def test_bad_options_are_refused(options, mentions):
    with pytest.raises(InputError, match=mentions):
        AutoSVC(**options).fit(*WINE)
