"""Layouts and cells that are easily misread, and the note that each guess must leave."""

from datetime import date

import pytest

from kernrec_core import read_table


def says(table, *parts):
    return any(all(part in note for part in parts) for note in table.notes)


def test_orange(samples):
    table = read_table(samples / "beads.tab")
    assert (table.summary()["classes"], list(table.X)) == ({"dull": 20, "shiny": 20}, ["mass", "glow"])


@pytest.mark.parametrize("kinds", ["discrete\tcontinuous\tc\td", "oak elm ash\tc\tc\tstring"])
def test_orange_roles(read, rows, kinds):
    body = "".join(f"{d}\t{a}\t{b}\t{c}\n" for a, b, c, d in rows[1:])
    content = f"kind\tlength\tmass\tsite\n{kinds}\nclass\t\tignore\tmeta\n{body}"
    table = read(content)
    assert (list(table.X), table.y.tolist()) == (["length"], [row[3] for row in rows[1:]])
    assert says(table, "'site'", "meta", "--keep")
    assert list(read(content, keep="site").X) == ["length", "site"]
    assert len(read(f"kind\tlength\tmass\tsite\n{kinds}\n\t\t\t\n{body}").y) == 45


def test_letters_are_not_orange_types(read):
    assert len(read([["p", "q", "y"], *([*row] for row in ["dsc", "ccm", "tsc", "dtm"] * 5)]).y) == 20


def test_ticked_boxes(samples):
    table = read_table(samples / "ticks.csv")
    assert "1,3" in table.X["tools"].tolist()
    assert says(table, "'tools'", "--numeric")
    assert table.layout["decimal"] is None


@pytest.mark.parametrize(("other", "last"), [("0.5", "2"), ("7", "1,2,3")])
@pytest.mark.parametrize("late", [0, 200])
def test_lists_anywhere(read, other, last, late):
    cells = ["1", "2"] * late + ["3,1", "2"] * 4 + [last]
    table = read("a\tb\ty\n" + "".join(f"{other}\t{cell}\t{k % 2}\n" for k, cell in enumerate(cells)))
    assert table.X["b"].tolist() == cells


def test_the_first_column_has_no_name(read, samples):
    table = read_table(samples / "short_header.csv", 1)
    assert (len(table.y), list(table.X)) == (40, ["mass", "glow"])
    assert says(table, "first column")
    assert list(read("a b\n" + "0 1 2\n1 5 3\n0 7 7\n" * 3, 1).X) == ["a", "b"]


@pytest.mark.parametrize(
    ("cells", "word", "flag"),
    [
        (["Europe", "NA", "Asia"], "'NA'", "--categorical"),
        (["EU", "NA", "APAC"], "'NA'", "--missing"),
        ([1.5, "-", 3], "'-'", "--categorical"),
        ([1.5, 3] * 200 + ["unknown"], "'unknown'", "--categorical"),
    ],
)
def test_a_doubtful_missing_value_is_noted(read, cells, word, flag):
    assert says(read([["v", "y"], *([cell, k % 2] for k, cell in enumerate(cells * 4))]), "'v'", word, flag)


def test_numbers_taken_for_names_are_noted(read):
    assert says(read([[2021, 2022, "class"], *([k / 7, k / 3, k % 2] for k in range(20))]), "--header 0")


def test_dates_that_only_a_leading_year_explains():
    rows = "".join(f"{90 + k % 9}/{k % 12 + 1:02}/{k % 28 + 1:02},{k % 2}\n" for k in range(40))
    table = read_table("t.csv", content=f"day,y\n{rows}".encode())
    assert table.X["day"][1] == (date(1991, 2, 2) - date(1970, 1, 1)).days
    assert says(table, "read as ymd")


@pytest.mark.parametrize(
    ("name", "warns"),
    [
        *((name, True) for name in ("patient", "animal", "DonorID", "patient_id_hash", "user_key")),
        *((name, True) for name in ("patient_mrn", "pat_no", "study_subject", "customer_email")),
        *((name, False) for name in ("household_size", "patient_age", "area_id")),
    ],
)
def test_dropping_a_subject_does_not_silence_the_warning(name, warns):
    rows = "".join(f"{k // 4},{k * 0.37 % 1},{k % 2}\n" for k in range(80))
    table = read_table("t.csv", drop=[name], content=f"{name},x,y\n{rows}".encode())
    assert any("--group" in warning for warning in table.warnings) == warns
