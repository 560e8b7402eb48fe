"""A fitted model as plain data: a weighted average of the probabilities of a few SVMs."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.svm.calibration import Calibration
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.fitted import FittedSVM
from kernrec_plugins.svm.scaling import Scaling


@dataclass(frozen=True)
class Member:
    """One SVM of the average."""

    candidate: Candidate
    weight: float
    scaling: Scaling
    svm: FittedSVM
    calibration: Calibration

    @property
    def gamma(self) -> float | None:
        """The gamma that its kernel used on the scaled columns; None if the kernel has none."""
        return getattr(self.svm.kernel, "gamma_", None)


@dataclass(frozen=True)
class Model:
    """Everything that predicting needs. The first member won the validation."""

    columns: Columns
    encoder: Encoder
    classes: np.ndarray
    members: list[Member]

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """(rows, classes), for rows as `Columns.values` gives them. It works in blocks."""
        probabilities = np.zeros((len(values), len(self.classes)))
        with one_blas_thread():
            for rows in self.members[0].svm.blocks(len(values)):
                encoded = self.encoder.encode(values[rows])
                for member in self.members:
                    decisions = member.svm.pairwise(member.scaling(encoded))
                    probabilities[rows] += member.weight * member.calibration.probabilities(decisions)
        return probabilities / probabilities.sum(axis=1, keepdims=True)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """With two classes, the log odds of the second; with more, each class's log probability."""
    logs = np.log(probabilities)
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs
