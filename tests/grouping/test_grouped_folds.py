import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernrec_core import Dataset, InputError
from kernrec_plugins.grouping import count_folds, encode_groups, grouped_folds, held_out_split


def subjects(count, seed=0, shares=(0.6, 0.3, 0.1), most_rows=9):
    """Classes that are fixed within a subject, and subjects of unequal sizes, in shuffled rows."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(count), rng.integers(1, most_rows + 1, count)))
    return rng.permutation(np.repeat([0, 1, 2], np.round(np.array(shares) * count).astype(int)))[
        groups
    ], groups


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), min_size=4, max_size=60), st.integers(2, 6))
def test_no_group_is_split_and_every_fold_holds_two_classes(rows, folds):
    y, groups = np.array(rows).T
    y = np.unique(y, return_inverse=True)[1]
    if (count := count_folds(y, groups, folds)) < 2:
        with pytest.raises(InputError, match="Add groups"):
            grouped_folds(y, groups, 3, folds, seed=0)
        return
    for fold_of in grouped_folds(y, groups, 3, folds, seed=0):
        assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))
        assert all(len(set(y[fold_of == fold])) > 1 for fold in range(count))


def test_folds_are_stratified_and_differ_between_repeats():
    y, groups = subjects(200)
    first, second = grouped_folds(y, groups, 2, 5, seed=0)
    assert np.ptp(pd.crosstab(first, y).to_numpy(), axis=0).max() <= 9 / 2  # of the largest group
    assert pd.crosstab(first, second).to_numpy().min() > 0


def test_there_are_as_many_folds_as_the_groups_allow():
    y = np.tile([0, 1], 12)
    assert count_folds(y, np.arange(24) // 8, 10) == 3
    assert count_folds(y, y, 10) < 2


@pytest.mark.parametrize("grouped", [True, False])
def test_held_out_rows_are_a_stratified_share_of_whole_groups(grouped):
    y, groups = subjects(400)
    held = held_out_split(y, groups if grouped else None, len(y) // 5, seed=0)
    np.testing.assert_allclose(np.bincount(y, held) / np.bincount(y), 0.2, atol=0.02)
    assert np.isin(groups[held], groups[~held]).any() != grouped


def test_holding_out_never_takes_a_class_from_training():
    y, groups = np.repeat([0, 0, 0, 1], 5), np.repeat([0, 1, 2, 3], 5)
    for size in (1, 10, 19):
        held = held_out_split(y, groups, size, seed=0)
        assert held.any()
        assert set(y[~held]) == {0, 1}


def test_a_sample_takes_whole_groups_and_keeps_a_rare_class():
    y, groups = subjects(1000, shares=(0.9, 0.09, 0.01))
    data = Dataset(np.arange(len(y))[:, None] * 1.0, np.zeros(1, int), y, groups, np.arange(len(y)) + 1.0)
    sample = data.sample(600, least=40)
    assert 590 < len(sample.y) <= 600
    assert np.isin(groups, sample.groups).sum() == len(sample.y)
    assert sample.class_counts[2] == data.class_counts[2]
    np.testing.assert_array_equal(sample.weights, sample.values[:, 0] + 1)


def test_a_sample_of_a_few_large_groups_takes_rows_from_each():
    data = Dataset(np.zeros((3000, 1)), np.zeros(1, int), np.arange(3000) % 2, np.arange(3000) // 300)
    assert len(set(data.sample(500).groups)) == 10


def test_groups_may_be_any_labels():
    assert encode_groups(pd.Series(["b", 7, "b", "nan"], index=[3, 2, 1, 0]), 4).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("groups", "mentions"),
    [
        (["a", "a", "a"], "same group, 'a'"),
        (["a", None, "b"], "missing in 1 of the rows, first in row 2"),
        (np.array([1, np.nan, np.nan]), "missing in 2"),
        (pd.array(["a", "b", None], dtype="string"), "row 3"),
        ([1, 2], "there are 3 rows"),
    ],
)
def test_bad_groups_are_refused(groups, mentions):
    with pytest.raises(InputError, match=mentions):
        encode_groups(groups, 3)
