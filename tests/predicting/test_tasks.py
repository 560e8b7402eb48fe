"""`fit`, `predict` and `describe` together: for a number, for a positive class, and against the claim."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file

from kernrec_core import AutoSVR
from kernrec_plugins.grouping import dependence

QUICK = "--kernels", "rbf", "--C", "3", "--scaling", "standard", "--jobs", "1"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rooms(rows, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["size", "floor"])
    return frame.assign(rent=50 + 3 * frame["size"] + random.normal(0, noise, rows)).round(3)


def test_a_number_is_fitted_described_and_predicted_with_intervals(cli, tmp_path):
    rooms(160).to_csv("t.csv", index=False)
    scoring = "neg_mean_absolute_error"
    done = cli("fit", "t.csv", "-o", "m", *QUICK, "--scoring", scoring, "--report", "r.html", "--json")
    fitted, claim = done.json, done.json["assessment"]
    assert "the task is regression" in done.err
    assert (fitted["task"], fitted["suspect_columns"], next(iter(fitted["importance"]))) == (
        "regression",
        [],
        "size",
    )
    assert 0.9 < claim["rmse"] < 1.3  # the noise is 1
    assert 0.82 < claim["coverage"] < 0.97
    assert claim["requested"] == {scoring: pytest.approx(-claim["mae"])}
    assert "residuals, and interval coverage" in (tmp_path / "r.html").read_text("utf-8")
    assert "better than always answering the mean" in cli("describe", "m").out

    new = rooms(200, seed=1)
    new.assign(rent=new.rent.mask(new.index < 5)).to_csv("new.csv", index=False)
    model, X = AutoSVR.load("m"), new[["size", "floor"]]
    printed = pd.read_csv(io.StringIO(cli("predict", "m", "new.csv", "--interval", "0.8").out))
    assert list(printed) == ["rent", "lower", "upper"]
    assert printed.to_numpy() == pytest.approx(np.c_[model.predict(X), model.predict_interval(X, 0.8)])
    found = cli("predict", "m", "new.csv", "--report", "p.html", "--json").json
    assert found["assessment"]["r2"] == pytest.approx(metrics.r2_score(new.rent[5:], printed.rent[5:]))
    assert (found["assessment"]["claimed"]["rmse"], found["warnings"]) == (claim["rmse"], [])

    rooms(200, seed=1, noise=2).to_csv("new.csv", index=False)
    assert "worse here than the fit claimed" in cli("predict", "m", "new.csv").err
    for flags in (
        ["--probabilities"],
        ["--positive", "1"],
        ["--interval", "90"],
        ["--task", "classification"],
    ):
        assert cli("predict", "m", "new.csv", *flags).code == 2


def test_a_target_in_a_new_file_is_read_as_in_training(cli):
    frame = rooms(60)
    frame.assign(rent=[f"{rent:.2f} €".replace(".", ",") for rent in frame.rent]).to_csv("t.csv", index=False)
    assert cli("fit", "t.csv", "-o", "m", *QUICK, "--task", "regression", "--no-assess").code == 0
    assert cli("predict", "m", "t.csv", "--json").json["assessment"]["mean"] == pytest.approx(
        frame.rent.mean(), abs=0.01
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--class-weight", "balanced"], "no use in a regression"),
        (["--scoring", "f1"], "is for classes"),
        (["--positive", "50"], "target is a number"),
        (["--outliers", "keep", "--task", "classification"], "no use in a classification"),
        (["--no-assess", "--repeats", "2"], "belong to the assessment"),
    ],
)
def test_options_that_do_not_suit_the_task_are_refused(cli, flags, words):
    rooms(40).to_csv("t.csv", index=False)
    done = cli("fit", "t.csv", "-o", "m", *flags)
    assert done.code == 2
    assert words in " ".join(done.err.split())


def test_the_positive_class_rules_the_scorer_the_verdict_and_a_lone_threshold(cli):
    frame = rooms(120, noise=2)
    frame.assign(rent=np.where(frame.rent > 52, "dear", "cheap")).to_csv("t.csv", index=False)
    flags = "--scoring", "precision", "--positive", "cheap", "--repeats", "1"
    claim = cli("fit", "t.csv", "-o", "m", *QUICK, *flags, "--json").json["assessment"]
    calls = np.array(claim["confusion"])[:, 0]
    assert claim["requested"]["precision"] == pytest.approx(calls[0] / calls.sum())
    assert f"its precision {calls[0] / calls.sum():.1%}" in claim["verdict"]
    found = cli("predict", "m", "t.csv", "--threshold", "0.9", "--probabilities", "--json").json
    assert found["predictions"] == ["cheap" if p >= 0.9 else "dear" for p, _ in found["probabilities"]]
    assert "Did you mean 'dear'" in cli("predict", "m", "t.csv", "--positive", "deer").err


def test_copies_are_sought_once_and_kept_together_in_every_fit(cli, monkeypatch):
    searches, find_copies = [], dependence.find_copies
    monkeypatch.setattr(dependence, "find_copies", lambda data: searches.append(1) or find_copies(data))
    frame = rooms(60).assign(a=rooms(60, 1).floor, b=rooms(60, 2).floor)
    pd.concat([frame] * 2).to_csv("t.csv", index=False)
    fitted = cli("fit", "t.csv", "--target", "rent", "-o", "m", *QUICK, "--repeats", "1", "--json").json
    assert (len(searches), fitted["assessment"]["groups"]) == (1, 60)
    assert "The copies of each row were kept in one fold." in fitted["notes"]


def test_importance_names_a_sparse_column_although_each_fold_keeps_other_columns(cli):
    y, X = np.arange(80) % 2, sparse.random(80, 2000, 0.005, random_state=0).toarray()
    X[:, 1500] = 2 * y
    dump_svmlight_file(X, y, "t.svm", zero_based=False)
    fitted = cli("fit", "t.svm", "-o", "m", "--kernels", "rbf", "--C", "3", "--json").json
    assert [next(iter(fitted["importance"]))] == fitted["suspect_columns"] == ["x1501"]
