from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from kernrec_core import Dataset
from kernrec_plugins.grouping import find_copies, find_dependence

RNG = np.random.default_rng(0)
NOISE = Dataset.of(RNG.normal(size=(60, 3)), np.tile([0, 1], 30))
SUBJECT = np.repeat(np.arange(80), 4)
CLASS_OF_SUBJECT = RNG.integers(0, 2, 80)[SUBJECT]


def test_copies_are_found_and_grouped():
    rows = RNG.permutation(np.tile(np.arange(60), 3))
    copies = find_copies(NOISE.take(rows))
    assert "120 of the 180 rows" in copies.warning
    np.testing.assert_array_equal(copies.groups[:, None] == copies.groups, rows[:, None] == rows)


def test_one_oversampled_class_of_rounded_numbers_is_found_but_one_equal_pair_is_not():
    iris = Dataset.of(*load_iris(return_X_y=True))
    assert find_copies(iris) is None
    assert find_copies(iris.take(np.r_[:150, RNG.integers(50, 100, 30)]))


def test_copies_within_a_group_are_harmless_and_those_across_groups_join_them():
    twice = NOISE.take(np.repeat(np.arange(60), 2))
    assert find_copies(replace(twice, groups=np.arange(120) // 4)) is None
    groups = np.arange(120) // 4 * 2 + (np.arange(120) % 4 > 0)
    joined = find_copies(replace(twice, groups=groups)).groups
    np.testing.assert_array_equal(pd.factorize(joined)[0], np.arange(120) // 4)


@pytest.mark.parametrize("dummies", [False, True])
@pytest.mark.parametrize("columns", [3, 8, 14])
def test_equal_answers_to_related_questions_are_different_people(columns, dummies):
    rng = np.random.default_rng(columns)
    attitude = rng.normal(size=(1500, 1))
    X = pd.DataFrame(np.digitize(attitude + 0.5 * rng.normal(size=(1500, columns)), [-0.6, 0.6]).astype(str))
    assert X.duplicated().sum() > 300
    assert (
        find_copies(Dataset.of(pd.get_dummies(X, dtype=float) if dummies else X, attitude[:, 0] > 0)) is None
    )


@pytest.mark.parametrize(
    ("name", "copied"), [("vote", False), ("zoo", False), ("breast-w", False), ("tae", True)]
)
def test_copies_in_real_tables(real_table, name, copied):
    table = real_table(name)
    assert bool(find_copies(Dataset.of(table.X, table.y))) == copied


def warnings_on(name, column, y):
    return find_dependence(Dataset.of(pd.DataFrame({name: column}), y), [name]).warnings


@pytest.mark.parametrize(
    "name", ["id", "ID", "patient_id", "PatientID", "subject", "Subject Number", "userid"]
)
def test_a_repeated_identifier_is_named(name):
    [warning] = warnings_on(name, SUBJECT, np.arange(320) % 2)
    assert repr(name) in warning
    assert "--group" in warning
    assert not warnings_on(name, np.arange(320), np.arange(320) % 2)


@pytest.mark.parametrize("name", ["acid", "lipid", "width", "patient_age", "valid"])
def test_other_names_are_not_identifiers(name):
    assert not warnings_on(name, SUBJECT, np.arange(320) % 2)


def test_many_values_that_fix_the_class_are_a_subject_unless_they_measure_it():
    assert warnings_on("code", SUBJECT.astype(str), CLASS_OF_SUBJECT)
    assert warnings_on("code", SUBJECT, CLASS_OF_SUBJECT)
    assert not warnings_on("dose", SUBJECT, SUBJECT > 30)
    assert not warnings_on("code", RNG.permutation(SUBJECT), np.sort(CLASS_OF_SUBJECT))


def test_given_groups_end_the_warnings():
    data = replace(Dataset.of(SUBJECT[:, None], CLASS_OF_SUBJECT), groups=SUBJECT)
    assert not find_dependence(data, ["id"]).warnings


def test_copies_do_not_make_a_column_a_subject():
    [warning] = find_dependence(NOISE.take(np.tile(np.arange(60), 3)), ["a", "b", "c"]).warnings
    assert "copies" in warning
