import doctest

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from kernrec_core import Dataset, component
from kernrec_plugins.study.comparators import pickers
from kernrec_plugins.study.comparators.base import Examples

KERNELS = ("linear", "rbf", "wave")


def examples(values, best):
    best = np.array(best)
    return Examples(KERNELS, np.array(values, float)[:, None], np.eye(3, dtype=bool)[best], best)


def test_the_docstrings_example_works():
    assert doctest.testmod(pickers, optionflags=doctest.NORMALIZE_WHITESPACE) == (0, 3)


def test_single_label_weighs_votes_by_inverse_rank_distance():
    # Ranks are 1/8, 3/8, 5/8 and 7/8, and 12.5 falls at 3/16.
    known = examples([10, 20, 1000, 1e9], [2, 0, 0, 1])
    scores = component("comparators", "single_label", k=3).rank(known, np.array([[12.5]]))
    np.testing.assert_allclose(scores, [[16 / 3 + 16 / 7, 0, 16]])


def test_ali_ksm_learns_a_threshold_when_a_kernel_is_never_best():
    known = examples(range(20), [0] * 10 + [2] * 10)
    scores = component("comparators", "ali_ksm").rank(known, np.array([[2.0], [17.0]]))
    np.testing.assert_allclose(scores, [[1, 0, 0], [0, 0, 1]])


def test_best_constant_counts_applicable_kernels_not_best_ones():
    known = examples([1, 2, 3], [0, 0, 1])
    known.applicable[:, 2] = True
    assert component("comparators", "best_constant").rank(known, np.zeros((1, 1))).argmax() == 2


def test_ali_smith_agrees_with_scipy():
    random = np.random.RandomState(0)
    data = Dataset.of(random.gamma(3, size=(60, 2)) @ [[1, 0.5], [0, 1]], np.arange(60) % 2)
    measures, X = component("meta_features", "ali_smith").extract(data), data.encoded
    assert measures["mahalanobis_mean"] == pytest.approx(pdist(X, "mahalanobis").mean())
    assert measures["city_block_spread"] == pytest.approx(stats.variation(pdist(X, "cityblock")))

    def fits(x):
        low, mean, variance = x.min(), x.mean() - x.min(), x.var()
        shape = np.sqrt(np.log1p(variance / mean**2))
        return {
            "normal": stats.norm(0, 1),
            "student_t": stats.t(3, 0, 3**-0.5),
            "uniform": stats.uniform(-(3**0.5), 12**0.5),
            "exponential": stats.expon(low, mean),
            "rayleigh": stats.rayleigh(low, mean * np.sqrt(2 / np.pi)),
            "gamma": stats.gamma(mean**2 / variance, low, variance / mean),
            "lognormal": stats.lognorm(shape, low, mean * np.exp(-(shape**2) / 2)),
        }

    by_column = [{name: stats.kstest(x, fit.cdf).statistic for name, fit in fits(x).items()} for x in X.T]
    for name in by_column[0]:
        assert measures[f"{name}_misfit"] == pytest.approx(np.mean([column[name] for column in by_column]))


@pytest.mark.filterwarnings("error")
def test_ali_smith_is_defined_when_no_column_varies():
    data = Dataset(np.ones((6, 2)), np.zeros(2, dtype=np.int64), np.arange(6) % 2)
    assert set(component("meta_features", "ali_smith").extract(data).values()) == {0.0}
