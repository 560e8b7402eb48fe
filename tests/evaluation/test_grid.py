"""`evaluate` with groups, and with lists of C and widths."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons

from kernrec_core import InputError, evaluate

X, y = make_moons(90, noise=0.3, random_state=0)
QUICK = {"repeats": 1, "folds": 3, "n_jobs": 1}


def test_each_cell_of_a_grid_is_what_that_setting_alone_gives():
    grid = evaluate(X, y, kernels=["linear", "rbf"], C=[10, 0.1], widths=[0.5, 2], **QUICK)
    linear, rbf = [("linear", 1, C) for C in (0.1, 10)], [("rbf", w, C) for w in (0.5, 2) for C in (0.1, 10)]
    assert grid.settings == linear + rbf
    assert grid.kernels[-1] == "rbf(width=2), C=10"
    alone = evaluate(X, y, kernels={"rbf": {"width": 2}}, C=10, **QUICK)
    np.testing.assert_allclose(grid.auc[:, -1], alone.auc[:, 0], atol=0.005)


@pytest.mark.parametrize("wrong", [{"C": []}, {"C": [1, -1]}, {"widths": ["wide"]}, {"scaling": "robust"}])
def test_a_bad_grid_is_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        evaluate(X, y, kernels="rbf", **QUICK, **wrong)


def visits():
    """Forty subjects with a random class each, seen five times."""
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(40), 5)
    rows = random.normal(size=(40, 6))[subject] + random.normal(0, 0.05, (200, 6))
    return pd.DataFrame(rows).add_prefix("x").assign(patient_id=subject), subject % 2, subject


def test_groups_take_away_what_only_recognising_a_subject_gave():
    frame, labels, subject = visits()
    leaky = evaluate(frame, labels, kernels="rbf", C=30, **QUICK)
    fair = evaluate(frame.drop(columns="patient_id"), labels, groups=subject, kernels="rbf", C=30, repeats=3)
    assert (leaky.auc.mean() > 0.95, fair.auc.mean() < 0.7) == (True, True)
    assert ("patient_id" in leaky.warnings[0], fair.warnings) == (True, [])


def test_copied_rows_draw_a_warning_and_keep_the_papers_folds():
    rows = np.repeat(np.random.default_rng(0).normal(size=(60, 8)), 3, axis=0)
    result = evaluate(rows, np.repeat(np.arange(60) % 2, 3), kernels="rbf", C=30, repeats=1)
    assert (result.auc.mean() > 0.95, "copies" in result.warnings[-1]) == (True, True)


def test_the_command_shows_a_baseline_explains_its_terms_and_plots_the_grid(cli, tmp_path):
    frame, labels, _ = visits()
    frame.assign(label=labels).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--group", "patient_id", "--kernels", "rbf", "--C", "1,10", "--widths", "0.5, 1", "--repeats", 1]
    shown = cli("evaluate", tmp_path / "t.csv", *flags, "--report", tmp_path / "r.html").out
    shown = " ".join(shown.split())  # wherever the lines break
    assert all(words in shown for words in ("split by 'patient_id'", "baseline", "With beta = 0.01"))
    assert "AUC by C and width" in (tmp_path / "r.html").read_text()
    found = cli("evaluate", tmp_path / "t.csv", *flags, "--json").json
    assert (len(found["kernels"]), found["baseline_accuracy"], found["warnings"]) == (4, 0.5, [])


def test_an_svm_that_always_gives_the_commonest_class_does_not_beat_the_baseline():
    subject = np.repeat([0, 1, 2], [10, 20, 60])
    labels = np.isin(np.arange(90), [0, 1, 2, 3, 10, 11, 30, 31, 32])
    result = evaluate(X, labels, groups=subject, kernels="rbf", C=1e-4, **QUICK)
    expected = np.mean([6 / 10, 18 / 20, 57 / 60])
    assert (result.accuracy.mean(), result.baseline_accuracy) == pytest.approx((expected, expected))


def test_a_long_list_of_applicable_settings_is_cut_short(cli, tmp_path):
    pd.DataFrame({"x": np.arange(20) % 2, "y": np.arange(20) % 2}).to_csv(tmp_path / "t.csv", index=False)
    flags = "--kernels", "linear", "--C", ",".join(map(str, range(10, 24))), "--beta", 0, "--repeats", 1
    assert cli("evaluate", tmp_path / "t.csv", *flags).out.endswith(" and 2 more\n")


def test_a_notebook_gets_a_table():
    page = evaluate(X, y, kernels=["linear", "rbf"], **QUICK)._repr_html_()
    assert (page.count("<tr>"), "commonest class" in page) == (3, True)
