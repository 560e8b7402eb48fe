"""Classes drawn at random for each subject can be remembered, but never predicted for a new one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold

from kernrec_core import AutoSVC, Dataset, assess
from kernrec_plugins.evaluation.measurement import measure
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.svm.candidate import candidates_for

RNG = np.random.default_rng(0)
SUBJECT = RNG.permutation(np.repeat(np.arange(120), 4))
X = RNG.normal(size=(120, 6))[SUBJECT] + 0.05 * RNG.normal(size=(480, 6))
Y = RNG.integers(0, 2, 120)[SUBJECT]


def best_auc(model):
    return model.trials_[0]["auc"]


def test_with_groups_the_search_sees_no_skill_and_is_unsure_of_new_subjects():
    plain, grouped = AutoSVC().fit(X, Y), AutoSVC().fit(X, Y, groups=[f"p{k}" for k in SUBJECT])
    assert best_auc(plain) > 0.95
    assert best_auc(grouped) < 0.65
    assert np.abs(grouped.predict_proba(RNG.normal(size=(200, 6))) - 0.5).mean() < 0.1


def test_an_exact_age_is_taken_for_a_subject_in_the_search_but_a_number_is_not():
    ages = np.random.default_rng(1).uniform(20, 80, 120)
    by_age = AutoSVC().fit(np.column_stack([X, ages[SUBJECT]]), Y)
    assert best_auc(by_age) < 0.65
    assert any("kept in one fold of the search" in note for note in by_age.notes_)
    assert best_auc(AutoSVC(cv=KFold(3)).fit(np.column_stack([X, ages[SUBJECT]]), Y)) > 0.95
    assert best_auc(AutoSVC().fit(np.column_stack([X, SUBJECT]), Y)) > 0.95


def test_an_exact_age_is_taken_for_a_subject_among_copies_too():
    ages = np.random.default_rng(1).uniform(20, 80, 120)[SUBJECT]
    ages[:20] = np.nan
    rows = np.r_[:480, :150]
    model = AutoSVC().fit(np.column_stack([X, ages])[rows], Y[rows])
    assert best_auc(model) < 0.7
    assert sum("kept in one fold" in note for note in model.notes_) == 2


@pytest.fixture(scope="module")
def many_visits():
    subject = np.repeat(np.arange(120), 26)
    return (
        X[np.unique(SUBJECT, return_index=True)[1]][subject] + 0.05 * RNG.normal(size=(3120, 6)),
        subject % 2,
        subject,
    )


def test_groups_hold_in_both_rounds_on_samples(many_visits):
    rows, y, subject = many_visits
    trials = AutoSVC(["linear", "laplace"]).fit(rows, y, groups=subject).trials_
    assert sorted({round(trial["rows"], -1) for trial in trials}) == [2000, 3120]
    assert max(trial["auc"] for trial in trials) < 0.7


def test_many_rows_of_few_subjects_are_tested_in_folds_and_no_kind_remembers_them(many_visits):
    rows, y, subject = many_visits
    model = AutoSVC().fit(rows, y, groups=subject)
    assert np.isfinite(model.cv_results_["split2_test_score"]).all()
    assert model.best_score_ < 0.8  # guessing scores 0.75, and remembering subjects 1


def test_measuring_keeps_groups_together():
    data = Dataset(X, np.zeros(6, int), Y, SUBJECT)
    [result] = measure(data, candidates_for([{"rbf": {"width": 0.3}}]), Protocol(repeats=2, folds=4))
    assert result.scores["auc"].mean() < 0.65


@pytest.mark.parametrize("column", [SUBJECT, np.char.add("p", SUBJECT.astype(str))])
def test_the_group_column_is_no_feature_even_if_it_is_left_in_X(column, caplog):
    frame = pd.DataFrame({"x": X[:, 0], "age": SUBJECT / 7})
    left_in = AutoSVC(["rbf"]).fit(frame.assign(who=column), Y, groups=column)
    assert [record.message[:12] for record in caplog.records] == ["Column 'who'"]
    left_out = AutoSVC(["rbf"]).fit(frame, Y, groups=column)
    assert left_in.params_ == left_out.params_
    np.testing.assert_allclose(
        left_in.predict_proba(frame.assign(who=column[::-1])), left_out.predict_proba(frame)
    )


def test_copies_are_kept_in_one_fold_with_a_warning(caplog):
    rows = np.tile(np.unique(SUBJECT, return_index=True)[1], 3)
    model = AutoSVC().fit(X[rows], Y[rows])
    assert best_auc(model) < 0.65
    assert "240 of the 360 rows are copies" in caplog.text
    assert "kept in one fold" in model.notes_[0]


def test_a_subject_column_draws_a_warning(caplog):
    AutoSVC(["linear"]).fit(pd.DataFrame({"patient": SUBJECT, "x": X[:, 0]}), Y)
    assert "'patient' is named like an identifier" in caplog.text


@pytest.mark.parametrize(("cv", "warns"), [(GroupKFold(3), False), (list(KFold(3).split(X)), True)])
def test_splits_that_cut_through_groups_draw_a_warning(cv, warns, caplog):
    AutoSVC(["linear"], cv=cv).fit(X, Y, groups=SUBJECT)
    assert ("rows of the same group" in caplog.text) == warns


def test_too_few_groups_have_a_stated_fallback():
    assert "used 3 folds, not 5" in AutoSVC(["linear"], cv=5).fit(X, Y, groups=SUBJECT % 3).notes_[0]
    assert "no cross-validation" in AutoSVC(["linear"]).fit(X, Y, groups=Y).notes_[0]


def test_assess_ignores_the_column_of_groups_as_fit_does():
    site = np.repeat(np.arange(50) * 3 + 100, 4)
    X = pd.DataFrame({"site": site, "noise": np.random.default_rng(0).normal(size=200)})
    result = assess(AutoSVC(), X, site > 175, groups=site, cv=3)
    assert result.auc < 0.65  # only noise is left
    assert result.suspect_columns == []
