"""What one or several models answered for rows that they were not fitted on, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.data.frames import positions_among, text_of
from kernrec_core.errors import InputError, suggest

# In cross-validation each row also trains the models that answer the others, which the variance of the tested
# rows leaves out. That doubles it if there is no signal, and adds less as the signal grows.
_INFLATION_BY_FOLDS = 1.5
_FIRST_T_VALUES = 12.7062, 4.3027, 3.1824, 2.7764


class Answers(NamedTuple):
    """One model's answers. `scores` has a row for each of `rows`, and a column for each of `classes`.

    A regression has no classes. Its columns are the prediction, and its interval's bounds if it has any.
    """

    rows: np.ndarray
    classes: Sequence[Any] | np.ndarray
    scores: np.ndarray
    predicted: Sequence[Any] | np.ndarray | None = None  # labels; by default the highest score's
    are_probabilities: bool = True


@dataclass(frozen=True, eq=False)
class Predictions:
    """Arrays with an entry for each test of a row, one model's rows after another's. Classes are indices.

    The tests of one row share its weight and its group, so that repeats add no evidence.
    In a regression there are no `classes`, and `y` and `predicted` are numbers.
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
        folds = np.repeat(np.arange(len(answers)), [len(part.rows) for part in answers])
        truth, codes = np.asarray(y)[rows], dict[Any, int]()
        units = rows if groups is None else np.asarray(groups)[rows]
        held = cls(
            *(_classes(truth, answers, folds) if len(answers[0].classes) else _numbers(truth, answers)),
            folds=folds,
            groups=np.array([codes.setdefault(unit, len(codes)) for unit in units.tolist()]),
            weights=(1 if weights is None else weights[rows]) / np.bincount(rows)[rows],
            rows=rows,
        )
        if np.isnan(held.scores).any() or not np.isfinite(held.predicted).all():
            raise InputError("The model gave NaN for some rows, so it cannot be assessed. Check its fit.")
        return held

    def take(self, places: np.ndarray) -> "Predictions":
        """Some of the tests. Those of one row share its whole weight again."""
        names = "y", "predicted", "scores", "unknown", "folds", "groups", "rows"
        rows = self.rows[places]
        weights = self.weights[places] * (np.bincount(self.rows)[rows] / np.bincount(rows)[rows])
        return replace(self, weights=weights, **{name: getattr(self, name)[places] for name in names})

    @cached_property
    def shares(self) -> np.ndarray:
        """The weights, brought to a sum of 1."""
        return self.weights / self.weights.sum()

    @cached_property
    def class_weights(self) -> np.ndarray:
        """The total weight of each class's rows."""
        return np.bincount(self.y, self.weights, len(self.classes))

    @cached_property
    def independent_units(self) -> int:
        """The groups with a row outside the commonest class. Their number limits what a test can show."""
        if not self.classes:
            return len(np.unique(self.groups))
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

    def mean(self, values: np.ndarray) -> tuple[float, float]:
        """The mean of a value for each row, and its standard error."""
        mean = float(self.shares @ values)
        return mean, self.variance(self.shares * (values - mean)) ** 0.5

    def margin(self, influence: np.ndarray) -> float:
        """Half the width of the 95% interval of a score, from its error's terms."""
        variance = self.variance(influence) * (_INFLATION_BY_FOLDS if self.folds.any() else 1)
        return critical_value(self.independent_units) * variance**0.5


def critical_value(units: int) -> float:
    """Student's 97.5% point for a mean of `units` values, without SciPy, which `predict` does not load."""
    freedom = max(units - 1, 1)
    if freedom <= len(_FIRST_T_VALUES):  # too few for the series in 1 / freedom
        return _FIRST_T_VALUES[freedom - 1]
    return 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 1.589 / freedom**4


def positive_class(label: Any, classes: Sequence[Any]) -> Any:
    """The one of `classes` that the user means by `label`, which may be None."""
    if label is None:
        return None
    if not classes:
        raise InputError(f"positive names the class {label!r}, but this target is a number. Leave it out.")
    texts = list(map(text_of, classes))
    if (code := positions_among([text_of(label)], texts)[0]) < 0:
        raise InputError(f"positive names {label!r}, which is no class. {suggest(str(label), texts)}")
    return classes[code]


# The first six fields of `Predictions`.
_Gathered = tuple[list[Any], np.ndarray, np.ndarray, np.ndarray, bool, np.ndarray]


def _classes(truth: np.ndarray, answers: Sequence[Answers], folds: np.ndarray) -> _Gathered:
    known = [np.asarray(part.classes).tolist() for part in answers]
    labels = set(truth.tolist()).union(*known)
    classes = known[0] if labels == set(known[0]) else sorted(labels)
    index = {label: code for code, label in enumerate(classes)}

    def coded(labels: Any) -> np.ndarray:
        return np.array([index[label] for label in np.asarray(labels).tolist()], dtype=np.int64)

    are_probabilities = all(part.are_probabilities for part in answers)
    scores = np.full((len(truth), len(classes)), 0.0 if are_probabilities else -np.inf)
    codes, predicted, unknown = coded(truth), [], []
    for fold, part in enumerate(answers):
        columns = coded(part.classes)
        scores[np.ix_(folds == fold, columns)] = part.scores
        predicted += [columns[part.scores.argmax(1)] if part.predicted is None else coded(part.predicted)]
        unknown += [~np.isin(codes[folds == fold], columns)]
    return classes, codes, np.concatenate(predicted), scores, are_probabilities, np.concatenate(unknown)


def _numbers(truth: np.ndarray, answers: Sequence[Answers]) -> _Gathered:
    width = min(part.scores.shape[1] for part in answers)  # intervals count only if every model has them
    scores = np.concatenate([part.scores[:, :width] for part in answers], dtype=float)
    return [], truth.astype(float), scores[:, 0], scores, False, np.zeros(len(truth), dtype=bool)
