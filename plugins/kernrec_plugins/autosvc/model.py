"""A fitted model as plain data: a weighted average of the probabilities of a few kernel machines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.svm.calibration import Calibration
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.fitted import FittedSVM
from kernrec_plugins.svm.scaling import Scaling

if TYPE_CHECKING:
    from kernrec_plugins.large_scale.model import LargeModel


@dataclass(frozen=True)
class Member:
    """One SVM of the average."""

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


@dataclass(frozen=True)
class LearnedMember:
    """The learned kernel's model. `candidate` is the exact SVM that is most like it."""

    candidate: Candidate
    weight: float
    model: "LargeModel"

    method = "kernel logistic regression"
    gamma = None


@dataclass(frozen=True)
class Model:
    """Everything that predicting needs. The first member won the validation."""

    columns: Columns
    encoder: Encoder
    classes: np.ndarray
    members: Sequence[Member | LearnedMember]

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """(rows, classes), for rows as `Columns.values` gives them. It works in blocks."""
        svms = [member for member in self.members if isinstance(member, Member)]
        with one_blas_thread():
            parts = [
                m.weight * m.model.probabilities(values) for m in self.members if isinstance(m, LearnedMember)
            ]
            probabilities = np.sum(
                parts + ([svm_probabilities(svms, self.encoder, values)] if svms else []), axis=0
            )
        return probabilities / probabilities.sum(axis=1, keepdims=True)


def svm_probabilities(members: Sequence[Member], encoder: Encoder, values: np.ndarray) -> np.ndarray:
    """The sum of the members' probabilities, each times its weight."""
    probabilities = np.zeros((len(values), len(members[0].svm.starts) - 1))
    for rows in members[0].svm.blocks(len(values)):
        encoded = encoder.encode(values[rows])
        for member in members:
            decisions = member.svm.pairwise(member.scaling(encoded))
            probabilities[rows] += member.weight * member.calibration.probabilities(decisions)
    return probabilities


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """With two classes, the log odds of the second; with more, each class's log probability."""
    logs = np.log(probabilities)
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs
