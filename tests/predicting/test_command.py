"""`kernrec predict`."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from kernrec_core import AutoSVC, read_table
from kernrec_core.recipes.runner import run_recipe


@pytest.fixture
def predict(cli, beads, tmp_path):
    """Runs the command on a frame or a file's text, with a model of the beads or of the text `training`."""

    def predict(new, *flags, training=None):
        table = read_table(
            "t", content=(training or beads[0].assign(kind=beads[1]).to_csv(index=False)).encode()
        )
        AutoSVC(["rbf"]).fit(table.X, table.y).save(tmp_path / "m")
        (tmp_path / "new.csv").write_text(new if isinstance(new, str) else new.to_csv(index=False))
        return cli("predict", tmp_path / "m", tmp_path / "new.csv", *flags)

    return predict


def test_ids_are_copied_as_written_and_never_become_formulas(predict, tmp_path):
    ids = ["007", "=1+1", "{=1}", "NA", "1234567890123456789", "<r>a & b</r>"]
    new = "tag,glow,mass,kind\n" + "".join(f"{tag},0,20.10,shiny\n" for tag in ids)
    flags = "--id", "tag", "--id", "mass", "--id", "kind"
    assert predict(new, *flags).out.splitlines()[:3] == [
        "tag,mass,kind,predicted kind",
        "007,20.10,shiny,dull",
        "'=1+1,20.10,shiny,dull",
    ]
    found = predict(new, "--id", "tag", "--probabilities", "-o", tmp_path / "out.xlsx", "--json").json
    assert found["ids"] == {"tag": ids}
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == ["tag", "kind", "p(dull)", "p(shiny)"]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(tag, "s") for tag in ids]
    np.testing.assert_allclose([[cell.value for cell in row[2:]] for row in rows], found["probabilities"])


def test_figures_on_the_training_table_draw_a_warning(predict, beads):
    table = beads[0].assign(kind=beads[1])
    assert "figures here are too good" in predict(table[::-1]).err
    assert "too good" not in predict(table.assign(mass=table.mass + 0.01)).err
    assert "too good" not in predict(beads[0]).err


def test_text_that_xlsx_would_cut_short_is_refused(predict, tmp_path):
    ended = predict(f"tag,glow,mass\n{'x' * 40_000},0,20\n", "--id", "tag", "-o", tmp_path / "out.xlsx")
    assert (ended.code, "Write a CSV" in ended.err, (tmp_path / "out.xlsx").exists()) == (2, True, False)


def test_more_rows_than_a_sheet_holds_are_refused_before_they_are_predicted(predict, tmp_path):
    ended = predict("glow,mass\n" + "0,9e9\n" * 2**20, "-o", tmp_path / "out.xlsx")
    assert (ended.code, "1,048,576 rows" in ended.err, "lies far" in ended.err) == (2, True, False)


def test_a_printed_id_never_splits_its_row(predict):
    ids = ["a\x0cb", "c\x1cd", "e\nf"]
    out = predict(pd.DataFrame({"tag": ids, "glow": 0, "mass": 20}), "--id", "tag").out
    assert list(csv.reader(io.StringIO(out)))[1:] == [[tag, "dull"] for tag in (r"a\x0cb", r"c\x1cd", "e\nf")]


@pytest.mark.parametrize("least", [0.2, 0.8])
def test_a_threshold_moves_the_labels_and_not_the_probabilities(predict, least):
    training = "x,y\n" + "".join(f"{k % 3 * 4 + k % 7},{['a', '<=50K', 'c'][k % 3]}\n" for k in range(60))
    new = pd.DataFrame({"x": np.linspace(0, 14, 50)})
    plain = predict(new, "--probabilities", "--json", training=training).json
    found = predict(new, "--probabilities", "--json", "--threshold", f"<=50K={least}", training=training).json
    assert found["probabilities"] == plain["probabilities"]
    expected = [
        "<=50K" if middle >= least else "a" if a > c else "c" for middle, a, c in plain["probabilities"]
    ]
    assert found["predictions"] == expected != plain["predictions"]


@pytest.mark.parametrize(
    ("flags", "mentions"),
    [
        (["--threshold", "shinny=0.2"], "Did you mean 'shiny'"),
        (["--threshold", "0.2"], "CLASS=P"),
        (["--threshold", "shiny=20"], "--threshold"),
        (["--threshold", "shiny=0.2", "--threshold", "shiny=0.3"], "two thresholds"),
        (["--id", "tag"], "no column 'tag' (--id)"),
        (["-o", "out.parquet"], ".csv or .xlsx"),
    ],
)
def test_wrong_flags_are_refused(predict, beads, flags, mentions):
    ended = predict(beads[0], *flags)
    assert (ended.code, ended.out) == (2, "")
    assert mentions in " ".join(ended.err.split())


def test_labelled_rows_are_assessed_beside_the_baseline(predict, beads, tmp_path):
    y = np.array(["shiny"] * 8 + [*beads[1][8:36]] + [""] * 4)  # 4 wrong, and 4 with no label
    found = predict(
        beads[0].assign(kind=y), "--probabilities", "--json", "--report", tmp_path / "r.html"
    ).json
    assessment = found["assessment"]
    assert found["accuracy"] == assessment["accuracy"] == pytest.approx(32 / 36)
    assert (assessment["rows"], assessment["confusion"]) == (36, [[14, 0], [4, 18]])
    assert assessment["auc"] == pytest.approx(roc_auc_score(y[:36], np.array(found["probabilities"])[:36, 1]))
    assert "Column importance" in (tmp_path / "r.html").read_text(encoding="utf-8")
    shown = predict(beads[0].assign(kind=y))
    assert shown.out.split() == beads[1].tolist()
    assert "61.1%" in shown.err  # 22 of 36 are shiny


def test_the_report_of_unlabelled_rows_repeats_the_warnings(predict, beads, tmp_path):
    found = predict(
        beads[0].assign(mass=beads[0]["mass"] * 1000), "--report", tmp_path / "r.html", "--json"
    ).json
    assert "assessment" not in found
    assert "'mass' lies far" in found["warnings"][0]
    assert "lies far" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_labels_that_are_no_class_get_a_warning_and_no_verdict(predict, beads):
    ended = predict(beads[0].assign(kind=[f"{label}." for label in beads[1]]))
    assert "no class 'dull.', 'shiny.'" in ended.err
    assert "%" not in ended.err


def test_a_last_row_called_total_is_predicted(predict):
    training = "brand,price,y\n" + "".join(
        f"{['Total', 'Shell', 'Esso'][k % 3]},{k}.5,{k // 6}\n" for k in range(12)
    )
    assert len(predict("brand,price\nShell,1.1\nEsso,1.2\nTotal,2.1\n", training=training).out.split()) == 3


@pytest.mark.parametrize("line", [",", "", "mass,glow", "# a remark"])
def test_skipped_rows_are_said(predict, line):
    found = predict(f"mass,glow\n20,0\n{line}\n28,0\n", "--json").json
    assert found["predictions"] == ["dull", "shiny"]
    assert ["line 3" in warning for warning in found["warnings"]] == [True]


@pytest.mark.parametrize(("before", "now"), [("%", ""), ("", "%")])
def test_a_percent_sign_that_comes_or_goes_is_warned_of(predict, before, now):
    training = "share,y\n" + "".join(f"{8 * k}{before},{k // 6}\n" for k in range(12))
    assert predict(f"share\n0.5{before}\n", "--json", training=training).json["warnings"] == []
    warnings = predict(f"share\n0.5{now}\n", "--json", training=training).json["warnings"]
    assert "'share' has percent signs" in warnings[0]


@pytest.mark.parametrize("flag", ["--drop", "--target"])
@pytest.mark.parametrize("name", ["nosuch", "mass"])
def test_a_flag_that_can_have_no_effect_is_warned_of(predict, beads, flag, name):
    (warning,) = predict(beads[0], flag, name, "--json").json["warnings"]
    assert flag in warning
    assert repr(name) in warning


def test_a_libsvm_file_that_may_start_at_0_needs_the_flag(predict):
    training = "a,b,c,y\n" + "".join(f"{k % 3},{k % 2 * 5 + k % 3},{k % 5},{k % 2}\n" for k in range(30))
    new = "0 1:1 2:4\n1 1:6 2:1\n"
    assert "--zero-based" in predict(new, training=training).err
    assert predict(new, "--zero-based", training=training).out.split() == ["0", "1"]


def test_a_recipe_fits_and_predicts_a_data_set(tmp_path):
    model = str(tmp_path / "m")
    steps = [
        {"fit": {"model": model, "kernels": "rbf"}},
        {"predict": {"model": model, "threshold": {"setosa": 0}}},
    ]
    found = run_recipe({"data": {"sklearn": "iris"}, "steps": steps})[1].json
    assert found["assessment"]["recall"] == {"setosa": 1, "versicolor": 0, "virginica": 0}


def test_the_interval_respects_the_training_file_s_groups(cli, beads, tmp_path):
    rows = beads[0].assign(string=np.arange(40) // 4, kind=beads[1])
    rows.to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv", group="string")
    AutoSVC(["rbf"]).fit(table.X, table.y).save(tmp_path / "m")
    assert cli("predict", tmp_path / "m", tmp_path / "t.csv", "--json").json["assessment"]["groups"] == 10


def test_a_workbook_s_names_are_known_even_if_they_are_numbers(beads, tmp_path):
    X = beads[0].set_axis([450, 620], axis=1)
    X.iloc[:2, ::-1].to_excel(tmp_path / "new.xlsx", index=False)
    found = AutoSVC(["rbf"]).fit(X, beads[1]).read_rows(tmp_path / "new.xlsx")
    np.testing.assert_array_equal(found, X[:2])
