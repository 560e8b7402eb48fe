"""Recommending for a number, and among some kernels."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from kernrec_core import InputError, evaluate, recommend
from kernrec_core.knowledge import Knowledge
from kernrec_core.metrics import recommendation_measures
from kernrec_plugins.evaluation import applicable_kernels
from kernrec_plugins.meta_features.ridge import RidgeFolds
from kernrec_plugins.recommendation.settings import fitted_forecast

X = np.random.RandomState(0).normal(size=(150, 4))
NOISE = np.random.RandomState(1).normal(size=150)
STRAIGHT, BENT = X.sum(axis=1) + 0.3 * NOISE, np.cos(2 * X[:, 0]) + 0.1 * NOISE
RECIPE = Path(__file__).parents[2] / "examples" / "knowledge-regression.yaml"


def test_a_straight_target_gets_the_linear_kernel_and_a_bent_one_does_not():
    straight, bent = recommend(X, STRAIGHT), recommend(X, BENT)
    assert (straight.task, straight.recommended[0], straight.settings["epsilon"]) == (
        "regression",
        "linear",
        0.1,
    )
    assert bent.scores["linear"] < 0.1
    assert recommend(X, 1e9 * BENT + 5, task="regression").scores == pytest.approx(bent.scores, abs=0.01)


def test_it_beats_the_best_constant_answer_on_held_out_families(held_out_forecast):
    known, _ = fitted_forecast(Knowledge.of(None, "regression"), 0.01)
    sets, chances = held_out_forecast(known)
    top = recommendation_measures(known.applicable, sets, chances)["top_hit_rate"].mean()
    assert len(known.datasets) == 85 and top > known.applicable.mean(axis=0).max() + 0.1


def test_the_rehearsals_errors_are_those_of_refitting():
    held_out, Z = np.arange(150) % 7 == np.arange(7)[:, None], scale(X)
    folds = RidgeFolds(np.arange(150) % 2, held_out, BENT)
    errors = [Ridge(0.5).fit(Z[~held], BENT[~held]).predict(Z[held]) - BENT[held] for held in held_out]
    expected = [np.sqrt(np.mean(error**2)) for error in errors]
    np.testing.assert_allclose(folds.rmse(folds.fit(Z @ Z.T, 0.5).held_out), expected, rtol=1e-6)


def test_the_shipped_base_is_what_its_recipe_measures_and_a_user_extends_it(cli, tmp_path):
    pd.DataFrame(X[:60]).add_prefix("x").assign(y=BENT[:60]).to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "manifest.csv").write_text("file,target\nmine.csv,y\n")
    recipe = yaml.safe_load(RECIPE.read_text(encoding="utf-8")) | {"jobs": 1}
    recipe["steps"][0]["knowledge"]["extends"] = "shipped"
    (path := tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    out = tmp_path / "out"
    assert cli("run", path, "--data-dir", tmp_path, "--out", out).code == 0

    stored = Knowledge.of(out).only("mine").results("labels").of(0, "rmse")
    np.testing.assert_allclose(stored * BENT[:60].std(), evaluate(X[:60], BENT[:60]).rmse, rtol=0.01)
    advice = cli("recommend", tmp_path / "mine.csv", "--task", "regression", "--knowledge", out, "--json")
    assert advice.json["similar"][0]["name"] == "mine"
    with pytest.raises(InputError, match="knowledge of regression, not of classification"):
        recommend(X, BENT > 0, knowledge=out)

    recipe["steps"] = [{"knowledge": {"extends": str(out)}}]
    path.write_text(json.dumps(recipe))
    assert "task: regression" in cli("run", path, "--data-dir", tmp_path, "--out", tmp_path / "other").err


def test_among_some_kernels_it_is_as_if_there_were_no_others():
    base, names = Knowledge.of(None), ["linear", "sigmoid"]
    known, results = fitted_forecast(base, 0.01, names)[0], base.results("labels")
    columns = [results.labels.index(name) for name in names]
    for row in range(0, 275, 25):
        _, expected = applicable_kernels(
            *(results.of(row, name)[:, columns] for name in ("auc", "cost")), 0.01
        )
        assert known.applicable[row].tolist() == expected.tolist()
    assert set(recommend(X, BENT > 0, kernels=names).scores) == set(names)


def test_kernels_that_were_never_measured_are_named():
    result = recommend(X, BENT, kernels=["rbf", "matern32"])
    assert result.recommended == ["rbf"] and "Left out 'matern32'" in result.warnings[0]
    for kernels, message in ((["chi2"], "has not measured 'chi2'"), (["rfb"], "'rbf'"), ([], "empty")):
        with pytest.raises(InputError, match=message):
            recommend(X, BENT, kernels=kernels)


def test_a_kernel_that_needs_dense_rows_can_be_advised_for_a_sparse_table(cli, tmp_path):
    rows = sparse.random(60, 5000, density=0.01, format="csr", random_state=0)
    dump_svmlight_file(rows, BENT[:60], str(path := tmp_path / "words.libsvm"), zero_based=False)
    assert "spline has C = " in " ".join(
        cli("recommend", path, "--task", "regression", "--kernels", "spline").out.split()
    )
