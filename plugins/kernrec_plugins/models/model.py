"""A fitted model as plain data: a weighted average of the predictions of a few members."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.learned_kernel import LogisticLoss
from kernrec_plugins.preprocessing import Scaling
from kernrec_plugins.svm import Calibration, Candidate, FittedSVM

if TYPE_CHECKING:
    from kernrec_plugins.learned_kernel import LearnedModel

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class SVMMember:
    """An exact SVM."""

    candidate: Candidate
    weight: float
    scaling: Scaling
    svm: FittedSVM
    calibration: Calibration

    method = "SVM"

    @property
    def gamma(self) -> float | None:
        """The gamma that its kernel used on the scaled columns; None if the kernel has none."""
        return getattr(self.svm.kernel, "gamma_", None)

    def predict(self, values: Any, encoder: Encoder, loss: LogisticLoss) -> np.ndarray:
        blocks = (self.scaling(encoder.encode(values[rows])) for rows in self.svm.blocks(len(values)))
        return np.concatenate([self.calibration(self.svm.pairwise(X)) for X in blocks])


@dataclass(frozen=True)
class LearnedMember:
    """The learned kernel's model. `candidate` is the exact SVM that is most like it."""

    candidate: Candidate
    weight: float
    model: "LearnedModel"

    method = "kernel logistic regression"
    gamma = None

    def predict(self, values: Any, encoder: Encoder, loss: LogisticLoss) -> np.ndarray:
        return loss.predictions(self.model.scores(values))


@dataclass(frozen=True)
class LinearMember:
    """A linear model of the scaled columns. `candidate` is the exact SVM that is most like it."""

    candidate: Candidate
    weight: float
    scaling: Scaling
    coef: np.ndarray  # (encoded columns, scores)
    intercept: np.ndarray

    method = "logistic regression"
    gamma = None

    def predict(self, values: Any, encoder: Encoder, loss: LogisticLoss) -> np.ndarray:
        height = max(1, _BLOCK_CELLS // (len(self.coef) if isinstance(values, np.ndarray) else 256))
        blocks = (encoder.encode(values[top : top + height]) for top in range(0, len(values), height))
        return loss.predictions(
            np.concatenate([self.scaling(X) @ self.coef for X in blocks]) + self.intercept
        )


Member = SVMMember | LearnedMember | LinearMember


@dataclass(frozen=True)
class Model:
    """Everything that predicting needs. The first member won the validation."""

    columns: Columns
    encoder: Encoder
    classes: np.ndarray
    members: Sequence[Member]

    @property
    def loss(self) -> LogisticLoss:
        return LogisticLoss(len(self.classes))

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """(rows, classes), for rows as `Columns.values` gives them. It works in blocks."""
        if not len(values):
            return np.empty((0, len(self.classes)))
        with one_blas_thread():
            total = sum(
                member.weight * member.predict(values, self.encoder, self.loss) for member in self.members
            )
        return total / np.sum(total, axis=1, keepdims=True)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """With two classes, the log odds of the second; with more, each class's log probability."""
    logs = np.log(probabilities)
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs
