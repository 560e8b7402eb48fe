import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from kernrec_core.data.dataset import stratified_sample
from kernrec_plugins.grouping.stratified import held_out_rows, stratified_folds
from kernrec_plugins.svm.scores import split_metrics

class_sizes = st.lists(st.integers(1, 40), min_size=2, max_size=8).filter(lambda n: sum(n) - max(n) > 1)


@given(class_sizes, st.integers(2, 10))
def test_folds_are_stratified_and_each_holds_two_classes(sizes, folds):
    y = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    held_out = held_out_rows(stratified_folds(y, 1, folds, seed=0))
    counts = np.array([np.bincount(y[held], minlength=len(sizes)) for held in held_out])
    assert (held_out.sum(axis=0) == 1).all()
    assert np.ptp(counts, axis=0).max() <= 1
    assert (np.count_nonzero(counts, axis=1) >= 2).all()


@given(class_sizes, st.integers(8, 60))
def test_a_sample_keeps_every_class(sizes, size):
    y = np.repeat(np.arange(len(sizes)), sizes)
    rows = stratified_sample(y, size, seed=0)
    assert len(set(rows)) == min(size, len(y))
    assert set(y[rows]) == set(y)


@given(st.integers(0, 1000))
def test_metrics_match_scikit_learn_with_ties_and_an_absent_class(seed):
    rng = np.random.default_rng(seed)
    y, scores = rng.permutation(np.r_[0, 1, 3, rng.choice([0, 1, 3], 30)]), rng.integers(0, 5, (33, 4)) * 1.0
    scores[:, 2] = -1
    auc, accuracy, balanced = split_metrics(y, scores, np.array([0, 33]))[:, 0]
    assert auc == pytest.approx(
        roc_auc_score(y[:, None] == [0, 1, 3], scores[:, [0, 1, 3]], average="weighted")
    )
    assert accuracy == pytest.approx(np.mean(scores.argmax(axis=1) == y))
    assert balanced == pytest.approx(balanced_accuracy_score(y, scores.argmax(axis=1)))
