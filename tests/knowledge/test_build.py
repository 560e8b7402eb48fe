import csv
import importlib
import pickle
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from kernrec_core import Dataset, InputError, component, read_table
from kernrec_core.catalog import component_class
from kernrec_core.recipes.runner import run_recipe
from kernrec_plugins.building import Experiment, ExperimentSettings, read_manifests
from kernrec_plugins.building.loading import Loaded
from kernrec_plugins.evaluation.measurement import measure
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.knowledge import Knowledge, keys
from kernrec_plugins.svm.candidate import candidates_for


def names(holder):
    return [known.name for known in holder.datasets]


def test_stores_exactly_what_measuring_gives(project):
    assert project.build(meta_features=["size", "structural"])["measured"] == 12
    results = project.knowledge.results("labels")
    table = read_table(project.data / "b.csv", "class", ["id"])
    data = Dataset.of(table.X, table.y)
    assert (names(results), results.labels) == (["a", "b", "c"], ["linear", "rbf"])
    for measurement in measure(data, candidates_for(["linear", "rbf"]), Protocol(repeats=1, folds=3)):
        column = results.labels.index(measurement.candidate.label)
        for score, values in measurement.scores.items():
            assert np.array_equal(results.scores(score)[1, column], values)
            assert results.means(score)[1, column] == pytest.approx(values.mean())
    structural = component("meta_features", "structural").extract(data)
    described = project.knowledge.meta_features()
    assert described.names == ["size.rows", "size.first", *(f"structural.{name}" for name in structural)]
    assert described.values[1].tolist() == [40, table.X["p"][0], *structural.values()]
    assert project.knowledge.datasets[1]._replace(digest="")[:8] == (
        "b",
        "twins",
        "data",
        "",
        40,
        2,
        2,
        "class",
    )


def test_views_hold_out_families_and_leave_the_whole_alone(project):
    project.build()
    whole = project.knowledge
    view = whole.without_families("twins")
    assert names(view) == names(view.results("labels")) == ["c"]
    assert view.meta_features().values[:, 0].tolist() == [30]
    assert np.array_equal(view.results("labels").of(0, "auc"), whole.results("labels").of(2, "auc"))
    view.results("labels").scores("auc")[:] = -1
    assert whole.results("labels").scores("auc").min() >= 0
    assert names(pickle.loads(pickle.dumps(view)).results("labels")) == ["c"]
    assert clone(DummyClassifier(constant=view)).constant is view
    with pytest.raises(InputError, match="Did you mean 'labels'"):
        whole.results("label")
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        whole.results("labels").scores("acuracy")


def test_fewer_folds_are_padded(project):
    project.add("tiny", 4)
    project.build()
    results = project.knowledge.results("labels")
    assert results.folds.tolist() == [3, 3, 3, 2]
    assert results.of(3, "auc").shape == (2, 2)
    assert np.isnan(results.scores("auc")[3, :, 2]).all()
    assert np.array_equal(results.means("auc")[3], results.of(3, "auc").mean(axis=0))


def test_only_what_is_new_is_measured_and_history_leaves_no_trace(project):
    project.build()
    assert project.build()["measured"] == 0
    project.add("d", 20)
    assert project.build()["measured"] == 3
    more = {"kernels": ["cauchy", "linear", "rbf"], "comparators": "coin"}
    assert project.build(labels=more)["measured"] == 4 * 2
    assert project.knowledge.results("labels").means("auc")[:, 3].tolist() == [0.5] * 4
    project.build(labels=more, out="fresh")
    assert project.exported() == project.exported("fresh")
    assert project.build()["measured"] == 0
    assert project.knowledge.results("labels").labels == ["linear", "rbf"]


@pytest.mark.parametrize(
    ("change", "measured"),
    [
        ({"labels": {"kernels": ["linear", {"rbf": {"width": 2}}]}}, 3),
        ({"labels": {"kernels": ["linear", {"rbf": {"width": 1}}]}}, 0),
        ({"labels": {"C": 2}}, 6),
        ({"labels": {"folds": 4}}, 6),
        ({"labels": {"max_rows": 40}}, 2),
        ({"labels": {"max_rows": 40, "every_row": "data"}}, 0),
        ({"labels": {"keep": {"auc": 4}}}, 6),
        ({"seed": 1}, 6),
        ({"meta_features": {"size": {"shift": 1}}}, 3),
    ],
)
def test_a_changed_setting_repeats_what_depends_on_it(project, change, measured):
    project.build()
    assert project.build(**change)["measured"] == measured


def test_a_changed_file_is_measured_again_but_a_renamed_one_is_not(project):
    project.build()
    file, manifest = project.data / "c.csv", project.data / "manifest.csv"
    lines = file.read_text().splitlines()
    file.write_text("\n".join([lines[0], "0,n,9.5,0", *lines[2:]]))
    manifest.write_text(manifest.read_text().replace("a,a.csv", "renamed,a.csv"))
    assert project.build()["measured"] == 3
    assert names(project.knowledge) == ["renamed", "b", "c"]
    assert project.knowledge.meta_features().values[2].tolist() == [30, 9.5]


def test_new_versions_and_edited_plugins_are_measured_again(project, monkeypatch):
    labels = {"kernels": ["rbf", "cauchy"]}
    project.build(labels=labels)
    project.plugin.write_text(project.plugin.read_text().replace("len(data.y) +", "2 * len(data.y) +"))
    assert project.build(labels=labels)["measured"] == 6
    assert project.knowledge.meta_features().values[:, 0].tolist() == [100, 80, 60]
    monkeypatch.setattr(component_class("kernels", "rbf"), "version", 99)
    assert project.build(labels=labels)["measured"] == 3
    monkeypatch.setattr("kernrec_plugins.evaluation.protocol.SOLVER_VERSION", 99)
    assert project.build(labels=labels)["measured"] == 6


def test_an_installed_plugins_key_follows_its_helper_modules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    # A package is read once in a process, so each variant has a name of its own.
    for name, helper in {"first": "POWER = 2", "equal": "POWER = 2", "edited": "POWER = 3"}.items():
        (package := tmp_path / f"{name}_plugin").mkdir()
        (package / "__init__.py").write_text("class Family:\n    version = 1\n")
        (package / "helper.py").write_text(helper)
        importlib.invalidate_caches()
        found.append(keys.component_key("meta_features", "f", __import__(package.name).Family()))
        del sys.modules[package.name]
    assert found[0] == found[1] != found[2]


def test_a_grid_is_the_same_however_it_was_cut(project):
    grid = ExperimentSettings(kernels=["linear", "rbf"], widths=[0.5, 2], C=[1, 10], repeats=1, folds=3)
    experiment, loaded = Experiment("grid", grid, 0), Loaded(read_manifests(project.data))
    small = loaded.datasets["a"]
    whole, cut = (
        list(experiment.workloads(known, set(experiment.columns)))
        for known in (small, small._replace(rows=100_000))
    )
    assert (len(whole), len(cut)) == (1, 3)
    at_once, in_turn = (
        {result.key: result[1:] for each in workloads for result in each.work(loaded.data(small))[1]}
        for workloads in (whole, cut)
    )
    np.testing.assert_equal(in_turn, at_once)


def test_a_grid_is_the_same_however_it_was_grown(project):
    grid = {"widths": [0.5, 2], "C": [1, 10], "keep": {"auc": 5}}
    project.build(labels=grid, out="fresh")
    project.build(labels=grid | {"C": 1})
    assert project.build(labels=grid)["measured"] == 3 * 3
    assert project.exported() == project.exported("fresh")
    results = project.knowledge.results("labels")
    assert results.labels[:4] == ["linear", "linear, C=10", "rbf(width=0.5)", "rbf(width=0.5), C=10"]
    assert results.score_names == ["auc"]
    assert not (results.scores("auc").view(np.uint32) % 2 ** (23 - 5)).any()
    # C = 10 starts from the solution before it, so a new smaller C renews the whole path.
    assert project.build(labels=grid | {"C": [0.1, 1, 10]})["measured"] == 3 * 3 * 3


def test_grids_pool_without_repeats(project):
    grids = [{"kernels": "rbf", "widths": [1, 2]}, {"kernels": ["rbf", "linear"]}]
    project.build(experiments={"grid": {"grids": grids, "repeats": 1, "folds": 2}})
    assert project.knowledge.results("grid").labels == ["rbf", "rbf(width=2)", "linear"]


def test_collections_choose_samples_and_experiments(project):
    root = project.folder / "root"
    project.add("p", 60, folder=root / "paper")
    project.add("e", 70, folder=root / "extra")
    (root / "multilabel").mkdir()
    (root / "multilabel" / "manifest.csv").write_text("name,file,labels\nx,x.arff,6\n")
    quick = {"kernels": "rbf", "repeats": 1, "folds": 2, "max_rows": 20}
    experiments = {"labels": quick | {"every_row": "paper"}, "some": quick | {"collections": "paper"}}
    project.build(data="root", experiments=experiments)
    knowledge = project.knowledge
    assert [protocol["max_rows"] for protocol in knowledge.results("labels").protocols] == [20, None]
    assert names(knowledge.complete(["labels", "some"])) == names(knowledge.collection("paper")) == ["p"]


@pytest.mark.parametrize(("fate", "reason"), [("raise", "ZeroDivisionError"), ("nan", "no finite value")])
def test_a_failing_data_set_is_reported_and_tried_again(project, fate, reason):
    project.doom(40, fate)
    (project.data / "c.csv").rename(project.data / "away.csv")
    failures = project.build()["failures"]
    assert reason in failures["b"]
    assert "c.csv" in failures["c"]
    assert names(project.knowledge.complete("labels", "size")) == ["a"]
    project.doom(40, "")
    (project.data / "away.csv").rename(project.data / "c.csv")
    again = project.build()
    assert (again["measured"], again["failures"]) == (4, {})


def test_data_that_is_not_kept_in_memory_is_read_again_without_a_second_warning(project, caplog):
    manifest = project.data / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("c.csv,class,id", "c.csv,class,"))
    kept, let_go = Loaded(read_manifests(project.data)), Loaded(read_manifests(project.data), max_bytes=0)
    known = kept.datasets["c"]
    caplog.clear()
    assert let_go.data(known).digest == kept.data(known).digest
    assert not caplog.records
    (project.data / "c.csv").write_bytes((project.data / "a.csv").read_bytes())
    assert kept.data(known).digest == known.digest
    with pytest.raises(InputError, match="changed during the run"):
        let_go.data(known)


def test_a_worker_with_other_versions_is_not_believed(project, monkeypatch, caplog):
    rbf, honest = component_class("kernels", "rbf"), measure

    def upgraded(*arguments, **more):
        monkeypatch.setattr(rbf, "version", 99)
        return honest(*arguments, **more)

    monkeypatch.setattr("kernrec_plugins.evaluation.measure", upgraded)
    with pytest.raises(InputError, match="Every data set failed"):
        project.build()
    assert "another version" in caplog.text
    assert names(project.knowledge.results("labels")) == []


def test_dry_run_counts_and_writes_nothing(project, cli):
    assert "labels: 6 results to measure and 0 stored" in cli("run", project.recipe(), "--dry-run").out
    assert not project.out.exists()
    project.build()
    project.add("d", 20)
    assert "labels: 2 results to measure and 6 stored" in cli("run", project.recipe(), "--dry-run").out


def test_extending_measures_new_sets_as_the_base_was(project):
    project.build(out="base", seed=7, labels={"max_rows": 45})
    project.add("mine", 60, folder=project.folder / "own")
    step = {"data": "own", "extends": "base", "experiments": None, "meta_features": None}
    assert project.build(**step)["measured"] == 3
    results = project.knowledge.results("labels")
    assert names(results) == names(project.knowledge.meta_features()) == ["a", "b", "c", "mine"]
    assert (results.protocols[3]["seed"], results.protocols[3]["max_rows"]) == (7, 45)
    before = Knowledge.of(project.folder / "base").results("labels")
    assert np.array_equal(results.scores("auc")[:3], before.scores("auc"))
    with pytest.raises(InputError, match="cannot be mixed"):
        project.build(data="own", extends="base")
    with pytest.raises(InputError, match="cannot extend itself"):
        project.build(**step | {"extends": "out"})
    with pytest.raises(InputError, match="needs a plugin that is not here"):
        run_recipe({"steps": [{"knowledge": {"extends": project.out}}]}, project.data, project.folder / "new")


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "There is no manifest.csv"),
        ("name;file;target\na;a.csv;class", "separated by commas"),
        ("name,file,target\n", "lists no data sets"),
        ("name,file,target\na,a.csv,class\na,b.csv,class", "Two data sets"),
        ("name,file,target\na,a.csv,class\nb,,class", "line 3: give either"),
        ("file,target,drop\na.csv,class,id,p", "line 2, has more cells"),
        ("file,target\na.csv,klass", "No data set could be read"),
    ],
)
def test_bad_manifests_are_refused(project, cli, manifest, message):
    (project.data / "manifest.csv").unlink()
    if manifest:
        (project.data / "manifest.csv").write_text(manifest)
    finished = cli("run", project.recipe())
    assert finished.code == 2
    assert message in finished.err


def test_the_shipped_list_of_the_papers_sets_matches_the_manifest(shared):
    from importlib.resources import files

    shipped = files("kernrec_plugins.fetching").joinpath("paper-manifest.csv").read_text("utf-8")
    original = (shared / "data/paper/manifest.csv").read_text("utf-8")
    facts = [
        [
            [row[key] for key in ("name", "target", "drop", "family", "origin")]
            for row in csv.DictReader(lines)
        ]
        for lines in (shipped.splitlines(), original.splitlines())
    ]
    assert facts[0] == facts[1]


def test_row_numbers_that_a_manifest_keeps_are_warned_of(project, caplog):
    manifest = project.data / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("c.csv,class,id", "c.csv,class,"))
    project.build()
    assert [record.message[:7] for record in caplog.records if "number the rows" in record.message] == [
        "c: 'id'"
    ]


def test_a_misspelt_family_is_warned_of(project, caplog):
    project.build()
    assert len(project.knowledge.without_families("twnis").datasets) == 3
    assert "Did you mean 'twins'" in caplog.text
