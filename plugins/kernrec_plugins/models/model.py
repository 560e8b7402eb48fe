"""A fitted model as plain data: a weighted average of the predictions of a few members."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.errors import InputError
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.learned_kernel import LearnedModel, LogisticLoss, Loss
from kernrec_plugins.models.intervals import Intervals
from kernrec_plugins.preprocessing import DerivedColumns, Scaling
from kernrec_plugins.svm import Calibration, Candidate, FittedSVM, MeanCorrection

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class SVMMember:
    """An exact SVM."""

    candidate: Candidate
    weight: float
    scaling: Scaling
    svm: FittedSVM
    calibration: Calibration | MeanCorrection

    method = "SVM"

    @property
    def gamma(self) -> float | None:
        """The gamma that its kernel used on the scaled columns; None if the kernel has none."""
        return getattr(self.svm.kernel, "gamma_", None)

    def predict(self, values: Any, encoder: Encoder) -> np.ndarray:
        blocks = (self.scaling(encoder.encode(values[rows])) for rows in self.svm.blocks(len(values)))
        return np.concatenate([self.calibration(self.svm.pairwise(X)) for X in blocks])


@dataclass(frozen=True)
class LearnedMember:
    """The learned kernel's model. `candidate` is the exact SVM that is most like it."""

    candidate: Candidate
    weight: float
    model: LearnedModel
    loss: Loss

    gamma = None

    @property
    def method(self) -> str:
        return f"kernel {_regression(self.loss)}"

    def predict(self, values: Any, encoder: Encoder) -> np.ndarray:
        return self.loss.predictions(self.model.scores(values))


@dataclass(frozen=True)
class LinearMember:
    """A linear model of the scaled columns. `candidate` is the exact SVM that is most like it."""

    candidate: Candidate
    weight: float
    scaling: Scaling
    coef: np.ndarray  # (encoded columns, scores)
    intercept: np.ndarray
    loss: Loss

    gamma = None

    @property
    def method(self) -> str:
        return _regression(self.loss)

    def predict(self, values: Any, encoder: Encoder) -> np.ndarray:
        height = max(1, _BLOCK_CELLS // (len(self.coef) if isinstance(values, np.ndarray) else 256))
        blocks = (encoder.encode(values[top : top + height]) for top in range(0, len(values), height))
        products = np.concatenate([self.scaling(X) @ self.coef for X in blocks])
        return self.loss.predictions(products + self.intercept)


def _regression(loss: Loss) -> str:
    if isinstance(loss, LogisticLoss):
        return "logistic regression"
    return "ridge regression" + " on the target's logarithm" * (loss.log_offset is not None)


Member = SVMMember | LearnedMember | LinearMember


@dataclass(frozen=True)
class Model:
    """Everything that predicting needs. The first member won the validation."""

    columns: Columns
    encoder: Encoder
    classes: np.ndarray  # none, for a regression
    members: Sequence[Member]
    intervals: Intervals | None = None  # a regression has them, unless its rows could not be split

    @property
    def task(self) -> str:
        return "classification" if len(self.classes) else "regression"

    @property
    def class_names(self) -> list[str]:
        """The classes as text, as files and commands have them."""
        return [str(label) for label in self.classes.tolist()]

    @property
    def words(self) -> dict[str, dict[str, list[str]]]:
        """For each text column, the words and pairs that speak most for each class, or for each direction."""
        labels = self.class_names or ["lower", "higher"]
        texts = self.columns.texts if isinstance(self.columns, DerivedColumns) else ()
        return {
            self.columns.names[t.column]: dict(zip(labels, t.weightiest_terms(), strict=False)) for t in texts
        }

    def predictions(self, values: Any) -> np.ndarray:
        """Probabilities, (rows, classes), or numbers, (rows, 1), for rows as `Columns.values` gives them."""
        if not len(values):
            return np.empty((0, len(self.classes) or 1))
        with one_blas_thread():
            total: Any = sum(member.weight * member.predict(values, self.encoder) for member in self.members)
        return total / total.sum(axis=1, keepdims=True) if len(self.classes) else total

    def interval(self, values: Any, predictions: np.ndarray, level: float) -> np.ndarray:
        """(rows, 2): the bounds that hold this share of true values, around the rows' `predictions`."""
        if isinstance(level, bool) or not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(
                f"The level of an interval must lie between 0 and 1, as 0.9 does, not {level!r}."
            )
        if self.intervals is None:
            cause = "had too few rows to measure its errors on"
            if len(self.classes):
                cause = "predicts a class; ask for probabilities"
            raise InputError(f"There are no prediction intervals, as this model {cause}.")
        return self.intervals(values, predictions[:, 0], float(level))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """With two classes, the log odds of the second; with more, each class's log probability."""
    logs = np.log(probabilities)
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs
