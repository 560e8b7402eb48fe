import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from kernrec_core import InputError, evaluate
from kernrec_plugins.evaluation import Protocol, SharedFolds
from kernrec_plugins.evaluation.result import means_by_kernel
from kernrec_plugins.preprocessing import training_data

X, Y = make_friedman1(120, 5, noise=0.5, random_state=0)
QUICK = {"kernels": ["linear", "rbf"], "repeats": 2, "folds": 5}


def test_errors_are_those_of_scikit_learns_svr_on_the_same_folds():
    result = evaluate(X, Y, C=3, epsilon=0.2, **QUICK)
    folds = SharedFolds(training_data(X, Y, True)[2], Protocol(repeats=2, folds=5))
    Z, y = scale(X)[folds.order], Y[folds.order]
    svr = SVR(C=3 * Y.std(), epsilon=0.2 * Y.std(), gamma=1 / 5, tol=1e-6)
    errors = np.array([svr.fit(Z[~t], y[~t]).predict(Z[t]) - y[t] for t in folds.held_out])
    np.testing.assert_allclose(result.rmse[:, 1], np.sqrt((errors**2).mean(axis=1)), rtol=0.002)
    np.testing.assert_allclose(result.mae[:, 1], abs(errors).mean(axis=1), rtol=0.002)
    assert means_by_kernel(result)["rbf"]["rmse"] == pytest.approx(np.sqrt((errors**2).mean()), rel=0.002)
    assert result.baseline_rmse == pytest.approx(Y.std(), rel=0.01)
    assert (result.task, result.applicable) == ("regression", ["rbf"])


def test_arr_compares_skill():
    result = evaluate(X, Y, beta=0, **QUICK)
    skill = (1 / (1 + result.rmse / Y.std())).mean(axis=0)
    np.testing.assert_allclose(result.arr, (skill[:, None] / skill).mean(axis=1))


@pytest.mark.parametrize(("factor", "shift"), [(1e-60, 0), (1e60, 0), (1, 1e9)])
def test_the_targets_unit_and_origin_change_nothing(factor, shift):
    plain, moved = (evaluate(X, y, task="regression", **QUICK) for y in (Y, Y * factor + shift))
    np.testing.assert_allclose(moved.rmse / factor, plain.rmse, rtol=0.002)


def test_one_wild_value_does_not_widen_the_tube():
    result = evaluate(X, np.append(Y[:-1], 1e6), **QUICK)
    assert np.median(result.rmse[:, 1]) < 0.6 * Y.std()


def test_whole_numbers_are_classes_unless_the_task_says_otherwise(caplog):
    assert evaluate(X, Y.round(), task="regression", cost="cpu", **QUICK).task == "regression"
    assert evaluate(X, Y.round(), **QUICK).task == "classification"
    assert "task='regression'" in caplog.text


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.ones(120), {"task": "regression"}, "same value in every row"),
        (Y, {"task": "classification"}, "continuous"),
        (Y, {"task": "regresion"}, "'regression'"),
        (Y, {"solver": "libsvm"}, "Leave them out"),
        (Y, {"epsilon": -1}, "epsilon must be"),
        (Y > 14, {"epsilon": 0.1}, "belongs to a regression"),
    ],
)
def test_bad_input_is_explained(y, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(X, y, **options)


def test_the_command_shows_small_errors_and_writes_a_report(cli, tmp_path):
    pd.DataFrame(X).add_prefix("x").assign(y=Y / 1e6).to_csv(path := tmp_path / "small.csv", index=False)
    command = "evaluate", path, "--task", "regression", "--kernels", "rbf", "--C", "1, 9", "--repeats", 1
    found = cli(*command, "--json").json
    best = found["kernels"][found["applicable"][0]]
    assert best["rmse"] < found["baseline_rmse"] / 2 and "auc" not in best
    assert f"{best['rmse']:.9f}" in cli(*command, "--report", tmp_path / "report.html").out
    assert "RMSE by C and width" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_with_times_each_period_is_scored_by_an_svm_of_the_rows_before_it(task, cli, tmp_path):
    day, y = np.random.RandomState(0).permutation(120), Y if task == "regression" else 1 * (Y > 14)
    result = evaluate(X, y, task=task, time=day, kernels="rbf", folds=3)
    Z, expected = scale(X), []
    for start in (60, 80, 100):
        before, period = day < start, (start <= day) & (day < start + 20)
        if task == "regression":
            svr = SVR(C=y.std(), epsilon=0.1 * y.std(), gamma=0.2).fit(Z[before], y[before])
            expected.append(abs(svr.predict(Z[period]) - y[period]).mean())
        else:
            svc = SVC(gamma=0.2).fit(Z[before], y[before])
            expected.append(roc_auc_score(y[period], svc.decision_function(Z[period])))
    found = result.mae if task == "regression" else result.auc
    np.testing.assert_allclose(found[:, 0], expected, rtol=0.002)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path := tmp_path / "days.csv", index=False)
    assert "on 10 periods" in cli("evaluate", path, "--task", task, "--time", "rows", "--kernels", "rbf").out
