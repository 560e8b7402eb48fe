"""A researcher's own component of each kind."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from kernrec_core import DistanceKernel, MetaFeatureFamily, hookimpl


@dataclass
class Broken(DistanceKernel):
    def of_squared_distance(self, squared):
        return squared * np.nan


@dataclass
class Shape(MetaFeatureFamily):
    def extract(self, data):
        return {"rows": len(data.y), "columns": data.values.shape[1]}


class Nearest(BaseEstimator):
    """Hangs when fitted if the file that HANG names exists, and says so in that file."""

    def fit(self, X, Y):
        if (flag := Path(os.environ["HANG"])).exists():
            flag.write_text("hanging")
            time.sleep(120)
        self.X_, self.Y_ = X, Y
        return self

    def predict(self, X):
        return self.Y_[np.abs(X[:, None] - self.X_).sum(axis=2).argmin(axis=1)]

    def decision_function(self, X):
        return self.predict(X) - 0.5


class Silent(Nearest):
    def predict(self, X):
        return 0 * super().predict(X)


class Faulty(Nearest):
    def fit(self, X, Y):
        raise ZeroDivisionError("a bug")


class First(SelectorMixin, BaseEstimator):
    def fit(self, X, Y):
        self.n_features_in_ = X.shape[1]
        return self

    def _get_support_mask(self):
        return np.arange(self.n_features_in_) == 0


@hookimpl
def kernrec_kernels():
    return {"broken": Broken}


@hookimpl
def kernrec_meta_features():
    return {"my_family": Shape}


@hookimpl
def kernrec_learners():
    return {"my_learner": Nearest, "faulty": Faulty, "silent": Silent}


@hookimpl
def kernrec_selectors():
    return {"my_selector": First}
