"""What Python's estimators make of frames of any library and type."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from kernrec_core import AutoSVC, InputError, KernelSVC, assess, component, evaluate, read_table, recommend
from kernrec_core.data.columns import Columns

NAN = np.nan
NOON = dt.datetime(1970, 1, 3, 12)


def arrow(values, kind=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


def applied(training, new):
    return Columns.learn(pd.DataFrame({"v": training}))[0].values(pd.DataFrame({"v": new}))[:, 0]


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([Decimal("1.25"), None], "numeric", 1.25),
        ([3, None], "numeric", 3),
        ([NOON.date(), None], "date", 2),
        ([NOON, None], "date", 2.5),
        ([NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=6))), None], "date", 2.25),
        ([dt.time(6), None], "date", 0.25),
        ([dt.timedelta(milliseconds=216), None], "duration", 0.216 / 86_400),
        ([True, None], "categorical", 0),
        (["a", ""], "categorical", 0),
        ([None, None], "empty", NAN),
    ],
)
def test_a_column_is_typed_by_its_values_whatever_holds_them(values, kind, expected):
    held = (
        pd.Series(values),
        pd.Series(values, dtype=object),
        pd.Series(values).convert_dtypes(),
        arrow(values),
    )
    for X in *(pd.DataFrame({"v": v}) for v in held), pl.LazyFrame({"v": values}), pa.table({"v": values}):
        columns, learned = Columns.learn(X)
        assert columns.kinds == (kind,)
        np.testing.assert_array_equal(learned[:, 0], [expected, NAN])
        np.testing.assert_array_equal(columns.values(X), learned)


def test_durations_keep_their_nanoseconds_and_a_record_batch_its_names():
    columns, values = Columns.learn(pa.record_batch({"wait": pa.array([432, 864], pa.duration("ns"))}))
    assert columns.names == ("wait",)
    np.testing.assert_allclose(values[:, 0], [5e-12, 1e-11])


@pytest.mark.parametrize(
    "coded",
    [
        pa.array(["a", None, "b"]).dictionary_encode(),
        pa.array([5, None, 7]).dictionary_encode(),
        pa.DictionaryArray.from_arrays([0, 1, 2], ["a", None, "b"]),
    ],
)
def test_a_null_in_an_arrow_dictionary_is_missing(coded):
    table = pa.table({"v": coded})
    for X in table, table.to_batches()[0], pd.DataFrame({"v": arrow(coded)}):
        np.testing.assert_array_equal(Columns.learn(X)[1][:, 0], [0, NAN, 1])
    with pytest.raises(InputError, match="y contains NaN"):
        KernelSVC().fit(np.eye(3), table["v"])


def test_the_index_that_arrow_keeps_for_pandas_is_no_column():
    table = pa.Table.from_pandas(pd.DataFrame({"v": [1, 2, 3]}, index=[7, 0, 4]))
    assert Columns.learn(table)[0].names == ("v",)


def test_integers_of_128_bits_are_numbers(beads):
    X = pl.DataFrame({"v": pl.Series([1, None, 2**100], dtype=pl.Int128)})
    np.testing.assert_array_equal(Columns.learn(X)[1][:, 0], [1, NAN, 2.0**100])
    y = pl.Series([0, 1] * 20, dtype=pl.Int128)
    assert KernelSVC().fit(beads[0], y).score(beads[0], y) == 1


@pytest.mark.parametrize(
    "use",
    [
        lambda X, y: assess(KernelSVC(), X, y, cv=2),
        lambda X, y: evaluate(X, y, kernels=["rbf"], repeats=1, folds=2),
        recommend,
        lambda X, y: component("learners", "mlknn").fit(X, y.to_frame()),
        lambda X, y: component("selectors", "chi").fit(X, y),
        lambda X, y: component("classifiers", "naive_bayes").fit(X, y),
    ],
)
def test_an_index_in_another_order_is_warned_of(beads, caplog, use):
    X, y = beads[0].sort_values("glow"), pd.Series(np.arange(40) % 2)
    use(X, y.loc[X.index])
    use(X.set_axis(X.index + 100), y)
    assert "index" not in caplog.text
    use(X, y)
    assert caplog.text.count("X and y have the same index in different orders") == 1


def test_numbers_that_are_declared_categories_stay_so():
    coded = pa.array([10, 2, None]).dictionary_encode()
    for X in (
        pa.table({"v": coded}),
        pd.DataFrame({"v": arrow(coded)}),
        pd.DataFrame({"v": pd.Categorical([10, 2])}),
    ):
        assert Columns.learn(X)[0].categories == (("10", "2"),)


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ([False, True], ["TRUE", "FALSE", " true"], [1, 0, 1]),
        ([False, True], [1, 0], [1, 0]),
        (["01", "02", "x"], [2.0, NAN], [1, NAN]),
        (["a", "b"], ["NA", "?", "B"], [NAN, NAN, 1]),
        ([1.5, 2.5], ["2.5", "NA"], [2.5, NAN]),
        ([NOON], [NOON.date(), "1970-01-02T06:00"], [2, 1.25]),
        ([NOON], [NAN, NAN], [NAN, NAN]),
        ([dt.timedelta(1)], ["0 days 06:00:00", "1 day, 12:00:00"], [0.25, 1.5]),
        ([NAN, NAN], ["a remark", None], [NAN, NAN]),
    ],
)
def test_another_spelling_of_a_value_is_that_value(training, new, expected, caplog):
    np.testing.assert_array_equal(applied(training, new), expected)
    assert not caplog.records


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (["a", "b"], ["c"]),
        (["a", "A"], [" a"]),
        (["a", "b"], [1]),
        ([1.5], [NOON]),
        ([1.5], [dt.timedelta(1)]),
    ],
)
def test_a_doubtful_value_is_warned_of_by_its_column(training, new, caplog):
    applied(training, new)
    assert "Column 'v'" in caplog.text


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ([NOON], [20310118]),
        ([NOON], [2.5]),
        ([NOON], ["01/02/2031"]),
        ([dt.timedelta(1)], ["5"]),
        ([1], ["heavy"]),
    ],
)
def test_a_value_of_unknown_meaning_is_refused_by_its_column(training, new):
    with pytest.raises(InputError, match="Column 'v' held"):
        applied(training, new)


def test_a_frame_gets_the_dates_and_the_missing_values_of_the_training_file():
    table = read_table("t.csv", content=b"day,v,y\n1970-01-02,-999,a\n1970-01-04,3,b\n", missing=["-999"])
    columns = Columns.learn(table.X)[0]
    for days in [NOON], [2.5], ["1970-01-03 12:00"]:
        np.testing.assert_array_equal(columns.values(pd.DataFrame({"day": days, "v": [-999]})), [[2.5, NAN]])
    with pytest.raises(InputError, match="'day' held dates"):
        columns.values(pd.DataFrame({"day": [20310118], "v": [1]}))


@pytest.mark.parametrize("names", [["mass", "glow"], [450, 620], ["a", 0], [0, 1]])
def test_columns_are_matched_by_names_of_any_type(beads, names, tmp_path):
    X = beads[0].set_axis(names, axis=1)
    AutoSVC(["rbf"]).fit(X, beads[1]).save(tmp_path / "m")
    for model in KernelSVC().fit(X, beads[1]), AutoSVC.load(tmp_path / "m"):
        assert model.score(X.iloc[:, ::-1].assign(extra="x"), beads[1]) == 1


def test_columns_of_one_name_are_matched_in_their_order(beads, tmp_path):
    X = beads[0].set_axis(["v", "v"], axis=1)
    AutoSVC(["rbf"]).fit(X, beads[1]).save(tmp_path / "m")
    assert AutoSVC.load(tmp_path / "m").score(X, beads[1]) == 1


def test_a_column_that_is_not_there_is_named_and_matching_by_position_is_said(beads):
    X, y = beads
    model = KernelSVC().fit(pl.DataFrame(X.to_dict("list")), y)
    assert model.feature_names_in_.tolist() == ["mass", "glow"]
    with pytest.raises(InputError, match=r"lacks 'mass'.*Did you mean 'mas'"):
        model.predict(X.rename(columns={"mass": "mas"}))
    with pytest.warns(UserWarning, match="by position"):
        assert model.score(X.to_numpy(), y) == 1
    with pytest.raises(InputError, match="X has 3 features"):
        KernelSVC().fit(X.set_axis([0, 1], axis=1), y).predict(pd.DataFrame(np.ones((2, 3))))


@pytest.mark.parametrize("kind", [object, "Int64", "boolean", "category"])
@pytest.mark.parametrize("type_", [int, bool])
def test_labels_of_any_type_are_scored(beads, kind, type_):
    y = pd.Series((beads[1] == "shiny").astype(type_)).astype(kind)
    model = KernelSVC().fit(beads[0], y)
    assert model.classes_.dtype != object
    assert model.score(beads[0], y) == 1


def test_numbers_are_scored_against_classes_that_were_read_as_text(beads, caplog):
    X, y = beads[0], (beads[1] == "shiny").astype(int)
    model = KernelSVC().fit(X, y.astype(str))
    assert model.score(X, y) == 1
    assert model.score(X, 2 * y) == 0.5
    assert "no class '2'" in caplog.text


def test_categories_beyond_the_encoding_s_limit_get_a_note():
    shops = np.arange(1200) % 300
    columns = Columns.learn(
        pd.DataFrame({"shop": pd.Categorical(shops), "till": pd.Categorical(shops % 256)})
    )[0]
    assert [note.partition(", and")[0] for note in columns.notes] == ["Column 'shop' has 300 categories"]


def test_many_doubtful_columns_share_a_warning(caplog):
    Columns.learn(np.full((1, 500), "a"))[0].values(np.full((1, 500), "b"))
    assert len(caplog.messages) == 6
    assert caplog.messages[-1].endswith("'x24' and 475 more.")
