"""New files are read with the training table's columns and types."""

from pathlib import Path

import pandas as pd
import pytest

from kernrec_core import InputError, read_table
from kernrec_core.data.columns import Columns
from kernrec_plugins.tables.new_rows import read_like

TRAINING = "id,mass,doors,seen,kind\n" + "".join(
    f"S{k},{k}.5,{['02', '4', '5more'][k % 3]},{k + 1}/01/1970,{'ab'[k % 2]}\n" for k in range(20)
)


@pytest.fixture
def like(read):
    def like(content, training=TRAINING, flags=None, **options):
        columns = Columns.learn(read(training, **options).X)[0]
        return read_like("new.csv", columns, content=content.encode(), **(flags or {}))

    return like


@pytest.mark.parametrize(
    "content",
    [
        "mass,doors,seen\n1.5,02,01/02/1970\n",
        "SEEN;extra;Doors;Mass\n1970-02-01;x;2.0;1,5\n",
        "id,mass,doors,seen,kind\nS1,1.5,02,01/02/1970,\n",
        "S1,1.5,02,01/02/1970,a\n",
        "S1,1.5,02,01/02/1970\n",
        "1.5,02,01/02/1970",
    ],
)
def test_one_row(like, read, content, caplog):
    columns = Columns.learn(read(TRAINING).X)[0]
    assert columns.values(like(content).X).tolist() == [[1.5, columns.categories[1].index("02"), 31]]
    assert not caplog.records


def test_rows_without_a_class_stay_and_missing_values_keep_their_type(like, read, caplog):
    new = like("mass,doors,seen,kind\nNA,4,,a\n,,,b\n?,6,,\n")
    assert new.y.tolist() == ["a", "b", None]
    assert [dtype.kind for dtype in new.X.dtypes] == ["f", "O", "f"]
    Columns.learn(read(TRAINING).X)[0].values(new.X)
    assert "'doors' holds '6' (first in row 3)" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("mas,doors,seen\n1,4,1/1/1970\n", "lacks 1 column that the model needs: 'mass'. Did you mean 'mas'"),
        ("1,4\n2,4\n", "has 2 columns"),
        ("mass,doors,seen\nheavy,4,1/1/1970\n", "line 2, column 'mass': 'heavy' is not a number"),
        ("mass,doors,seen\n1,4,45000\n", "line 2, column 'seen'"),
    ],
)
def test_misfit(like, content, message):
    with pytest.raises(InputError) as caught:
        like(content)
    assert message in str(caught.value)


def test_training_options_carry_over(like):
    training = "a\tb\ty\n1.234\t-999\tx\n2.500\t3\tz\n"
    new = like("a\tb\n7.000\t-999\n", training, decimal="comma", missing="-999")
    assert (new.X["a"][0], new.X["b"].isna()[0]) == (7000, True)


def test_words_with_and_without_names(like):
    training = "".join(f"{'rgb'[k % 3]},{'sl'[k % 2]},{'yn'[k % 5 > 1]}\n" for k in range(30))
    assert like("g,l\n", training).X.to_numpy().tolist() == [["g", "l"]]
    assert like("colour,size\ng,l\n", training).X.to_numpy().tolist() == [["g", "l"]]


def test_numbers_as_names(like):
    training = "400,410,class\n" + "".join(f"0.{k}1,0.{k}7,{'ab'[k % 2]}\n" for k in range(20))
    assert like("410,400\n0.5,0.25\n", training).X.to_numpy().tolist() == [[0.25, 0.5]]


def test_a_table_named_like_libsvm(like):
    training = "x2,x5,label\n" + "1.5,01,a\n2.5,b,b\n3.5,c,a\n" * 2
    assert like("x2,x5,label\n1.5,01,a\n", training).X["x5"].tolist() == ["01"]


def test_one_feature(like):
    assert like("x\n1.5\n2\n", "x,y\n1.5,a\n2.5,b\n").X["x"].tolist() == [1.5, 2]


def test_libsvm(like):
    training = "1 1:1 3:2\n-1 2:1\n"
    assert like("1 2:5 9:1\n", training).X.to_numpy().tolist() == [[0, 5, 0]]
    assert like("1:4 3:5\n", training).X.to_numpy().tolist() == [[4, 0, 5]]
    assert like("4,0,5\n", training).X.to_numpy().tolist() == [[4, 0, 5]]
    assert like("0 2:0.5\n", "a,b,y\n1,2,p\n3,4,q\n").X.to_dict("list") == {"a": [0], "b": [0.5]}


@pytest.mark.parametrize(
    ("training", "content", "zero_based", "expected"),
    [
        ("a,b,y\n1,2,p\n3,4,q\n", "0 0:7\n", None, [7, 0]),
        ("a,b,y\n1,2,p\n3,4,q\n", "0 1:7\n", None, None),
        ("a,b,y\n1,2,p\n3,4,q\n", "0 1:7\n", True, [0, 7]),
        ("a,b,y\n1,2,p\n3,4,q\n", "0 1:7\n", False, [7, 0]),
        ("a,b,y\n1,2,p\n3,4,q\n", "0 0:7\n", False, None),
        ("1 0:1\n2 1:2\n", "0 1:7\n", None, [0, 7]),
        ("1 0:1\n2 1:2\n", "0 1:7\n", False, [7, 0]),
        ("1 1:1\n2 2:2\n", "0 0:7\n", None, None),
        ("1 1:1\n2 2:2\n", "0 0:7\n", True, [7, 0]),
    ],
)
def test_libsvm_columns_are_never_shifted_by_a_guess(like, training, content, zero_based, expected):
    if expected:
        assert like(content, training, {"zero_based": zero_based}).X.to_numpy().tolist() == [expected]
    else:
        with pytest.raises(InputError, match="--one-based"):
            like(content, training, {"zero_based": zero_based})


def test_model_fitted_in_python(caplog):
    columns = Columns.learn(pd.DataFrame({"ok": [False, True], "seen": [1, 2]}))[0]
    new = read_like("new.csv", columns, content=b"seen,ok\n1970-01-03,TRUE\n")
    assert columns.values(new.X).tolist() == [[1, 2]]
    assert "'seen' held numbers in training" in caplog.text


@pytest.mark.parametrize(
    ("content", "flags", "y"),
    [
        (b"p,q\n1,2\n", {}, None),
        (b"p,q,kind\n1,2,a\n", {}, ["a"]),
        (b"kind,p,q\n7,1,2\n", {"target": "kind"}, ["7"]),
        (b"id,p,q\n7,1,2\n", {"drop": ["id"]}, None),
        (b"id,p,q,kind\n7,1,2,a\n", {"ids": ["id"]}, ["a"]),
    ],
)
def test_an_array_s_columns_are_matched_by_position_around_those_that_flags_name(content, flags, y):
    new = read_like("new.csv", Columns.learn([[5, 6]])[0], content=content, **flags)
    assert new.X.to_dict("list") == {"x0": [1], "x1": [2]}
    assert (new.y if y is None else new.y.tolist()) == y


@pytest.mark.parametrize(
    ("second", "rows"), [("cm,g,,", 5), ("-,-,,", 5), ("NA,NA,north,", 6), ("?,?,,", 6), (",,south,", 6)]
)
def test_a_row_of_units_gets_no_prediction_but_a_row_of_missing_values_does(second, rows):
    clean = Path(__file__).with_name("samples") / "clean.csv"
    header, *body = clean.read_text(encoding="utf-8").splitlines()
    content = "\n".join([header, second, *body[:5]]).encode()
    assert len(read_like("new.csv", Columns.learn(read_table(clean).X)[0], content=content).X) == rows


@pytest.mark.parametrize("ending", ["", ",remark"])
def test_row_labels_shift_no_column(read, ending):
    content = f",p,q{ending}\n7,1,2{ending and ','}\n3,4,5{ending and ','}\n".encode()
    named = Columns.learn(pd.DataFrame({"p": [5], "q": [6]}))[0]
    for columns in named, Columns.learn([[5, 6]])[0]:
        for header in None, 1:
            new = read_like("new.csv", columns, content=content, header=header)
            assert (new.X.to_numpy().tolist(), new.y) == ([[1, 2], [4, 5]], None)


def test_another_currency_than_in_training_is_warned_of(like, caplog):
    training = "price,y\n$5,a\n$7,b\n"
    assert like("price\n9\n8 $\n", training).X["price"].tolist() == [9, 8]
    assert not caplog.records
    like("price\n¥900\n", training)
    assert "'price' has amounts in '$', '¥'" in caplog.text


def test_whole_days_in_training_may_have_hours_later(like, caplog):
    training = "stay,y\n" + "".join(f"{k % 15} days,{k % 2}\n" for k in range(30))
    assert like("stay\n2 days 06:00:00\n", training).X["stay"].tolist() == [2.25]
    assert not caplog.records


def test_dates_with_the_year_first_are_remembered(like):
    training = "seen,y\n24/01/15,a\n24/02/16,b\n"
    assert like("seen\n13/01/02\n", training, date_order="ymd").X["seen"][0] == 15_707  # 2 January 2013


def test_a_footer_is_skipped_only_if_it_cannot_be_a_row(like, caplog):
    new = like("mass,doors,seen\n1.5,4,\nTotal,4,\nSource: the field book\n")
    assert len(new.X) == 2
    assert "Kept line 3 ('Total')" in new.notes[0]
    assert "Skipped line 4" in caplog.text
