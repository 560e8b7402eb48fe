import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from kernrec_core import DistanceKernel, Kernel, MetaFeatureFamily, component
from kernrec_core.catalog import component_names
from kernrec_core.testing import check_kernel, check_learner, check_meta_features, check_selector

CHECKS = {
    "kernels": check_kernel,
    "meta_features": check_meta_features,
    "learners": check_learner,
    "selectors": check_selector,
}


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind in CHECKS for name in component_names(kind)]
)
def test_everything_installed_keeps_its_contract(kind, name):
    fewer_trees = {"n_estimators": 5} if name == "rf_pct" else {}
    CHECKS[kind](component(kind, name, **fewer_trees))


class Lopsided(Kernel):
    def __call__(self, A, B):
        return A @ B.T + A[:, :1]


class ScaledByBlock(Kernel):
    def __call__(self, A, B):
        return A @ B.T / len(A)


class Sinc(DistanceKernel):
    positive_definite = False

    def of_squared_distance(self, squared):
        with np.errstate(invalid="ignore"):
            return np.sin(squared) / squared


class InPlace(DistanceKernel):
    def of_squared_distance(self, squared):
        squared *= -1
        return np.exp(squared)


class HiddenState(DistanceKernel):
    def fit(self, X):
        self.gamma = 1 / X.shape[1]
        return self

    def of_squared_distance(self, squared):
        return np.exp(-self.gamma * squared)


class Renaming(Lopsided):
    def __init__(self, width=1):
        self.w = width


class PerClass(MetaFeatureFamily):
    def extract(self, data):
        return {f"class_{k}": float(count) for k, count in enumerate(data.class_counts)}


class BlindToMissingValues(MetaFeatureFamily):
    def extract(self, data):
        return {"mean": data.values.mean()}


class Unseeded(MetaFeatureFamily):
    def extract(self, data):
        return {"noise": np.random.default_rng().random()}


class Backwards(BaseEstimator):
    def fit(self, X, Y):
        self.weights_ = np.linalg.lstsq(X - 0.5, Y - 0.5, rcond=None)[0]
        return self

    def decision_function(self, X):
        return (0.5 - X) @ self.weights_

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


class Signs(Backwards):
    def predict(self, X):
        return 2 * super().predict(X) - 1


class Choosy(SelectorMixin, BaseEstimator):
    def fit(self, X, Y):
        self.variances_ = X.var(axis=0)
        return self

    def _get_support_mask(self):
        return self.variances_ > 0


@pytest.mark.parametrize(
    ("check", "broken", "message"),
    [
        (check_kernel, Lopsided(), r"k\(a, b\) must equal"),
        (check_kernel, ScaledByBlock(), "its own two rows alone"),
        (check_kernel, Sinc(), "finite values"),
        (check_kernel, InPlace(), "shared argument"),
        (check_kernel, HiddenState(), "end in an underscore"),
        (check_kernel, Renaming(), "must store 'width'"),
        (check_kernel, Choosy(), "subclass of Kernel"),
        (check_kernel, Sinc, "Pass an instance"),
        (check_meta_features, PerClass(), "same names"),
        (check_meta_features, BlindToMissingValues(), "With missing values: mean must be a finite number"),
        (check_meta_features, Unseeded(), "seed any sample"),
        (check_learner, Backwards(), "higher scores"),
        (check_learner, Signs(), "only 0 and 1"),
        (check_selector, Choosy(), "With only constant columns: it must keep at least one"),
    ],
)
def test_each_broken_rule_is_caught(check, broken, message):
    with pytest.raises(AssertionError, match=message):
        check(broken)
