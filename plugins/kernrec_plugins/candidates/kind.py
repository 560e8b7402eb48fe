"""What the search needs from each kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernrec_plugins.candidates.limits import Limits
from kernrec_plugins.candidates.space import Space
from kernrec_plugins.learned_kernel import Loss, Stacking
from kernrec_plugins.models import Member
from kernrec_plugins.svm import Candidate
from kernrec_plugins.validation import HeldOut, Numbers, Trial, Validation, counts_of

_EPSILON = 0.05  # in deviations of the target


class CandidateKind(ABC):
    """Tries candidates of one kind on a table, and fits those that are chosen.

    `validate` and `fit` raise `OutOfTime` if the deadline passes before they have anything to give.
    """

    def __init__(self, method: str, table: Validation, space: Space, loss: Loss) -> None:
        """`method` is its name in the plan, and in its trials."""
        self.method, self.table, self.space, self.loss = method, table, space, loss
        self._deviation = table.target.loss.scale if isinstance(table.target, Numbers) else None
        #: An SVR's C is in the target's units, and so is that of every candidate.
        self._unit_of_C = float(f"{self._deviation or 1:.1g}")
        #: Why kernels failed, by label.
        self.failures: dict[str, str] = {}
        #: What the user should know of the corners that were cut.
        self.notes: list[str] = []

    @abstractmethod
    def cost(self, rows: float) -> float:
        """Roughly the seconds that one fit on so many rows takes on one core."""

    @abstractmethod
    def validate(self, validation: Validation, earlier: Sequence[Trial], limits: Limits) -> list[Trial]:
        """Fit on each split's training rows, and score its test rows. `earlier` are the first round's."""

    @abstractmethod
    def guess(self) -> Trial:
        """The candidate to fit if the table cannot be split."""

    @abstractmethod
    def fit(self, trial: Trial, rows: np.ndarray, limits: Limits) -> Member:
        """Fit a trial's candidate on these rows of the table."""

    def affordable_rows(self, seconds: float, most: int) -> int:
        """The most rows, up to `most`, whose `cost` is within so many seconds."""
        sizes = most / 1.1 ** np.arange(150)
        return int(next((size for size in sizes if self.cost(size) <= seconds), 0))

    def completed(self, candidate: Candidate) -> Candidate:
        """With the epsilon that an SVR needs, if the target is a number."""
        if self._deviation is None:
            return candidate
        return replace(candidate, epsilon=float(f"{_EPSILON * self._deviation:.1g}"))

    def _as_svm(self, candidate: Candidate) -> Candidate:
        """From one whose C suits a standardised target."""
        return self.completed(replace(candidate, C=candidate.C * self._unit_of_C))

    def _stack(self, usual: np.ndarray, terms: np.ndarray, rows: HeldOut) -> Stacking:
        """The calibration of a model whose score is a sum of terms."""
        return Stacking.learn(self.loss, terms, counts_of(rows.target, self.loss, rows.weights), usual)

    def _sampling_offset(self, counts: np.ndarray, rows: int) -> np.ndarray | float:
        """What undoes, in the scores, the larger share that a sample of `rows` gives to rare classes."""
        target = self.table.target
        if rows == len(target.y):
            return 0.0
        whole = counts_of(target, self.loss, self.table.data.weights)
        return self.loss.constant(whole) - self.loss.constant(counts)
