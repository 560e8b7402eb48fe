"""Fit many base classifiers on one table, and read class probabilities from any of them."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from kernrec_plugins.classifiers import draw_seed


@dataclass(frozen=True)
class Constant:
    """Stands in for a classifier where the training rows hold one class, or there are none."""

    shares: np.ndarray

    def probabilities(self, X: Any) -> np.ndarray:
        """The same row of class probabilities for every row of `X`."""
        return np.tile(self.shares, (X.shape[0], 1))


class Trainer:
    """Fits copies of `base` to different targets on the same rows.

    A base with `prepare` and `fit_prepared`, as kernrec's own have, checks and sorts the table only once.
    Every copy gets a new seed from `random`, unless the base has one of its own.
    """

    def __init__(self, base: Any, X: Any, levels: np.ndarray | None, random: np.random.RandomState) -> None:
        self.base, self.X, self.random = base, X, random
        self.table = base.prepare(X, levels) if takes_prepared_tables(base) else None
        seeds = {key: value for key, value in base.get_params().items() if key.endswith("random_state")}
        self.unseeded = [key for key, value in seeds.items() if value is None]

    def fit(self, y: np.ndarray, n_classes: int = 2) -> Any:
        """A model of the class numbers `y`, in which -1 leaves a row out."""
        y = y.astype(np.int64)
        present = np.bincount(y + 1, minlength=n_classes + 1)[1:] > 0
        if present.sum() < 2:
            return Constant(present * 1.0 if present.any() else np.full(n_classes, 1 / n_classes))
        if self.table is not None:
            own = getattr(self.base, "random_state", 0)
            seed = draw_seed(self.random if own is None else own)
            return self.base.fit_prepared(self.table, y, n_classes, seed)
        model = copy.deepcopy(self.base)  # several times cheaper than `clone`, and the base is unfitted
        if self.unseeded:
            model.set_params(**{key: draw_seed(self.random) for key in self.unseeded})
        rows = np.flatnonzero(y >= 0)
        model.fit(self.X if len(rows) == len(y) else self.X[rows], y[rows])
        return model


def takes_prepared_tables(base: Any) -> bool:
    """Whether `base` has the cheap interface, which also takes categories as they are."""
    return hasattr(base, "fit_prepared")


def gives_probabilities(model: Any) -> bool:
    """Whether `class_probabilities` are the model's own, and not a stand-in."""
    return hasattr(model, "probabilities") or hasattr(model, "predict_proba")


def class_probabilities(model: Any, X: Any, n_classes: int = 2) -> np.ndarray:
    """A model's probabilities; failing those, its squashed decision values; failing those, its votes."""
    if hasattr(model, "probabilities"):
        return model.probabilities(X)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), dtype=np.float64)
    one_for_each_class = n_classes == 2 or getattr(model, "decision_function_shape", "ovr") == "ovr"
    if hasattr(model, "decision_function") and one_for_each_class:
        values = model.decision_function(X)
        return expit(np.column_stack([-values, values])) if values.ndim == 1 else softmax(values, axis=1)
    return (model.predict(X)[:, None] == np.arange(n_classes)).astype(np.float64)
