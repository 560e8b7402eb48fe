"""A list of dicts is a frame by another name, whether or not it takes the short way."""

import datetime as dt
import itertools

import numpy as np
import pandas as pd
import pytest

from kernrec_core import AutoSVC, AutoSVR, InputError, KernelSVC, read_table

ROW = {"age": 41, "city": "Leeds", "seen": dt.datetime(2024, 2, 1, 9), "member": True, "blank": None}
CELLS = [
    *(None, np.nan, pd.NA, pd.NaT, "", " NA ", -999, np.inf, 1e9, 1e30, 3, 1.0, True, np.float32(0.1)),
    *("3.5", "Leeds", " LEEDS", "Hull", "TRUE", "2024-02-03T04:05", "2024-02-03T04:05+02:00", "3 days", [1]),
    *(dt.date(2024, 2, 3), pd.Timestamp("2024-02-03 04:05", tz="Asia/Tokyo"), dt.timedelta(hours=30)),
]


def training():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.integers(18, 80, 120),
            "city": random.choice(["Leeds", "York", "3"], 120),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 2000, 120), "h"),
            "member": random.random(120) < 0.5,
            "blank": np.nan,
            "wait": pd.to_timedelta(random.integers(0, 99, 120), "h"),
        }
    )
    return X, X.age / 20 + (X.city == "York") + X.seen.dt.hour / 12 + X.member + random.normal(0, 0.3, 120)


@pytest.fixture(scope="module", params=["frame", "file"])
def model(request, tmp_path_factory):
    X, y = training()
    if request.param == "file":
        path = tmp_path_factory.mktemp("records") / "rows.csv"
        X.drop(columns=["wait", "blank"]).assign(y=y).to_csv(path, index=False)
        X = read_table(path, target="y", task="regression", missing=["-999"]).X
    return AutoSVR(["rbf"], C=3, scaling="standard", cv=2).fit(X, y)


def outcome(predict, X, caplog):
    caplog.clear()
    try:
        return predict(X).round(9).tolist(), caplog.messages
    except (InputError, TypeError) as error:
        return repr(error), caplog.messages


def test_any_cell_gets_the_answer_the_warning_or_the_error_of_a_frame(model, caplog):
    usual, kinds = ROW | {"wait": dt.timedelta(hours=5)}, set()
    for name, cell, others in itertools.product(model.feature_names_in_, CELLS, ([], [usual])):
        rows = [usual | {name: cell}, *others]
        found = outcome(model.predict, rows, caplog)
        assert found == outcome(model.predict, pd.DataFrame(rows), caplog), rows
        kinds.add((type(found[0]), bool(found[1])))
    assert kinds >= {(list, False), (list, True), (str, False)}


def test_keys_are_matched_as_columns_are(model):
    row = ROW | {"wait": "5h"}
    expected = model.predict_interval(pd.DataFrame([row]))
    respelt = {key.upper(): row[key] for key in reversed(row)} | {"other": object()}
    np.testing.assert_allclose(model.predict_interval([respelt]), expected)
    lacking = {key: row[key] for key in row if key != "age"}
    np.testing.assert_allclose(model.predict([lacking, row]), model.predict([row | {"age": None}, row]))
    with pytest.raises(InputError, match="lacks 'age'"):
        model.predict([lacking])
    with pytest.raises(InputError, match=r"\[X\] for one dict"):
        model.predict(row)


@pytest.mark.parametrize("estimator", [AutoSVC(), KernelSVC("manhattan", scaling="rank")])
def test_one_row_needs_no_frame_and_is_answered_as_in_a_batch(estimator, monkeypatch, tmp_path):
    X, y = training()
    rows = X.to_dict("records")
    estimator.fit(rows, np.digitize(y, [3.5, 5]))
    expected = estimator.decision_function(pd.concat([X] * 5))[:20]
    monkeypatch.setattr(pd.DataFrame, "__init__", None)
    found = np.vstack([estimator.decision_function([row]) for row in rows[:20]])
    np.testing.assert_allclose(found, expected, atol=1e-6)
    monkeypatch.undo()
    if isinstance(estimator, AutoSVC):  # what predicting has cached stays out of the file
        estimator.save(tmp_path / "model")
        np.testing.assert_allclose(
            AutoSVC.load(tmp_path / "model").decision_function(rows[:20]), expected, atol=1e-6
        )
