"""Put meta-features on one scale, by their ranks among the known data sets."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RankScaler:
    """Replaces each meta-feature by its rank among the training sets, as a share from 0 to 1.

    Meta-features span thirty orders of magnitude, so any linear scaling would let one data set
    squeeze all others into a point. Ties share their middle rank; values in between are interpolated.
    """

    ordered: np.ndarray  # (sets, meta-features), each column ascending

    @classmethod
    def learn(cls, features: np.ndarray) -> "RankScaler":
        return cls(np.sort(features, axis=0))

    def transform(self, features: np.ndarray) -> np.ndarray:
        """The ranks of `features`, which is (sets, meta-features)."""
        ranks = np.empty(features.shape)
        for j, known in enumerate(self.ordered.T):
            middle = (known.searchsorted(known, "left") + known.searchsorted(known, "right")) / 2
            ranks[:, j] = np.interp(features[:, j], known, middle)
        return ranks / len(self.ordered)
