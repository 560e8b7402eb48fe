"""A cross-validated candidate, and how the best of many are weighed into an average."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernrec_plugins.autosvc.scoring import BUILT_IN, usual_metrics
from kernrec_plugins.svm.calibration import Calibration, brier_scores
from kernrec_plugins.svm.candidate import Candidate

_MOST_MEMBERS = 4
_LEAST_SHARE_OF_WINNER = 0.2
# A trial's weight falls by a factor of e when its loss is worse by this many times loss / sqrt(cases).
_TEMPERATURE = 1.5


@dataclass(frozen=True)
class Tests:
    """The out-of-fold predictions that the trials of one round are judged on, sorted by class.

    There is one for each row of the sample, unless the user's splits test some rows twice or never.
    """

    y: np.ndarray
    split: np.ndarray
    groups: np.ndarray  # numbered from 0; a row with no group is its own
    sample_weight: np.ndarray | None
    shares: np.ndarray  # of the Brier score, with the weights of rows and classes; they sum to 1
    rows: int  # in the sample
    scoring: str | None

    @cached_property
    def cases(self) -> int:
        """How many independent rows or groups are tested."""
        return int(self.groups.max()) + 1

    @cached_property
    def by_split(self) -> list[np.ndarray]:
        """The positions of each split's predictions."""
        return np.split(np.argsort(self.split, kind="stable"), np.bincount(self.split).cumsum()[:-1])


@dataclass(frozen=True, eq=False)
class Trial:
    """One cross-validated candidate."""

    candidate: Candidate
    reason: str
    calibration: Calibration
    tests: Tests
    probabilities: np.ndarray  # out of fold
    brier: float
    capped: bool = False
    #: The metric that the user asked for: in each split, where it may be NaN, and its mean.
    split_scores: np.ndarray | None = None
    asked: float | None = None

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Over all out-of-fold rows together."""
        return usual_metrics(self.tests.y, self.probabilities, self.tests.sample_weight)

    @property
    def path(self) -> tuple[str, str, bool]:
        """Names its regularisation path: the same for trials that differ only in C."""
        return self.candidate.label, self.candidate.scaling, self.candidate.balanced

    @property
    def score(self) -> float:
        """1 - the Brier score, which rewards both ranking and deciding well, and is less noisy than either.

        AUC or an accuracy, if the user asked for it, counts equally with it.
        """
        metric = BUILT_IN.get(self.tests.scoring or "")
        return 1 - self.brier if metric is None else (1 - self.brier + self.metrics[metric]) / 2

    @property
    def merit(self) -> tuple[float, float]:
        """What picks the winner: the metric that the user asked for, if any, and then `score`."""
        return self.score if self.asked is None else self.asked, self.score

    @property
    def merit_by_split(self) -> np.ndarray:
        """The first part of `merit`, in each split."""
        if self.split_scores is not None:
            return self.split_scores
        split, shares = self.tests.split, self.tests.shares
        losses = brier_scores(self.tests.y, self.probabilities)
        return 1 - np.bincount(split, shares * losses) / np.bincount(split, shares)


def best_of(trials: Sequence[Trial]) -> Trial:
    """The winner."""
    return max(trials, key=lambda trial: trial.merit)


def best_of_each_path(trials: Sequence[Trial]) -> list[Trial]:
    """The best C of each regularisation path: the winner, then the others by their steadier `score`."""
    best: dict[tuple[str, str, bool], Trial] = {}
    for trial in [best_of(trials), *sorted(trials, key=lambda trial: -trial.score)]:
        best.setdefault(trial.path, trial)
    return list(best.values())


def weigh(trials: Sequence[Trial]) -> dict[Trial, float]:
    """The trials to average, the winner first. Those that validation cannot tell from it count most."""
    best = best_of_each_path(trials)[:_MOST_MEMBERS]
    loss = 1 - np.array([trial.score for trial in best])
    loss[0] = loss.min()
    weights = np.exp(-(loss - loss[0]) / (loss[0] + 0.005) * np.sqrt(best[0].tests.cases) / _TEMPERATURE)
    return {t: w for t, w in zip(best, weights.tolist(), strict=True) if w >= _LEAST_SHARE_OF_WINNER}
