"""Each kernel against its formula, written out for single numbers with the `math` module."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernrec_core import InputError, component
from kernrec_core.registry import preset

X = np.array([[0.0, 0.0], [3.0, 4.0], [1.0, -2.0], [0.5, 0.25], [-6.0, 9.0]])
S = math.sqrt(sum(math.dist(x, z) ** 2 for x in X for z in X) / len(X) ** 2)
KERNELS = preset("kernels", "paper")


def circular(u, sign=1):
    return 2 / math.pi * (math.acos(sign * u) - u * math.sqrt(1 - u * u)) if u < 1 else 0


def spherical(u):
    return 1 - 1.5 * u + 0.5 * u**3 if u < 1 else 0


def sinc(x):
    return math.sin(x) / x if x else 1


def spline(x, z):
    return math.prod(
        1 + a * b + a * b * min(a, b) - (a + b) / 2 * min(a, b) ** 2 + min(a, b) ** 3 / 3
        for a, b in zip(x, z, strict=True)
    )


RELATIVE = {
    "polynomial": lambda r, p, w: ((p / w + 1) / 2) ** 3,
    "rbf": lambda r, p, w: math.exp(-2 * r * r),
    "sigmoid": lambda r, p, w: math.tanh(p / w**2),
    "laplace": lambda r, p, w: math.exp(-r),
    "multiquadric": lambda r, p, w: -w * math.sqrt(r * r + 1 / 4),
    "rational_quadratic": lambda r, p, w: 1 / (1 + 2 * r * r),
    "spherical": lambda r, p, w: spherical(r / 2),
    "circular": lambda r, p, w: circular(r / 2),
    "wave": lambda r, p, w: sinc(2 * r),
}
ABSOLUTE = [
    ("linear", {}, lambda d, dot: 2 * dot / S**2),
    ("linear", {"gamma": 1}, lambda d, dot: dot),
    ("polynomial", {"gamma": 0.3, "coef0": -1, "degree": 5}, lambda d, dot: (0.3 * dot - 1) ** 5),
    ("polynomial", {"gamma": 2, "coef0": 1, "degree": 1}, lambda d, dot: 2 * dot + 1),
    ("rbf", {"gamma": 0.2}, lambda d, dot: math.exp(-0.2 * d * d)),
    ("sigmoid", {"gamma": 0.1, "coef0": -1}, lambda d, dot: math.tanh(0.1 * dot - 1)),
    ("sigmoid", {"gamma": 0.1, "printed": True}, lambda d, dot: math.tan(0.1 * dot)),
    ("laplace", {"sigma": 3}, lambda d, dot: math.exp(-d / 3)),
    ("multiquadric", {"c": 2}, lambda d, dot: -math.sqrt(d * d + 4)),
    ("multiquadric", {"c": 2, "printed": True}, lambda d, dot: math.sqrt(d * d + 4)),
    ("rational_quadratic", {"c": 3}, lambda d, dot: 1 - d * d / (d * d + 3)),
    ("spherical", {"sigma": 6}, lambda d, dot: spherical(d / 6)),
    ("circular", {"sigma": 6}, lambda d, dot: circular(d / 6)),
    ("circular", {"sigma": 6, "printed": True}, lambda d, dot: circular(d / 6, sign=-1)),
    ("wave", {"theta": 2}, lambda d, dot: sinc(d / 2)),
]


@pytest.mark.parametrize("width", [1, 0.4])
@pytest.mark.parametrize("name", RELATIVE)
def test_width_is_relative_to_the_spread_of_the_rows(name, width):
    formula = RELATIVE[name]
    expected = [[formula(math.dist(x, z) / (S * width), 2 * x @ z / S**2, width) for z in X] for x in X[:3]]
    np.testing.assert_allclose(component("kernels", name, width=width).fit(X)(X[:3], X), expected, atol=1e-12)


@pytest.mark.parametrize(("name", "params", "formula"), ABSOLUTE)
def test_absolute_parameters(name, params, formula):
    expected = [[formula(math.dist(x, z), x @ z) for z in X] for x in X]
    np.testing.assert_allclose(component("kernels", name, **params).fit(X)(X, X), expected, atol=1e-12)


@pytest.mark.parametrize("width", [1, 0.4])
def test_spline(width):
    unit = (X - [-6, -2]) / [9, 11] / width
    expected = [[spline(x, z) / math.sqrt(spline(x, x) * spline(z, z)) for z in unit] for x in unit]
    np.testing.assert_allclose(component("kernels", "spline", width=width).fit(X)(X, X), expected)


def test_spline_clips_new_rows_to_the_training_range():
    kernel = component("kernels", "spline").fit(X)
    np.testing.assert_array_equal(kernel(np.array([[99.0, -99.0]]), X), kernel(np.array([[3.0, -2.0]]), X))


def test_spline_does_not_overflow_on_a_wide_table():
    wide = np.random.default_rng(0).random((4, 5000))
    np.testing.assert_allclose(component("kernels", "spline").fit(wide)(wide, wide).diagonal(), 1)


@pytest.mark.parametrize("name", KERNELS)
@given(seed=st.integers(0, 1000), factor=st.floats(1e-3, 1e3))
def test_defaults_do_not_depend_on_the_unit(name, seed, factor):
    rows = np.random.default_rng(seed).normal(size=(8, 3))
    plain, scaled = (component("kernels", name).fit(Z)(Z, Z) for Z in (rows, rows * factor))
    np.testing.assert_allclose(scaled, plain, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "params", "mentions"),
    [
        ("rbf", {"width": 0}, "above 0"),
        ("rbf", {"width": 1e300}, "from 1e-100"),
        ("rbf", {"width": 2, "gamma": 1}, "only one"),
        ("polynomial", {"degree": 2.5}, "whole number"),
        ("laplace", {"sigma": "wide"}, "sigma"),
    ],
)
def test_bad_parameters_are_refused(name, params, mentions):
    with pytest.raises(InputError, match=mentions):
        component("kernels", name, **params)


@pytest.mark.parametrize("coef0", [-1, 0, 1])
def test_the_polynomial_is_positive_definite_unless_coef0_is_negative(coef0):
    kernel = component("kernels", "polynomial", coef0=coef0).fit(X)
    assert kernel.positive_definite == (np.linalg.eigvalsh(kernel(X, X))[0] > -1e-9) == (coef0 >= 0)
    assert type(kernel).positive_definite is True
