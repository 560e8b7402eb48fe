"""Which known data sets a table resembles, and whether it resembles any."""

from typing import NamedTuple

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.terminal import counted
from kernrec_plugins.knowledge import RankScaler
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.forecast import FAMILY

_LISTED = 3
_ENOUGH_FAMILIES = 20
_USUAL = 0.99
_OUTSIZE = 2


class SimilarSet(NamedTuple):
    """A known data set. `distance` is the mean difference between ranks of meta-features, from 0 to 1."""

    name: str
    distance: float
    rows: int
    columns: int
    classes: int
    applicable: list[str]


class Neighbourhood:
    """A new table's place among the known data sets."""

    def __init__(self, experience: Experience, features: np.ndarray) -> None:
        # The rehearsal's hundreds of values would drown all others, so only its summary counts.
        summaries = "_loss", "_auc"
        used = [not name.startswith(f"{FAMILY}.") or name.endswith(summaries) for name in experience.names]
        self._experience = experience
        self._known, self._features = experience.features[:, used], features[used]
        scaler = RankScaler.learn(self._known)
        self._ranks = scaler.transform(self._known)
        self._distances = self._distances_from(scaler.transform(self._features[None])[0])
        self._families = np.array([known.family for known in experience.datasets])

    def most_similar(self) -> list[SimilarSet]:
        """The nearest few, one from each family, since siblings would say the same thing twice."""
        nearest: dict[str, int] = {}
        for row in np.argsort(self._distances, kind="stable"):
            nearest.setdefault(self._families[row], row)
        return [self._similar_set(row) for row in list(nearest.values())[:_LISTED]]

    def warnings(self, data: Dataset) -> list[str]:
        """The reasons to distrust a recommendation, if there are any."""
        advice = "Treat the ranking as a guess; `kernrec evaluate` measures the kernels on the table itself."
        if (families := len(set(self._families))) < _ENOUGH_FAMILIES:
            known = counted(families, "family", "families")
            return [f"The knowledge base holds only {known} of data sets. {advice}"]
        reasons = self._outsize(data)
        usual_distance, usual_outside = self._usual()
        if (nearest := self._distances.min()) > usual_distance:
            reasons.append(
                f"its nearest known data set is at distance {nearest:.3f}, while {_USUAL:.0%} of "
                f"them have one within {usual_distance:.3f}"
            )
        if (outside := _outside(self._features, self._known)) > max(usual_outside, 1):
            total = len(self._features)
            reasons.append(f"{outside} of its {total} meta-features lie outside the known range")
        return [f"This table is unlike anything known: {'; '.join(reasons)}. {advice}"] if reasons else []

    def _outsize(self, data: Dataset) -> list[str]:
        """Size is checked apart, because most meta-features see only a sample."""
        sizes = {"rows": len(data.y), "columns": len(data.levels), "classes": len(data.class_counts)}
        reasons = []
        if data.numbers is not None:
            del sizes["classes"]
        for what, size in sizes.items():
            known = [getattr(dataset, what) for dataset in self._experience.datasets]
            if not min(known) / _OUTSIZE <= size <= max(known) * _OUTSIZE:
                reasons.append(f"it has {size:,} {what}, and they have {min(known):,} to {max(known):,}")
        return reasons

    def _usual(self) -> np.ndarray:
        """How far known data sets lie from the other families, and in how many meta-features outside them."""
        features, strangeness = self._known, []
        for row, family in enumerate(self._families):
            others = self._families != family
            nearest = self._distances_from(self._ranks[row])[others].min()
            strangeness.append((nearest, _outside(features[row], features[others])))
        return np.quantile(strangeness, _USUAL, axis=0)

    def _distances_from(self, ranks: np.ndarray) -> np.ndarray:
        return np.abs(self._ranks - ranks).mean(axis=1)

    def _similar_set(self, row: int) -> SimilarSet:
        known, kernels = self._experience.datasets[row], self._experience.kernels
        applicable = [kernels[j] for j in np.flatnonzero(self._experience.applicable[row])]
        distance = float(self._distances[row])
        return SimilarSet(known.name, distance, known.rows, known.columns, known.classes, applicable)


def _outside(features: np.ndarray, known: np.ndarray) -> int:
    return int(np.sum((features < known.min(axis=0)) | (features > known.max(axis=0))))
