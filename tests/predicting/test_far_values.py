"""New values that are unlike the training ones draw a warning that names their column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from kernrec_core import KernelSVC
from kernrec_plugins.preprocessing.ranges import far_values, ranges_of


@pytest.fixture(scope="module")
def cells():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return KernelSVC().fit(X[::2], y[::2]), X[1::2], y[1::2]


def test_ordinary_rows_draw_no_warning_even_if_they_are_of_one_class(cells, caplog):
    model, X, y = cells
    for rows in X, X[y == 0], X[y == 1], X[:1], X[:0]:
        model.predict(rows)
    assert not caplog.records


@pytest.mark.parametrize(("factor", "rows"), [(2.54, 200), (1 / 2.54, 200), (0.1, 10), (10, 1)])
def test_columns_in_another_unit_are_named(cells, caplog, factor, rows):
    model, X, _ = cells
    changed = ["mean radius", "mean texture"]
    model.predict(X[:rows].assign(**{name: X[name] * factor for name in changed}))
    assert [message.split("'")[1] for message in caplog.messages] == changed


def test_one_wild_value_is_given_with_its_row(cells, caplog):
    model, X, _ = cells
    model.predict(X.assign(**{"mean radius": np.where(np.arange(len(X)) == 6, -999, X["mean radius"])}))
    assert "in row 7, such as -999" in caplog.text


def test_thousands_of_rows_from_skewed_columns_draw_no_warning():
    random = np.random.default_rng(0)

    def draw(n):
        mostly_zero = random.exponential(size=n) * (random.random(n) < 0.1)
        return np.c_[random.lognormal(0, 1.5, n), random.pareto(2, n), random.standard_t(3, n), mostly_zero]

    assert not any(far_values(ranges_of(draw(300)), draw(5000)) for _ in range(20))


def test_a_smaller_unit_shows_in_a_column_that_is_mostly_zero():
    values = np.random.default_rng(0).uniform(50, 100, (600, 1)) * (np.arange(600)[:, None] % 5 == 0)
    assert list(far_values(ranges_of(values[:300]), values[300:] / 1000)) == [0]


def test_missing_values_are_warned_of_only_where_training_had_few(beads, caplog):
    X = beads[0].assign(rare=[1.0, 2.0] + [np.nan] * 38, region=["NA", "EU"] * 20)
    model = KernelSVC().fit(X, beads[1])
    model.predict(X[2:].assign(glow=np.nan, region=pd.Series([None, "EU"] * 20)))
    lost, misread = caplog.messages
    assert lost.startswith("No row has a value for 'glow', so")
    assert "'region' has missing values" in misread
