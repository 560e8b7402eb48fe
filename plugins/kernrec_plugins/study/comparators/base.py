"""The two kinds of comparator: one picks among the study's kernels, the other makes its own."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from kernrec_plugins.recommendation import scaling_of

if TYPE_CHECKING:
    from kernrec_core.data.dataset import Dataset
    from kernrec_plugins.evaluation import Protocol


class Examples(NamedTuple):
    """Data sets to learn from."""

    kernels: tuple[str, ...]
    features: np.ndarray  # (data sets, meta-features)
    applicable: np.ndarray  # (data sets, kernels) mask
    best: np.ndarray  # (data sets,) the kernel with the highest ARR
    ranked: bool = True  # whether the study scales meta-features to ranks

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """Any data sets' meta-features, on the scale that the study's recommenders see."""
        return scaling_of(self.features, self.ranked)(features)

    def take(self, rows: np.ndarray) -> "Examples":
        return self._replace(
            features=self.features[rows], applicable=self.applicable[rows], best=self.best[rows]
        )


class Picker(ABC):
    """Picks one kernel for a new data set.

    Parameters are the constructor's arguments, stored under their own names (a dataclass does this).
    """

    version: ClassVar[int] = 1
    #: The families of meta-features that it reads. None: whichever the recommender is given.
    meta_features: ClassVar[tuple[str, ...] | None] = ()
    #: The kernels without which it has no answer.
    needs_kernels: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def rank(self, known: Examples, features: np.ndarray) -> np.ndarray:
        """A (new data sets, kernels) score. The highest wins, and a tie is scored as a fair draw."""


class KernelBuilder(ABC):
    """Builds a kernel from each data set's own rows, so it is measured as the kernels are, and stored."""

    version: ClassVar[int] = 1

    @abstractmethod
    def measure(self, data: "Dataset", protocol: "Protocol") -> dict[str, np.ndarray]:
        """At least `auc` and `cost`, for each fold that the protocol gives the kernels."""
