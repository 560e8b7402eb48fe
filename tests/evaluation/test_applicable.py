import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kernrec_plugins.evaluation.applicable import (
    _chi_squared_tail,
    applicable_kernels,
    applicable_mask,
    arr,
    arr_against,
)


def test_arr_is_the_papers_equation_1():
    auc, cost = np.array([0.9, 0.6]), np.array([100.0, 1.0])
    expected = [(1 + 1.5 / 1.2) / 2, (1 + (2 / 3) / 0.8) / 2]  # 1 + 0.1 * log10(100) is 1.2
    np.testing.assert_allclose(arr(auc, cost, beta=0.1), expected)
    assert arr_against(0.9, 100.0, auc, cost, beta=0.1) == pytest.approx(expected[0])


@given(st.floats(0, 1))
def test_arr_is_defined_for_every_beta(beta):
    values = arr(np.array([0.0, 1.0, 0.5]), np.array([1.0, 10.0, 1e9]), beta)
    assert (values > 0).all()
    assert np.isfinite(values).all()


@given(st.floats(0, 300), st.integers(1, 40))
def test_chi_squared_tail_matches_scipy(statistic, degrees):
    assert _chi_squared_tail(statistic, degrees) == pytest.approx(stats.chi2.sf(statistic, degrees), rel=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_friedman_and_holm_match_scipy(seed):
    rng = np.random.default_rng(seed)
    m, folds = rng.integers(3, 12), 30
    values = (rng.normal(size=(folds, m)) + rng.normal(size=m) * rng.uniform(0, 0.6)).round()  # many ties
    ranks = stats.rankdata(-values, axis=1).mean(axis=0)
    p = 2 * stats.norm.sf((ranks - ranks.min()) / math.sqrt(m * (m + 1) / (6 * folds)))
    order = np.argsort(p)[:-1]
    adjusted = np.maximum.accumulate(p[order] * np.arange(m - 1, 0, -1))
    expected = np.ones(m, dtype=bool)
    if stats.friedmanchisquare(*values.T).pvalue < 0.05:
        expected[order[adjusted < 0.05]] = False
    np.testing.assert_array_equal(applicable_mask(values), expected)


def test_ties_and_short_line_ups():
    assert applicable_mask(np.ones((10, 4))).all()
    assert applicable_mask(np.arange(10.0)[:, None]).tolist() == [True]
    assert applicable_mask(np.tile([1.0, 2.0], (10, 1))).tolist() == [False, True]


def test_a_failed_kernel_never_wins():
    reported, applicable = applicable_kernels(np.tile([np.nan, 0.7, 0.7], (5, 1)), np.ones((5, 3)), beta=0.01)
    np.testing.assert_array_equal(reported, [np.nan, 1, 1])
    assert applicable.tolist() == [False, True, True]
