import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernrec_core import component
from kernrec_plugins.learners import neighbours


def test_agreement_with_scikit_multilearn(problem, reference):
    X, Y, new = problem
    expected = reference("oracles")["skmultilearn"]["mlknn"]
    learner = component("learners", "mlknn").fit(X, Y)
    assert_array_equal(learner.predict(new), expected["sets"])
    assert_allclose(learner.predict_proba(new), expected["probabilities"], atol=1e-12)


def test_a_duplicated_row_is_not_its_own_neighbour():
    # Each row's one neighbour is its twin, which has the other label. So P(count 1 | label) = 1/4 and
    # P(count 1 | no label) = 3/4. Dropping the first neighbour found would make half the rows their own.
    learner = component("learners", "mlknn", k=1).fit([[0], [0], [9], [9]], [[1], [0], [0], [1]])
    assert_allclose(learner.predict_proba([[0], [9]]), [[1 / 4], [3 / 4]])


@pytest.mark.parametrize("k", [3, 120])
def test_ties_go_to_the_earlier_row_in_every_block(k, problem):
    random = np.random.default_rng(0)
    X, Y = (random.choice(part, 750) for part in (problem[0].round(), problem[1]))  # two blocks
    distances = ((X[:, None] - X) ** 2).sum(axis=2)
    asked = Y[distances.argsort(kind="stable")[:, :k]].sum(axis=1)
    np.fill_diagonal(distances, np.inf)
    seen = Y[distances.argsort(kind="stable")[:, :k]].sum(axis=1)
    on, off = (
        (has.sum(axis=0) + 2)
        * (((seen == asked[:, None]) & has).sum(axis=1) + 2)
        / (has.sum(axis=0) + 2 * (k + 1))
        for has in (Y == 1, Y == 0)
    )
    assert_allclose(
        component("learners", "mlknn", k=k, smoothing=2).fit(X, Y).predict_proba(X), on / (on + off)
    )


def test_distances_too_close_for_float32_are_still_told_apart():
    random = np.random.RandomState(0)
    X = 1e4 * random.randint(2, size=(200, 1)) + random.uniform(size=(200, 3))
    distances = ((X[:, None] - X) ** 2).sum(axis=2)
    expected = np.sort(distances.argsort()[:, 1:4])
    assert_array_equal(np.sort(neighbours.NeighbourIndex(X).of_own_rows(3)), expected)


def test_scaling_makes_units_irrelevant(problem):
    X, Y, new = problem
    units, learner = np.array([1, 1e6, 1e-6, 1, 1]), component("learners", "mlknn", scale=True)
    assert_allclose(
        learner.fit(X * units, Y).predict_proba(new * units), learner.fit(X, Y).predict_proba(new)
    )
