"""Expected values are default Weka 3.6.14's, from benchmarks/WekaFolds.java on folds `row % 5`."""

import numpy as np
import pytest
from sklearn import datasets

from kernrec_core import Dataset, component

# name: (J48's correct rows, J48's mean nodes, JRip's correct rows, JRip's mean rules, NaiveBayes's, IBk's)
BUNDLED = {
    "iris": (139, 6.6, 139, 3.8, 142, 143),
    "iris mixed": (132, 9.0, 130, 5.4, 132, 130),
    "wine": (167, 9.0, 162, 3.6, 173, 171),
    "wine mixed": (142, 16.6, 150, 5.6, 164, 161),
    "breast_cancer": (536, 21.8, 535, 4.4, 531, 543),
    "breast_cancer mixed": (526, 13.4, 522, 5.8, 536, 527),
}
REAL = {
    "anneal": (888, 39.6, 883, 7.8, 770, 887),
    "audiology": (172, 45.4, 163, 15.0, 160, 171),
    "autos": (167, 58.4, 153, 11.4, 123, 151),
    "balance-scale": (474, 73.8, 476, 10.0, 530, 450),
    "breast-cancer": (211, 13.8, 199, 3.4, 209, 200),
    "breast-w": (656, 17.4, 670, 5.6, 670, 662),
    "bridges_version1": (59, 36.4, 60, 6.2, 72, 60),
    "colic": (316, 9.6, 314, 3.0, 294, 288),
    "credit-a": (602, 31.4, 589, 3.2, 536, 571),
    "credit-g": (731, 111.4, 717, 3.4, 739, 708),
    "dermatology": (345, 29.4, 323, 14.0, 355, 346),
    "diabetes": (556, 24.6, 566, 3.6, 581, 545),
    "ecoli": (279, 33.4, 267, 8.2, 289, 270),
    "flags": (118, 64.0, 117, 9.8, 117, 104),
    # J48 takes values within 1e-5 for equal, so here it was given the columns times 1,024.
    "glass": (142, 42.2, 140, 7.6, 105, 143),
    "haberman": (216, 2.6, 216, 2.2, 229, 204),
    "hayes-roth_train": (99, 19.4, 96, 6.6, 87, 94),
    "heart-c": (229, 35.8, 242, 4.2, 251, 230),
    "hepatitis": (119, 13.8, 121, 2.8, 130, 122),
    "ionosphere": (317, 21.4, 315, 4.8, 292, 307),
    "iris": (139, 6.6, 139, 3.8, 142, 143),
}


def bundled(name):
    """One of scikit-learn's sets. The "mixed" form has every third column cut into categories, and NaNs."""
    X, y = getattr(datasets, f"load_{name.split()[0]}")(return_X_y=True)
    levels = np.zeros(X.shape[1], np.int64)
    if name.endswith("mixed"):
        levels[::3] = 4
        X[:, ::3] = (X[:, ::3, None] > np.quantile(X[:, ::3], [0.2, 0.5, 0.7], axis=0).T).sum(axis=2)
        X[np.random.RandomState(0).rand(*X.shape) < 0.15] = np.nan
    return Dataset(X, levels, y)


def cross_validate(name, data):
    """The number of rows predicted correctly, and the five models."""
    estimator, folds = component("classifiers", name), np.arange(len(data.y)) % 5
    table = estimator.prepare(data.values, data.levels)
    correct, models = 0, []
    for fold in range(5):
        out = folds == fold
        models.append(estimator.fit_prepared(table, np.where(out, -1, data.y), data.y.max() + 1, fold))
        shares = models[-1].probabilities(data.values[out]).round(12)  # a tie goes to the first class
        correct += np.sum(shares.argmax(axis=1) == data.y[out])
    return correct, models


@pytest.fixture(scope="module", params=["bundled", "real"])
def cases(request):
    if request.param == "bundled":
        return [(bundled(name), weka) for name, weka in BUNDLED.items()]
    tables = map(request.getfixturevalue("real_table"), REAL)
    return [(Dataset.of(table.X, table.y), weka) for table, weka in zip(tables, REAL.values(), strict=True)]


def test_c45_has_the_size_and_the_errors_of_j48_on_every_set(cases):
    runs = [cross_validate("c45", data) for data, _ in cases]
    found = [(correct, sum(len(tree.nodes) for tree in trees) / 5) for correct, trees in runs]
    assert found == [weka[:2] for _, weka in cases]


def test_ripper_is_as_accurate_and_as_short_as_jrip(cases):
    differences, ours, theirs = [], 0, 0
    for data, weka in cases:
        correct, models = cross_validate("ripper", data)
        differences.append((correct - weka[2]) / len(data.y))
        ours += np.mean([len(model.rules) for model in models])
        theirs += weka[3]
    assert abs(np.mean(differences)) < 0.02
    assert ours == pytest.approx(theirs, rel=0.15)


@pytest.mark.parametrize(("name", "at"), [("naive_bayes", 4), ("ib1", 5)])
def test_the_simple_classifiers_are_as_accurate_as_wekas(cases, name, at):
    differences = [(cross_validate(name, data)[0] - weka[at]) / len(data.y) for data, weka in cases]
    assert np.mean(np.abs(differences)) < 0.01
