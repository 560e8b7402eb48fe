"""Expected scores come from Weka 3.6.14 and skrebate (see reference/pin_oracles.py)."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

from kernrec_core import InputError, component


@pytest.fixture(params=["relief", "ig", "chi"])
def name(request):
    return request.param


@pytest.mark.parametrize("table", ["messy", "gappy"])
def test_agreement_with_weka(name, table, problem, reference):
    X, Y = pd.DataFrame(reference("oracles")[table]), problem[1]
    *of_labels, of_sets = reference("oracles")["weka"][table][name]
    assert_allclose(component("selectors", name).fit(X, Y).scores_, np.mean(of_labels, axis=0), atol=1e-9)
    assert_allclose(component("selectors", name, strategy="powerset").fit(X, Y).scores_, of_sets, atol=1e-9)


def test_relief_agrees_with_skrebate(problem, reference):
    X, Y, _ = problem
    for y, expected in zip(Y.T, reference("oracles")["skrebate"], strict=True):
        assert_allclose(component("selectors", "relief").fit(X, y).scores_, expected, atol=1e-9)


def test_sparse_rows_in_several_blocks_score_the_same_in_any_order(name):
    random = np.random.default_rng(0)
    X = random.random((1100, 5))
    Y, empty = X[:, :2] + X[:, 2:4] > 1, 0 if name == "relief" else 3900  # relief takes blocks of rows
    expected = component("selectors", name).fit(X[::-1], Y[::-1]).scores_
    X = sparse.hstack([sparse.csr_array((len(X), empty)), sparse.csr_array(X)])
    selector = component("selectors", name).fit(X, sparse.csr_array(Y))
    assert_allclose(selector.scores_[empty:], expected)
    assert sparse.issparse(selector.transform(sparse.csr_array(X)))


def test_keeping_a_number_or_those_above_a_threshold(name, problem):
    X, Y, _ = problem
    scores = component("selectors", name).fit(X, Y).scores_
    order = np.argsort(-scores)

    def kept(**params):
        return set(component("selectors", name, **params).fit(X, Y).get_support(indices=True))

    assert order[-1] == 4  # the one column that no label depends on
    assert kept() == set(np.flatnonzero(scores > (scores.mean() if name == "relief" else 0)))
    assert kept(k=2) == kept(threshold=scores[order[2]]) == kept(k=2, threshold=-1) == set(order[:2])
    assert kept(k=99) == set(order)
    assert kept(threshold=1e9) == kept(k=3, threshold=1e9) == {order[0]}


@pytest.mark.parametrize("strategy", ["per_label", "powerset"])
def test_without_any_evidence_every_column_is_kept(name, strategy, problem):
    X, Y, _ = problem
    for rows, labels in [(X, np.ones_like(Y)), (X * 0, Y), (X * np.nan, Y), (X[:1], Y[:1])]:
        selector = component("selectors", name, strategy=strategy).fit(rows, labels)
        assert_array_equal(selector.scores_, 0)
        assert selector.get_support().all()


def test_units_do_not_matter(name, problem):
    X, Y, _ = problem
    selector = component("selectors", name)
    assert_allclose(selector.fit(X * [1e300, 1e-300, 1, -1, 1], Y).scores_, selector.fit(X, Y).scores_)


def test_a_frame_keeps_its_names_and_text(name):
    X = pd.DataFrame({"noise": [1.0, 2.0] * 20, "colour": ["red"] * 20 + ["blue"] * 20})
    Y = np.column_stack([X.colour == "red", X.colour == "blue"])
    selector = component("selectors", name, k=1).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(X, Y), X[["colour"]])
    assert selector.set_output(transform="default").transform(X)[[0, -1]].tolist() == [["red"], ["blue"]]


@pytest.mark.parametrize("params", [{"k": 0}, {"k": 0.5}, {"threshold": "high"}, {"strategy": "lp"}])
def test_bad_parameters(name, params, problem):
    with pytest.raises(InputError, match=next(iter(params))):
        component("selectors", name, **params).fit(*problem[:2])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_estimator_checks(name):
    check_estimator(component("selectors", name))


def test_sets_of_labels_are_not_taken_for_classes(name):
    with pytest.raises(InputError, match="MultiLabelBinarizer"):
        component("selectors", name).fit([[0], [1]], [{"a"}, {"a", "b"}])
