"""The learned kernel, through `AutoSVC`."""

import json
import logging
import re
import time
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from kernrec_core import AutoSVC, AutoSVR, InputError, Kernel
from kernrec_core.data.dataset import stratified_sample
from kernrec_core.progress import shown_by


def mixed_table(rows, seed=0):
    """An interaction, a step, a category of many levels, missing values and noise; and the true chances."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 5)), columns=["a", "b", "step", "noise", "huge"])
    town, lacking = random.integers(30, size=rows), random.random(rows) < 0.1
    truth = expit(2 * X.a * X.b + 2 * (X.step > 0.5) + 1.5 * np.sin(town * 7.0) - 2 * lacking - 1).to_numpy()
    X = X.assign(town=[f"t{n}" for n in town], noise=X.noise.mask(lacking), huge=X.huge * 1e300, same=1.0)
    return X, random.random(rows) < truth, truth


@pytest.fixture(scope="module")
def model():
    return AutoSVC().fit(*mixed_table(3000)[:2])


def test_probabilities_are_near_the_true_ones_and_the_fit_says_what_it_did(model):
    X, _, truth = mixed_table(1000, seed=1)
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.4 * np.abs(truth - truth.mean()).mean()
    assert "an effect for each column, plus" in model.explanation_
    winner = model.trials_[model.best_index_]
    assert (winner["kernel"], winner["params"], winner["rows"]) == (model.kernel_, model.params_, 3000)
    assert sum(trial["weight"] for trial in model.trials_) == pytest.approx(1)


def weak_pairs(rows, classes, seed=0):
    """A noisy table. It also gives the true chances, and those without the effects of pairs."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-1, 1, (rows, 6))).add_prefix("x")
    X["kind"] = random.choice(list("abc"), rows)
    single, paired = X.x0 - X.x1, 0.8 * X.x2 * X.x3 + 0.5 * X.x4 * X.kind.map({"a": -1, "b": 0, "c": 1})
    truth, additive = (softmax(np.outer(f, [0, 1, -1][:classes]), axis=1) for f in (single + paired, single))
    return X, (random.random((rows, 1)) > truth.cumsum(axis=1)).sum(axis=1), truth, additive


@pytest.mark.parametrize("classes", [2, 3])
def test_weak_effects_of_pairs_are_found(classes):
    model = AutoSVC(method="learned").fit(*weak_pairs(12_000, classes)[:2])
    X, _, truth, additive = weak_pairs(2000, classes, seed=1)
    assert np.square(model.predict_proba(X) - truth).mean() < 0.2 * np.square(additive - truth).mean()
    assert "effects for pairs of columns" in model.explanation_


def test_pair_terms_do_not_rule_out_the_true_class_of_an_unusual_row(real_table):
    """The classes are nearly separable, so large weights cost little. No test row is one in a million."""
    table = real_table("thyroid-ann")
    y = np.unique(table.y, return_inverse=True)[1]
    train = np.isin(np.arange(len(y)), stratified_sample(y, len(y) - len(y) // 5, seed=1))
    probabilities = AutoSVC(method="learned").fit(table.X[train], y[train]).predict_proba(table.X[~train])
    assert probabilities[np.arange(len(probabilities)), y[~train]].min() > 1e-6


def test_local_terms_that_add_nothing_are_left_out_unless_there_is_a_budget():
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 4))
    y = random.random(6000) < expit(X[:, 0])
    assert "cells" not in AutoSVC(method="learned").fit(X, y).explanation_
    assert "cells" in AutoSVC(method="learned", budget=600).fit(X, y).explanation_


def test_a_row_gets_the_same_answer_alone_and_from_the_model_file(model, tmp_path):
    X = mixed_table(50, seed=1)[0]
    X.loc[0, "town"], X.loc[1, "a"], X.loc[2, "b"] = "new", np.nan, 1e308
    expected = model.predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X[7:8]), expected[7:8], atol=1e-4)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(AutoSVC.load(tmp_path / "model").predict_proba(X), expected)


def test_a_model_file_whose_cells_do_not_fit_together_is_refused(model, tmp_path):
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as sound, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        index = json.loads(sound.read("model.json"))
        term = index["members"][0]["model"]["terms"][0]
        term["points"] = term["centres"]
        for name in sound.namelist():
            bad.writestr(name, json.dumps(index) if name == "model.json" else sound.read(name))
    with pytest.raises(InputError, match="do not fit together"):
        AutoSVC.load(tmp_path / "bad")


def test_threads_change_nothing_and_progress_runs_to_its_end():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y, left = np.digitize(X[:, 0] * X[:, 1], [-0.3, 0.3]), {}

    @contextmanager
    def display(description, total, done):
        steps = []
        yield lambda units=1: steps.append(units)
        left[description] = total - sum(steps)

    with shown_by(display):
        one, three = (AutoSVC(method="learned", n_jobs=jobs).fit(X, y).predict_proba(X) for jobs in (1, 3))
    np.testing.assert_array_equal(one, three)
    assert list(left.values()) == [0, 0, 0]


def test_equal_rows_are_merged_and_weights_count():
    X, y = np.tile(np.arange(4.0), 5000)[:, None], np.arange(20_000) // 4 % 2
    weights = np.where(y == 1, X[:, 0] + 1, 1)
    fitted = AutoSVC(method="learned").fit(X, y, weights)
    np.testing.assert_allclose(fitted.predict_proba(X[:4])[:, 1], [1 / 2, 2 / 3, 3 / 4, 4 / 5], atol=0.01)
    assert all(len(term.points) <= 4 for term in fitted._model.members[0].model.terms)


def test_class_weights_multiply_the_odds():
    X, y = np.tile(np.arange(4.0), 500)[:, None], np.arange(2000) // 4 % 2
    model = AutoSVC(method="learned", class_weight={1: 3}).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X[:4])[:, 1], 0.75, atol=0.03)


def test_groups_keep_a_subjects_identity_from_passing_for_skill():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 8)
    X, y = random.normal(size=(200, 4))[groups] + random.normal(size=(1600, 4)) / 50, groups % 2
    model = AutoSVC(method="learned").fit(X, y, groups=groups)
    assert model.best_score_ < 0.8  # guessing scores 0.75, and remembering subjects 1
    assert np.abs(model.predict_proba(random.normal(size=(200, 4))) - 0.5).mean() < 0.2


@dataclass
class Cauchy(Kernel):
    broken: bool = False

    def __call__(self, A, B):
        assert A.dtype == B.dtype == np.float64
        return (np.nan if self.broken else 1) / (1 + np.square(A[:, None] - B).sum(axis=2))


def test_the_users_kernels_are_the_only_ones_used():
    X = np.random.default_rng(0).normal(size=(1200, 2))
    y = np.sin(3 * X[:, 0]) > X[:, 1]
    model = AutoSVC([Cauchy(broken=True), Cauchy()], method="learned").fit(X[:900], y[:900])
    assert "Cauchy with learned linear map." in model.explanation_
    assert {trial["kernel"] for trial in model.trials_} == {"Cauchy"}
    assert any("gives NaN" in note for note in model.notes_)
    assert model.score(X[900:], y[900:]) > 0.95


@pytest.mark.parametrize("name", ["multiquadric", "sigmoid", "linear"])
def test_kernels_that_are_indefinite_or_of_low_rank_work_too(name):
    X = np.random.default_rng(0).normal(size=(700, 2))
    y = X[:, 0] > X[:, 1]
    assert AutoSVC([name], method="learned").fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95


@pytest.mark.parametrize(("X", "y"), [([[0.0], [1.0]], [0, 1]), (np.eye(3), list("abc"))])
def test_a_table_that_cannot_be_split_is_fitted(X, y):
    model = AutoSVC(method="learned").fit(X, y)
    assert model.predict(X).tolist() == y
    assert "no cross-validation" in model.notes_[0]


def test_a_budget_that_needs_a_sample_says_so(monkeypatch, caplog):
    ticks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 400)  # so that time is work, on any machine
    with caplog.at_level(logging.INFO, "kernrec"):
        model = AutoSVC(method="learned", budget=2).fit(*mixed_table(40_000)[:2])
    assert "The budget allows a sample" in caplog.text
    assert "tried on a sample of" in model.plan_


def test_a_final_sample_as_large_as_the_searchs_is_fitted_on_its_own_rows(monkeypatch):
    ticks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 400)
    X = np.random.default_rng(0).normal(size=(20_000, 4))
    model = AutoSVC(method="learned", cv=3, budget=0.1).fit(X, X[:, 0] > 0)
    of_search, of_final_fit = re.findall(r"sample of ([\d,]+) of the 20,000", " ".join(model.notes_))
    assert of_search == of_final_fit
    assert model.score(X, X[:, 0] > 0) > 0.95


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("estimator", [AutoSVC, AutoSVR])
def test_rows_of_next_to_no_weight_teach_nothing(estimator):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y, is_light = (X[:, 0] > 0).astype(int), np.arange(2000) % 2 == 0
    weights = np.where(is_light, 1e-60, 1)
    model = estimator(method="learned").fit(X, np.where(is_light, 1 - y, y), sample_weight=weights)
    assert np.mean(model.predict(X).round() == y) > 0.95


def test_the_explanation_claims_no_term_that_the_columns_cannot_have():
    random = np.random.default_rng(0)
    kind = random.choice(list("abcd"), 400)
    y = random.random(400) < np.where(kind == "a", 0.9, 0.2)
    explanation = AutoSVC(method="learned").fit(pd.DataFrame({"kind": kind}), y).explanation_
    assert "The learned kernel has an effect for each column" in explanation
    assert "pairs" not in explanation


def test_an_interaction_of_two_among_many_columns_is_found():
    X = np.random.default_rng(0).normal(size=(1500, 150))
    y = (X[:, 70] > 0) ^ (X[:, 140] > 0)
    assert AutoSVC().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.9


def test_a_small_budget_leaves_out_what_hundreds_of_classes_make_slow():
    y = np.arange(1200) % 300
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 10))[y] + random.normal(0, 0.1, (1200, 10))
    model = AutoSVC(budget=0.5).fit(X, y)
    assert "Exact SVMs: not tried, as" in model.plan_
    assert model.score(X, y) > 0.5


def test_a_product_of_two_factors_is_found_behind_many_columns():
    random = np.random.default_rng(0)
    factors = random.normal(size=(1000, 5))
    X, y = factors @ random.normal(size=(5, 130)), factors[:, 0] * factors[:, 1]
    # No linear or additive model explains any of a product of independent, centred factors.
    assert AutoSVR(method="learned").fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.9


@pytest.mark.parametrize("kernel", ["sigmoid", "multiquadric"])
def test_a_kernel_that_is_not_positive_definite_still_learns_a_number(kernel):
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
    assert AutoSVR([kernel], method="learned").fit(X[:450], y[:450]).score(X[450:], y[450:]) > 0.8
