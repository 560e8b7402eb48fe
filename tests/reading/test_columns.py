"""What a column's cells are taken to mean."""

import math
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from kernrec_plugins.tables.reading.dates import all_days
from kernrec_plugins.tables.reading.numbers import number


@pytest.fixture
def with_column(rows):
    """The reference table with one more column, whose cells repeat as needed, after the first."""

    def build(name, cells, delimiter=","):
        cells = [name, *(list(cells) * 45)[:45]]
        lines = [[row[2], f'"{cell}"', row[3]] for row, cell in zip(rows, cells, strict=True)]
        return "".join(delimiter.join(line) + "\n" for line in lines)

    return build


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "987", "12,000"], [1234.5, 987, 12000]),
        (["1.234,5", "987", "12.000"], [1234.5, 987, 12000]),
        (["1\u202f234,5", "12 000", "0,125"], [1234.5, 12000, 0.125]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1,234", "987"], [1234, 987]),
        (["\u22125", "(4.5)", "3-", "\uff11\uff12", "1.0D+02"], [-5, -4.5, -3, 12, 100]),
        (["$1,200.50", "-$3", "$(4)", "5 €"], [1200.5, -3, -4, 5]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["1", "9" * 30], [1, 1e30]),
        (["1e300", "-1E-300"], [1e300, -1e-300]),
        ([f"{k}.5 kg" for k in range(20)], [k + 0.5 for k in range(20)]),
    ],
)
def test_numbers(read, with_column, cells, values):
    assert read(with_column("v", cells)).X["v"][: len(values)].tolist() == values


@pytest.mark.parametrize("text", ["1_000", "1,23,4", "1.2.3", "10-20", "--5", "(5", "0x1F", "5e", "1 2"])
def test_not_numbers(text):
    assert math.isnan(number(text, "."))
    assert math.isnan(number(text, ","))


@pytest.mark.parametrize(("delimiter", "cell"), [(";", "1.234"), ("\t", "1,234")])
def test_ambiguous_mark_needs_the_flag(read, refusal, with_column, delimiter, cell):
    content = with_column("v", ["987", cell], delimiter)
    assert all(part in refusal(content) for part in ("line 3", "'v'", cell, "--decimal"))
    assert {read(content, decimal=mark).X["v"][1] for mark in ("point", "comma")} == {1.234, 1234}


@pytest.mark.parametrize(("other", "value"), [("0,5", 1234), ("0.5", 1.234)])
def test_other_columns_settle_the_mark(read, other, value):
    assert read(f"a;b;y\n1.234;{other};x\n987;2;z\n").X["a"][0] == value


def test_the_mark_may_show_only_late_in_a_file(read):
    table = read("a;b;y\n" + "5;2;x\n7;3;z\n" * 200 + "1.234;0,5;x\n")
    assert table.X.iloc[-1].tolist() == [1234, 0.5]


def test_a_wrong_decimal_flag_is_refused(refusal, rows):
    assert "line 2, column 'length': '5.35' does not fit --decimal comma" in refusal(rows, decimal="comma")


@pytest.mark.parametrize(
    "spelling", ["", "?", "NA", "n/a", "Null", "None", "-", ".", "#DIV/0!", "#N/A", " nan "]
)
def test_missing_values_among_numbers(read, rows, spelling):
    rows[4][0] = rows[9][1] = spelling
    table = read(rows)
    assert (len(table.y), table.summary()["missing_cells"], table.warnings) == (45, 2, [])


def test_own_spelling_of_a_missing_value(read, with_column):
    assert read(with_column("v", ["-999.0", 1, 2]), missing=-999).summary()["missing_cells"] == 15
    assert read(with_column("v", ["inf", 1, 2]), missing="inf").summary()["missing_cells"] == 15


def test_missing_values_among_words(read, with_column):
    assert set(read(with_column("v", ["None", "NA", "mild", "?"])).X["v"].dropna()) == {"None", "mild"}
    assert set(read(with_column("v", ["EU", "NA", "APAC"])).X["v"]) == {"EU", "NA", "APAC"}


def test_stray_word_is_reported_with_its_line(read, rows, caplog):
    rows[30][1] = "broken"
    table = read(rows)
    assert np.flatnonzero(table.X["mass"].isna()).tolist() == [29]
    assert "'mass', line 31: 'broken'" in table.warnings[0]
    assert caplog.messages == table.warnings
    assert "mass" in read(rows, categorical="mass").summary()["categorical"]


def test_numbered_categories_with_a_word_stay_categories(read, with_column):
    content = with_column("doors", [2, 3, 4, "5more"])
    assert read(content).X["doors"].nunique() == 4
    assert read(content, numeric="doors").summary()["missing_cells"] == 11


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999"])
def test_infinity_is_refused_unless_dropped(read, refusal, rows, cell):
    rows[5][1] = cell
    assert "line 6, column 'mass'" in refusal(rows)
    assert list(read(rows, drop="mass").X) == ["length", "site"]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y"],
)
def test_dates_become_days(read, with_column, form):
    numbers = [19_700 + 11 * k for k in range(45)]
    content = with_column("seen", [(date(1970, 1, 1) + timedelta(n)).strftime(form) for n in numbers])
    assert read(content).X["seen"].tolist() == numbers


def test_times_and_zones():
    texts = ["1970-01-02T06:00:00Z", "1970-01-02 08:00+02:00", "1/2/1970 6:00 AM", "2 Jan 1970 06:00:00.0"]
    assert all_days(texts, "mdy").tolist() == [1.25] * 4
    assert all_days(texts * 300, "mdy").tolist() == [1.25] * 1200
    assert all_days(["6:00 pm"], "mdy").tolist() == [0.75]


def test_ambiguous_dates_need_the_flag(read, refusal, with_column):
    content = with_column("seen", ["01/01/1970", "01/02/1970"])
    assert all(part in refusal(content) for part in ("line 3", "01/02/1970", "--date-order"))
    assert [read(content, date_order=order).X["seen"][1] for order in ("dmy", "mdy")] == [31, 1]
    assert "opposite order" in refusal(with_column("seen", ["13/01/2024", "01/13/2024"]))


@pytest.mark.parametrize("cells", [["1.2.3", "1.10.2"], ["10-19", "20-29"], ["may", "june"], ["1/2", "3/4"]])
def test_not_dates(read, with_column, cells):
    assert "v" in read(with_column("v", cells)).summary()["categorical"]


SECONDS = [145_012, 59, 86_400, 3 * 86_400 + 1, 500_000]


@pytest.mark.parametrize(
    ("write", "seconds"),
    [
        (lambda s: f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}", SECONDS),
        (lambda s: str(pd.Timedelta(seconds=s)), [*SECONDS, -3600, 0.25]),
        (lambda s: str(timedelta(seconds=s)), [*SECONDS, -3600, 0.25]),
        (lambda s: pd.Timedelta(seconds=s).isoformat(), SECONDS),
        (lambda s: f"{s // 86_400} days", [0, 86_400, -172_800, 864_000]),
        (lambda s: f"{s // 60:.0f}:{s % 60:05.2f}", [83.45, 3599.5]),
    ],
)
def test_durations_become_days(read, with_column, write, seconds):
    table = read(with_column("v", map(write, seconds)))
    np.testing.assert_allclose(table.X["v"][: len(seconds)] * 86_400, seconds, atol=1e-6)
    assert table.warnings == []


@pytest.mark.parametrize(
    ("cells", "mentions"),
    [
        (["23:16", "1:05:10"], "'23:16' was read as hours and minutes"),
        (["12:40", "45:10"], "'12:40' was read as hours and minutes"),
        (["31/01/75", "31/01/67"], "'31/01/67' has a two-digit year, read as 2067"),
        (["$900", "¥900"], "amounts in '$', '¥'"),
        (["US$ 9", "A$ 9"], "amounts in 'US$', 'A$'"),
        (["9 €", "9 \uffe1"], "amounts in '€', '£'"),
        (["5%", "7"], "percent sign"),
        (["1,4", "1,10", "4", "10"], "If they are lists, give --categorical"),
    ],
)
def test_an_ambiguous_column_draws_one_warning(read, with_column, cells, mentions):
    (warning,) = read(with_column("v", cells)).warnings
    assert "'v'" in warning
    assert mentions in warning
    assert read(with_column("v", cells), categorical="v").warnings == []


@pytest.mark.parametrize(
    "cells", [["08:30", "24:00"], ["31/01/75", "31/01/15"], ["2067-01-31"], ["$9", "9", "$(4)"], ["5%", "0"]]
)
def test_their_plain_neighbours_draw_none(read, with_column, cells):
    assert read(with_column("v", cells)).warnings == []


@pytest.mark.parametrize(
    ("delimiter", "other", "cell", "is_doubted"),
    [
        ("\t", "7", "1,4", True),
        ("\t", "0,25", "1,4", False),
        (";", "7", "1,4", False),
        (";", "7", "1,10", True),
    ],
)
def test_lists_are_doubted_unless_the_file_has_decimal_commas(read, delimiter, other, cell, is_doubted):
    lines = [["a", "v", "y"], *([other, [cell, "4", "2,3"][k % 3], "pq"[k % 2]] for k in range(12))]
    table = read("".join(delimiter.join(line) + "\n" for line in lines))
    assert (bool(table.warnings), table.X["v"][2]) == (is_doubted, 2.3)


def test_a_bound_among_measurements_is_its_number(read, with_column):
    table = read(with_column("v", [">20", "<1", "<= 0.5", "≥30", *range(2, 16)]))
    assert (table.X["v"][:5].tolist(), table.warnings) == ([20, 1, 0.5, 30, 2], [])
    assert any("'v'" in note and "'>20'" in note for note in table.notes)
    for cells in ["<20", "20", "30", ">30"], [f"<{k}" for k in range(15)]:
        assert read(with_column("v", cells)).X["v"][: len(cells)].tolist() == cells


SCATTERED = [1000 + (k * 37) % 101 for k in range(45)]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(1, 46), "row numbers"),
        ("PatientID", SCATTERED, "identifiers"),
        ("name", [f"S-{k}" for k in SCATTERED], "identifiers"),
        ("blank", [""], "no values"),
    ],
)
def test_left_out_with_a_note(read, with_column, name, cells, reason):
    content = with_column(name, cells)
    assert f"Left out {name!r}: {reason} (--keep)." in read(content).notes
    assert name not in read(content).X
    assert name in read(content, keep=name).X
    assert name in read(content, guess=False).X


@pytest.mark.parametrize(
    ("name", "cells"),
    [("income", SCATTERED), ("acid", SCATTERED), ("year", range(1950, 1995)), ("StoreID", [1, 2, 7])],
)
def test_features_that_resemble_identifiers_stay(read, with_column, name, cells):
    assert name in read(with_column(name, cells)).X


def test_copy_of_the_target_gets_a_warning(read, rows, with_column):
    codes = [len(row[3]) + (row[3] == "oak") for row in rows[1:]]
    assert "'code' copies the target" in read(with_column("code", codes)).warnings[0]
    assert read(with_column("code", sorted(codes))).warnings == []


def test_long_table_is_screened_like_a_short_one(read):
    lines = (f"S{k},{k}.5 €,{k},p{k % 2000},{k % 2 if k % 50 else ''}\n" for k in range(1, 31_000))
    table = read("name,cost,n,plot,y\n" + "".join(lines))
    assert (table.summary()["numeric"], table.summary()["categorical"]) == (["cost"], ["plot"])
    assert "Left out 'name': identifiers (--keep)." in table.notes


def test_the_frame_can_be_changed(read, rows):
    X = read(rows).X
    X.loc[0, "mass"] = 1.0
    assert X["mass"][0] == 1
