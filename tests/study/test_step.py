import csv
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from kernrec_core import InputError, evaluate, read_table
from kernrec_core.recipes.runner import run_recipe
from kernrec_plugins.knowledge import Knowledge, base
from kernrec_plugins.study.comparators.base import Examples
from kernrec_plugins.study.report import StudyReport

PAPER = Path(__file__).parents[2] / "examples" / "paper.yaml"
# The knowledge tests' plugin brings the kernel `cauchy`, and `inline`, which spares the start of a worker.
PLUGINS = [str(Path(__file__).parents[1] / area / "plugin.py") for area in ("knowledge", "study")]
SMALL = {
    "kernels": ["linear", "rbf", "cauchy"],
    "measuring": {"repeats": 2, "folds": 4},
    "meta_features": "my_family",
    "selectors": "my_selector",
    "learners": ["mlknn", "my_learner"],
    "betas": 0.01,
    "comparators": ["best_constant", "default_rbf"],
}
FILES = ("summary.csv", "answers.csv", "kernels.csv", "tests.csv")


class Project:
    """Six small tables, split by a line or by a circle; the first two are siblings."""

    def __init__(self, folder):
        self.folder, self.data, self.rows = folder, folder / "data", []
        self.data.mkdir()
        for number, name in enumerate(["a1", "a2", "b", "c", "<i>d&", "=e"]):
            self.add(name, rows=40 + 6 * number)

    def add(self, name, rows):
        X = np.random.RandomState(rows).normal(size=(rows, 2 + rows % 4))
        y = (X[:, :2] ** 2).sum(axis=1) > 1.4 if rows % 4 else X[:, 0] > X[:, 1]
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(self.data / f"{rows}.csv", index=False)
        self.rows.append([name, f"{rows}.csv", "y", name[0]])
        self.list(self.rows)

    def list(self, rows):
        with (self.data / "manifest.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["name", "file", "target", "family"], *rows])

    def recipe(self, executor="inline", seed=0, **study):
        top = {"plugins": PLUGINS, "executor": executor, "jobs": 1, "seed": seed}
        (self.folder / "recipe.yaml").write_text(yaml.safe_dump(top | {"steps": [{"study": SMALL | study}]}))
        return self.folder / "recipe.yaml"

    def run(self, out="out", data=True, **settings):
        [outcome] = run_recipe(self.recipe(**settings), self.data if data else None, self.folder / out)
        return outcome.json

    def files(self, out="out"):
        return {name: (self.folder / out / name).read_bytes() for name in FILES}

    def table(self, name):
        return pd.read_csv(self.folder / "out" / f"{name}.csv")


@pytest.fixture
def project(tmp_path, monkeypatch, request):
    monkeypatch.setenv("HANG", str(tmp_path / "hang"))
    if "report" not in request.node.name:  # drawing takes longer than all the rest
        monkeypatch.setattr(StudyReport, "write", lambda *_: None)
    return Project(tmp_path)


def test_labels_are_those_of_evaluate_and_the_summary_is_the_mean_of_the_answers(project):
    project.run(kernels=["linear", "rbf", "laplace"])
    table = read_table(project.data / "46.csv", "y")
    alone = evaluate(table.X, table.y, kernels=["linear", "rbf", "laplace"], repeats=2, folds=4, n_jobs=1)
    kernels = project.table("kernels").query("dataset == 'a2'")
    np.testing.assert_allclose(kernels.arr, alone.arr, rtol=1e-5)
    assert set(kernels.query("applicable == 1").kernel) == set(alone.applicable)
    assert "linear" not in alone.applicable

    keys = ["validation", "method", "learner"]
    means = project.table("answers").groupby(keys, dropna=False, sort=False).top_arr.mean()
    np.testing.assert_allclose(project.table("summary").top_arr, means, rtol=1e-5)


def test_the_report_has_every_part_and_tells_what_failed(project):
    project.add("unreadable", 20)
    (project.data / "20.csv").write_text("x,y\n")
    found = project.run(
        kernels=["linear", "cauchy", "broken"],
        validations="families",
        comparators=["single_label", "mkl_poly", "default_rbf", "best_constant", "oracle"],
        sensitivity={"selectors": "none", "learners": "mlknn"},
    )
    assert (found["datasets"], list(found["failures"])) == (6, ["unreadable"])
    page = found["report"].read_text(encoding="utf-8")
    for part in (
        "Figure 2",
        "Figure 3",
        "Figure 4",
        "Figure 5",
        "Figure 7",
        "Table 6",
        "cauchy",
        "seed 0",
    ):
        assert part in page
    assert "Your components" in page and "Not shown, as they name no kernel: mkl_poly" in page
    assert "unreadable is left out" in page and "default_rbf is left out" in page
    assert "'=e" in set(project.table("answers").dataset)
    summary = project.table("summary").set_index("method")
    assert np.isnan(summary.hit_rate["mkl_poly"]) and summary.sampled_arr["mkl_poly"] > 0
    assert summary.top_arr["oracle"] == summary.top_arr.max()


def test_stored_knowledge_and_another_order_give_the_same_files(project):
    project.run()
    project.run("stored", data=False, knowledge="out")
    project.list(project.rows[::-1])
    project.run("reversed")
    assert project.files() == project.files("stored") == project.files("reversed")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kernels": ["linear", {"rbf": {"width": 2}}]}, r"no measurements of rbf\(width=2\)"),
        ({"meta_features": "structural"}, "of the meta-features structural"),
        ({"measuring": {"repeats": 3}}, "with repeats: 3, only with 2"),
        ({"measuring": {"max_rows": 50}}, "with max_rows: 50, only with every row"),
        ({"C": 8}, "no measurements of linear, C=8"),
        ({"comparators": "mkl_rbf"}, "mkl_rbf on samples"),
    ],
)
def test_stored_knowledge_never_stands_in_for_other_measurements(project, change, message):
    project.run(learners="mlknn", validations="families")
    with pytest.raises(InputError, match=f"{message}.*--data-dir"):
        project.run("stored", data=False, knowledge="out", **change)
    assert not (project.folder / "stored").exists()


def test_only_what_is_new_is_computed(project, cli):
    def plan(**study):
        recipe = project.recipe(knowledge=str(project.folder / "known"), **study)
        return cli("run", recipe, "--out", project.folder / "out", "--dry-run").out

    project.run("known", learners="mlknn")
    assert "6 validation runs to do and 0 stored" in plan(learners="mlknn")
    project.run(knowledge="known", learners="mlknn")
    assert "2 validation runs to do and 6 stored" in plan()
    assert "2 validation runs to do and 4 stored" in plan(learners={"mlknn": {"k": 2}})
    assert "2 validation runs to do and 4 stored" in plan(learners="mlknn", selectors="none")


def test_a_changed_table_is_never_answered_from_stale_results(project):
    project.run()
    before = project.files()
    (project.data / "40.csv").write_bytes((project.data / "58.csv").read_bytes())
    project.run()
    project.run("fresh")
    assert before != project.files() == project.files("fresh")


def test_learners_share_each_selection(project, monkeypatch):
    folds, scaled = [], Examples.scaled
    monkeypatch.setattr(Examples, "scaled", lambda known, X: folds.append(len(X)) or scaled(known, X))
    project.run(validations="jackknife")
    assert folds == [5] * 6


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_bytes(project):
    flag = project.folder / "hang"
    flag.touch()
    command = ["run", project.recipe(), "--data-dir", project.data, "--out", project.folder / "out"]
    with subprocess.Popen([sys.executable, "-m", "kernrec_core", *command]) as victim:
        try:
            while not flag.read_text():
                assert victim.poll() is None
                time.sleep(0.05)
            with pytest.raises(InputError, match="Another run is writing"):
                project.run()
        finally:
            victim.send_signal(signal.SIGKILL)
    flag.unlink()
    assert not (project.folder / "out" / "summary.csv").exists()
    project.run()
    project.run("undisturbed")
    assert project.files() == project.files("undisturbed")


def test_dask_gives_the_same_bytes(project):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **loopback) as cluster:
        project.run("dask", executor={"dask": {"address": cluster.scheduler_address}})
    project.run()
    assert project.files() == project.files("dask")


@pytest.mark.parametrize(
    ("families", "study", "message"),
    [
        ("ab", {}, "at least 3 usable data sets"),
        ("aaa", {}, "validations: jackknife"),
        ("abc", {"kernels": "rbf"}, "kernels: A study needs at least two"),
        ("abc", {"kernels": ["rbf", {"rbf": {"width": 1}}]}, "Two of the kernels are the same"),
        ("abc", {"log_base": 1}, "log_base"),
        ("abc", {"scaling": "nome"}, "scaling"),
        ("abc", {"folder": "../up"}, "folder"),
        ("abc", {"seeds": [1, 1]}, "seeds: A value is listed twice"),
        ("abc", {"betas": [0.1, 0.1]}, "betas: A value is listed twice"),
        ("abc", {"sensitivity": {"meta_features": "my_famly"}}, "Did you mean 'my_family'"),
        ("abc", {"comparators": {"single_label": {"k": 0}}}, "k must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(project, families, study, message):
    project.list([[*row[:3], family] for row, family in zip(project.rows, families, strict=False)])
    with pytest.raises(InputError, match=message):
        project.run(**study)
    assert not (project.folder / "out").exists()


def test_the_shipped_knowledge_holds_all_that_the_papers_recipe_needs(cli, tmp_path):
    planned = cli("run", PAPER, "--out", tmp_path / "out", "--dry-run")
    assert "125 data sets" in planned.out, planned.err
    # 6 recommenders, 6 + 7 comparators, and 12 alternatives on 2 sets of meta-features.
    assert "43 methods at 3 betas, under 2 validations" in planned.out


def test_the_terminal_names_the_lead_and_shows_the_other_learners(project, cli):
    shown = cli("run", project.recipe(), "--data-dir", project.data, "--out", project.folder / "out").out
    assert "learner mlknn" in shown
    assert shown.count("\n  learner my_learner") == 2  # once for each validation
    assert re.search(r"Yours minus the built-in.*\nlearner my_learner +learner mlknn", shown, re.DOTALL)


def test_a_learner_that_raises_is_named_in_the_headline(project):
    with pytest.raises(RuntimeError, match=r"(?s)^[^\n]*of my_selector, faulty:.*ZeroDivisionError"):
        project.run(learners=["mlknn", "faulty"])


def test_a_skipped_folder_is_mentioned_once(project, cli):
    (project.folder / "other").mkdir()
    (project.folder / "other" / "manifest.csv").write_text("name,labels\n")
    planned = cli("run", project.recipe(), "--data-dir", project.folder, "--dry-run")
    assert planned.err.count("Skipping") == 1


def test_empty_recommendations_can_stay_empty(project):
    sizes = []
    for fill_empty in (True, False):
        project.run(learners="silent", fill_empty=fill_empty, validations="families")
        ours = project.table("summary").iloc[0]
        sizes.append(ours.set_size)
    assert (sizes, ours.hit_rate, ours.precision) == ([1, 0], 0, 0)


def test_arr_follows_the_logarithms_base_and_auc_follows_C_and_scaling(project):
    project.run(kernels=["linear", "rbf"], betas=0.1, log_base="e", C=0.05, scaling="range", learners="mlknn")
    kernels = project.table("kernels").query("dataset == 'a2'")
    auc, cost = kernels.auc.to_numpy(), kernels.cost.to_numpy()
    ratios = auc[:, None] / auc / (1 + 0.1 * np.log(cost[:, None] / cost))
    np.testing.assert_allclose(kernels.arr, ratios.mean(axis=1), rtol=1e-5)
    measured = Knowledge.of(project.folder / "out").results("labels").candidates
    assert [(key["C"], key["scaling"]) for key in measured] == [(0.05, "range")] * 2
    assert "default_rbf" in set(project.table("summary").method)


def test_the_papers_hit_rule_spares_the_baselines(project):
    project.run(single_label_hit="best", comparators=["single_label", "random"], validations="families")
    summary = project.table("summary").set_index("method")
    assert summary.hit_rate["single_label"] == summary.top_is_best["single_label"]
    assert summary.hit_rate["random"] == summary.top_hit_rate["random"] > summary.top_is_best["random"]


def test_several_seeds_give_the_mean_and_spread_of_single_ones(project):
    study = {"learners": "mlknn", "validations": "families", "family_folds": 2, "comparators": "single_label"}
    alone = []
    for seed in range(4):
        project.run(**study, seeds=seed)
        alone.append(project.table("summary").precision)
    project.run(**study, seeds=[0, 1, 2, 3])
    summary = project.table("summary")
    assert summary.precision_sd.max() > 0
    np.testing.assert_allclose(summary.precision, np.mean(alone, axis=0), atol=1e-5)
    np.testing.assert_allclose(summary.precision_sd, np.std(alone, axis=0, ddof=1), atol=1e-5)
    assert len(project.table("answers")) == 2 * 6 * 4


def test_own_components_are_tested_against_the_built_in_ones(project):
    project.run(
        meta_features=["my_family", "sketch"], selectors=["ig", "my_selector"], validations="families"
    )
    tests = project.table("tests").set_index(["meta_features", "selector", "learner", "against", "measure"])
    arr = project.table("summary").groupby(["meta_features", "selector", "learner"]).top_arr.mean()
    for ours, against, theirs in [
        (("all", "ig", "my_learner"), "learner mlknn", ("all", "ig", "mlknn")),
        (("sketch", "my_selector", "mlknn"), "selector ig", ("sketch", "ig", "mlknn")),
        (("my_family", "ig", "mlknn"), "meta-features sketch", ("sketch", "ig", "mlknn")),
    ]:
        assert tests.difference[*ours, against, "top_arr"] == pytest.approx(arr[ours] - arr[theirs], abs=2e-5)
    auc = project.table("kernels").groupby("kernel").auc.mean()
    ours = project.table("tests").query("method == 'cauchy' and measure == 'auc'").set_index("against")
    assert dict(ours.difference) == pytest.approx(dict(auc["cauchy"] - auc[["linear", "rbf"]]), abs=1e-5)


def test_every_comparator_is_shown_even_if_rbf_has_a_parameter(project, cli):
    recipe = project.recipe(
        kernels=["linear", {"rbf": {"width": 2}}], comparators=["default_rbf", "mkl_poly"]
    )
    shown = cli("run", recipe, "--data-dir", project.data, "--out", project.folder / "out").out
    assert "default_rbf takes rbf(width=2) for rbf" in shown and "\nmkl_poly " in shown
    assert set(project.table("answers").query("method == 'default_rbf'").recommended) == {"rbf(width=2)"}


def test_only_a_new_kernel_or_family_is_measured_beside_the_shipped_results(project, monkeypatch):
    project.run("shipped", kernels=["linear", "rbf"])
    monkeypatch.setattr(base, "SHIPPED", project.folder / "shipped" / "knowledge.sqlite")
    project.list(project.rows[1:])
    counts = [
        project.run("kernel"),
        project.run("family", kernels=["linear", "rbf"], meta_features=["my_family", "sketch"]),
        project.run("afresh", reuse=False),
    ]
    assert [(c["datasets"], c["measured"], c["reused"]) for c in counts] == [
        (5, 5, 15),
        (5, 5, 15),
        (5, 20, 0),
    ]
    assert project.files("kernel") == project.files("afresh")


def test_a_second_study_writes_to_its_folder_and_measures_nothing_again(project):
    project.run()
    before = project.files()
    assert project.run(folder="second", betas=0.5)["measured"] == 0
    assert project.files() == before != project.files("out/second")
