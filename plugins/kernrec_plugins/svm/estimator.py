"""What our estimators have in common: scikit-learn's conventions, on tables of any type."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from kernrec_core.data.columns import Columns
from kernrec_core.data.frames import is_frame, text_of, warn_of_other_order
from kernrec_core.data.labels import is_missing, label_array
from kernrec_core.errors import InputError
from kernrec_plugins.preprocessing import (
    known_labels,
    numeric_target,
    values_of_records,
    warn_of_strange_values,
)


class TableEstimator(BaseEstimator):
    """An estimator for arrays, sparse matrices and DataFrames, which it encodes itself."""

    def _start_fit(self, X: Any, y: Any, **per_row: Any) -> Any:
        """Forget the old model, so that a fit that fails leaves none. Gives `y` flat if it is one column."""
        warn_of_other_order(X, y=y, **per_row)
        for stale in {"kernel_", "record_", "feature_names_in_"} & vars(self).keys():
            delattr(self, stale)
        if y is not None and (y := label_array(y)).shape[1:] == (1,):
            return column_or_1d(y, warn=True)
        return y

    def _set_columns(self, X: Any, columns: Columns) -> None:
        self._columns, self.n_features_in_ = columns, columns.n_given
        if columns.named and not (is_frame(X) and X.columns.inferred_type != "string"):
            self.feature_names_in_ = np.array(columns.names, dtype=object)

    def _value_blocks(self, X: Any) -> Iterator[np.ndarray]:
        if not self.__sklearn_is_fitted__():  # which is many times quicker
            check_is_fitted(self)
        few = values_of_records(self._columns, X)
        for values in self._columns.values_in_blocks(X) if few is None else [few]:
            warn_of_strange_values(self._columns, values)
            yield values

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "kernel_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class TableClassifier(ClassifierMixin, TableEstimator):
    """It predicts a class."""

    _trained: np.ndarray  # the indices of the classes whose rows had some weight

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
            The true classes. 1 stands for a class that was read from a file as "1", and True for "TRUE".
        sample_weight : array of shape (rows,), optional
        """
        warn_of_other_order(X, y=y, sample_weight=sample_weight)
        predicted = list(map(text_of, self.predict(X).tolist()))
        labels = column_or_1d(label_array(y)).tolist()
        if any(map(is_missing, set(labels))):
            raise InputError(
                "y contains NaN or another missing value. Leave out the rows that have no class."
            )
        truth = known_labels(list(map(text_of, labels)), list(map(text_of, self.classes_.tolist())))
        return accuracy_score(truth, predicted, sample_weight=sample_weight)

    def _for_all_classes(self, values: np.ndarray, fill: Any) -> np.ndarray:
        """From a value for each class that was trained on, along the last axis."""
        if len(self._trained) == len(self.classes_):
            return values
        widened = np.full((*values.shape[:-1], len(self.classes_)), fill, dtype=values.dtype)
        widened[..., self._trained] = values
        return widened


class TableRegressor(RegressorMixin, TableEstimator):
    """It predicts a number."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the share of the target's variance that the predictions explain.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
        """
        warn_of_other_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, numeric_target(column_or_1d(label_array(y))), sample_weight)
