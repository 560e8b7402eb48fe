"""Cross-validate a shortlist, and weigh the best of it into an average."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.autosvc.shortlist import Suggestion, folds_for
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.evaluation.validation import Validation
from kernrec_plugins.svm.calibration import Calibration, brier_scores
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.gram import KernelFailure
from kernrec_plugins.svm.scores import METRICS, split_metrics

SCORINGS = {None: None, "roc_auc": "auc", "accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy"}
# A sample keeps this many rows of a rare class, if it has them, or an SVM could hardly see it at all.
LEAST_PER_CLASS = 40

_MOST_MEMBERS = 4
_LEAST_SHARE_OF_WINNER = 0.2
# A trial's weight falls by a factor of e when its loss is worse by this many times loss / sqrt(rows).
_TEMPERATURE = 1.5


@dataclass(frozen=True)
class Goal:
    """What the user wants a model to be good at."""

    scoring: str | None
    class_weights: np.ndarray | None  # None if all weigh the same
    class_counts: np.ndarray  # of the whole table, which a sample may not mirror

    def favour(self, sample_counts: np.ndarray) -> np.ndarray:
        """What a row of each class counts for in a sample, given oversampling and the user's weights."""
        return self.class_counts / sample_counts * (1 if self.class_weights is None else self.class_weights)

    def training_weights(self, sample_counts: np.ndarray) -> np.ndarray | None:
        """The class weights for an SVM on a sample. A class that is oversampled is not favoured twice."""
        return None if self.class_weights is None else self.favour(sample_counts)


@dataclass(frozen=True, eq=False)
class Trial:
    """One cross-validated candidate."""

    candidate: Candidate
    reason: str
    calibration: Calibration
    y: np.ndarray
    probabilities: np.ndarray  # out of fold
    brier: float
    scoring: str | None
    capped: bool

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Over all out-of-fold rows together."""
        values = split_metrics(self.y, self.probabilities, np.array([0, len(self.y)]))[:, 0]
        return dict(zip(METRICS, values.tolist(), strict=True))

    @property
    def path(self) -> tuple[str, str, bool]:
        """Names its regularisation path: the same for trials that differ only in C."""
        return self.candidate.label, self.candidate.scaling, self.candidate.balanced

    @property
    def score(self) -> float:
        """1 - the Brier score, which rewards both ranking and deciding well, and is less noisy than either.

        A metric that the user asked for counts equally with it.
        """
        metric = SCORINGS[self.scoring]
        return 1 - self.brier if metric is None else (1 - self.brier + self.metrics[metric]) / 2


class CrossValidator:
    """Cross-validates regularisation paths on one sample of a table, all on the same folds."""

    def __init__(self, sample: Dataset, goal: Goal, seed: int, n_jobs: int) -> None:
        protocol = Protocol(repeats=1, folds=folds_for(len(sample.y)), seed=seed, calibrated=True)
        self.validation = Validation(sample, protocol, n_jobs)
        self.goal = goal
        self.trials: list[Trial] = []
        self.failures: dict[str, str] = {}
        self.out_of_time = False
        self.seconds_per_price = 0.0
        self._favour = goal.favour(sample.class_counts)
        self._class_weights = goal.training_weights(sample.class_counts)
        self.row_weights = self._favour[self.validation.y] / (self._favour @ sample.class_counts)

    def run_all(self, entries: Iterable[Suggestion], effort: float, deadline: float) -> None:
        """Go down a shortlist until its prices add up to `effort`, or the next would end after `deadline`."""
        spent = 0.0
        for entry in entries:
            start = time.monotonic()
            if self.trials and start + entry.price * self.seconds_per_price > deadline:
                self.out_of_time = spent < effort or entry.required
                return
            if self.trials and not entry.required and spent + entry.price / 2 > effort:
                return
            self.run(entry.path, entry.reason)
            rate = (time.monotonic() - start) / entry.price
            # The first path may have paid for compiling, so the lowest rate seen is the one to trust.
            self.seconds_per_price = min(rate, self.seconds_per_price or rate)
            spent += 0 if entry.required else entry.price

    def run(self, path: Sequence[Candidate], reason: str) -> None:
        """Cross-validate one path. A kernel that fails is noted, and gives no trials."""
        try:
            results = self.validation.out_of_fold(path, self._class_weights)
        except KernelFailure as failure:
            self.failures[path[0].label] = str(failure)
            return
        y = self.validation.y
        for place, candidate in enumerate(path):
            decisions = results.decisions[place, 0]
            calibration = Calibration.learn(decisions, self.validation.starts)
            if self._favour.min() < self._favour.max():
                calibration = calibration.favouring(self._favour)
            probabilities = calibration.probabilities(decisions)
            brier = float(brier_scores(y, probabilities) @ self.row_weights)
            scoring, capped = self.goal.scoring, bool(results.capped[place].any())
            self.trials.append(
                Trial(candidate, reason, calibration, y, probabilities, brier, scoring, capped)
            )


def best_of_each_path(trials: Sequence[Trial]) -> list[Trial]:
    """The best C of each regularisation path, the best path first."""
    best: dict[tuple[str, str, bool], Trial] = {}
    for trial in sorted(trials, key=lambda trial: -trial.score):
        best.setdefault(trial.path, trial)
    return list(best.values())


def weigh(trials: Sequence[Trial]) -> dict[Trial, float]:
    """The trials to average, the best first. Those that validation cannot tell from the best count most."""
    best = best_of_each_path(trials)[:_MOST_MEMBERS]
    loss = 1 - np.array([trial.score for trial in best])
    weights = np.exp(-(loss - loss[0]) / (loss[0] + 0.005) * np.sqrt(len(best[0].y)) / _TEMPERATURE)
    return {t: w for t, w in zip(best, weights.tolist(), strict=True) if w >= _LEAST_SHARE_OF_WINNER}
