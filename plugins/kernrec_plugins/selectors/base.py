"""What the selectors share: turning label sets into classes, and scores into a choice of columns."""

from abc import abstractmethod
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.data.labels import encode_labels, require_same_rows
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_number
from kernrec_plugins.declarations import Count, check_fields, estimator
from kernrec_plugins.learners import label_matrix


@estimator
class ScoringSelector(SelectorMixin, BaseEstimator):
    """A subclass writes `_score`.

    Parameters
    ----------
    k : int, optional
        Keep at most this many columns, the best first.
    threshold : float, optional
        Keep columns that score above it. With neither this nor `k`, those above 0 are kept.
    strategy : {"per_label", "powerset"}, default="per_label"
        "per_label" averages the scores over the labels; "powerset" makes each label set a class.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Each column's score.
    """

    k: Count | None = None
    _: KW_ONLY
    threshold: Annotated[float, require_number] | None = None
    strategy: Literal["per_label", "powerset"] = "per_label"

    def check_parameters(self) -> None:
        """Raise `InputError` if a parameter has a value that `fit` cannot use."""
        check_fields(self)

    def fit(self, X: Any, y: Any) -> Self:
        """Score the columns against a (rows, labels) matrix of 0 and 1, or against a vector of classes."""
        self.check_parameters()
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        warn_of_other_order(X, y=y)
        self.scores_ = self._score(X, y)
        validate_data(self, X, skip_check_array=True)
        return self

    @abstractmethod
    def _score(self, X: Any, y: Any) -> np.ndarray:
        """Each column's mean score over the problems that `_targets` gives."""

    def _targets(self, y: Any, n_rows: int) -> np.ndarray:
        """A (problems, rows) array of class numbers from 0."""
        if _is_vector_of_classes(y):
            targets = encode_labels(y)[1][None]
            require_same_rows(n_rows, targets.size, entry="class")
        elif self.strategy == "powerset":
            targets = np.unique(label_matrix(y, n_rows), axis=0, return_inverse=True)[1].reshape(1, -1)
        else:
            targets = label_matrix(y, n_rows).T
        return np.ascontiguousarray(targets, dtype=np.int64)

    def _default_threshold(self) -> float:
        return 0.0

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "scores_")
        threshold = self.threshold
        if threshold is None:
            threshold = self._default_threshold() if self.k is None else -np.inf
        kept = self.scores_ > threshold
        if not kept.any():
            # Where all scores tie there is no ground for dropping any column, and this keeps them all.
            kept = self.scores_ == self.scores_.max()
        if self.k is not None:
            kept[np.argsort(-self.scores_, kind="stable")[self.k :]] = False
        return kept

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_vector_of_classes(y: Any) -> bool:
    if sparse.issparse(y) or getattr(y, "ndim", 1) != 1:
        return False
    cells = np.asarray(y, dtype=object)
    return cells.ndim == 1 and not any(isinstance(cell, set | frozenset | list | tuple) for cell in cells)
