"""Single-label recommendation."""

from dataclasses import dataclass

import numpy as np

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

    Examples
    --------
    >>> applicable = np.array([[True, False], [False, True], [False, True]])
    >>> known = Examples(("linear", "rbf"), np.array([[1.0], [2.0], [3.0]]), applicable, np.array([0, 1, 1]))
    >>> SingleLabel(k=1).rank(known, np.array([[1.1]])).argmax(axis=1).tolist()
    [0]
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
