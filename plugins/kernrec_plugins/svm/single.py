"""What `KernelSVC` and `KernelSVR` share: one kernel, whose parameters are the estimator's own."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from kernrec_core.catalog import component_class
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
from kernrec_plugins.svm.own_kernels import PRECOMPUTED, Precomputed, checked_gram, positions


class SingleSVM(TableEstimator):
    """An SVM with one kernel. A subclass's constructor stores the parameters.

    Parameters
    ----------
    kernel : str, dict, Kernel or callable, default="rbf"
        An installed kernel's name, `{name: parameters}`, a kernel, or a function that gives the matrix of
        values between two sets of encoded rows. With "precomputed", X holds each row's values against the
        training rows.
    width : float, default=1
        Multiplies the kernel's width, which makes that easy to search.
    scaling : str, default="standard"
        "standard", "rank", "range", "relevance", "whitened", "learned_weights" or "learned_map". With "none"
        the kernel sees numbers as they are, as in `SVC` and `SVR`.
    memory_mb : float, default=512
        The most to use for kernel values.
    kernel_params : keyword arguments, optional
        The kernel's own parameters, such as `gamma` or `degree`.

    Attributes
    ----------
    kernel_ : Kernel
        The fitted kernel.
    support_ : ndarray of shape (support vectors,)
        The support vectors' positions among the rows of X.
    coef_ : ndarray of shape (pairs of classes, columns), or (1, columns) for a regression
        With the linear kernel, each column's weight for one standard deviation, or for one unit if `scaling`
        is "none". A column with indicators, of categories or of gaps, has the root of their summed squares.
    """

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

    @property
    def coef_(self) -> np.ndarray:
        """The linear kernel's weights, on columns that are standardised unless `scaling` is "none"."""
        if type(getattr(self, "kernel_", None)) is not component_class("kernels", "linear"):
            raise AttributeError("coef_ exists only after a fit with the linear kernel.")
        normals = self._svm.normals() * cast(Any, self.kernel_).gamma_
        normals = replace(self._scaling, knots=None)(normals)  # the rest of a scaling is a symmetric map
        if is_classifier(self) and len(normals) == 1:
            normals = -normals  # as in `SVC`, the one pair's weights favour its second class
        # Unscaled sparse rows end with a column that no training row fills.
        columns = np.append(self._columns.kept, self.n_features_in_)[self._encoder.sources]
        squares, signs = np.zeros((2, len(normals), self.n_features_in_ + 1))
        np.add.at(squares.T, columns, normals.T**2)
        numeric = len(self._encoder.numeric)
        signs[:, columns[:numeric]] = normals[:, :numeric]
        return np.copysign(np.sqrt(squares), signs)[:, :-1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._is_precomputed:
            tags.input_tags.pairwise, tags.input_tags.allow_nan = True, False
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == PRECOMPUTED

    def _candidate(self, X: Any, **settings: Any) -> Candidate:
        require_positive("width", self.width)
        require_positive("memory_mb", self.memory_mb)
        if self._is_precomputed:
            if self._kernel_params or self.width != 1 or self.scaling not in ("standard", "none"):
                raise InputError(
                    "A precomputed kernel takes no width, scaling or parameters. Leave them out."
                )
            return Candidate(PRECOMPUTED, Precomputed(checked_gram(X)), self.C, "none", **settings)
        candidate = Candidate.of(self.kernel, self.C).with_params(self._kernel_params).widened(self.width)
        if candidate is None:
            raise InputError(f"The kernel {self.kernel!r} has no width. Leave width at 1.")
        return replace(candidate, scaling=self.scaling, **settings)

    def _training_data(
        self, X: Any, y: Any, sample_weight: Any, regression: bool
    ) -> tuple[np.ndarray, Dataset]:
        """The classes, and the rows with their weights."""
        y = self._start_fit(X, y, sample_weight=sample_weight)
        if self._is_precomputed:
            X = positions((X if hasattr(X, "shape") else np.asarray(X)).shape[0])
        columns, classes, data = training_data(X, y, regression)
        self._set_columns(X, columns)
        if self._is_precomputed:
            self.n_features_in_ = len(X)
        for note in columns.notes:
            warnings.warn(note, stacklevel=3)
        return classes, replace(data, weights=checked_sample_weight(sample_weight, data.y, classes))

    def _learn_scaling(self, data: Dataset, scaling: str) -> Any:
        """It gives the rows as the kernel sees them."""
        self._encoder = encoder = encoder_for(scaling, with_model_encoder(data))
        self._scaling, X = Scaling.learn(scaling, encoder.encode(data.values), len(encoder.numeric), data.y)
        return X

    def _set_svm(self, svm: FittedSVM, capped: bool, rows: np.ndarray) -> None:
        """`rows` are the positions in X of those that it was trained on."""
        if self._is_precomputed:  # the training matrix is large, and of no more use
            svm = replace(svm, kernel=Precomputed())
        self._svm, self.kernel_, self.support_ = svm, svm.kernel, rows[svm.positions]
        if capped:
            message = (
                f"The solver stopped short of the optimum. Try a C below {self.C:g}, or a milder kernel."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _decision_blocks(self, X: Any) -> Iterator[np.ndarray]:
        """(rows, pairs of classes), some rows at a time."""
        if isinstance(getattr(self, "kernel_", None), Precomputed):
            gram = checked_gram(X, self.n_features_in_)
            svm = replace(self._svm, kernel=Precomputed(gram))
            yield from (svm.pairwise(positions(len(gram))[rows]) for rows in svm.blocks(len(gram)))
            return
        for values in self._value_blocks(X):
            for rows in self._svm.blocks(max(len(values), 1)):
                yield self._svm.pairwise(self._scaling(self._encoder.encode(values[rows])))
