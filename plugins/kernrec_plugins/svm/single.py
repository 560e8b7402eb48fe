"""What `KernelSVC` and `KernelSVR` share: one kernel, whose parameters are the estimator's own."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_positive
from kernrec_plugins.preprocessing import (
    Scaling,
    checked_sample_weight,
    encoder_for,
    training_data,
    with_model_encoder,
)
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.estimator import TableEstimator
from kernrec_plugins.svm.fitted import FittedSVM


class SingleSVM(TableEstimator):
    """A subclass's constructor stores these attributes."""

    kernel: Any
    C: float
    width: float
    scaling: str
    memory_mb: float
    _kernel_params: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, the kernel's included."""
        return super().get_params(deep) | self._kernel_params

    def set_params(self, **params: Any) -> Self:
        """Change arguments. A name that is not the estimator's own is the kernel's, which `fit` checks."""
        own = super().get_params(deep=False)
        self._kernel_params = self._kernel_params | {k: v for k, v in params.items() if k not in own}
        return super().set_params(**{name: value for name, value in params.items() if name in own})

    def _candidate(self, **settings: Any) -> Candidate:
        require_positive("width", self.width)
        require_positive("memory_mb", self.memory_mb)
        candidate = Candidate.of(self.kernel, self.C).with_params(self._kernel_params).widened(self.width)
        if candidate is None:
            raise InputError(f"The kernel {self.kernel!r} has no width. Leave width at 1.")
        return replace(candidate, scaling=self.scaling, **settings)

    def _training_data(
        self, X: Any, y: Any, sample_weight: Any, regression: bool
    ) -> tuple[np.ndarray, Dataset]:
        """The classes, and the rows with their weights."""
        columns, classes, data = training_data(
            X, self._start_fit(X, y, sample_weight=sample_weight), regression
        )
        self._set_columns(X, columns)
        for note in columns.notes:
            warnings.warn(note, stacklevel=3)
        return classes, replace(data, weights=checked_sample_weight(sample_weight, data.y, classes))

    def _learn_scaling(self, data: Dataset) -> Any:
        """It gives the rows as the kernel sees them."""
        self._encoder = encoder = encoder_for(self.scaling, with_model_encoder(data))
        self._scaling, X = Scaling.learn(
            self.scaling, encoder.encode(data.values), len(encoder.numeric), data.y
        )
        return X

    def _set_svm(self, svm: FittedSVM, capped: bool) -> None:
        self._svm, self.kernel_ = svm, svm.kernel
        if capped:
            message = (
                f"The solver stopped short of the optimum. Try a C below {self.C:g}, or a milder kernel."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _decision_blocks(self, X: Any) -> Iterator[np.ndarray]:
        """(rows, pairs of classes), some rows at a time."""
        for values in self._value_blocks(X):
            for rows in self._svm.blocks(max(len(values), 1)):
                yield self._svm.pairwise(self._scaling(self._encoder.encode(values[rows])))
