import numpy as np
import pytest
from scipy.stats import rankdata

from kernrec_core import InputError
from kernrec_plugins.knowledge.ranks import RankScaler
from kernrec_plugins.recommendation.pipeline import Pipeline, never_empty

FEATURES = np.random.RandomState(0).normal(size=(40, 5)) * [1, 1e30, 1, 1e-9, 1]
LABELS = np.c_[FEATURES[:, 1] > 0, FEATURES[:, 1] <= 0]


def test_known_values_get_scipys_middle_ranks():
    features = np.random.RandomState(0).randint(5, size=(30, 3)).astype(float)
    expected = (rankdata(features, axis=0) - 0.5) / 30
    assert RankScaler.learn(features).transform(features) == pytest.approx(expected)


def test_new_values_are_interpolated_and_clipped():
    ranks = RankScaler.learn(np.array([[0.0], [10.0]])).transform(np.array([[-1e30], [5.0], [1e30]]))
    assert ranks.ravel().tolist() == [0.25, 0.5, 0.75]


def test_only_an_empty_set_gains_its_best_kernel():
    sets = np.array([[False, False], [True, False]])
    assert never_empty(sets, np.array([[-2, -1], [1, 2]])).tolist() == [[False, True], [True, False]]


def test_the_learner_sees_only_what_the_selector_keeps():
    pipeline = Pipeline.of("br", {"ig": {"k": 1}}, "c45").fit(FEATURES, LABELS)
    assert np.flatnonzero(pipeline.selected_).tolist() == [1]
    assert pipeline.learner_.n_features_in_ == 1
    assert (pipeline.predict(FEATURES)[0] == LABELS).all()


def test_a_learner_without_a_base_refuses_a_classifier():
    with pytest.raises(InputError, match="'mlknn' has no base classifier"):
        Pipeline.of("mlknn", classifier="c45")
