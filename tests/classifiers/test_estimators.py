import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.utils.estimator_checks import check_estimator

from kernrec_core import InputError, component

NAMES = ["ib1", "naive_bayes", "c45", "ripper", "random_forest"]
SETTINGS = {"ripper": {"random_state": 3}, "random_forest": {"n_estimators": 10, "random_state": 3}}
each_name = pytest.mark.parametrize("name", NAMES)


def build(name):
    return component("classifiers", name, **SETTINGS.get(name, {}))


@each_name
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_contract(name):
    check_estimator(build(name))


@each_name
def test_text_columns_missing_values_and_new_categories(name):
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 20, "size": np.tile([1.0, 2, np.nan, 3], 15)})
    model = build(name).fit(X, np.where(X.colour == "green", "go", "stop"))
    new = pd.DataFrame({"colour": ["green", "red", "mauve", None], "size": [np.nan, 2, 2, np.nan]})
    assert model.predict(new)[:2].tolist() == ["go", "stop"]
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(new), model.predict_proba(new)
    )
    with pytest.raises(ValueError, match="feature names"):
        model.predict(new[["size", "colour"]])


@each_name
@pytest.mark.parametrize("label", [0, 1.0, True, "only"])
def test_one_class(name, label):
    model = build(name).fit([[0.0], [1.0], [np.nan]], [label] * 3)
    assert model.predict([[5.0]]).tolist() == [label]
    assert model.predict_proba([[5.0]]).tolist() == [[1.0]]


@each_name
def test_leaving_rows_out_equals_never_having_them(name):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(150, 4)), random.integers(3, size=150)])
    y = (X[:, 0] + random.normal(size=150) > 0) + (X[:, 4] == 1) * 1
    X[random.random(X.shape) < 0.1] = np.nan
    levels, used, base = np.array([0, 0, 0, 0, 3]), random.random(150) < 0.6, build(name)
    masked = base.fit_prepared(base.prepare(X, levels), np.where(used, y, -1), 3, seed=1)
    sliced = base.fit_prepared(base.prepare(X[used], levels), y[used], 3, seed=1)
    np.testing.assert_array_equal(masked.probabilities(X), sliced.probabilities(X))


@each_name
@given(data=st.data())
def test_any_table_gives_probabilities_and_none_to_an_absent_class(name, data):
    n_rows = data.draw(st.integers(1, 70))
    numbers = st.sampled_from([np.nan, 0.0, 1.0, np.nextafter(1, 2), 5e-324, 1.7e308, -1.7e308])
    categories = st.sampled_from([np.nan, 0.0, 1.0, 3.0])
    X = np.hstack([data.draw(arrays(float, (n_rows, 2), elements=cells)) for cells in (numbers, categories)])
    y = data.draw(arrays(np.int64, n_rows, elements=st.integers(-1, 2)))
    base = build(name)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        found = base.fit_prepared(base.prepare(X, np.array([0, 0, 4, 4])), y, 4).probabilities(X)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (found >= 0).all()
    np.testing.assert_allclose(found[:, 3], 0 if (y >= 0).any() else 0.25)


@each_name
@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_units_do_not_matter(name, unit):
    X = np.random.default_rng(0).normal(size=(120, 3))
    y = X[:80].sum(axis=1) > 0
    plain, scaled = (build(name).fit(X[:80] * by, y).predict_proba(X[80:] * by) for by in (1, unit))
    np.testing.assert_allclose(scaled, plain)


@each_name
def test_the_prepared_path_refuses_arrays_that_do_not_match(name):
    base, X = build(name), np.eye(3)
    with pytest.raises(InputError, match="below its column's number"):
        base.prepare(X, np.array([1, 0, 0]))
    for y in ([0, 1], [0, 1, 2]):
        with pytest.raises(InputError, match="each of the 3 rows a class below 2"):
            base.fit_prepared(base.prepare(X), np.array(y), 2)
    with pytest.raises(InputError, match="rows of 3 values"):
        base.fit_prepared(base.prepare(X), np.array([0, 1, 1]), 2).probabilities(X[:, :2])


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("c45", "confidence", 0),
        ("c45", "confidence", 0.6),
        ("c45", "min_rows", 0),
        ("c45", "prune", "no"),
        ("ripper", "optimizations", -1),
        ("ripper", "random_state", "seven"),
        ("random_forest", "n_estimators", 0),
        ("random_forest", "max_features", "auto"),
        ("random_forest", "max_features", 1.5),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(InputError, match=parameter):
        build(name).set_params(**{parameter: value}).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize("name", SETTINGS)
def test_the_seed_decides_the_model(name):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 5))
    y = X.sum(axis=1) + random.normal(size=200) > 0
    a, b, c = (build(name).set_params(random_state=seed).fit(X, y).predict_proba(X) for seed in (1, 1, 2))
    assert (a == b).all()
    assert (a != c).any()


def test_the_algorithms_do_not_import_scikit_learn():
    modules = ", ".join(f"kernrec_plugins.classifiers.{name}" for name in ("c45", "ib1", "naive_bayes"))
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'sklearn' not in sys.modules"], check=True
    )
