import numpy as np
import pytest

from kernrec_core import InputError, read_table


def labelled(labels):
    return [["x", "y"], *([k * 0.37 % 1, label] for k, label in enumerate(labels))]


@pytest.mark.parametrize(
    "classes",
    [
        ["NA", "None", "01"],
        ["01", "1", "001"],
        ["-1", "+1"],
        ["TRUE", "FALSE"],
        ["0.0", "1.0"],
        ["0.5", "1.5"],
        ["-", "+"],
        ["2024-01-01", "2024-02-01"],
        ["total", "average"],
        ["[red]a", "=1+1", "<b>"],
        [str(k) for k in range(48)],
        [str(100 + 7 * k) for k in range(30)],
    ],
)
def test_labels_stay_as_written(read, classes):
    assert read(labelled(classes * 6)).y.tolist() == classes * 6


def test_na_among_numbered_classes_is_a_missing_value(read):
    content = labelled([0, 1, "NA"] * 5)
    assert read(content).summary()["classes"] == {"0": 5, "1": 5}
    assert len(read(content, categorical="y").y) == 15


def test_one_and_one_point_zero_are_one_class(read):
    assert read(labelled([0, 1, "1.0"] * 5)).summary()["classes"] == {"0": 5, "1": 10}


def test_labels_that_differ_in_case_are_kept_and_reported(read):
    table = read(labelled(["yes", "no"] * 5 + ["Yes"]))
    assert table.summary()["classes"] == {"yes": 5, "no": 5, "Yes": 1}
    assert "'yes', 'Yes' (line 12)" in table.warnings[0]


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).normal(size=50).round(1),
        np.random.default_rng(0).integers(18, 66, size=45),
        np.random.default_rng(0).integers(18, 66, size=2000),
        np.random.default_rng(0).integers(0, 1000, size=400),
    ],
)
def test_measurement_is_refused_unless_called_categorical(read, refusal, values):
    assert "'y' is continuous" in refusal(labelled(values))
    assert len(read(labelled(values), categorical="y").y) == len(values)


def test_too_many_classes(refusal):
    assert "limit is 500" in refusal(labelled([f"c{k % 501}" for k in range(1503)]))


def test_choosing_the_target(read, rows):
    assert read(rows, "SITE ").target == read(rows, 3).target == read(rows, drop="kind").target == "site"


def test_an_empty_last_column_is_not_passed_over(refusal, rows):
    assert "'verdict' is empty" in refusal([[*rows[0], "verdict"], *([*row, ""] for row in rows[1:])])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": ["mas"]}, "no column 'mas' (--drop). Did you mean 'mass'?"),
        ({"keep": ["sight"]}, "(--keep)"),
        ({"target": "kind", "drop": "kind"}, "both the target and dropped"),
        ({"drop": ["length", "mass", "site"]}, "no column left"),
        ({"numeric": "mass", "categorical": "mass"}, "both"),
        ({"delimeter": ";"}, "Did you mean 'delimiter'?"),
        ({"delimiter": "::"}, "one character"),
        ({"decimal": "x"}, "'point' or 'comma'"),
        ({"encoding": "utf-9"}, "'utf-8'"),
        ({"encoding": "hex"}, "no text encoding"),
        ({"header": -1}, "at least 0"),
        ({"header": 99}, "--header"),
        ({"format": "arf"}, "'arff'"),
    ],
)
def test_bad_option(refusal, rows, options, message):
    assert message in refusal(rows, **options)


def test_missing_file_and_folder(samples):
    with pytest.raises(InputError, match=r"no such file\. Did you mean 'clean\.csv'"):
        read_table(samples / "claen.csv")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(samples)


@pytest.mark.parametrize("flag", ["--target", "--group"])
def test_a_flag_for_one_column_is_not_repeated(cli, samples, flag):
    ended = cli("evaluate", samples / "clean.csv", flag, "kind", flag, "site")
    assert ended.code == 2
    assert f"{flag} takes one column" in ended.err


def test_a_numeric_target_is_read_as_floats_without_the_rows_that_lack_it(read):
    table = read(labelled([3, "", 1.5, "NA", -2]), task="regression")
    assert (table.task, table.y.dtype, table.y.tolist()) == ("regression", float, [3, 1.5, -2])
    assert table.X["x"].tolist() == [0, 2 * 0.37 % 1, 4 * 0.37 % 1]
    assert "Left out 2 rows with no target, first on line 3." in table.notes
    assert table.summary()["range"] == [-2, 3]


def test_a_numeric_target_may_be_written_as_people_write_numbers(read):
    assert read("x;y\n1;1.200,50 €\n3;7,25 €\n", task="regression").y.tolist() == [1200.5, 7.25]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["low", "high"] * 3, {}, "holds 'low', 'high', but a regression needs numbers"),
        (["2024-01-01", "2024-02-01"], {}, "holds dates"),
        (["", ""], {"target": "y"}, "is empty"),
        ([1, 2], {"categorical": "y"}, "is --categorical"),
        ([1, "inf"], {}, "infinite"),
    ],
)
def test_a_regression_refuses_a_target_that_is_no_number(refusal, values, options, message):
    assert message in refusal(labelled(values), task="regression", **options)


def test_the_task_follows_the_target_unless_it_is_given(read):
    measured, graded = labelled([*(k / 7 for k in range(30)), ""]), labelled([0] * 20 + [1, 2, 3, 4] * 3)
    table = read(measured, task="auto")
    assert table.y.tolist() == [k / 7 for k in range(30)]
    assert [note[:26] for note in table.notes[1:]] == [
        "The target 'y' is continuo",
        "Left out 1 row with no tar",
    ]
    assert len(read(measured, task="classification").summary()["classes"]) == 30
    assert (table := read(graded, task="auto")).task == "classification"
    assert "--task regression" in table.notes[-1]
    assert "--task regression" not in read(graded, task="classification").notes[-1]
