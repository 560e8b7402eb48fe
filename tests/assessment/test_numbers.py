"""A regression's figures against scikit-learn's, and its intervals against simulation."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from kernrec_core import InputError, assess
from kernrec_plugins.assessment import Answers, Predictions, assessment_of, stored_assessment


def assessed(y, *scores, groups=None, weights=None, **given):
    answers = Answers(np.arange(len(y)), (), np.column_stack(scores))
    return assessment_of(Predictions.gather(y, [answers], groups, weights), **given)


def noisy(rows=400, noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    predicted = random.normal(10, 2, rows)
    return predicted + random.normal(0, noise, rows), predicted


def test_figures_equal_scikit_learns():
    (y, p), w = noisy(), np.random.default_rng(1).uniform(0.1, 3, 400)
    result = assessed(y, p, p - 1, p + 2, weights=w)
    assert result.rmse == pytest.approx(metrics.root_mean_squared_error(y, p, sample_weight=w))
    assert result.mae == pytest.approx(metrics.mean_absolute_error(y, p, sample_weight=w))
    assert result.r2 == pytest.approx(metrics.r2_score(y, p, sample_weight=w))
    assert result.baseline_rmse == pytest.approx(np.cov(y, aweights=w, bias=True) ** 0.5)
    assert result.coverage == pytest.approx(w[(y > p - 1) & (y < p + 2)].sum() / w.sum())
    assert result.interval_width == pytest.approx(3)
    restored = stored_assessment(json.loads(json.dumps(result.json(), allow_nan=False)))
    assert restored.json() == result.json()


def test_the_interval_covers_the_true_r2_only_if_it_knows_the_groups():
    random, groups, covered = np.random.default_rng(0), np.repeat(np.arange(60), 6), []
    for _ in range(200):
        p, noise = (0.8 * random.normal(size=60)[groups] + 0.6 * random.normal(size=360) for _ in range(2))
        bounds = [assessed(p + noise, p, groups=given).r2_interval for given in (groups, None)]
        covered.append([low <= 0.5 <= high for low, high in bounds])
    with_groups, without = np.mean(covered, axis=0)
    assert 0.91 <= with_groups <= 0.99
    assert without < 0.85


def test_each_failing_has_its_warning():
    y, p = noisy()
    assert assessed(y, p, p - 1.645, p + 1.645).warnings == []
    assert "hold only" in assessed(y, p, p - 1, p + 1).warnings[0]
    assert "too high by 0.9" in assessed(y, p + y.mean() - p.mean() + 0.9).warnings[0]
    assert "no better than the baseline" in assessed(y, p[::-1]).warnings[0]
    assert "comes from 4 rows" in assessed(np.r_[60, y[1:]], p).warnings[-1]


def test_a_constant_target_has_no_r2_and_a_perfect_model_no_doubt():
    assert assessed(np.full(20, 0.1), np.arange(20.0)).json()["r2"] is None
    assert assessed(np.arange(20.0), np.arange(20.0)).r2_interval == (1, 1)


@pytest.mark.parametrize(
    ("noise", "rows", "is_warned"), [(1, 400, False), (1.5, 400, True), (1.3, 12, False)]
)
def test_only_a_rise_beyond_chance_belies_the_claim(noise, rows, is_warned):
    claim = assessed(*noisy())
    result = assessed(*noisy(rows, noise, seed=1), claim=claim)
    assert any("worse here than the fit claimed" in warning for warning in result.warnings) == is_warned
    assert result.json()["claimed"]["rmse"] == claim.rmse


def test_assess_takes_any_regressor_and_ranks_a_frames_columns():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(400, 2)), columns=["noise", "size"])
    X["kind"] = random.choice(["a", "b"], 400)
    y = 2 * X["size"] + 2 * (X["kind"] == "a") + random.normal(size=400)
    encoder = make_column_transformer((OneHotEncoder(drop="first"), ["kind"]), remainder="passthrough")
    model = make_pipeline(encoder, LinearRegression())
    result = assess(model, X, y, cv=KFold(3), importance=True)
    assert result.r2 == pytest.approx(metrics.r2_score(y, cross_val_predict(model, X, y, cv=KFold(3))))
    assert result.coverage is None
    # Shuffling a term adds twice its variance to the squared error, and y has a variance of 6.
    assert list(result.importance) == ["size", "kind", "noise"]
    assert list(result.importance.values()) == pytest.approx([8 / 6, 2 / 6, 0], abs=0.12)
    with pytest.raises(InputError, match="target is a number"):
        assess(model, X, y, positive=1)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_matrix])
def test_importance_finds_the_true_columns_among_many(form):
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 600))
    y = X[:, [3, 77, 599]].sum(axis=1)
    model, y = (LogisticRegression(), y > 0) if form is np.asarray else (Lasso(0.2), y)
    found = list(assess(model, form(X), y, cv=3, importance=True).importance)
    assert {name.removeprefix("x") for name in found[:3]} == {"3", "77", "599"}


def test_importance_finds_a_column_among_many_that_is_not_correlated_with_the_target():
    X = np.random.default_rng(0).normal(size=(75, 600))
    X = np.r_[X, -X]
    squares = make_column_transformer((FunctionTransformer(np.square), [123]))
    found = assess(make_pipeline(squares, LinearRegression()), X, X[:, 123] ** 2, cv=3, importance=True)
    assert next(iter(found.importance)) == "x123"


def test_the_verdict_tells_a_harmful_model_from_a_useless_one():
    y, unrelated = np.random.default_rng(0).normal(size=(2, 400))
    assert assessed(y, unrelated).verdict.startswith("The model is worse than always answering the mean")
    assert assessed(y, 0 * y).verdict.startswith("This test cannot tell the model from always answering")
