"""What one or several models answered for rows that they were not fitted on, beside the truth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.errors import InputError


class Answers(NamedTuple):
    """One model's answers. `scores` has a row for each of `rows`, and a column for each of `classes`."""

    rows: np.ndarray
    classes: Sequence[Any] | np.ndarray
    scores: np.ndarray
    predicted: Sequence[Any] | np.ndarray | None = None  # labels; by default the highest score's
    are_probabilities: bool = True


@dataclass(frozen=True, eq=False)
class Predictions:
    """Arrays with an entry for each test of a row, one model's rows after another's. Classes are indices.

    The tests of one row share its weight and its group, so that repeats add no evidence.
    """

    classes: list[Any]
    y: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray  # (rows, classes)
    are_probabilities: bool
    unknown: np.ndarray  # whether the row's class was new to its model
    folds: np.ndarray  # which model answered
    groups: np.ndarray  # from 0. Without groups, each row is its own
    weights: np.ndarray
    rows: np.ndarray  # positions in the table

    @classmethod
    def gather(
        cls, y: Any, answers: Sequence[Answers], groups: Any = None, weights: np.ndarray | None = None
    ) -> "Predictions":
        """`y`, `groups` and `weights` cover the whole table, which the answers' `rows` index."""
        rows = np.concatenate([part.rows for part in answers])
        truth = np.asarray(y)[rows].tolist()
        known = [np.asarray(part.classes).tolist() for part in answers]
        labels = {*truth}.union(*known)
        classes = known[0] if labels == set(known[0]) else sorted(labels)
        index = {label: code for code, label in enumerate(classes)}

        def coded(labels: Iterable[Any]) -> np.ndarray:
            return np.array([index[label] for label in labels], dtype=np.int64)

        are_probabilities = all(part.are_probabilities for part in answers)
        folds = np.repeat(np.arange(len(answers)), [len(part.rows) for part in answers])
        scores = np.full((len(rows), len(classes)), 0.0 if are_probabilities else -np.inf)
        codes, predicted, unknown = coded(truth), [], []
        for fold, (part, columns) in enumerate(zip(answers, map(coded, known), strict=True)):
            scores[np.ix_(folds == fold, columns)] = part.scores
            given = part.predicted
            predicted += [
                columns[part.scores.argmax(1)] if given is None else coded(np.asarray(given).tolist())
            ]
            unknown += [~np.isin(codes[folds == fold], columns)]
        if np.isnan(scores).any():
            raise InputError(
                "The classifier gave NaN for some rows, so it cannot be assessed. Check its fit."
            )
        return cls(
            classes,
            codes,
            np.concatenate(predicted),
            scores,
            are_probabilities,
            np.concatenate(unknown),
            folds,
            _numbered(rows if groups is None else np.asarray(groups)[rows]),
            (1 if weights is None else weights[rows]) / np.bincount(rows)[rows],
            rows,
        )

    @cached_property
    def class_weights(self) -> np.ndarray:
        """The total weight of each class's rows."""
        return np.bincount(self.y, self.weights, len(self.classes))

    @cached_property
    def independent_units(self) -> int:
        """The groups with a row outside the commonest class. Their number limits what a test can show."""
        return int(np.count_nonzero(np.bincount(self.groups[self.y != self.class_weights.argmax()])))

    def confusion(self, weighted: bool = False) -> np.ndarray:
        """True classes down the side, and predicted ones along the top. Unless `weighted`, whole rows."""
        size, shares = len(self.classes), self.weights if weighted else 1 / np.bincount(self.rows)[self.rows]
        cells = np.bincount(self.y * size + self.predicted, shares, size**2).reshape(size, size)
        # Rounding the running totals keeps each class's number of rows.
        return cells if weighted else np.diff(cells.cumsum(axis=1).round(), prepend=0).astype(np.int64)

    def variance(self, influence: np.ndarray) -> float:
        """Of a figure whose error is the sum of these terms, one for each row. A group errs as one."""
        units = max(self.independent_units, 2)
        return float((np.bincount(self.groups, influence) ** 2).sum() * units / (units - 1))


def _numbered(groups: np.ndarray) -> np.ndarray:
    index: dict[Any, int] = {}
    return np.array([index.setdefault(group, len(index)) for group in groups.tolist()])
