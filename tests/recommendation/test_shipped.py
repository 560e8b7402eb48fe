"""The default recommenders, and what they do with the shipped knowledge base."""

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from kernrec_core import Dataset, recommend, registry
from kernrec_core.knowledge import Knowledge
from kernrec_core.metrics import recommendation_measures
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.forecast import Forecast, _logistic, likeliest_hit
from kernrec_plugins.recommendation.settings import fitted_forecast
from kernrec_plugins.recommendation.similarity import Neighbourhood

STALE = "run python scripts/fit_recommenders.py"


@pytest.mark.parametrize("beta", shipped.BETAS)
def test_the_arrays_match_a_fresh_fit_on_the_shipped_base(beta):
    assert shipped.load(beta), STALE
    (stored, ready), (fresh, fitted) = shipped.load(beta), fitted_forecast(Knowledge.of(None), beta)
    np.testing.assert_equal(vars(stored), vars(fresh), STALE)
    chances = (forecast.predict(fresh.features, fresh.rows)[1] for forecast in (ready, fitted))
    np.testing.assert_allclose(*chances, atol=1e-6, err_msg=STALE)


def test_the_arrays_are_small():
    assert shipped.PATH.stat().st_size < 1_000_000


def test_naming_the_shipped_base_changes_nothing(table):
    ready, fitted = (recommend(*table("rings", 0), knowledge=base) for base in (None, Knowledge.of(None)))
    assert (ready.recommended, ready.similar) == (fitted.recommended, fitted.similar)
    assert ready.scores == pytest.approx(fitted.scores, abs=1e-6)


def test_it_is_far_better_than_any_constant_answer_on_held_out_families(held_out_forecast):
    known = shipped.load(0.01)[0]
    sets, chances = held_out_forecast(known)
    found = {
        name: values.mean()
        for name, values in recommendation_measures(known.applicable, sets, chances).items()
    }
    assert found["top_hit_rate"] > known.applicable.mean(axis=0).max() + 0.3
    assert found["hit_rate"] > 0.88 and found["precision"] > 0.7
    assert known.applicable[chances > 0.7].mean() == pytest.approx(chances[chances > 0.7].mean(), abs=0.07)


def test_a_set_grows_only_while_the_chance_of_a_hit_pays_for_it():
    # In the second row, one kernel is worth 0.5 + 0.5, two 0.7 + 0.45, and three 0.73 + 0.33.
    chances = np.array([[0.1, 0.95, 0.4], [0.4, 0.1, 0.5]])
    assert likeliest_hit(chances, precision_weight=1).tolist() == [[False, True, False], [True, False, True]]


def test_the_logistic_model_is_scikit_learns():
    X = np.random.RandomState(0).normal(size=(30, 4, 5))
    Y = X[..., 0] + X[..., 1] ** 2 > 1
    peer = LogisticRegression(C=1 / 2, fit_intercept=False, tol=1e-9).fit(X.reshape(-1, 5), Y.ravel())
    assert _logistic(X, Y, penalty=2) == pytest.approx(peer.coef_[0], abs=1e-5)


def test_a_kernel_that_failed_does_not_spoil_the_forecast():
    known, ready = shipped.load(0.01)
    cost = np.where(np.arange(known.cost.size).reshape(known.cost.shape) == 3, np.nan, known.cost)
    forecast = Forecast(known.names, known.kernels, 0.01).fit(
        known.features, known.rows, cost, known.applicable
    )
    chances = (model.predict(known.features, known.rows)[1] for model in (ready, forecast))
    np.testing.assert_allclose(*chances, atol=0.1)


def test_a_small_view_or_a_named_component_gets_the_papers_method(table):
    few = Knowledge.of(None).only(["iris", "wine", "zoo"])
    assert fitted_forecast(few, 0.01) is None
    assert recommend(*table("rings", 0), knowledge=few).recommended
    assert "linear" not in recommend(*table("rings", 100), learner="mlknn").recommended


@pytest.mark.parametrize("beta", [0, 0.01, 0.37, 1])
def test_any_beta_gets_an_answer(table, beta):
    result = recommend(*table("rings", 100), beta=beta)
    assert result.recommended
    assert list(result.scores)[: len(result.recommended)] == result.recommended
    assert sorted(result.scores) == sorted(registry.preset("kernels", "paper"))
    assert all(0 <= score <= 1 for score in result.scores.values())


def test_rings_do_not_get_the_linear_kernel(table):
    result = recommend(*table("rings", 100))
    assert "linear" not in result.recommended
    assert result.warnings == []


def test_a_table_far_beyond_the_known_sizes_is_warned_of():
    X = np.random.RandomState(0).normal(size=(20, 10_000))
    result = recommend(X, np.arange(20) % 2)
    assert result.recommended
    assert "unlike anything known: it has 10,000 columns" in result.warnings[0]


def test_a_table_of_ordinary_size_but_odd_content_is_warned_of():
    result = recommend(np.ones((300, 4)), np.arange(300) % 2)
    assert result.recommended
    assert "meta-features lie outside the known range" in result.warnings[0]


def test_familiar_values_in_an_unfamiliar_mix_are_warned_of(table):
    known, _ = shipped.load(0.01)
    extremes = np.where(
        np.arange(len(known.names)) % 2, known.features.min(axis=0), known.features.max(axis=0)
    )
    (warning,) = Neighbourhood(known, extremes).warnings(Dataset.of(*table("rings", 0)))
    assert "its nearest known data set is at distance" in warning
    assert "outside the known range" not in warning


def test_the_command_imports_nothing_slow(rings_csv):
    command = [sys.executable, "-X", "importtime", "-m", "kernrec_core", "recommend", rings_csv, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout).keys() >= {"data", "recommended", "scores"}
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "scipy.stats", "scipy.optimize", "matplotlib"}
