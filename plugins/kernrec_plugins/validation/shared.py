"""The validation that all candidates share, so that every comparison is on the same rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset, stratified_sample
from kernrec_plugins.svm import Candidate
from kernrec_plugins.validation.objective import Objective
from kernrec_plugins.validation.splits import Splits
from kernrec_plugins.validation.target import Target
from kernrec_plugins.validation.trial import HeldOut, Trial

#: A sample keeps this many rows of a rare class, if it has them, or a model could hardly see it at all.
LEAST_PER_CLASS = 40
_LEAST_SHARE_TESTED = 1 / 3  # of a sample
_MOST_CALIBRATIONS = 3

#: Learns a calibration from some held-out scores, and their rows, which are sorted by class.
Calibrate = Callable[[np.ndarray, HeldOut], Any]


@dataclass(frozen=True, eq=False)
class Validation:
    """A table, or a sample of it, with its splits."""

    data: Dataset
    target: Target
    objective: Objective
    splits: Splits
    positions: np.ndarray  # of the rows in X, which also holds those of weight 0
    table_totals: np.ndarray | None = None  # of each class in the whole table, if these rows are a sample

    def sample(self, rows: int, seed: int) -> "Validation":
        """About so many rows, on their sides of each split. A larger sample holds every smaller one."""
        y = self.data.y
        if rows >= len(y):
            return self
        side = np.zeros(len(y), dtype=np.int64)
        for mark, splits in enumerate([self.splits, self.splits.first()], 1):
            side[np.concatenate([split.test for split in splits.scored])] = mark
        shares = np.bincount(side, minlength=3) / len(y)
        tested = min(max(1 - shares[0], _LEAST_SHARE_TESTED), (1 - shares[0]) * len(y) / rows)
        shares = np.append(1 - tested, shares[1:] * tested / shares[1:].sum())
        parts = []
        for mark in np.unique(side):
            part, share = np.flatnonzero(side == mark), shares[mark]
            least = int(np.ceil(LEAST_PER_CLASS * share))
            parts.append(part[stratified_sample(y[part], round(share * rows), seed, least)])
        return self.take(np.sort(np.concatenate(parts)))

    def take(self, rows: np.ndarray) -> "Validation":
        """These rows, which must include every class."""
        data, splits = self.data.take(rows), self.splits.among(rows, len(self.data.y))
        target, totals = self.target.take(rows), self.data.class_totals
        return Validation(data, target, self.objective, splits, self.positions[rows], totals)

    def first_splits(self) -> "Validation":
        """Enough to see which candidates are clearly behind."""
        first = self.splits.first()
        return self if first is self.splits else replace(self, splits=first)

    def trial(
        self, method: str, candidate: Candidate, reason: str, scores: np.ndarray, calibrate: Calibrate
    ) -> Trial:
        """Calibrate and score the `scores` of the test rows of `splits.every`, one split after another."""

        def calibration(places: np.ndarray, held_out: HeldOut) -> Any:
            learned, weights = calibrate(scores[places], held_out), self.objective.class_weights
            return learned if weights is None else learned.shifted(weights)

        *blocks, final = self._blocks
        parts = [calibration(*source)(scores[places]) for source, places in blocks]
        predictions = np.empty((len(self._scored.split), parts[0].shape[1]))
        for (_, places), part in zip(blocks, parts, strict=True):
            predictions[places] = part
        of_model = calibration(*final[0])
        trial = Trial(method, candidate, reason, len(self.data.y), of_model, self._scored, predictions)
        return trial.scored_by(self.objective)

    def untested(self, method: str, candidate: Candidate, reason: str, calibration: Any) -> Trial:
        """For a table that cannot be split."""
        if self.objective.class_weights is not None:
            calibration = calibration.shifted(self.objective.class_weights)
        rows, predictions = len(self.data.y), np.empty((0, 1))
        return Trial(method, candidate, reason, rows, calibration, self._tested, predictions, asked=np.nan)

    @cached_property
    def _tested(self) -> HeldOut:
        tests, data = [split.test for split in self.splits.every], self.data
        rows = np.concatenate([np.arange(0), *tests])
        return HeldOut(
            self.target.take(rows),
            self.positions[rows],
            np.repeat(np.arange(len(tests)), list(map(len, tests))),
            data.y[rows],
            self.positions[rows] if data.groups is None else data.groups[rows],
            None if data.weights is None else data.weights[rows],
            self.objective.class_weights,
        )

    @cached_property
    def _scored(self) -> HeldOut:
        return self._some(np.flatnonzero(self._tested.split < len(self.splits.scored)))

    def _some(self, places: np.ndarray) -> HeldOut:
        some = self._tested.take(places)
        return some if self.table_totals is None else some.mirroring(self.table_totals)

    @cached_property
    def _blocks(self) -> list[tuple[tuple[np.ndarray, HeldOut], np.ndarray]]:
        """The predictions that teach a calibration, and those that it is for. The last is the model's."""
        tested, count = self._tested, len(self.splits.scored)
        if self.splits.inner:
            masks = [(tested.split == count + k, tested.split == k) for k in range(count)]
            final = tested.split >= (2 * count if self.splits.final else count)
        else:
            block = _blocks_of_folds(tested) if count > 1 else _halves(tested)
            masks, final = [(block != k, block == k) for k in np.unique(block)], block >= 0
        blocks = []
        for teaching, taught in [*masks, (final, final & False)]:
            places = np.flatnonzero(teaching)
            places = places[np.argsort(tested.strata[places], kind="stable")]
            blocks.append(((places, self._some(places)), np.flatnonzero(taught)))
        return blocks


def _blocks_of_folds(tested: HeldOut) -> np.ndarray:
    """A row that is tested several times stays in the block of its first fold."""
    _, first, row = np.unique(tested.positions, return_index=True, return_inverse=True)
    return tested.split[first][row] % _MOST_CALIBRATIONS


def _halves(tested: HeldOut) -> np.ndarray:
    """Of whole groups, which each class deals out in turn."""
    _, first, group = np.unique(tested.groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(tested.strata[first], kind="stable"))[group] % 2
