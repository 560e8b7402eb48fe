"""Answers that need no meta-features. A recommender is worth having only if it beats the first three."""

from dataclasses import dataclass

import numpy as np

from kernrec_plugins.study.comparators.base import Examples, Picker


class Baseline(Picker):
    """It hits with any applicable kernel, whatever the rule for single-label methods, and so stays hard."""


@dataclass
class DefaultRBF(Baseline):
    """Always the RBF kernel at its default width, as in LIBSVM and scikit-learn; or the study's first RBF.

    Examples
    --------
    >>> applicable = np.array([[True, False], [False, True], [False, True]])
    >>> known = Examples(("linear", "rbf"), np.array([[1.0], [2.0], [3.0]]), applicable, np.array([0, 1, 1]))
    >>> DefaultRBF().rank(known, np.array([[1.0]])).tolist()
    [[0.0, 1.0]]
    """

    needs_kernels = ("rbf",)

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        return np.tile([float(kernel == "rbf") for kernel in known.kernels], (len(features), 1))


@dataclass
class BestConstant(Baseline):
    """Always the kernel that is applicable to the most training data sets.

    Examples
    --------
    >>> applicable = np.array([[True, False], [False, True], [False, True]])
    >>> known = Examples(("linear", "rbf"), np.array([[1.0], [2.0], [3.0]]), applicable, np.array([0, 1, 1]))
    >>> BestConstant().rank(known, np.array([[1.0]])).round(2).tolist()
    [[0.33, 0.67]]
    """

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        return np.tile(known.applicable.mean(axis=0), (len(features), 1))


@dataclass
class RandomPick(Baseline):
    """Any kernel, with equal chance. Its scores are exact expectations, not one lucky or unlucky draw.

    Examples
    --------
    >>> applicable = np.array([[True, False], [False, True], [False, True]])
    >>> known = Examples(("linear", "rbf"), np.array([[1.0], [2.0], [3.0]]), applicable, np.array([0, 1, 1]))
    >>> RandomPick().rank(known, np.array([[1.0]])).tolist()
    [[0.0, 0.0]]
    """

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        return np.zeros((len(features), len(known.kernels)))


@dataclass
class Oracle:
    """The most that one pick can reach: for each measure and data set, the kernel that scores best on it.

    It reads the measurements, which no `Picker` gets to see.

    Examples
    --------
    >>> hasattr(Oracle(), "rank")
    False
    """
