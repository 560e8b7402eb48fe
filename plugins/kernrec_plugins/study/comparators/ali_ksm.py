"""Kernel selection by a decision tree."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.catalog import component
from kernrec_plugins.study.comparators.base import Examples, Picker


@dataclass
class AliKSM(Picker):
    """A decision tree from classical, distance and distribution measures to the best kernel.

    The classical measures are the `statistical` family, and the others are `ali_smith`. This rests on the
    abstract of Ali and Smith-Miles (Neurocomputing 70, 2006) and on Zhang and Song's (2015) description,
    not on the full paper. C4.5 stands in for C5.0, and the best kernel is chosen by ARR, not by accuracy,
    so that the tree is trained for what it is scored on.

    Examples
    --------
    >>> applicable = np.array([[True, False], [False, True], [False, True]])
    >>> known = Examples(("linear", "rbf"), np.array([[1.0], [2.0], [3.0]]), applicable, np.array([0, 1, 1]))
    >>> AliKSM().rank(known, np.array([[3.0]])).argmax(axis=1).tolist()
    [1]
    """

    meta_features = ("statistical", "ali_smith")

    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        tree = component("classifiers", "c45").fit(known.scaled(known.features), known.best)
        scores = np.zeros((len(features), len(known.kernels)))
        scores[:, tree.classes_] = tree.predict_proba(known.scaled(features))
        return scores
