"""The code that `--code` prints is run, and must answer as `KernelSVC` and `KernelSVR` do."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import StratifiedKFold, cross_val_score

from kernrec_core import KernelSVC, KernelSVR, read_table
from kernrec_core.catalog import component, component_names
from kernrec_core.registry import preset
from kernrec_plugins.snippets import SpeltOut, code_for, has_code
from kernrec_plugins.svm import Candidate

NAMES = ["1", 'it\'s "a\\b" $(x) `y`', "größe 😀", "END {0}"]
TASKS = ["classification", "regression"]
PRINTED = [
    {name: {"printed": True, "width": 5 if name == "sigmoid" else 0.5}}
    for name in ("sigmoid", "multiquadric", "circular")
]


def written(folder, task, gaps=False):
    """A table with awkward names, unlike units, a category with gaps, and a constant column."""
    random = np.random.RandomState(0)
    z, kind = random.normal(size=(120, 3)), random.choice(["a", "b", "c", ""], 120)
    signal = z[:, 0] + z[:, 1] ** 2 + (kind == "a") + 0.3 * random.normal(size=120)
    z[::9, 2] = np.nan if gaps else 0
    frame = pd.DataFrame(dict(zip(NAMES, [*(z * [1, 50, 0.1] + [0, 9, 1]).T, kind], strict=True)))
    y = signal / 1000 if task == "regression" else np.where(signal > 1, "yes", "no")
    frame.assign(constant=3, y=y).to_csv(path := folder / "table.csv", index=False)
    return path, read_table(path, task=task)


def ours(table, kernel, C=1.0, **options):
    """Its decision values or predictions."""
    if table.task == "classification":
        return KernelSVC(kernel, C, **options).fit(table.X, table.y).decision_function(table.X)
    unit = table.y.std()
    return KernelSVR(kernel, C * unit, epsilon=0.1 * unit, **options).fit(table.X, table.y).predict(table.X)


def defined(code):
    assert "kernrec" not in code
    exec(code, namespace := {})
    return namespace


def assert_agree(found, expected):
    np.testing.assert_allclose(found, expected, atol=0.01 * expected.std())


@pytest.fixture
def evaluated(cli):
    def code(path, task, language, *options):
        quick = "--repeats", 1, "--folds", 2, "--json"
        return cli("evaluate", path, "--task", task, "--code", language, *options, *quick).json["code"]

    return code


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", preset("kernels", "paper"))
def test_sklearn_has_all_eleven_kernels(name, task, tmp_path, evaluated):
    path, table = written(tmp_path, task)
    width, C = 1 if name == "linear" else 3, 0.1 if name == "sigmoid" else 2  # so that it has one optimum
    model = defined(evaluated(path, task, "sklearn", "--kernels", name, "--C", C, "--widths", width))["model"]
    X = pd.read_csv(path).drop(columns="y")
    found = getattr(model.fit(X, table.y), "decision_function", model.predict)(X)
    assert_agree(found, ours(table, name, C, width=width))


@pytest.mark.parametrize("spec", [*component_names("kernels"), *PRINTED, {"multiquadric": {"c": 2}}], ids=str)
@pytest.mark.filterwarnings("ignore:The kernel .* unscaled")
def test_each_expression_gives_the_kernels_values(spec):
    from scipy.spatial.distance import cdist

    A = np.vstack([np.random.RandomState(1).uniform(size=(20, 3)), np.zeros(3), np.ones(3)])
    kernel = Candidate.of(spec).fitted_kernel(A)
    *lines, value = kernel.expression().splitlines()
    exec("\n".join(lines), names := {"np": np, "cdist": cdist, "A": A, "B": A[15:], "d": cdist(A, A[15:])})
    np.testing.assert_allclose(eval(value, names), kernel(A, A[15:]), rtol=1e-3, atol=1e-5)


def test_a_subclass_does_not_inherit_its_parents_expression(tmp_path):
    class Changed(type(component("kernels", "laplace"))):
        def of_squared_distance(self, squared):
            return 1 / (1 + squared)

    assert not has_code(Candidate.of(Changed()), "sklearn", written(tmp_path, TASKS[0])[1])


def test_the_pasted_model_scores_what_evaluate_reported(cli, tmp_path):
    path, table = written(tmp_path, "classification", gaps=True)
    found = cli("evaluate", path, "--code", "sklearn", "--repeats", 3, "--json").json
    model, folds = defined(found["code"])["model"], StratifiedKFold(10, shuffle=True, random_state=0)
    auc = cross_val_score(model, table.X, table.y, cv=folds, scoring="roc_auc").mean()
    assert auc == pytest.approx(found["kernels"][found["applicable"][0]]["auc"], abs=0.02)


@pytest.mark.parametrize("scaling", ["range", "none"])
def test_other_scalings_are_spelt_out(scaling, tmp_path, evaluated):
    path, table = written(tmp_path, "classification")
    code = evaluated(path, table.task, "sklearn", "--kernels", "polynomial", "--scaling", scaling)
    found = defined(code)["model"].fit(table.X, table.y).decision_function(table.X)
    assert_agree(found, ours(table, "polynomial", scaling=scaling))


@pytest.mark.parametrize("largest", [1, 7])
def test_a_sparse_table_stays_sparse(largest, tmp_path, evaluated, cli):
    random = np.random.RandomState(0)
    counts = (random.uniform(size=(80, 3000)) < 0.01) * random.randint(1, largest + 1, (80, 3000))
    dump_svmlight_file(counts, np.arange(80) % 2, str(path := tmp_path / "words.libsvm"), zero_based=False)
    table = read_table(path)
    model = defined(evaluated(path, table.task, "sklearn", "--kernels", "rbf"))["model"]
    assert_agree(model.fit(table.X, table.y).decision_function(table.X), ours(table, "rbf"))
    assert "needs a dense table" in cli("evaluate", path, "--code", "r").err


@pytest.mark.skipif(not shutil.which("svm-train"), reason="needs LIBSVM's programs")
@pytest.mark.parametrize(
    ("task", "name"), [*((TASKS[1], k) for k in ("linear", "polynomial")), (TASKS[0], "rbf")]
)
def test_libsvm(task, name, tmp_path, evaluated):
    path, table = written(tmp_path, task)
    script = (
        evaluated(path, task, "libsvm", "--kernels", name) + "svm-predict encoded.libsvm encoded.model out"
    )
    with_python = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=with_python, check=True)
    expected = ours(table, name)
    assert_agree(np.loadtxt(tmp_path / "out"), expected if task == "regression" else 1.0 * (expected > 0))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with e1071")
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("name", "scaling"),
    [("linear", "standard"), ("polynomial", "range"), ("rbf", "none"), ("sigmoid", "standard")],
)
def test_r(task, name, scaling, tmp_path):
    _, table = written(tmp_path, task)
    C, epsilon = 0.1 if name == "sigmoid" else 1, 0.1 if task == "regression" else None
    candidate = Candidate(name, component("kernels", name), C, scaling, epsilon=epsilon)
    code = code_for(SpeltOut(candidate, table), "r", None)
    use = """
        X <- read.csv("table.csv", check.names = FALSE, na.strings = "", encoding = "UTF-8")
        found <- fit_svm(X, X$y)(X, decision.values = TRUE)
        decisions <- attr(found, "decision.values")
        sign <- if (identical(colnames(decisions), "no/yes")) -1 else 1
        write(if (is.factor(found)) sign * decisions else found, "out", 1)
    """
    (tmp_path / "model.R").write_text(code + use, encoding="utf-8")
    in_utf8 = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(["Rscript", "model.R"], cwd=tmp_path, env=in_utf8, capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        pytest.skip("needs R's e1071")
    assert done.returncode == 0, done.stderr
    assert_agree(np.loadtxt(tmp_path / "out"), ours(table, name, C, scaling=scaling))


def test_a_library_with_four_kernels_gets_one_of_them_and_the_user_is_told(cli, tmp_path):
    path, _ = written(tmp_path, "classification")
    advice = cli("recommend", path, "--code", "r", "--json")
    assert set(advice.json["scores"]) == set(preset("kernels", "libsvm"))
    assert f"kernel {advice.json['recommended'][0]!r}" in advice.json["code"]
    assert "Chose among linear, polynomial, rbf, sigmoid" in advice.err
    measured = cli("evaluate", path, "--kernels", "linear, laplace", "--code", "libsvm", "--repeats", 1)
    assert "cannot write laplace, so the code is for linear" in measured.err
    assert "svm-train -s 0 -t 0 -c" in measured.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "--kernels", "wave", "--code", "r"], "can write none"),
        (["evaluate", "--scaling", "whitened", "--code", "sklearn"], "standard, range, none"),
        (["evaluate", "--code", "matlab"], "sklearn"),
    ],
)
def test_what_cannot_be_written_is_refused(arguments, message, cli, tmp_path):
    done = cli(*arguments, written(tmp_path, "classification")[0])
    assert (done.code, message in done.err) == (2, True)


def test_plain_advice_states_its_settings(cli, tmp_path):
    path, table = written(tmp_path, "classification")
    variance = 3 + pd.get_dummies(table.X[NAMES[3]], dummy_na=True).var(ddof=0).sum()
    shown = " ".join(cli("recommend", path, "--kernels", "rbf").out.split())
    assert "standardised numbers" in shown and f"rbf has gamma = {1 / variance:.6g}, C = 1." in shown
