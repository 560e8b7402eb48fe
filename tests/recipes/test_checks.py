import json
import re

import pytest

from kernrec_core import InputError
from kernrec_core.recipes.runner import Draft, prepared, run_recipe


@pytest.fixture
def recipe(tmp_path):
    rows = "".join(f"{i % 7},{i * i % 11},{'ab'[i % 7 > 3]}\n" for i in range(30))
    (tmp_path / "cells.csv").write_text("x,2020,no\n" + rows)

    def write(text):
        (file := tmp_path / "recipe.yaml").write_text(text)
        return file

    return write


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("betta: 0.1", "betta: There is no key 'betta' here. Did you mean 'beta'?"),
        ("beta: 2", "beta: Must be less than or equal to 1, not 2."),
        ("beta: 0,1", "beta: Expected a number, not '0,1'. Write decimals with a point."),
        ("beta: true", "beta: Expected a number, not true."),
        ("beta: nan", "beta: Expected a finite number"),
        ("beta:", "beta: Expected a number, not nothing."),
        ("folds: 1", "folds: Must be greater than or equal to 2"),
        ("folds: 2.5", "folds: Expected a whole number, not 2.5."),
        ("cost: time", "cost: Must be 'work' or 'cpu', not 'time'."),
        ("report: .", "report: "),
        ("report: cells.csv/report.html", "report: Cannot write"),
        ("kernels: []", "kernels: The list is empty"),
        ("kernels: [rbff]", "kernels: 'rbff' is not among the installed kernels. Did you mean 'rbf'?"),
        ("kernels: papr", "kernels: There is no preset of kernels called 'papr'. Did you mean 'paper'?"),
        ("kernels: [paper, rbf]", "kernels: rbf is listed twice"),
        ("kernels: {rbf: {widht: 2}}", "kernels: 'rbf' has no parameter 'widht'. Did you mean 'width'?"),
        ("kernels: {rbf: {width: -1}}", "kernels: width must be a finite number above 0, not -1."),
        ("kernels: {rbf: {width: wide}}", "kernels: width must be a number, not 'wide'."),
        ("kernels: {rbf: 2}", "kernels: Expected a name, or one name with settings"),
    ],
)
def test_a_bad_setting_is_placed_and_explained(recipe, settings, message):
    file = recipe(f"data: cells.csv\nsteps:\n  - evaluate:\n      {settings}\n")
    with pytest.raises(InputError, match=re.escape(f"{file}, line 4, steps.evaluate.{message}")):
        run_recipe(file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2", "not a recipe"),
        ("data: cells.csv", "The key 'steps' is required"),
        ("steps: []", "line 1, steps: The list is too short"),
        ("steps: [evaluate]", "line 1, steps.evaluate: This step needs a table"),
        ("data: cells.csv\nsteps: [evalute]", "line 2, steps: .* Did you mean 'evaluate'"),
        ("data: cells.csv\nsteps:\n- evaluate:\n  beta: 0.1", "line 3, steps: .* Indent settings further"),
        ("data: cell.csv\nsteps: evaluate", "line 1, data.path: .* does not exist. Did you mean 'cells.csv'"),
        ("data: {path: cells.csv, sklearn: iris}\nsteps: evaluate", "exactly one of"),
        ("data: {path: cells.csv, taget: x}\nsteps: evaluate", "data.taget: .* Did you mean 'target'"),
        ("data: {path: cells.csv, target: 1.50}\nsteps: evaluate", "Put it in quotes"),
        ("data: {path: cells.csv, decimal: dot}\nsteps: evaluate", "line 1, data: decimal must be"),
        ("data: cells.csv\nseed: -1\nsteps: evaluate", "line 2, seed: Must be"),
        ("data: cells.csv\ndata_dir: nowhere\nsteps: evaluate", "line 2, data_dir: .* is not a folder"),
        (
            "data: cells.csv\nsteps:\n- recommend: {learner: {mlknn: {k: 0}}}",
            "line 3, steps.recommend.learner: k ",
        ),
    ],
)
def test_a_bad_recipe_is_placed_and_explained(recipe, text, message):
    with pytest.raises(InputError, match=message):
        run_recipe(recipe(text))


def test_all_faults_come_at_once_and_before_any_work(recipe, tmp_path):
    file = recipe(
        "data: cells.csv\nsteps:\n- evaluate: {report: first.html}\n"
        "- evaluate:\n    folds: 0\n    kernels:\n    - rbf\n    - {laplace: {width: 0}}\n"
    )
    with pytest.raises(InputError) as refused:
        run_recipe(file)
    assert sorted(re.findall(r"line (\d)", str(refused.value))) == ["5", "8"]
    assert not (tmp_path / "first.html").exists()


def test_paths_start_at_the_recipe_but_overrides_at_the_current_folder(recipe, tmp_path, monkeypatch):
    draft = Draft.read(recipe("data: {path: cells.csv, target: no, drop: 2020}\nsteps: evaluate"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    with prepared(draft) as (run, _):
        assert (list(run.table.X), run.table.target, run.out) == (["x"], "no", tmp_path / "out")
    with prepared(draft.with_folders(".", "results")) as (run, _):
        assert (run.data_dir, run.out) == (elsewhere, elsewhere / "results")


def test_the_resolved_recipe_is_a_recipe_with_every_default(recipe):
    file = recipe("data: cells.csv\nsteps:\n- evaluate: {kernels: [libsvm, {rbf: {width: 2}}]}")
    with prepared(Draft.read(file)) as (run, _):
        resolved = json.loads(json.dumps(run.resolved()))
    step = resolved["steps"][0]["evaluate"]
    assert step["kernels"] == ["linear", "polynomial", "rbf", "sigmoid", {"rbf": {"width": 2}}]
    assert step["folds"] == 10
    with prepared(Draft(resolved)) as (run, _):
        assert run.resolved() == resolved


@pytest.mark.parametrize(("name", "rows", "classes"), [("iris", 150, 3), ("breast_cancer", 569, 2)])
def test_data_sets_that_scikit_learn_ships(name, rows, classes):
    with prepared(Draft({"data": {"sklearn": name}, "steps": ["evaluate"]})) as (run, _):
        assert (run.data_json["rows"], len(run.data_json["classes"])) == (rows, classes)


@pytest.mark.parametrize(
    ("step", "victim"),
    [
        ("predict: {model: m, output: cells.csv}", "table"),
        ("predict: {model: m, output: sub/../cells.csv}", "table"),
        ("recommend: {report: recipe.yaml}", "recipe"),
        ("fit: {model: same, report: same}", "report"),
        ("predict: {model: same, output: same}", "model"),
    ],
)
def test_no_output_replaces_an_input(recipe, step, victim):
    with pytest.raises(InputError, match=f"line 3, .* would overwrite the {victim}"):
        run_recipe(recipe(f"data: cells.csv\nsteps:\n- {step}"))


def test_a_missing_knowledge_base_is_found_before_any_work(recipe, tmp_path):
    steps = "- evaluate: {report: first.html}\n- fit: {model: m, knowledge: nowhere.sqlite}"
    with pytest.raises(InputError, match=r"line 4, steps.fit: .*nowhere"):
        run_recipe(recipe(f"data: cells.csv\nsteps:\n{steps}"))
    assert not (tmp_path / "first.html").exists()


@pytest.mark.parametrize(
    "step",
    ["fit: {model: other.csv}", "evaluate: {report: a.XLSX}", "predict: {model: m, output: a.parquet}"],
)
def test_an_output_is_not_named_like_what_it_is_not(recipe, step):
    with pytest.raises(InputError, match=r"line 3, .* would not be a \.\w+ file"):
        run_recipe(recipe(f"data: cells.csv\nsteps:\n- {step}"))
