"""The default recommenders, and what they do with the shipped knowledge base."""

import json
import subprocess
import sys

import numpy as np
import pytest

from kernrec_core import Dataset, recommend, registry
from kernrec_core.knowledge import Knowledge
from kernrec_core.metrics import top_hits, top_pick
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.settings import chosen_families, chosen_pipeline
from kernrec_plugins.recommendation.similarity import Neighbourhood

STALE = "run python scripts/fit_recommenders.py"


def experience_at(beta):
    return Experience.of(Knowledge.of(None), chosen_families(Knowledge.of(None)), beta)


@pytest.mark.parametrize("beta", shipped.BETAS)
def test_the_arrays_match_a_fresh_fit_on_the_shipped_base(beta):
    assert shipped.load(beta), STALE
    (stored, forests), fresh = shipped.load(beta), experience_at(beta)
    for name in ("datasets", "kernels", "keys", "names"):
        assert getattr(stored, name) == getattr(fresh, name), STALE
    assert np.array_equal(stored.features, fresh.features), STALE
    assert np.array_equal(stored.applicable, fresh.applicable), STALE

    unseen = np.random.default_rng(0).permuted(fresh.features, axis=0)
    sets, scores = chosen_pipeline().fit(fresh.features, fresh.applicable).predict(unseen)
    assert forests.predict(unseen)[1] == pytest.approx(scores, abs=1e-9), STALE
    assert (forests.predict(unseen)[0] == sets).all()


def test_the_arrays_are_small():
    assert shipped.PATH.stat().st_size < 1_000_000


def test_naming_the_shipped_base_changes_nothing(table):
    ready, fitted = (recommend(*table("rings", 0), knowledge=base) for base in (None, Knowledge.of(None)))
    assert (ready.recommended, ready.similar) == (fitted.recommended, fitted.similar)
    assert ready.scores == pytest.approx(fitted.scores)


def test_the_top_pick_beats_any_constant_answer_on_held_out_families():
    known = experience_at(0.01)
    fold = np.unique([dataset.family for dataset in known.datasets], return_inverse=True)[1] % 4
    picks = np.empty(len(fold), dtype=int)
    for held_out in (fold == k for k in range(4)):
        pipeline = chosen_pipeline().fit(known.features[~held_out], known.applicable[~held_out])
        picks[held_out] = top_pick(pipeline.predict(known.features[held_out])[1])
    assert top_hits(known.applicable, picks).mean() > known.applicable.mean(axis=0).max() + 0.1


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
