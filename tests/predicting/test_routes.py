"""The same values give the same probabilities, whichever way they are fitted and whichever way they come."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from kernrec_core import AutoSVC, read_table

FRAMES = {
    "numpy types": pd.DataFrame,
    "nullable types": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "arrow types": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}
FILES = {
    "csv": lambda columns, path: pd.DataFrame(columns, dtype=object).to_csv(path, index=False),
    "parquet": lambda columns, path: parquet.write_table(pa.table(columns), path),
    "xlsx": lambda columns, path: pd.DataFrame(columns, dtype=object).to_excel(path, index=False),
}


def random_table(random, rows=48):
    """Columns of Python values in a random order, most with missing ones, and their classes."""
    y = np.arange(rows) % 3
    start = dt.datetime(2031, 1, 1)
    makers = {
        "mass": lambda k: round(k / 7 - 3, 3),
        "count": lambda k: k // 5,
        "site": lambda k: ["hill", "marsh", "Åre shore"][k % 40 // 14],
        "coated": lambda k: k > 30,
        "day": lambda k: (start + dt.timedelta(days=k)).date(),
        "seen": lambda k: start + dt.timedelta(seconds=4001 * k),
    }
    columns = {}
    for name in random.permutation(list(makers)).tolist():
        is_missing = random.random(rows) < random.choice([0, 0.1, 0.1])
        sizes = (10 * y + random.integers(40, size=rows)).tolist()
        columns[name] = [
            None if missing else makers[name](k) for k, missing in zip(sizes, is_missing, strict=True)
        ]
    return columns, np.array(["a", "b", "c"])[y].tolist()


@pytest.mark.filterwarnings("ignore:.*matched by position")
@pytest.mark.parametrize("seed", range(2))
def test_every_pair_of_routes_gives_the_same_probabilities(seed, tmp_path, caplog):
    random = np.random.default_rng(seed)
    columns, y = random_table(random)
    reordered = {name: columns[name] for name in random.permutation(list(columns)).tolist()}
    array = pd.DataFrame(columns, dtype=object).to_numpy()
    training = {name: make(columns) for name, make in FRAMES.items()} | {"array": array}
    for suffix, write in FILES.items():
        write(columns | {"kind": y}, tmp_path / f"train.{suffix}")
        write(reordered, tmp_path / f"new.{suffix}")
        training[suffix] = read_table(tmp_path / f"train.{suffix}").X

    expected = None
    for fitted_by, X in training.items():
        AutoSVC(["rbf"]).fit(X, y).save(tmp_path / "m")
        model = AutoSVC.load(tmp_path / "m")
        # An array has no names, so its columns cannot be reordered.
        given, stem = (columns, "train") if fitted_by == "array" else (reordered, "new")
        new = {name: make(given) for name, make in FRAMES.items()} | {"array": array}
        new |= {suffix: model.read_rows(tmp_path / f"{stem}.{suffix}") for suffix in FILES}
        for predicted_by, rows in new.items():
            found = model.predict_proba(rows)
            expected = found if expected is None else expected
            np.testing.assert_allclose(
                found, expected, atol=1e-9, err_msg=f"{fitted_by}, then {predicted_by}"
            )
    assert (model.classes_[expected.argmax(axis=1)] == y).mean() > 0.6
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []


def test_a_frame_s_durations_and_odd_categories_are_found_again_in_files(tmp_path):
    clicks = [dt.timedelta(milliseconds=200 + 300 * (k % 2) + k) for k in range(30)]
    columns = {"wait": clicks, "mark": ["?", " a", "a"] * 10, "remark": [None] * 30}
    model = AutoSVC(["rbf"]).fit(pd.DataFrame(columns), ["quick", "slow"] * 15)
    assert model.score(pd.DataFrame(columns), ["quick", "slow"] * 15) == 1
    for suffix in "csv", "parquet":
        FILES[suffix](columns | {"remark": ["any text"] * 30}, path := tmp_path / f"new.{suffix}")
        np.testing.assert_array_equal(
            model.predict_proba(model.read_rows(path)), model.predict_proba(pd.DataFrame(columns))
        )
