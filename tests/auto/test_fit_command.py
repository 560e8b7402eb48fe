"""What `kernrec fit` says of its model, and what `kernrec describe` says of it later."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from kernrec_core import AutoSVC, read_table
from kernrec_plugins.assessment.estimators import assess
from kernrec_plugins.fit import assessed as fit_assessed

QUICK = "--kernels", "rbf", "--C", "1", "--scaling", "standard"


@pytest.fixture
def fit(cli, tmp_path):
    """Fits a DataFrame, by default with one candidate."""

    def run(frame, *options, candidates=QUICK):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return cli("fit", tmp_path / "t.csv", "-o", tmp_path / "m", *candidates, *options)

    return run


def blobs(rows=100, classes=2, apart=2.0):
    y = np.arange(rows) % classes
    X = np.random.default_rng(0).normal(size=(rows, 2)).round(3) + apart * y[:, None] * [1, 0]
    return pd.DataFrame(X, columns=["telling", "noise"]).assign(kind=[f"c{code}" for code in y])


def test_the_verdict_comes_first_and_describe_repeats_it(fit, cli, tmp_path):
    out = fit(blobs(), "--scoring", "f1", candidates=["--kernels", "rbf", "--C", "1,10"]).out
    places = [
        out.index(text) for text in ("better than guessing", "you asked for", "gamma=", "Candidates, at")
    ]
    assert places == sorted(places)
    said = out[out.index("The model is") : out.index("Saved")]
    assert set(said.splitlines()) <= set(cli("describe", tmp_path / "m").out.splitlines())

    assessment = cli("describe", tmp_path / "m", "--json").json["assessment"]
    (_, false_alarms), (missed, found) = assessment["confusion"]
    assert assessment["requested"] == {"f1": pytest.approx(2 * found / (2 * found + missed + false_alarms))}


def test_subjects_with_random_labels_are_at_chance_with_a_group_and_suspect_without(fit, cli, tmp_path):
    random, patient = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    X = random.normal(size=(40, 8))[patient] + random.normal(0, 0.01, (160, 8))
    visits = pd.DataFrame(X).add_prefix("x").assign(patient=patient, ill=random.integers(2, size=40)[patient])
    flattered = fit(visits, "--json").json
    assert flattered["assessment"]["auc"] > 0.95
    caveat = re.match(
        "These figures may be far too good.*? the AUC is (.*?),", flattered["assessment"]["verdict"]
    )
    assert float(caveat[1]) < 0.75
    assert sum("--group" in warning for warning in flattered["warnings"]) == 1

    honest = fit(visits, "--group", "patient", "--json").json
    assert honest["assessment"]["auc_interval"][0] < 0.5
    assert "no better than the baseline" in honest["warnings"][0]
    assert honest.items() <= cli("describe", tmp_path / "m", "--json").json.items()


def test_a_known_c_and_gamma_give_svcs_labels(fit, cli, tmp_path):
    frame = blobs(apart=1.0)
    known = "--kernels", "{rbf: {gamma: 0.5}}", "--C", "8", "--scaling", "none"
    assert fit(frame, "--no-assess", "--json", candidates=known).json["assessment"] is None
    X = frame.drop(columns="kind")
    expected = SVC(C=8, gamma=0.5).fit(X, frame["kind"]).predict(X).tolist()
    assert cli("predict", tmp_path / "m", tmp_path / "t.csv", "--json").json["predictions"] == expected


def test_a_large_table_under_a_tight_budget_is_fitted_once_without_its_test_rows(fit):
    done = fit(blobs(4000), "--budget", "1", "--json")
    assert done.json["assessment"]["rows"] == 400
    assert "of the 3,600 rows" in done.json["plan"]
    assert "400 of the 4,000 rows are kept out" in done.err


def test_the_assessment_follows_the_plan_of_the_saved_model(fit, monkeypatch, tmp_path):
    """Its fits have under 300 rows, for which a plan of their own would take five folds."""
    accounts, fit_model = [], fit_assessed.fit_model

    def noting(*arguments, **options):
        accounts.append((fitted := fit_model(*arguments, **options)).account)
        return fitted

    monkeypatch.setattr(fit_assessed, "fit_model", noting)
    claimed = fit(blobs(300), "--json").json["assessment"]
    assert len(accounts) > 3
    assert all("in 3 folds" in account for account in accounts)
    table = read_table(tmp_path / "t.csv")
    assert assess(AutoSVC(["rbf"], C=1, scaling="standard"), table.X, table.y).json() == claimed


@pytest.mark.parametrize(("method", "members"), [("svm", "SVM"), ("learned", "kernel logistic regression")])
def test_the_method_is_obeyed_and_its_plan_is_kept(fit, cli, tmp_path, method, members):
    plan = fit(blobs(), "--method", method, "--no-assess", "--json", candidates=()).json["plan"]
    described = cli("describe", tmp_path / "m", "--json").json
    assert f"A linear model: ruled out, as method is '{method}'." in plan
    assert plan == described["plan"] == AutoSVC.load(tmp_path / "m").plan_
    assert {member["method"] for member in described["members"]} == {members}
    assert "ruled out" in cli("describe", tmp_path / "m").out


def test_the_fits_share_the_budget(fit, monkeypatch):
    budgets, fit_model = [], fit_assessed.fit_model

    def noting(X, y, settings, **options):
        budgets.append(settings.budget)
        return fit_model(X, y, settings, **options)

    monkeypatch.setattr(fit_assessed, "fit_model", noting)
    assert fit(blobs(), "--budget", "1000", "--jobs", "1").code == 0
    assert len(budgets) == 6
    assert budgets[0] <= 500
    assert sum(budgets[1:]) < 100  # about as long as the first fit took


def test_with_two_groups_each_is_tested_on_a_model_of_the_other(fit):
    frame, site = blobs(), np.repeat(["north", "south"], 50)
    found = fit(frame.assign(site=site), "--target", "kind", "--group", "site", "--json").json["assessment"]
    same = assess(AutoSVC("rbf", C=1, scaling="standard"), frame.iloc[:, :2], frame.kind, groups=site)
    assert (found["folds"], same.folds, same.auc) == (2, 2, pytest.approx(found["auc"], abs=0.01))


def test_a_table_too_small_to_assess_is_still_fitted(fit):
    done = fit(blobs(3), "--json").json
    assert done["assessment"] is None
    assert any("fitted but not assessed" in warning for warning in done["warnings"])


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        (("--scoring", "f2"), "f1"),
        (("--C", "-1"), "--C"),
        (("--method", "trees"), "learned"),
        (("--scaling", "minmax"), "range"),
    ],
)
def test_bad_options_are_refused(fit, options, mentions):
    done = fit(blobs(), *options, candidates=())
    assert done.code == 2
    assert mentions in done.err


def test_the_report_leads_with_the_verdict_and_ends_with_the_candidates(fit, tmp_path):
    fit(blobs(90, classes=9), "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    sections = "Verdict", "Confusion matrix", "Thresholds", "Column importance", "The model", "Candidates"
    places = [page.index(f">{name}</h2>") for name in sections]
    assert places == sorted(places)
    assert page.count("<img") == 4
    assert "<title>SVM for t.csv" in page


def test_the_learned_kernel_is_not_called_an_svm(fit, cli, tmp_path):
    fit(blobs(), "--method", "learned", "--no-assess", "--report", tmp_path / "r.html", candidates=())
    assert "<title>Kernel logistic regression" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (
        cli("describe", tmp_path / "m", "--json").json["members"][0]["method"].startswith("kernel logistic")
    )


def test_describe_shows_what_a_file_of_format_1_holds(cli):
    frozen = Path(__file__).parents[1] / "compatibility" / "model-1.kernrec"
    described, loaded = cli("describe", frozen, "--json").json, AutoSVC.load(frozen)
    assert (described["assessment"], described["kernel"]) == (None, loaded.kernel_)
    assert "holds no assessment" in cli("describe", frozen).out
    assert cli("describe", __file__).code == 2


def test_fitting_needs_neither_scikit_learn_nor_matplotlib():
    modules = "; ".join(
        f"import kernrec_plugins.{name}" for name in ("fit.assessed", "fit.view", "models.model_file")
    )
    code = f"import sys; {modules}; print({{'sklearn', 'matplotlib'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_transplants_in_new_patients_are_not_promised(fit, shared):
    visits = pd.read_csv(shared / "grouped" / "survival-pbcseq.csv.gz").drop(columns=["rownames", "futime"])
    visits["transplant"] = visits.pop("status") == 1
    done = fit(visits, "--group", "id", "--json").json
    assert done["assessment"]["recall"]["True"] < 0.3
    assert any("no better than the baseline" in warning for warning in done["warnings"])


def test_a_recipe_weighs_classes_by_name_and_its_dry_run_writes_nothing(cli, tmp_path):
    blobs(apart=0.5).to_csv(tmp_path / "t.csv", index=False)
    recipe = tmp_path / "r.yaml"
    steps = "[fit: {model: m, class_weight: {%s: 20}}, describe: {model: m}, predict: {model: m}]"
    recipe.write_text(f"data: t.csv\nsteps: {steps % 'c1'}")
    planned = cli("run", recipe, "--dry-run", "--json").json["steps"]
    assert [len(step["plan"]) for step in planned] == [3, 1, 1]
    assert not (tmp_path / "m").exists()
    assert cli("run", recipe, "--json").json["steps"][2]["predictions"].count("c1") > 90
    recipe.write_text(f"data: t.csv\nsteps: {steps % 'c2'}")
    assert "class_weight names 'c2', which is no class" in cli("run", recipe).err
