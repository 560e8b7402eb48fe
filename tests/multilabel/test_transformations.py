"""Expected values come from scikit-multilearn-ng (see reference/pin_oracles.py), or are worked out here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from kernrec_core import InputError, component

TRANSFORMATIONS = ["br", "lp", "clr", "ilc"]


@pytest.mark.parametrize("name", ["br", "lp"])
def test_agreement_with_scikit_multilearn(name, problem, reference):
    X, Y, new = problem
    expected = reference("oracles")["skmultilearn"][name]
    bayes, svm = (component("learners", name, base=base).fit(X, Y) for base in (GaussianNB(), SVC()))
    assert_array_equal(bayes.predict(new), expected["sets"])
    assert_allclose(bayes.predict_proba(new), expected["probabilities"], atol=1e-9)
    assert_array_equal(svm.predict(new), expected["svc_sets"])
    assert not hasattr(svm, "predict_proba")


def test_clr_counts_votes_of_models_trained_on_separating_rows():
    Y = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0], [0, 1, 1]])
    X = np.zeros((5, 1))
    # A base that knows only frequencies gives, with z the calibration label:
    # P(a>b) = 2/3, P(a>c) = 4/5, P(b>c) = 1, P(a>z) = 4/5, P(b>z) = 3/5, P(c>z) = 1/5.
    soft = np.array([2 / 3 + 4 / 5 + 4 / 5, 1 / 3 + 1 + 3 / 5, 1 / 5 + 0 + 1 / 5]) - (1 / 5 + 2 / 5 + 4 / 5)
    hard = np.array([3, 2, 0]) - 1
    learner = component("learners", "clr", base=DummyClassifier()).fit(X, Y)
    assert_allclose(learner.decision_function(X)[0], (hard + soft / 16) / 4)
    assert_allclose(learner.set_params(voting="soft").decision_function(X)[0], soft / 4)


def test_clr_can_settle_ties_as_mulan_does():
    Y = np.array([[1, 1, 0], [0, 0, 1], [0, 0, 1], [1, 1, 0], [1, 1, 1], [0, 0, 0]])
    X = np.zeros((6, 1))
    # No row separates a from b, and every other model says 1/2. Mulan gives those to the first label,
    # so a and b beat c and the calibration label, c beats the calibration label, and that has no vote.
    learner = component("learners", "clr", base=DummyClassifier()).fit(X, Y)
    assert not learner.predict(X).any()
    scores = learner.set_params(ties="mulan").decision_function(X)[0]
    assert_allclose(scores, (np.array([2, 2, 1]) + 0.5) / 4)
    # Soft votes of exactly 1/2 tie with the calibration label.
    assert learner.set_params(voting="soft").fit(X, Y[:, 2:]).predict(X).all()


def test_clr_gives_labels_that_no_row_separates_equal_scores(problem):
    X, Y, new = problem
    scores = component("learners", "clr", base=GaussianNB()).fit(X, Y[:, [0, 0, 1]]).decision_function(new)
    assert_array_equal(scores[:, 0], scores[:, 1])


def test_ilc_fits_one_model_to_every_pair_of_row_and_label(problem):
    X, Y, new = problem

    def pairs(rows):
        return [[*row, *label] for row in rows for label in np.eye(4)]

    expected = SVC().fit(pairs(X), Y.ravel()).predict(pairs(new)).reshape(-1, 4)
    assert_array_equal(component("learners", "ilc", base=SVC()).fit(X, Y).predict(new), expected)


def test_ilc_bounds_its_repeated_rows(problem):
    X, Y, _ = problem
    learner = component("learners", "ilc", base=GaussianNB()).fit(X, Y)
    whole = learner.decision_function(X)
    copies = (800, 1)  # more rows than one block holds
    assert_allclose(learner.decision_function(np.tile(X, copies)), np.tile(whole, copies))
    with pytest.raises(InputError, match="for 400 labels"):
        learner.fit(np.zeros((1000, 1)), np.zeros((1000, 400)))


@pytest.mark.parametrize("base", ["ib1", "naive_bayes", "c45", "ripper", "random_forest"])
def test_a_seeded_built_in_base_gives_what_it_gives_alone(base, problem):
    X, Y, new = problem
    seed = {"random_state": 7} if base in ("ripper", "random_forest") else {}
    alone = [component("classifiers", base, **seed).fit(X, y).predict_proba(new)[:, 1] for y in Y.T]
    learner = component("learners", "br", base=base, base_params=seed).fit(X, Y)
    assert_allclose(learner.predict_proba(new), np.transpose(alone))


@pytest.mark.parametrize("base", ["random_forest", make_pipeline(StandardScaler(), ExtraTreeClassifier())])
def test_random_state_reaches_the_base(base, problem):
    X, Y, new = problem
    first, again, other = (
        component("learners", "br", base=base, random_state=seed).fit(X, Y).decision_function(new)
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_missing_values_are_filled_for_a_base_that_refuses_them(name, problem):
    X, Y, _ = problem
    gappy, filled = X.copy(), X.copy()
    gappy[:9, 0], filled[:9, 0] = np.nan, np.median(X[9:, 0])
    learner = component("learners", name, base=GaussianNB())
    assert_allclose(
        learner.fit(gappy, Y).decision_function(gappy), learner.fit(filled, Y).decision_function(filled)
    )


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_wide_sparse_rows_stay_sparse_for_a_base_that_takes_them(name):
    word = np.arange(3000) % 2
    X = sparse.csr_array((np.ones(3000), (np.arange(3000), word)), shape=(3000, 50_000))
    Y = np.column_stack([word, 1 - word])
    assert_array_equal(component("learners", name, base=DecisionTreeClassifier()).fit(X, Y).predict(X), Y)
    with pytest.raises(InputError, match="3,000 by 50,000"):
        component("learners", name, base=GaussianNB()).fit(X, Y)


def test_a_base_that_refuses_64_bit_sparse_indices_never_sees_them(problem):
    X, Y, new = problem
    rows = sparse.csr_array(X)
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    learner = component("learners", "br", base=SVC(gamma=0.2))
    assert_array_equal(learner.fit(rows, Y).predict(new), learner.fit(X, Y).predict(new))


def test_nested_parameters_of_a_base_object(problem):
    X, Y, _ = problem
    base = LogisticRegression()
    learner = clone(component("learners", "br", base=base)).set_params(base__C=0.5).fit(X, Y)
    assert learner.get_params()["base__C"] == learner.estimators_[0].C == 0.5
    assert base.C == LogisticRegression().C
    assert learner.set_params(base=MultinomialNB(), base__alpha=3).base.alpha == 3


@pytest.mark.parametrize("base", [LinearRegression(), LogisticRegression])
def test_a_regressor_or_a_class_is_not_a_base(base, problem):
    with pytest.raises(InputError, match="base must be a classifier"):
        component("learners", "br", base=base).fit(*problem[:2])
