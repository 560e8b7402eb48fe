"""Each measure against its formula, SciPy, scikit-learn or pymfe."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, spatial, stats
from sklearn.datasets import load_iris, load_wine
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from kernrec_core import Dataset, component
from kernrec_plugins.grouping.stratified import held_out_rows, stratified_folds
from kernrec_plugins.meta_features.linear_programme import least_error_hyperplane
from kernrec_plugins.meta_features.ridge import RidgeFolds

WINE = load_wine(return_X_y=True)

# pymfe 0.4.4 on wine, summary "mean", with method=1 for kurtosis and skewness. The last five are from
# the standardised table, with summaries "max" and "min"; pymfe's covariance divides by n - 1.
PYMFE_ON_WINE = {
    "variance": 7645.500383967176,  # var
    "standard_deviation": 26.17778523132608,  # sd
    "interquartile_range": 39.92980769230769,  # iq_range
    "geometric_mean": 64.21452561911116,  # g_mean
    "harmonic_mean": 59.77978348302762,  # h_mean
    "trimmed_mean": 65.07110826210827,  # t_mean
    "kurtosis": -0.026964671560117504,
    "skewness": 0.3472107055606966,
    "correlation": 0.30495748135034906,  # cor
    "class_entropy": 1.5668222768551812,  # class_ent
    "feature_entropy": 2.3173058075119184,  # attr_ent
    "mutual_information": 0.4922615387629892,  # mut_inf
    "equivalent_features": 3.1829061453642518,  # eq_num_attr
    "noise_signal_ratio": 3.7074687438208316,  # ns_ratio
    "points_per_dimension": 1 / 0.07303370786516854,  # t2
    "canonical_correlation": 0.9491076329690072,  # can_cor
    "centre_of_gravity": 3.9885227800084464,  # gravity
    "max_eigenvalue": 4.732436977583586 * 177 / 178,  # eigenvalues
    "min_eigenvalue": 0.10396199182075323 * 177 / 178,
    "fisher_ratio": 1 / 0.27222450784691543 - 1,  # f1
}


def measure(family, X, y):
    return component("meta_features", family).extract(Dataset.of(X, y))


def some(values, names):
    return {name: values[name] for name in names}


def test_wine_agrees_with_pymfe():
    values = measure("statistical", *WINE) | measure("complexity", *WINE)
    assert some(values, PYMFE_ON_WINE) == pytest.approx(PYMFE_ON_WINE, rel=1e-5)


def test_moments_skip_missing_values_as_scipy_would():
    random = np.random.RandomState(0)
    X = random.standard_t(3, size=(90, 4)) * [1, 10, 100, 0.1]
    X[random.random_sample(X.shape) < 0.2] = np.nan
    columns = [column[~np.isnan(column)] for column in X.T]
    formulas = {
        "percentile_90": lambda x: np.percentile(x, 90),
        "variance": stats.tvar,
        "kurtosis": stats.kurtosis,
        "skewness": stats.skew,
        "trimmed_mean": lambda x: stats.trim_mean(x, 0.2),
        "harmonic_mean": lambda x: stats.hmean(abs(x)),
        "geometric_mean": lambda x: stats.gmean(abs(x)),
        "interquartile_range": stats.iqr,
        "mean_absolute_deviation": lambda x: abs(x - x.mean()).mean(),
        "outliers": lambda x: 4 * np.sum(abs(x - np.percentile(x, [25, 75]).mean()) > 2 * stats.iqr(x)),
    }
    expected = {name: np.mean([formula(x) for x in columns]) for name, formula in formulas.items()}
    assert some(measure("statistical", X, np.arange(90) % 2), expected) == pytest.approx(expected)


def test_counts_of_a_mixed_table():
    X = pd.DataFrame(
        {
            "size": [1.0, 2.0, np.nan, 4.0, 5.0],
            "flag": [0, 1, 0, 1, 1],
            "colour": ["red", "blue", None, "green", None],
            "side": ["l", "r", "l", "r", "l"],
            "constant": 7,
        }
    )
    expected = {
        "instances": 5,
        "features": 4,
        "numeric_features": 2,
        "nominal_features": 2,
        "binary_features": 2,
        "classes": 3,
        "majority_share": 0.6,
        "minority_share": 0.2,
        "missing_values": 3,
        "missing_instances": 2,
    }
    assert some(measure("statistical", X, list("aaabc")), expected) == expected


def test_information_of_one_telling_and_one_useless_category():
    X = pd.DataFrame({"telling": list("aabb") * 3, "useless": list("xyxy") * 3})
    expected = {
        "feature_entropy": 1,
        "mutual_information": 0.5,
        "equivalent_features": 2,
        "noise_signal_ratio": 1,
    }
    assert some(measure("statistical", X, list("aabb") * 3), expected) == pytest.approx(expected)


def test_geometry_agrees_with_scipy_and_the_definitions():
    X, y = WINE
    distances = spatial.distance_matrix(stats.zscore(X), stats.zscore(X))
    ends = np.array(sparse.csgraph.minimum_spanning_tree(distances).nonzero())
    to_friend = [np.sort(row[y == label])[1] for row, label in zip(distances, y, strict=True)]
    to_enemy = [row[y != label].min() for row, label in zip(distances, y, strict=True)]
    subsets = {frozenset(np.flatnonzero(row < reach)) for row, reach in zip(distances, to_enemy, strict=True)}
    expected = {
        "boundary_length": len(np.unique(ends[:, y[ends[0]] != y[ends[1]]])) / len(y),
        "neighbour_ratio": np.mean(to_friend) / np.mean(to_enemy),
        "retained_subsets": sum(not any(one < other for other in subsets) for one in subsets) / len(y),
        "fisher_ratio": f_classif(X, y)[0].max() * (3 - 1) / (len(y) - 3),
    }
    assert some(measure("complexity", X, y), expected) == pytest.approx(expected)


def test_nonlinearity_of_convex_classes_is_zero():
    X = np.random.RandomState(0).random_sample((200, 2))
    y = np.arange(200) % 2
    values = measure("complexity", X + 5 * y[:, None], y)
    assert values["linear_nonlinearity"] == values["neighbour_nonlinearity"] == 0


def test_nonlinearity_of_a_class_on_both_sides_of_another():
    # The outer class has two thirds of the rows, at -1 and 1. Half of its drawn points lie between
    # them, and half of those are nearer to the inner class at 0. The best line gives up the inner class.
    x = np.tile([-1.0, 0.0, 1.0], 200)
    values = measure("complexity", x[:, None], x == 0)
    assert values["neighbour_nonlinearity"] == pytest.approx(2 / 3 / 4, abs=0.04)
    assert values["linear_nonlinearity"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(("rows", "columns", "binary"), [(100, 3, False), (200, 20, False), (300, 40, True)])
def test_the_linear_programme_reaches_the_optimum_of_highs(rows, columns, binary):
    random = np.random.RandomState(0)
    X = random.normal(size=(rows, columns))
    X = np.c_[X > 1, X <= 1].astype(float) if binary else X  # indicators are linearly dependent
    signs = np.where(X[:, 0] + random.normal(size=rows) > 0.5, 1.0, -1.0)
    Z = signs[:, None] * np.c_[X, np.ones(rows)]
    optimum = -optimize.linprog(-np.ones(rows), A_eq=Z.T, b_eq=np.zeros(Z.shape[1]), bounds=(0, 1)).fun
    weights, bias = least_error_hyperplane(X, signs)
    assert np.maximum(0, 1 - signs * (X @ weights + bias)).sum() == pytest.approx(optimum, rel=1e-6)


def test_landmarkers_are_scored_on_held_out_rows():
    X = np.random.RandomState(0).normal(size=(400, 2))
    assert all(0.4 < accuracy < 0.6 for accuracy in measure("landmarking", X, np.arange(400) % 2).values())


def test_landmarkers_tell_a_chequerboard_from_independent_columns():
    X = np.random.RandomState(0).uniform(-1, 1, size=(400, 2))
    values = measure("landmarking", X, X[:, 0] * X[:, 1] > 0)
    assert values["naive_bayes"] < 0.65 < 0.9 < values["ib1"]


def test_the_shape_of_the_iris_tree():
    # Weka's J48 tests petal width, width, length and width in a chain, with leaves at depths 1, 2, 3, 4, 4.
    expected = {
        **{"width": 2, "height": 5, "nodes": 4, "leaves": 5},
        **{"level_max": 1, "level_mean": 1, "level_std": 0},
        **{"branch_min": 1, "branch_max": 4, "branch_mean": 2.8, "branch_std": np.std([1, 2, 3, 4, 4])},
        **{"attribute_min": 1, "attribute_max": 3, "attribute_mean": 2, "attribute_std": 1},
    }
    assert measure("model_based", *load_iris(return_X_y=True)) == pytest.approx(expected)


def test_structural_values_against_a_plain_count():
    random = np.random.RandomState(0)
    X = pd.DataFrame(random.normal(size=(60, 2))).assign(kind=random.choice(["a", "b", None], 60))
    X.iloc[:5, 0] = np.nan
    binned = [pd.cut(X[0], 10), pd.cut(X[1], 10), X["kind"]]
    items = [[item for item in pd.get_dummies(c, dummy_na=True).to_numpy().T if item.any()] for c in binned]
    one = [item.mean() for column in items for item in column]
    two = [(a ^ b).mean() for left, right in combinations(items, 2) for a in left for b in right]
    expected = [*np.quantile(one, np.arange(9) / 8), *np.quantile(two, np.arange(9) / 8)]
    assert list(measure("structural", X, np.arange(60) % 2).values()) == pytest.approx(expected)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_closed_form_folds_equal_refitting_scikit_learns_ridge(precision):
    X, y = stats.zscore(WINE[0][:, 2:5]), WINE[1]
    fold_of = stratified_folds(y, 1, 7, seed=0)  # folds of two sizes
    expected = []
    for test in held_out_rows(fold_of):
        scores = Ridge(alpha=30).fit(X[~test], np.eye(3)[y[~test]]).predict(X[test])
        expected.append(roc_auc_score(np.eye(3)[y[test]], scores, average="weighted"))
    folds = RidgeFolds(y, held_out_rows(fold_of))
    fit = folds.fit((X @ X.T).astype(precision), 30)
    assert folds.auc(fit.held_out) == pytest.approx(expected, abs=1e-9 if precision is np.float64 else 2e-3)
    without_first = Ridge(alpha=30).fit(X[1:], np.eye(3)[y[1:]])
    assert fit.left_out[0] == pytest.approx(without_first.predict(X[:1])[0], abs=1e-4)


def test_an_indefinite_kernel_gives_the_solution_of_the_normal_equations():
    X, y = stats.zscore(WINE[0])[::4], WINE[1][::4]
    gram, n = np.tanh(X @ X.T), len(y)
    assert np.linalg.eigvalsh(gram)[0] < -1
    system = np.block([[gram + 0.5 * np.eye(n), np.ones((n, 1))], [np.ones((1, n)), 0]])
    solution = np.linalg.solve(system, np.vstack([np.eye(3)[y], np.zeros(3)]))
    fit = RidgeFolds(y, held_out_rows(stratified_folds(y, 1, 3, seed=0))).fit(gram.copy(), 0.5)
    assert fit.fitted == pytest.approx(gram @ solution[:n] + solution[n])


def test_kernel_landmarkers_see_that_rings_need_a_curved_boundary():
    X = np.random.RandomState(0).normal(size=(200, 2))
    values = measure("kernel_landmarking", X, np.hypot(*X.T) > 1.2)
    assert values["best_auc"] > 0.98
    assert values["rbf_loss"] < 0.02 < 0.3 < values["linear_loss"]
    assert values["rbf_rank"] < values["linear_rank"]
