"""One table, saved in many ways, must give the same cells."""

import bz2
import gzip
import io
import lzma
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest


def join(rows, delimiter=",", end="\n", cell=str):
    return "".join(delimiter.join(map(cell, row)) + end for row in rows)


def european(cell):
    return cell.replace(".", ",")


def zipped(**members):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return held.getvalue()


FORMS = {
    "semicolons": lambda r: join(r, ";"),
    "tabs": lambda r: join(r, "\t"),
    "pipes": lambda r: join(r, "|"),
    "spaces": lambda r: join(r, " "),
    "aligned": lambda r: join(r, "", cell="{:>9}".format),
    "aligned with tabs": lambda r: join(r[:1], "\t") + join(r[1:], "\t\t"),
    "padded": lambda r: join(r, cell=" {:<8}".format),
    "quoted": lambda r: join(r, cell='"{}"'.format),
    "quoted and padded": lambda r: join(r, " , ", cell='"{}"'.format),
    "single quotes": lambda r: join(r, cell="'{}'".format),
    "comma and semicolons": lambda r: join(r, ";", cell=european),
    "comma and tabs": lambda r: join(r, "\t", cell=european),
    "comma and spaces": lambda r: join(r, " ", cell=european),
    "comma in quotes": lambda r: join(r, cell=lambda c: f'"{european(c)}"'),
    "crlf": lambda r: join(r, end="\r\n"),
    "cr": lambda r: join(r, end="\r"),
    "cr cr lf": lambda r: join(r, end="\r\r\n"),
    "double spaced": lambda r: join(r, end="\n\n"),
    "no last line end": lambda r: join(r)[:-1],
    "dos end mark": lambda r: join(r) + "\x1a",
    "sep line": lambda r: "sep=:\r\n" + join(r, ":"),
    "title": lambda r: "Field survey\n\n" + join(r),
    "title with commas": lambda r: "Survey, spring 2024\n" + join(r),
    "title of many commas": lambda r: "Oak, ash, elm, yew, fir, and others\n" + join(r),
    "title over semicolons": lambda r: "Survey, spring\nSite, date\n" + join(r, ";", cell=european),
    "title over spaces": lambda r: "Field survey\n" + join(r, " "),
    "long title": lambda r: "".join(f"key{k}: value\n" for k in range(70)) + join(r, ";"),
    "long comments": lambda r: "# key, value\n" * 300 + join(r),
    "lines in quotes": lambda r: "".join(f'"{line}"\n' for line in join(r).splitlines()),
    "export details": lambda r: "Exported,2024-01-05,,\nRows,45,,\n,,,\n" + join(r),
    "comments": lambda r: '# a, b, c, d\n# 5" tall\n' + join(r[:9]) + "# a, b, c, d\n" + join(r[9:]),
    "trailing columns": lambda r: join(r, end=",,,\n"),
    "trailing delimiter in data": lambda r: join(r[:1]) + join(r[1:], end=",\n"),
    "leading column": lambda r: join([["", *row] for row in r]),
    "empty rows": lambda r: join(r[:9]) + ",,,\n   \n" + join(r[9:]) + ",,,\n,,,\n\n",
    "footer": lambda r: join(r) + "\nSource: the forestry office, 2024\n",
    "totals": lambda r: join(r) + "Total,270.1,,\n",
    "markdown": lambda r: join([["", *row, ""] for row in [r[0], ["---"] * 4, *r[1:]]], "|"),
    "code fence": lambda r: "```csv\n" + join(r) + "```\n",
    "bom": lambda r: join(r).encode("utf-8-sig"),
    "utf-16 big-endian": lambda r: b"\xfe\xff" + join(r).encode("utf-16-be"),
    "utf-16 with no mark": lambda r: join(r).encode("utf-16-le"),
    "utf-32": lambda r: join(r).encode("utf-32"),
    "cp1252": lambda r: join(r).encode("cp1252"),
    "decomposed accents": lambda r: unicodedata.normalize("NFD", join(r)),
    "gzip": lambda r: gzip.compress(join(r).encode()),
    "bzip2": lambda r: bz2.compress(join(r).encode()),
    "xz": lambda r: lzma.compress(join(r).encode()),
    "zip": lambda r: zipped(table=join(r)),
}
FORMS_WITH_NAMES = {
    "units": lambda r: join([r[0], ["cm", "kg", "", ""], *r[1:]]),
    "no units": lambda r: join([r[0], ["-"] * 4, *r[1:]]),
    "group names": lambda r: join([["Size", "", "Origin", ""], *r]),
    "header repeated": lambda r: join([*r[:20], r[0], *r[20:]]),
    "numpy.savetxt": lambda r: "# " + join(r),
    "numpy.savetxt with spaces": lambda r: "# " + join(r, " "),
    "R write.table": lambda r: join([r[0], *([k, *row] for k, row in enumerate(r[1:], 1))], " "),
    "pandas index twice": lambda r: join(
        [["", "Unnamed: 0", *r[0]], *([k, 3 * k, *row] for k, row in enumerate(r[1:]))]
    ),
    "DataFrame.to_string": lambda r: pd.DataFrame(r[1:], columns=r[0]).to_string(),
    "remark in the margin": lambda r: (
        join([*r[:5]], end=",\n") + join([[*r[5], "check this"]]) + join(r[6:], end=",\n")
    ),
}


@pytest.mark.parametrize("form", FORMS | FORMS_WITH_NAMES)
def test_form(read, rows, assert_reference, form):
    assert_reference(read((FORMS | FORMS_WITH_NAMES)[form](rows)))


@pytest.mark.parametrize("form", [form for form in FORMS if "title" not in form])
def test_form_without_names(read, rows, assert_reference, form):
    table = read(FORMS[form](rows[1:]))
    assert_reference(table, named=False)
    assert any("--header" in note for note in table.notes)


@pytest.mark.parametrize(
    "names", [[0, 1, 2, "kind"], [0, 1, 2, 3], [400, 410, 420, "group"], [2021, 2022, 2023, "class"]]
)
def test_numbers_as_names(read, names):
    values = np.random.default_rng(0).normal(size=(30, 3)).round(2)
    table = read([names, *([*row, k % 2] for k, row in enumerate(values))])
    assert list(table.X.columns) == list(map(str, names[:3]))
    assert len(table.y) == 30


@pytest.mark.parametrize("width", [4, 100])
@pytest.mark.parametrize("index", [True, False])
def test_the_names_that_pandas_gives_an_array(read, width, index):
    values = np.c_[np.random.default_rng(0).normal(size=(40, width)), np.arange(40) % 3]
    table = read(pd.DataFrame(values).to_csv(index=index))
    assert table.X.to_numpy().tolist() == values[:, :-1].tolist()


def test_details_as_wide_as_the_table(read, rows):
    table = read([["Exported", "today"], ["By", "Ann"], [], *(row[::3] for row in rows)])
    assert (list(table.X), len(table.y)) == (["length"], 45)


def test_aligned_cells_with_spaces_in_them(read, rows):
    table = read(
        join([[a, b, f"far {c}" if c != "east" else c, d] for a, b, c, d in rows], "", cell="{:<12}".format)
    )
    assert table.X["far site"].tolist() == [f"far {row[2]}".replace("far east", "east") for row in rows[1:]]


def test_file_cut_inside_its_last_label(read, rows):
    assert "cut short" in read(join(rows)[:-2]).warnings[0]


@pytest.mark.parametrize("names", [[], [["colour", "size", "edible"]], [["a", "b", "c"]]])
def test_words_only(read, names):
    body = [["abc"[k % 3], "ab"[k % 2], "yn"[k % 5 > 1]] for k in range(30)]
    assert len(read(names + body).y) == 30


@pytest.mark.parametrize("first", [["?", "?"], ["", ""], ["NA", "n/a"], ["lost", "1.5"]])
def test_a_first_row_with_missing_values_is_data(read, rows, first):
    rows[1][:2] = first
    assert len(read(rows).y) == len(read(rows[1:]).y) == 45


def test_overrides(read, rows, assert_reference):
    decoy = join([["a", "b", "c", "d"]], "~")
    content = (decoy + join(rows, "~", cell=european)).encode("mac-roman")
    assert_reference(read(content, delimiter="~", header=2, decimal="comma", encoding="mac-roman"))
    assert read(rows, header=0).y[0] == "kind"


def test_quoted_cells_keep_delimiters_quotes_and_line_breaks(read, rows, refusal):
    rows[2][2] = '"a, ""b""\nc"'
    assert read(rows).X["site"][1] == 'a, "b"\nc'
    rows[10][0] = "inf"
    assert "line 12, column 'length'" in refusal(rows)


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("line", [2, 30, 451])
@pytest.mark.parametrize("cells", [["1.5"], ["1.5", "2.5", "oak"], ["1.5", "2", "5", "north", "oak"]])
def test_ragged_row_is_refused_with_its_line(refusal, rows, delimiter, line, cells):
    rows = [rows[0], *rows[1:] * 10]
    rows[line - 1] = cells
    assert f"line {line}: {len(cells)} cell" in refusal(join(rows, delimiter))


def test_short_row_is_not_hidden_by_a_quoted_delimiter(refusal, rows):
    rows[3][2], rows[8] = '"north, far"', rows[8][:3]
    assert "line 9" in refusal(rows)


def test_decimal_commas_between_commas_are_refused(refusal, rows):
    assert "line 2" in refusal(join(rows, cell=european))
    assert "line 2" in refusal([[european(row[0]), *row[1:]] for row in rows])


@pytest.mark.parametrize("also", [None, 12])
def test_stray_quotes_do_not_swallow_rows(refusal, rows, also):
    for k in filter(None, (7, also)):
        rows[k][2] = '"north'
    assert "line 8: a quote" in refusal(rows)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n\n", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (b",,,\n,,,\n", "empty"),
        (b"a,b,c\n", "no rows"),
        (b"a\n1\n2\n", "--delimiter"),
        (bytes(range(256)) * 8, "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b'[{"a": 1, "b": 2}]', "JSON"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "xlsx"),
        (gzip.compress(b"a,b\n1,2\n" * 50)[:-9], "cut short"),
        (zipped(a="1", b="2"), "2 files"),
        ("a,b\n1,é\n2,é\n3,é\n".encode() + "4,é\n".encode("cp1252"), "line 5"),
        ("a,b\n1,x\n".encode("utf-16")[:-1], "cut short"),
        (b"a,b,a,c\n1,2,3,x\n4,5,6,y\n", "columns 1 and 3 have the duplicate name 'a'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file(refusal, content, cause):
    message = refusal(content)
    assert message.startswith("t.csv")
    assert cause in message


WIDE_CELL = "w" * 1000  # so that 4,300 rows are more than one block of 4 MiB


def test_blocks_that_differ_in_type_are_read_alike(read):
    body = [[k + 0.5, WIDE_CELL, "oak" if k < 9 else "01"] for k in range(4300)]
    body[4290][0] = "lost"
    table = read([["x", "w", "y"], *body])
    assert table.y.tolist() == [label for *_, label in body]
    assert table.X["x"].dropna().tolist() == [x for x, *_ in body if x != "lost"]


def test_long_row_is_noticed_at_the_edge_of_a_block(refusal):
    lines = [f"100.5,{WIDE_CELL},{k % 2}\n" for k in range(4300)]
    edge = 2**22 // len(lines[0])
    for k in range(edge - 1, edge + 3):
        content = "".join([*lines[:k], lines[k].replace("\n", ",7\n"), *lines[k + 1 :]])
        assert f"line {k + 1}: 4 cells" in refusal(content, header=0)


@pytest.mark.parametrize(
    ("delimiter", "cell"), [(",", "a|b"), (",", "Room 5"), (" ", "x;y"), ("\t", "Lee, K")]
)
def test_another_mark_in_every_row_is_not_the_delimiter(read, delimiter, cell):
    table = read(join([["v", "y"], *([cell, k % 2] for k in range(20))], delimiter))
    assert table.X["v"].tolist() == [cell] * 20


@pytest.mark.parametrize("delimiter", ";|\t")
def test_a_comma_in_a_title_does_not_make_commas_the_delimiter(read, delimiter):
    table = read(
        "Study of beads, 2024\n" + join([["Lee, K", k % 7, "ab"[k % 2]] for k in range(30)], delimiter)
    )
    assert table.X.shape == (30, 2)
