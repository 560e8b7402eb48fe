"""What is written is read back, and any bytes give a table or our own error."""

import contextlib
import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernrec_core import InputError, read_table
from kernrec_plugins.tables.spreadsheet import csv_text, write_csv

SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "samples").glob("*.*[vtxf]"))]
# A letter at each end, so that the text is neither padded nor a number or a gap.
words = st.text("ab é€,;|\t\"'%{}?\\\n", max_size=6).map("k{}z".format)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def tables(draw):
    labels = draw(st.lists(words, min_size=2, max_size=3, unique=True))
    rows = draw(st.lists(st.tuples(numbers, st.none() | numbers, words), min_size=6, max_size=12))
    return [[0.5, 1.5, "kz", labels[0]]] + [[*row, labels[k % len(labels)]] for k, row in enumerate(rows)]


def assert_read_back(table, rows):
    cells = table.X.astype(object).where(table.X.notna(), None).to_numpy().tolist()
    assert [[*row, label] for row, label in zip(cells, table.y, strict=True)] == rows


@given(
    tables(),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_delimited_text_is_read_back(rows, delimiter, end, encoding, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows([["p", "q", "r", "class"], *rows])
    assert_read_back(read_table("t.csv", content=text.getvalue().encode(encoding), guess=False), rows)


@given(tables(), st.booleans())
def test_arff_is_read_back(rows, sparse):
    def token(cell):
        if isinstance(cell, str):
            return "'" + cell.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
        return "?" if cell is None else repr(cell)

    def line(row):
        pairs = [f"{j} {token(cell)}" for j, cell in enumerate(row) if cell != 0]
        return "{" + ",".join(pairs) + "}" if sparse else ",".join(map(token, row))

    types = ["real", "numeric", "string", "{" + ",".join(token(row[3]) for row in rows[1:4]) + "}"]
    head = ["@relation r", *(f"@attribute a{j} {kind}" for j, kind in enumerate(types)), "@data"]
    content = "\n".join([*head, *map(line, rows)]).encode()
    assert_read_back(read_table("t.arff", content=content, guess=False), rows)


@st.composite
def damaged(draw):
    content = draw(st.sampled_from(SAMPLES))
    start = draw(st.integers(0, len(content)))
    patch = draw(st.binary(max_size=4) | st.text(",;\"'\n {}%#?:.1", max_size=4).map(str.encode))
    return content[:start] + patch + content[start + draw(st.sampled_from([0, 1, 30, 10**6])) :]


@settings(max_examples=200)
@given(st.binary(max_size=60) | st.text(',;\t "\n1.a#', max_size=40).map(str.encode) | damaged())
def test_any_bytes_give_a_table_or_our_error(content):
    with contextlib.suppress(InputError):
        table = read_table("t", content=content)
        assert len(table.X) == len(table.y) >= 2


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n=2"])
def test_formulas_are_defused(formula):
    assert list(csv.reader(io.StringIO(csv_text([formula], [[formula]])))) == [[f"'{formula}"]] * 2


def test_labels_are_written_as_they_are(tmp_path):
    rows = [["-1"], ["+1"], ["-0.5"], ["+"], ["01"], ["frêne"], ['a,"b"\rc']]
    write_csv(tmp_path / "out.csv", ["class"], rows)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as lines:
        assert list(csv.reader(lines)) == [["class"], *rows]
