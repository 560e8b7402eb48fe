"""`AutoSVR` on made-up tables, whose true mean and noise are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import make_scorer, max_error
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernrec_core import AutoSVC, AutoSVR, InputError, KernelSVR

AS_FOR_SVR = {f"check_sample_weight_equivalence_on_{kind}_data": "as for SVR" for kind in ("dense", "sparse")}
ONE_SVR = {"kernels": [{"rbf": {"gamma": 0.2}}], "C": 8, "scaling": "none"}


def smooth(rows, seed=0):
    """The rows, their true mean, and a generator for the noise."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2, random


def noisy(rows, seed=0):
    X, mean, random = smooth(rows, seed)
    return X, mean + random.normal(0, 0.2, rows)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def coverage(bounds, y):
    return np.mean((bounds[:, 0] <= y) & (y <= bounds[:, 1]))


NEW, NEW_MEAN, _ = smooth(2000, seed=9)


@parametrize_with_checks([AutoSVR()], expected_failed_checks=lambda _: AS_FOR_SVR)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("rows", "method", "most"),
    [(400, "auto", 0.25), (2500, "auto", 0.13), (400, "svm", 0.5), (400, "learned", 0.25)],
)
def test_it_is_near_the_true_mean_and_so_is_its_saved_model(rows, method, most, tmp_path):
    model = AutoSVR(method=method).fit(*noisy(rows))
    assert rmse(model.predict(NEW) - NEW_MEAN) < most < 0.6 * NEW_MEAN.std()
    model.save(tmp_path / "m")
    loaded = AutoSVR.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(NEW), model.predict(NEW))
    np.testing.assert_array_equal(loaded.predict_interval(NEW), model.predict_interval(NEW))
    with pytest.raises(InputError, match=r"AutoSVR\.load"):
        AutoSVC.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("draw", "true_mean"),
    [
        (lambda random, f: np.exp(f + random.normal(0, 0.5, len(f))), lambda f: np.exp(f + 0.125)),
        (lambda random, f: random.poisson(np.exp(f + 1)), lambda f: np.exp(f + 1)),
        (
            lambda random, f: np.maximum(f + random.normal(0, 0.05, len(f)) - 0.5, 0),
            lambda f: np.maximum(f - 0.5, 0),
        ),
        (lambda random, f: -1e9 + 1e3 * (f + random.normal(0, 0.2, len(f))), lambda f: -1e9 + 1e3 * f),
        (lambda random, f: 1e-12 * (f + random.normal(0, 0.2, len(f))), lambda f: 1e-12 * f),
    ],
    ids=["long tail", "counts", "mostly zero", "far below zero", "tiny"],
)
def test_targets_of_every_shape(draw, true_mean):
    X, f, random = smooth(800)
    usual = np.abs(NEW_MEAN) < 2  # a long tail's few largest values would decide the error
    model, truth = AutoSVR().fit(X, y := draw(random, f)), true_mean(NEW_MEAN[usual])
    found = model.predict(NEW[usual])
    assert rmse(found - truth) < 0.5 * truth.std()
    assert abs(found.mean() - truth.mean()) < 0.1 * truth.std()
    assert (model.predict_interval(NEW).min() >= 0) == (y.min() >= 0)


def test_a_constant_target_is_answered_with_a_warning(caplog):
    model = AutoSVR().fit(NEW[:50], np.full(50, 0.1))
    np.testing.assert_allclose(model.predict_interval(NEW[50:60]), 0.1)
    assert "0.1 in every row" in caplog.text


def test_a_few_wild_targets_are_named_and_do_not_decide_the_model(caplog):
    X, y = noisy(400)
    y[[7, 70, 170]] = 9999, -5000, 1e6
    assert rmse(AutoSVR().fit(X, y).predict(NEW) - NEW_MEAN) < 0.4
    assert "in 3 rows, such as 9999 in row 8" in caplog.text
    caplog.clear()
    assert AutoSVR(outliers="keep").fit(X, y).predict(NEW).mean() > 100
    assert not caplog.text


def test_a_wild_row_gets_no_wild_prediction():
    X = np.random.default_rng(0).normal(size=(100, 2))
    model = AutoSVR().fit(X, X[:, 0])
    assert model.predict([[1.2 * X[:, 0].max(), 0]]) == pytest.approx(1.2 * X[:, 0].max(), abs=0.2)
    assert model.predict([[1e9, 0]]) <= X[:, 0].max() + np.ptp(X[:, 0]) / 2 + 1e-12


@pytest.mark.parametrize("rows", [1000, 4000])
def test_intervals_cover_their_share_and_are_wider_where_the_noise_is(rows):
    def table(rows, seed):
        X, mean, random = smooth(rows, seed)
        return X, mean + random.normal(0, np.where(X[:, 4] > 0, 1.0, 0.25))

    model, (X, y) = AutoSVR().fit(*table(rows, 0)), table(4000, 1)
    bounds, is_noisy = model.predict_interval(X), X[:, 4] > 0
    assert [coverage(bounds[part], y[part]) for part in (is_noisy, ~is_noisy)] == pytest.approx(
        [0.9] * 2, abs=0.06
    )
    assert np.ptp(bounds[is_noisy], axis=1).mean() > 2 * np.ptp(bounds[~is_noisy], axis=1).mean()
    assert coverage(model.predict_interval(X, level=0.5), y) == pytest.approx(0.5, abs=0.06)


def test_intervals_hold_for_new_subjects_only_with_groups():
    def visits(seed):
        random, subject = np.random.default_rng(seed), np.repeat(np.arange(100), 6)
        X = random.normal(size=(100, 4))[subject] + random.normal(0, 0.01, (600, 4))
        return X, X[:, 0] + random.normal(size=100)[subject] + random.normal(0, 0.1, 600), subject

    (X, y, subject), (new, new_y, _) = visits(0), visits(1)
    plain, grouped = (
        coverage(AutoSVR().fit(X, y, groups=g).predict_interval(new), new_y) for g in (None, subject)
    )
    assert plain < 0.6
    assert grouped == pytest.approx(0.9, abs=0.08)


def test_a_level_beyond_the_evidence_is_warned_of_and_a_bad_one_refused(caplog):
    model = AutoSVR(["rbf"]).fit(*noisy(39))
    model.predict_interval(NEW[:3], 0.95)  # 39 errors leave 40 gaps, and the outer two hold 5%
    assert not caplog.text
    model.predict_interval(NEW[:3], 0.99)
    assert "holds about 95.0%" in caplog.text
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(NEW[:3], 90)
    with pytest.raises(InputError, match="too few rows"):
        AutoSVR().fit(*noisy(3)).predict_interval(NEW[:3])


@pytest.mark.parametrize("cv", [KFold(3), TimeSeriesSplit(2)])
@pytest.mark.parametrize(
    "scoring", ["r2", "neg_mean_absolute_error", make_scorer(max_error, greater_is_better=False)]
)
def test_scores_on_the_users_splits_are_scikit_learns(cv, scoring):
    X, y = noisy(200)
    model = AutoSVR(**ONE_SVR, cv=cv, scoring=scoring).fit(X, y)
    theirs = SVR(C=8, gamma=0.2, epsilon=model.params_["epsilon"])
    assert model.best_score_ == pytest.approx(
        cross_val_score(theirs, X, y, cv=cv, scoring=scoring).mean(), rel=0.05
    )
    for same in (theirs, KernelSVR(**model.best_params_)):
        np.testing.assert_allclose(model.predict(NEW[:50]), same.fit(X, y).predict(NEW[:50]), atol=0.01)


def test_the_default_score_is_r_squared():
    X, y = noisy(200)
    model = AutoSVR(["rbf"]).fit(X, y)
    assert model.best_score_ == pytest.approx(1 - model.trials_[0]["rmse"] ** 2 / y.var())
    assert "R²" in model.explanation_


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_weights_count(method):
    X, y = np.tile(np.arange(4.0), 100)[:, None], np.arange(400) // 4 % 2 * 10.0
    model = AutoSVR(method=method).fit(X + np.random.default_rng(0).normal(0, 0.01, X.shape), y, 1 + y / 5)
    np.testing.assert_allclose(model.predict(X[:4]), 7.5, atol=0.8)


def test_categories_gaps_sparse_rows_and_a_spent_budget():
    random = np.random.default_rng(0)
    town, is_missing = random.integers(20, size=3000), random.random(3000) < 0.2
    frame = pd.DataFrame(
        {"town": pd.Categorical(town), "x": np.where(is_missing, np.nan, random.random(3000))}
    )
    y = np.sin(town) + 2 * is_missing
    assert AutoSVR(budget=1e-9).fit(frame, y).score(frame, y) > 0.9
    rows = sparse.random_array((900, 600), density=0.05, rng=random, format="csr")
    y = rows[:, :20].sum(axis=1)
    model = AutoSVR().fit(rows[:800], y[:800])
    assert model.score(rows[800:], y[800:]) > 0.6
    assert coverage(model.predict_interval(rows[800:]), y[800:]) > 0.8


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ({"scoring": "accuracy"}, "is for classes"),
        ({"scoring": "neg_mean_gamma_deviance"}, "does not suit this target"),
        ({"outliers": "drop"}, "'clip'"),
    ],
)
def test_bad_options_are_refused(options, mentions):
    with pytest.raises(InputError, match=mentions):
        AutoSVR(**options).fit(*noisy(50))


def test_a_small_difference_between_alike_columns_is_found():
    """As in a spectrum. Rounding such columns into bins loses the difference, and flatters the intervals."""
    random = np.random.default_rng(0)
    X = random.normal(size=(700, 1)) + 0.01 * random.normal(size=(700, 20))
    y = 100 * (X[:, 3] - X[:, 4]) + 0.1 * random.normal(size=700)
    model = AutoSVR(method="learned").fit(X[:200], y[:200])
    low, high = model.predict_interval(X[200:]).T
    assert np.std(model.predict(X[200:]) - y[200:]) < 0.2
    assert np.mean((low <= y[200:]) & (y[200:] <= high)) > 0.8


@pytest.mark.parametrize(("of_sum", "ruled_out"), [(np.exp, "kernel: ruled"), (None, "logarithm: ruled")])
def test_a_large_table_is_fitted_on_the_scale_on_which_its_effects_add_up(of_sum, ruled_out):
    X = np.random.default_rng(0).normal(size=(1600, 4))
    y = of_sum(X.sum(axis=1) / 2) if of_sum else np.exp(X).sum(axis=1)
    assert f"{ruled_out} out, as a quick fit" in AutoSVR().fit(X, y).plan_


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_the_best_parameters_build_an_svr_in_the_targets_units(method):
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = 1e4 * (X[:, :3] @ [1, 2, 1] + 0.5 * X[:, 3])  # the last column is noise, which explains 4%
    search = AutoSVR(method=method).fit(X[:, :3], y)
    assert search.best_params_ == search.cv_results_["params"][search.best_index_]
    assert KernelSVR(**search.best_params_).fit(X[:, :3], y).score(X[:, :3], y) > 0.9
