"""Leaks, near copies and frozen parts are named, and ordinary tables are left in peace."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from kernrec_core import assess, read_table
from kernrec_plugins.assessment import Design
from kernrec_plugins.preprocessing import training_data

ROWS = 400


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def X(random):
    return pd.DataFrame(random.normal(size=(ROWS, 6))).add_prefix("x")


def screened(X, y):
    columns, _, data = training_data(X, y, np.asarray(y).dtype.kind == "f")
    return Design(y, data.y).screened(data, columns)


@pytest.mark.parametrize("leak", ["measured", "missing", "category", "number"])
def test_a_column_that_gives_the_answer_away_is_named(X, random, leak):
    y = X.x0 + random.normal(size=ROWS)
    y = y if leak == "number" else y > 1
    assert screened(X, y).warnings == []
    later = {
        "measured": lambda: 9 * (y ^ (np.arange(ROWS) < 3)) + random.normal(size=ROWS),
        "missing": lambda: np.where(y, random.normal(size=ROWS), np.nan),
        "category": lambda: np.where(y, random.choice([*"abc"], ROWS), random.choice([*"def"], ROWS)),
        "number": lambda: np.exp(y + random.normal(0, 0.03, ROWS)),
    }[leak]()
    design = screened(X.assign(later=later), y)
    assert design.suspect_columns == ["later"]
    assert "'later' alone predicts" in design.warnings[0]
    assert "'later'" in design.caveats[0]


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_column_that_orders_the_rows_is_named_if_the_order_tells(X, random, is_shuffled):
    X["record"] = np.arange(ROWS) if is_shuffled else np.cumsum(random.integers(1, 9, ROWS))
    in_spells = np.repeat(np.arange(40) % 2, 10) ^ (random.random(ROWS) < 0.1)
    rows = random.permutation(ROWS) if is_shuffled else np.arange(ROWS)
    assert (
        "'record' seems only to put the rows in order" in screened(X.iloc[rows], in_spells[rows]).warnings[0]
    )
    assert screened(X, random.permutation(in_spells)).warnings == []


@pytest.mark.parametrize("task", ["sorted classes", "number"])
def test_a_subject_of_whole_numbers_under_any_name_draws_the_advice_to_group(X, random, task):
    X["k"] = k = np.repeat(np.arange(40), 10)
    design = screened(X, random.normal(size=40)[k] + X.x0 / 10 if task == "number" else k < 20)
    assert design.suspect_columns == ["k"]
    assert "--group" in [*design.warnings, *design.dependence.warnings][0]


@pytest.mark.parametrize("way", ["interpolated", "jittered"])
def test_near_copies_are_named(X, random, way):
    X, y = X.to_numpy(), np.arange(ROWS) < 40
    origins = random.integers(40, size=300)
    near = np.argsort(((X[:40, None] - X[:40]) ** 2).sum(axis=2))[origins, random.integers(1, 6, 300)]
    steps = random.random((300, 1)) * (X[near] - X[origins]) if way == "interpolated" else X[:300] / 100
    (warning,) = screened(np.r_[X, X[origins] + steps].round(4), np.r_[y, [True] * 300]).warnings
    assert "near copies" in warning


@pytest.mark.parametrize(
    ("name", "is_warned"),
    [(lambda k: f"{300 + k // 4}_{k % 4}", True), (lambda k: f"{2000 + k % 8}-{k:03}", False)],
)
def test_identifiers_that_mark_replicates_are_named(X, name, is_warned):
    frame = X.assign(sample=list(map(name, range(ROWS))), y=X.x0 > X.x1)
    table = read_table("t.csv", content=frame.to_csv(index=False).encode())
    assert table.suspect_columns == ["sample"] * is_warned
    assert any("'300_0', '300_1'" in warning for warning in table.warnings) == is_warned


def test_a_frozen_model_draws_a_caveat(X):
    y = X.x0 > X.x1
    assert "frozen" in assess(FrozenEstimator(GaussianNB().fit(X, y)), X, y, cv=2).caveats[0]


def test_one_mixed_fold_does_not_speak_for_all(X):
    subject = np.repeat(np.arange(10), 40)
    y = subject % 2 ^ (np.arange(ROWS) == 0)
    X, model, cv = X.assign(x0=X.x0 + y), LogisticRegression(), LeaveOneGroupOut()
    pooled = cross_val_predict(model, X, y, groups=subject, cv=cv, method="predict_proba")[:, 1]
    assert assess(model, X, y, groups=subject, cv=cv).auc == pytest.approx(roc_auc_score(y, pooled))


def test_a_small_table_is_drawn_again_so_that_the_seed_matters_less(X, random):
    X, y = X[:50], (X.x0 + random.normal(0, 2, ROWS) > 0)[:50]
    once, often = (
        [assess(GaussianNB(), X, y, repeats=repeats, random_state=seed) for seed in range(6)]
        for repeats in (1, None)
    )
    assert (once[0].repeats, often[0].repeats, often[0].rows) == (1, 5, 50)
    assert "drawn 5 times" in often[0].notes[0]
    assert np.std([each.auc for each in often]) < 0.7 * np.std([each.auc for each in once])


@pytest.mark.parametrize(("name", "is_named"), [("rider_id", True), ("from_area_id", False)])
def test_only_a_subject_that_flatters_draws_a_caveat(X, random, name, is_named):
    X[name] = np.r_[np.arange(150), 150 + np.arange(250) // 25]
    result = assess(GaussianNB(), X, X.x0 + random.normal(size=ROWS) / 2 > 0, cv=3)
    assert (result.suspect_columns, result.caveats) == ([name] * is_named, [])
    assert any("hardly flatters" in note for note in result.notes) == is_named
