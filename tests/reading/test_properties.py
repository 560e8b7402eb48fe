"""What is written is read back, and any bytes give a table or our own error."""

import contextlib
import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from kernrec_core import InputError, read_table
from kernrec_core.data.columns import Columns
from kernrec_plugins.tables.new_rows import read_like
from kernrec_plugins.tables.spreadsheet import csv_text, write_table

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


#: By name, a column's unit and the cell for a number.
KINDS = {
    "age": ("years", lambda k: 18 + k),
    "area": ("m2", lambda k: k / 8),
    "cells": ("10^9/L", lambda k: k * 1.5 if k < 50 else ">75"),
    "price": ("", lambda k: f"${k * 70:,.2f}"),
    "share": ("", lambda k: f"{k}%"),
    "mass": ("", lambda k: f"{k}.5 kg"),
    "seen": ("date", lambda k: f"{1 + k % 28}/{1 + k % 12}/2021"),
    "stay": ("", lambda k: pd.Timedelta(hours=7 * k)),
    "site": ("", lambda k: ["hill", "marsh", "NA"][k % 3]),
    "ticks": ("", lambda k: ["1,3", "2", "1,2,3"][k % 3]),
}


@st.composite
def saved_tables(draw):
    """A table of any of those columns, with what people and programs put around it."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    names = draw(st.lists(st.sampled_from(list(KINDS)), min_size=2, max_size=4, unique=True))
    frame = pd.DataFrame({name: map(KINDS[name][1], random.integers(60, size=40).tolist()) for name in names})
    frame = frame.assign(kind=["oak", "elm"] * 20).sample(frac=1, random_state=0)
    sep, index = draw(st.sampled_from(",;\t")), draw(st.sampled_from([None, "", "#", "id"]))
    header, *body = frame.to_csv(sep=sep, index=index is not None, index_label=index).splitlines()
    units = sep.join([""] * (index is not None) + [KINDS[name][0] for name in names] + [""])
    above = draw(st.sampled_from([[], ["Trees of the park", ""], ["# saved on Monday"]]))
    below = draw(st.sampled_from([[], ["", "Source: the field book"], [header]]))
    return "\n".join([*above, header, *[units] * draw(st.booleans()), *body, *below]).encode()


@settings(max_examples=60)
@given(saved_tables())
def test_what_is_read_for_training_is_read_alike_for_predicting(content):
    try:
        table = read_table("t.csv", content=content)
    except InputError:
        reject()
    columns, values = Columns.learn(table.X)
    new = read_like("t.csv", columns, content=content)
    labelled = pd.notna(new.y)
    np.testing.assert_array_equal(columns.values(new.X)[labelled], values)
    assert new.y[labelled].tolist() == table.y.tolist()
    assert labelled.all() or any("no target" in note for note in table.notes)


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


@pytest.mark.parametrize("content", [b"a,b,c\n# ,5.35,x", b"1 11\n1 1:2\n\xef\xbb\xbf"])
def test_rows_of_nothing_are_refused(refusal, content):
    assert refusal(content).startswith("t.csv")


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n=2"])
def test_formulas_are_defused(formula):
    assert list(csv.reader(io.StringIO(csv_text([formula], [[formula]])))) == [[f"'{formula}"]] * 2


def test_labels_are_written_as_they_are(tmp_path):
    rows = [["-1"], ["+1"], ["-0.5"], ["+"], ["01"], ["frêne"], ['a,"b"\rc']]
    write_table(tmp_path / "out.csv", ["class"], rows)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as lines:
        assert list(csv.reader(lines)) == [["class"], *rows]
