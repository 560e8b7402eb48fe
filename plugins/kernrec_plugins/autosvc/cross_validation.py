"""Cross-validate a shortlist."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_plugins.autosvc.goal import Goal
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.scoring import BUILT_IN
from kernrec_plugins.autosvc.shortlist import Suggestion, folds_for
from kernrec_plugins.autosvc.trial import Tests, Trial
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.evaluation.validation import Validation
from kernrec_plugins.svm.calibration import Calibration, brier_scores, sharpened
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.sharpening import learn_power
from kernrec_plugins.svm.tiles import KernelFailure

# A sample keeps this many rows of a rare class, if it has them, or an SVM could hardly see it at all.
LEAST_PER_CLASS = 40

# For a scorer such as F1, rare classes may count more: by these powers of their rarity, if it is this great.
_TILTS, _LEAST_IMBALANCE = (0.5, 1.0), 1.5


class CrossValidator:
    """Cross-validates regularisation paths on one sample of a table, all on the same folds."""

    def __init__(self, sample: Dataset, positions: np.ndarray, goal: Goal, limits: Limits) -> None:
        """`positions` are those of the sample's rows in X."""
        splits = None if goal.splits is None else goal.splits.of_rows(positions, sample.y)
        folds = goal.folds or folds_for(len(sample.y))
        protocol = Protocol(repeats=1, folds=folds, seed=limits.seed, calibrated=True)
        self.validation = Validation(
            sample, protocol, limits.n_jobs, None if splits is None else ~splits.train
        )
        self.goal = goal
        self.trials: list[Trial] = []
        self.failures: dict[str, str] = {}
        self.out_of_time = self.tilted = False
        self.seconds_per_price = 0.0
        self._class_weights = goal.training_weights(sample.class_totals)

        # The solver decides on every row that it does not train on. `_picked` are those that count.
        split, place = np.nonzero(self.validation.held_out)
        row, self._picked = self.validation.order[place], np.argsort(place, kind="stable")
        if splits is not None:
            self._picked = self._picked[splits.test[split, row][self._picked]]
        split, row = split[self._picked], row[self._picked]
        y, classes = sample.y[row], len(sample.class_counts)
        weights = None if sample.weights is None else sample.weights[row]
        groups = np.unique(row if sample.groups is None else sample.groups[row], return_inverse=True)[1]
        self._positions, self._starts = positions[row], np.searchsorted(y, np.arange(classes + 1))
        self._favour = goal.favour(np.bincount(y, weights, minlength=classes))
        shares = _normalised(self._favour[y] * (1 if weights is None else weights))
        self.tests = Tests(y, split, groups, weights, shares, len(sample.y), goal.scoring)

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
        if not self.trials:
            self._tilt(results.decisions[len(path) // 2, self._picked])
        for place, candidate in enumerate(path):
            calibration, probabilities = self._calibrated(results.decisions[place, self._picked])
            brier = float(brier_scores(self.tests.y, probabilities) @ self.tests.shares)
            capped = bool(results.capped[place].any())
            trial = Trial(candidate, reason, calibration, self.tests, probabilities, brier, capped)
            self.trials.append(self._with_metric(trial) if self.goal.scorer else trial)

    def _calibrated(self, decisions: np.ndarray) -> tuple[Calibration, np.ndarray]:
        """A calibration learned from out-of-fold decision values, and their probabilities."""
        tests = self.tests
        calibration = Calibration.learn(decisions, self._starts, tests.sample_weight)
        if self._favour.min() < self._favour.max():
            calibration = calibration.favouring(self._favour)
        probabilities = calibration.probabilities(decisions)
        power = learn_power(probabilities, tests.y, tests.shares, tests.cases)
        calibration = replace(calibration, power=power, follows_votes=bool(self.goal.space.only_svm))
        if calibration.follows_votes:
            return calibration, calibration.probabilities(decisions)
        return calibration, probabilities if power == 1 else sharpened(probabilities, power)

    def _with_metric(self, trial: Trial) -> Trial:
        scores = self._split_scores(trial.probabilities)
        # Where no single split defines it, as with AUC and one row left out, all together may.
        mean = self._score(trial.probabilities, slice(None)) if np.isnan(scores).all() else np.nanmean(scores)
        if np.isnan(mean):
            raise InputError(
                f"scoring={self.tests.scoring} is undefined on the test rows. Choose another scoring or cv."
            )
        return replace(trial, split_scores=scores, asked=float(mean))

    def _split_scores(self, probabilities: np.ndarray) -> np.ndarray:
        return np.array([self._score(probabilities, part) for part in self.tests.by_split])

    def _score(self, probabilities: np.ndarray, part: np.ndarray | slice) -> float:
        assert self.goal.scorer is not None
        weights = None if self.tests.sample_weight is None else self.tests.sample_weight[part]
        return self.goal.scorer(self.tests.y[part], probabilities[part], weights, self._positions[part])

    def _tilt(self, decisions: np.ndarray) -> None:
        """Let rare classes count more, if that raises the user's metric by more than its standard error.

        Calibrated candidates all predict a rare class equally seldom, so choosing among them cannot do this.
        """
        goal, rarity = self.goal, self.goal.class_totals.max() / self.goal.class_totals
        is_open = goal.class_weights is None and not goal.space.only_svm
        if not is_open or goal.scoring in (None, *BUILT_IN) or rarity.max() < _LEAST_IMBALANCE:
            return
        calibration = Calibration.learn(decisions, self._starts, self.tests.sample_weight)
        tilted = [calibration.favouring(self._favour * rarity**power) for power in (0, *_TILTS)]
        scores = np.array([self._split_scores(each.probabilities(decisions)) for each in tilted])
        gains = (scores[1:] - scores[0])[:, np.isfinite(scores).all(axis=0)]
        if (
            gains.size
            and (sure := gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(gains.shape[1])).max() > 1e-3
        ):
            tilt, self.tilted = rarity ** _TILTS[sure.argmax()], True
            self._favour = self._favour * tilt
            self.tests = replace(self.tests, shares=_normalised(self.tests.shares * tilt[self.tests.y]))


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()
