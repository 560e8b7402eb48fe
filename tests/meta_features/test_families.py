"""What every family promises: the same names, finite and repeatable values, and bounded work."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from kernrec_core import Dataset, InputError, component

SIZES = {
    "statistical": 31,
    "complexity": 7,
    "landmarking": 3,
    "model_based": 15,
    "structural": 18,
    "kernel_landmarking": 23,
    "rehearsal": 7 + 11 * 47,
}
pytestmark = pytest.mark.filterwarnings("error")


def noise(rows, columns):
    return np.random.RandomState(0).normal(size=(rows, columns))


def classes(rows, count=2):
    return np.arange(rows) % count


def with_missing_values(X):
    return np.where(np.random.RandomState(1).random_sample(X.shape) < 0.7, np.nan, X)


HARD = {
    "two rows": lambda: (noise(2, 3), classes(2)),
    "15 rows": lambda: (noise(15, 6), classes(15)),
    "one column": lambda: (noise(30, 1), classes(30)),
    "only constant columns": lambda: (np.ones((20, 3)), classes(20)),
    "an empty column": lambda: (np.c_[noise(20, 2), np.full(20, np.nan)], classes(20)),
    "mostly missing": lambda: (with_missing_values(noise(20, 5)), classes(20)),
    "no numbers": lambda: (pd.DataFrame({"a": list("xyz") * 8, "b": ["u", None] * 12}), classes(24, 4)),
    "a category for each row": lambda: (pd.DataFrame({"a": [f"v{i}" for i in range(300)]}), classes(300)),
    "a one-member class": lambda: (noise(21, 3), [*classes(20), 2]),
    "a class for each row": lambda: (noise(12, 3), np.arange(12)),
    "48 classes": lambda: (noise(150, 5), classes(150, 48)),
    "equal rows in both classes": lambda: (np.repeat(noise(5, 2), 4, axis=0), classes(20)),
    "a column that is the class": lambda: (classes(20)[:, None], classes(20)),
    "1e300": lambda: (noise(30, 3) * 1e300, classes(30)),
    "the largest floats": lambda: (np.sign(noise(30, 3)) * 1.7e308, classes(30)),
    "1e-300": lambda: (noise(30, 3) * 1e-300, classes(30)),
    "one huge cell": lambda: (np.r_[noise(29, 2), [[1e300, 1e-300]]], classes(30)),
    "2,000 columns": lambda: (noise(30, 2000), classes(30)),
}


def measure(family, X, y, **params):
    return component("meta_features", family, **params).extract(Dataset.of(X, y))


@pytest.mark.parametrize("case", HARD)
@pytest.mark.parametrize("family", SIZES)
def test_hard_tables_get_every_measure_finite(family, case):
    X, y = HARD[case]()
    values = measure(family, X, [f"class {label}" for label in y])
    assert list(values) == list(measure(family, noise(10, 2), classes(10)))
    assert len(values) == SIZES[family]
    assert all(type(value) is float and abs(value) <= 1.001e30 for value in values.values()), values


def test_a_million_rows_are_counted_whole_and_otherwise_sampled():
    X = noise(1_000_000, 2)
    data = Dataset(X, np.zeros(2, dtype=np.int64), (X[:, 0] > 0).astype(np.int64))
    values = {k: v for family in SIZES for k, v in component("meta_features", family).extract(data).items()}
    assert (values["instances"], values["points_per_dimension"]) == (1_000_000, 500_000)
    assert values["outliers"] == pytest.approx(
        2e6 * 0.00698, rel=0.25
    )  # a normal's mass beyond Tukey's fences
    assert values["c45"] > 0.99


@pytest.mark.parametrize("family", SIZES)
def test_the_seed_alone_decides_the_sample(family):
    X = noise(200, 4)
    y = X[:, 0] * X[:, 1] + X[:, 2] > 0
    first, again, other = (measure(family, X, y, max_rows=80, random_state=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("family", SIZES)
def test_constant_columns_change_nothing(family):
    X, y = noise(40, 3), classes(40)
    assert measure(family, np.c_[np.ones(40), X, np.full(40, np.nan)], y) == measure(family, X, y)


def test_a_rehearsal_does_not_depend_on_the_threads_that_blas_may_use():
    X = noise(600, 20)  # enough rows for single precision
    on_one = measure("rehearsal", X, X[:, 0] * X[:, 1] > 0)
    with threadpool_limits(2):
        assert measure("rehearsal", X, X[:, 0] * X[:, 1] > 0) == on_one


def test_a_bad_sample_size_is_refused():
    with pytest.raises(InputError, match="max_rows must be a whole number of at least 10"):
        component("meta_features", "complexity", max_rows=0)


def test_no_family_needs_a_slow_import():
    script = f"""
import sys, numpy as np
from kernrec_core import Dataset, component
data = Dataset.of(np.arange(40.0).reshape(20, 2), np.arange(20) % 2)
for name in {list(SIZES)}:
    component("meta_features", name).extract(data)
print([name for name in ("sklearn", "scipy.stats", "scipy.optimize") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
