"""The column of subjects."""

import pytest


def visits(subjects, name="patient"):
    return [["x", "y", name], *([k * 0.37 % 1, "ab"[k % 2], who] for k, who in enumerate(subjects))]


def test_the_group_is_as_written_and_neither_feature_nor_target(read):
    subjects = ["01", "1", "9007199254740993", "9007199254740992"] * 3
    table = read(visits(subjects), group="PATIENT", keep="patient")
    assert (table.group, table.groups.tolist()) == ("patient", subjects)
    assert (list(table.X), table.target, table.summary()["groups"]) == (["x"], "y", 4)
    assert read(visits(subjects), "y").groups is None


def test_groups_follow_the_rows_that_have_a_class(read):
    rows = visits("ppqqrr")
    rows[2][1] = ""
    assert read(rows, group="patient").groups.tolist() == list("pqqrr")


def test_rows_with_no_group_stay_together(read):
    table = read(visits([7, "7.0", "", 8, "NA", 8]), group="patient")
    assert table.groups.tolist() == ["7", "7", "", "8", "", "8"]
    assert "2 rows, first on line 4" in table.warnings[0]


@pytest.mark.parametrize(
    ("subjects", "options", "message"),
    [
        ("ppqq", {"group": "patent"}, "(--group). Did you mean 'patient'"),
        ("pppp", {"group": "patient"}, "is 'p' wherever"),
        ([""] * 4, {"group": "patient"}, "is empty"),
        ("ppqq", {"group": "y", "target": "y"}, "the group"),
        ("ppqq", {"group": ["x", "patient"]}, "one column"),
    ],
)
def test_unusable_group(refusal, subjects, options, message):
    assert message in refusal(visits(subjects), **options)


@pytest.mark.parametrize("drop", [[], ["PatientID"]])
def test_a_subject_that_is_left_out_draws_the_warning(read, drop):
    rows = visits([(k * 37) % 101 for k in [*range(40), *range(15)]], "PatientID")
    table = read(rows, "y", drop)
    assert list(table.X) == ["x"]
    assert "--group" in table.warnings[0]
    assert read(rows, "y", drop, group="PatientID").warnings == []
    assert read(visits([(k * 37) % 101 for k in range(55)], "PatientID"), "y", drop).warnings == []


def test_a_long_table_whose_sample_shows_no_repeats(read):
    assert "--group" in read(visits([f"P{k // 2}" for k in range(31_000)]), "y").warnings[0]
