import pytest

from kernrec_core import evaluate, read_table

QUICK = ["--repeats", 2, "--folds", 5, "--kernels", "linear, {rbf: {width: 0.5}}"]


def test_evaluate_gives_what_python_gives(cli, cells):
    found = cli("evaluate", cells, *QUICK, "--seed", 3, "--json").json
    table = read_table(cells)
    kernels = ["linear", {"rbf": {"width": 0.5}}]
    expected = evaluate(table.X, table.y, kernels=kernels, repeats=2, folds=5, random_state=3)
    assert found["applicable"] == ["rbf(width=0.5)"]
    assert [means["auc"] for means in found["kernels"].values()] == pytest.approx(expected.auc.mean(axis=0))
    assert found["kernels"]["linear"].keys() >= {"auc", "cost", "support_vectors", "arr"}
    assert found["data"] == {
        "rows": 60,
        "target": "class",
        "classes": {"in": 30, "out": 30},
        "numeric": ["x"],
        "categorical": ["shade"],
        "missing_cells": 0,
    }


def test_the_terminal_shows_the_reading_then_the_ranking(cli, cells, tmp_path):
    done = cli("evaluate", cells, *QUICK, "--report", tmp_path / "report.html")
    assert done.out.startswith("cells.csv: 60 rows")
    assert done.out.index("rbf(width=0.5)") < done.out.index("linear")
    assert "'class'" in done.err, "says which column it took for the target"
    assert "rbf(width=0.5)" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_reading_flags_reach_the_reader(cli, cells):
    flags = ["--target", "shade", "--drop", "class", "--categorical", "x", "--no-guess"]
    data = cli("evaluate", cells, *QUICK, *flags, "--json").json["data"]
    assert (data["target"], data["numeric"], data["categorical"]) == ("shade", [], ["x"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--beta", "7"], "--beta: Must be less than or equal to 1"),
        (["--jobs", "0"], "--jobs: The number of jobs must be"),
        (["--kernels", "rbff"], "--kernels: 'rbff' is not among"),
        (["--kernels", "{rbf"], "--kernels"),
        (["--target", "clas"], "Did you mean 'class'?"),
        (["--folds", "many"], "--folds"),
        (["--fold", "3"], "--folds"),
    ],
)
def test_bad_input_exits_with_2_and_prints_no_result(cli, cells, flags, message):
    done = cli("evaluate", cells, *flags, "--json")
    assert (done.code, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("command", ["run", "recommend", "evaluate"])
def test_a_missing_file_is_named(cli, tmp_path, command):
    done = cli(command, tmp_path / "absent")
    assert done.code == 2
    assert str(tmp_path / "absent") in done.err


def test_users_text_is_neither_markup_nor_escape_codes(cli, cells):
    text = cells.read_text().replace("shade", "[/bold]:smile:").replace(",in\n", ",a\x1b[2Jb\n")
    cells.write_text(text)
    shown, refused = cli("evaluate", cells, *QUICK), cli("evaluate", cells, "--target", "[/red]\x1b[2J")
    assert "[/bold]:smile:" in shown.out
    assert "a\\x1b[2Jb" in shown.out
    assert "[/red]" in refused.err
    assert "\x1b" not in shown.out + shown.err + refused.err


def test_a_dry_run_shows_the_work_and_does_none(cli, cells, tmp_path):
    (recipe := tmp_path / "r.yaml").write_text("data: cells.csv\nsteps:\n- evaluate: {report: r.html}")
    assert "1,100 SVM fits" in cli("run", recipe, "--dry-run").out
    assert cli("run", recipe, "--dry-run", "--json").json["steps"][0].keys() == {"step", "plan"}
    assert sorted(tmp_path.iterdir()) == [cells, recipe]


NOISY_NAN = """
from kernrec_core import DistanceKernel, hookimpl
print("hello")

class Undefined(DistanceKernel):
    def of_squared_distance(self, squared):
        return squared * float("nan")

@hookimpl
def kernrec_kernels():
    return {"undefined": Undefined}
"""


def test_json_stays_strict_and_alone_with_a_failing_noisy_kernel(cli, cells, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY_NAN)
    recipe = tmp_path / "r.yaml"
    recipe.write_text("plugins: noisy.py\ndata: cells.csv\nsteps:\n- evaluate: {kernels: [undefined, rbf]}")
    [step] = cli("run", recipe, "--json").json["steps"]
    assert step["applicable"] == ["rbf"]
    assert step["kernels"]["undefined"]["auc"] is None
    assert step["kernels"]["undefined"]["failure"]
    assert "failed" in cli("run", recipe).out


def test_plugins_lists_packages_and_parameters(cli):
    rbf = cli("plugins", "--json").json["kernels"]["rbf"]
    assert (rbf["package"], rbf["parameters"]) == ("kernrec", {"width": 1.0, "gamma": None})
