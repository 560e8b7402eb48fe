"""xlsx, Parquet and LIBSVM, as openpyxl, pandas and scikit-learn write them."""

import io
import sys
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

from kernrec_plugins.tables.formats.libsvm import LibsvmReader
from kernrec_plugins.tables.reading.source import TableFile


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    held = io.BytesIO()
    book.save(held)
    return held.getvalue()


@pytest.fixture
def typed(rows):
    return [rows[0], *([float(a), float(b), c, d] for a, b, c, d in rows[1:])]


def test_sheet_is_found_or_named(read, refusal, typed, assert_reference):
    notes = [["Author", "Ann"], ["Year", 2024], ["Place", "Kent"]]
    content = saved(workbook(Notes=notes, Trees=typed, Old=typed[:20]))
    assert_reference(read(content))
    assert "Read the sheet 'Trees', and not 'Notes', 'Old' (--sheet)." in read(content).notes
    assert len(read(content, sheet="old").y) == len(read(content, sheet=3).y) == 19
    assert "Did you mean 'Trees'" in refusal(content, sheet="Tres")


def test_table_away_from_the_corner(read, typed, assert_reference):
    rows = [["Survey"], [], *([None, None, *row] for row in typed), [], [None, None, "Total", 812.5]]
    assert_reference(read(saved(workbook(S=rows))))


def test_kinds_of_cell(read):
    rows = [
        ["seen", "ok", "ratio", "mixed", "class"],
        [date(1970, 1, 3), True, "#DIV/0!", 1.234, 1],
        [datetime(1970, 1, 2, 6), False, 0.5, "2,5", 2.0],
        ["1970-01-05", True, "0.25", 3, "01"],
    ]
    table = read(saved(workbook(S=rows)))
    assert table.X.drop(columns="ratio").to_dict("list") == {
        "seen": [2, 1.25, 4],
        "ok": ["TRUE", "FALSE", "TRUE"],
        "mixed": [1.234, 2.5, 3],
    }
    np.testing.assert_equal(table.X["ratio"].to_numpy(), [np.nan, 0.5, 0.25])
    assert table.y.tolist() == ["1", "2", "01"]


def test_durations_in_a_workbook(read):
    rows = [["wait", "y"], [timedelta(hours=42), "a"], [timedelta(hours=6), "b"], ["12:00:00", "a"]]
    assert read(saved(workbook(S=rows))).X["wait"].tolist() == [1.75, 0.25, 0.5]


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_formulas_that_were_never_calculated_are_missing(read, engine):
    frame = pd.DataFrame({"a": [1.5, 2.5, 3.5], "twice": [3, "=2*B3", "=2*B4"], "y": list("pqp")})
    frame.to_excel(held := io.BytesIO(), index=False, engine=engine, startcol=1)
    table = read(held.getvalue())
    np.testing.assert_equal(table.X["twice"].to_numpy(), [3, np.nan, np.nan])
    assert ["'twice' has formulas that were never calculated" in text for text in table.warnings] == [True]


def test_formulas_with_results_may_be_zero_and_a_total_needs_none(read):
    with xlsxwriter.Workbook(held := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate([["n", "a", "y"], [7, 0, "p"], [7, 1, "q"], ["Total", None]]):
            sheet.write_row(k, 0, row)
        sheet.write_formula("A2", "=2*B2", value=0)
        sheet.write_formula("A3", "=2*B3", value=2)
        sheet.write_formula("B4", "=SUM(B2:B3)")
    table = read(held.getvalue())
    assert (table.X.to_dict("list"), table.warnings) == ({"n": [0, 2], "a": [0, 1]}, [])


def test_class_merged_over_its_rows(read):
    book = workbook(S=[["x", "class"], [1.5, "a"], [2.5], [3.5, "b"], [4.5]])
    for cells in ("B2:B3", "B4:B5"):
        book["S"].merge_cells(cells)
    assert read(saved(book)).y.tolist() == ["a", "a", "b", "b"]


def test_faulty_workbooks(refusal, typed):
    assert "empty" in refusal(saved(workbook(S=[])))
    assert "cut short" in refusal(saved(workbook(S=typed))[:2000])
    typed[7][1] = "inf"
    book = workbook(S=typed)
    assert "row 8 of sheet 'S', column 'mass'" in refusal(saved(book))
    book["S"]["XFD1048576"] = 1
    assert "the limit" in refusal(saved(book))


def test_parquet(read, typed, assert_reference):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(typed[1:], columns=typed[0], index=np.arange(45) ** 2)
    assert_reference(read(frame.to_parquet(row_group_size=10)))


def test_parquet_types(read, refusal):
    pytest.importorskip("pyarrow")
    columns = {
        "count": pd.array([1, None, 3], dtype="Int64"),
        "grade": pd.Categorical(["1", "2", "1"], categories=["0", "1", "2"]),
        "ok": [True, False, True],
        "day": [date(1970, 1, 2), date(1970, 1, 3), None],
        "when": pd.to_datetime(["1970-01-01 13:00+01:00"] * 3),
        "tags": [[1], [], [2]],
        "y": [0.0, 1.0, 1.0],
    }
    content = pd.DataFrame(columns).to_parquet()
    table = read(content)
    assert table.X.iloc[0].tolist() == [1, "1", "True", 1, 0.5]
    assert (table.y.tolist(), table.summary()["missing_cells"]) == (["0", "1", "1"], 2)
    assert "cut short" in refusal(content[:-20])


def test_parquet_names_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in refusal(b"PAR1\0\0")


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(read, zero_based):
    X = np.random.default_rng(0).normal(size=(40, 6)).round(3).clip(0)
    X[:, 2], X[0] = 0, 0
    y, held = np.arange(40) % 3, io.BytesIO()
    dump_svmlight_file(X, y, held, zero_based=zero_based, comment="a note", query_id=y)
    table = read(held.getvalue(), name="heart_scale")
    np.testing.assert_allclose(table.X, X, rtol=1e-15)
    assert table.y.tolist() == list(map(str, y))


def test_libsvm_labels_and_huge_indices(read):
    table = read("+1 1:2 # first\n-1 4000000000:1\n1 1:3\n")
    assert table.y.tolist() == ["+1", "-1", "+1"]
    assert table.X.to_dict("list") == {"x1": [2, 0, 3], "x4000000000": [0, 1, 0]}


@pytest.mark.parametrize("line", ["1 2:", "1 2:x", "1 2:1 2:1", "1 -2:1", "1 7", "1,2 2:1", "1 2:inf"])
def test_libsvm_fault(refusal, line):
    assert "line 3" in refusal(f"1 1:2\n0 2:1\n{line}\n")


def test_libsvm_labels_are_numbers(read):
    assert read("+1 1:2\n-1 1:1\n1.0 1:3\n-1e0 1:4\n").y.tolist() == ["+1", "-1", "+1", "-1"]


@pytest.mark.parametrize("shift", range(14))
def test_libsvm_with_lines_longer_than_the_opening(shift):
    pairs = " ".join(f"{j}:-1.2e-05" for j in range(1, 7130))
    source = TableFile("leu", f"1{' ' * shift} {pairs}\n".encode() * 2)
    assert LibsvmReader().recognises(source)


@pytest.mark.parametrize("form", ["libsvm", "arff"])
def test_a_sparse_file_costs_only_its_filled_cells(read, form):
    n_rows, width = 20_000, 7000  # more cells than a dense table may have
    if form == "libsvm":
        content = "".join(f"{k % 2} {k % width + 1}:{k}\n" for k in range(n_rows))
    else:
        content = "@relation r\n" + "".join(f"@attribute a{j} real\n" for j in range(width))
        content += "@attribute y {0,1}\n@data\n"
        content += "".join(f"{{{k % width} {k}, {width} {k % 2}}}\n" for k in range(n_rows))
    table = read(content)
    assert (table.X.shape, len(table.summary()["numeric"])) == ((n_rows, width), width)
    assert (table.X.indices.tolist(), table.X.data.tolist()) == (
        [k % width for k in range(n_rows)],
        list(range(n_rows)),
    )
    assert table.y.tolist() == ["0", "1"] * (n_rows // 2)


@pytest.mark.parametrize("name", ["sheet.xls", "sheet.ods"])
def test_other_workbooks(read, samples, assert_reference, name):
    assert_reference(read((samples / name).read_bytes()))


def test_a_far_cell_on_another_sheet(read, refusal, typed, assert_reference):
    book = workbook(Scratch=[[1, 2]], Trees=typed)
    book["Scratch"]["XFD1048576"] = 1
    assert_reference(read(saved(book), sheet="Trees"))
    assert "'Scratch' reaches row 1,048,576" in refusal(saved(book))


def test_parquet_extension_types(read):
    pa = pytest.importorskip("pyarrow", minversion="19")
    from pyarrow.parquet import write_table

    columns = {
        "key": pa.array([bytes([k]) * 16 for k in (1, 2, 1)], pa.uuid()),
        "doc": pa.array(["{}", "[1]", None], pa.json_()),
        "y": [0, 1, 1],
        "image": pa.FixedShapeTensorArray.from_numpy_ndarray(np.zeros((3, 2, 2))),
    }
    write_table(pa.table(columns), held := io.BytesIO())
    table = read(held.getvalue())
    assert (table.X["key"].nunique(), table.X["doc"][1], table.y.tolist()) == (2, "[1]", ["0", "1", "1"])
    assert table.X["key"][1] == "02020202-0202-0202-0202-020202020202"
    assert "Left out 'image': lists or records (--keep)." in table.notes
    assert list(read(held.getvalue(), drop=["image", "key"]).X) == ["doc"]


def test_a_far_cell_in_an_ods_file(refusal):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w") as archive:
        for part in ("mimetype", "META-INF/manifest.xml"):
            archive.writestr(part, "")
        archive.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="9000"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="5000"/>'
            '<table:table-cell office:value-type="float"/>',
        )
    assert "row 9,001 and column 5,001" in refusal(held.getvalue())
