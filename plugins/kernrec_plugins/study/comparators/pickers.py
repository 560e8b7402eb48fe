"""The comparators that pick one of the study's kernels.

Examples
--------
>>> applicable = np.array([[True, False], [False, True], [False, True]])
>>> known = Examples(("linear", "rbf"), np.array([[1.0], [2.0], [3.0]]), applicable, np.array([0, 1, 1]))
>>> for picker in SingleLabel(k=1), AliKSM(), DefaultRBF(), BestConstant():
...     print(known.kernels[picker.rank(known, np.array([[1.1]])).argmax()], end=" ")
linear rbf rbf rbf
"""

from dataclasses import dataclass

import numpy as np

from kernrec_core.catalog import component
from kernrec_core.parameters import require_whole
from kernrec_plugins.study.comparators.base import Examples, Picker

# Keeps the vote of a data set with the very same meta-features finite.
_LEAST_DISTANCE = 1e-9


@dataclass
class SingleLabel(Picker):
    """The nearest known data sets vote for their best kernel, each with the weight 1 / distance.

    Distances are Euclidean, between the ranks of the meta-features. This rests on Zhang and Song's (2015)
    short description of Song, Wang and Wang (2012), not on that paper; the weights and k are ours.

    Parameters
    ----------
    k : int, default=5
        The number of data sets that vote.
    """

    k: int = 5

    meta_features = None

    def __post_init__(self) -> None:
        require_whole("k", self.k, 1)

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        offsets = known.scaled(features)[:, None] - known.scaled(known.features)
        distances = np.linalg.norm(offsets, axis=2)
        nearest = np.argsort(distances, kind="stable")[:, : self.k]
        weights = 1 / np.maximum(np.take_along_axis(distances, nearest, axis=1), _LEAST_DISTANCE)
        return np.einsum("nv,nvk->nk", weights, np.eye(len(known.kernels))[known.best[nearest]])


@dataclass
class AliKSM(Picker):
    """A decision tree from classical, distance and distribution measures to the best kernel.

    The classical measures are the `statistical` family, and the others are `ali_smith`. This rests on the
    abstract of Ali and Smith-Miles (Neurocomputing 70, 2006) and on Zhang and Song's (2015) description,
    not on the full paper. C4.5 stands in for C5.0, and the best kernel is chosen by ARR, not by accuracy,
    so that the tree is trained for what it is scored on.
    """

    meta_features = ("statistical", "ali_smith")

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        tree = component("classifiers", "c45").fit(known.scaled(known.features), known.best)
        scores = np.zeros((len(features), len(known.kernels)))
        scores[:, tree.classes_] = tree.predict_proba(known.scaled(features))
        return scores


class Baseline(Picker):
    """An answer that needs no meta-features. A recommender is worth having only if it beats these.

    It hits with any applicable kernel, whatever the rule for single-label methods, and so stays hard.
    """


@dataclass
class DefaultRBF(Baseline):
    """Always the RBF kernel at its default width, as in LIBSVM and scikit-learn; or the study's first RBF."""

    needs_kernels = ("rbf",)

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        return np.tile([float(kernel == "rbf") for kernel in known.kernels], (len(features), 1))


@dataclass
class BestConstant(Baseline):
    """Always the kernel that is applicable to the most training data sets."""

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        return np.tile(known.applicable.mean(axis=0), (len(features), 1))


@dataclass
class RandomPick(Baseline):
    """Any kernel, with equal chance. Its scores are exact expectations, not one lucky or unlucky draw."""

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        return np.zeros((len(features), len(known.kernels)))


@dataclass
class Oracle:
    """The most that one pick can reach: for each measure and data set, the kernel that scores best on it.

    It reads the measurements, which no `Picker` gets to see.
    """
