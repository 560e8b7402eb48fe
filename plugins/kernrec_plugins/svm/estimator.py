"""What `KernelSVC` and `AutoSVC` have in common: scikit-learn's conventions, on tables of any type."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from kernrec_core.data.dataset import Dataset
from kernrec_core.data.frames import is_frame, text_of
from kernrec_core.data.labels import encode_labels, is_missing, label_array
from kernrec_core.errors import InputError, suggest
from kernrec_core.parameters import require_choice, require_positive
from kernrec_plugins.svm.known_labels import known_labels
from kernrec_plugins.svm.ranges import learn_columns, warn_of_strange_values


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of arrays, sparse matrices and DataFrames, which it encodes itself."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
            The true classes. 1 stands for a class that was read from a file as "1", and True for "TRUE".
        sample_weight : array of shape (rows,), optional
        """
        predicted = list(map(text_of, self.predict(X).tolist()))
        labels = column_or_1d(label_array(y)).tolist()
        if any(map(is_missing, set(labels))):
            raise InputError(
                "y contains NaN or another missing value. Leave out the rows that have no class."
            )
        truth = known_labels(list(map(text_of, labels)), list(map(text_of, self.classes_.tolist())))
        return accuracy_score(truth, predicted, sample_weight=sample_weight)

    def _training_data(self, X: Any, y: Any) -> Dataset:
        for stale in {"kernel_", "record_", "feature_names_in_"} & vars(self).keys():
            delattr(self, stale)  # a fit that fails must not leave the old model under new columns
        self._columns, values = learn_columns(X)
        if y is not None and (y := label_array(y)).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        self.classes_, codes = encode_labels(y)
        self.n_features_in_ = self._columns.n_given
        if self._columns.named and not (is_frame(X) and X.columns.inferred_type != "string"):
            self.feature_names_in_ = np.array(self._columns.names, dtype=object)
        return Dataset(values, self._columns.levels, codes)

    def _value_blocks(self, X: Any) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        for values in self._columns.values_in_blocks(X):
            warn_of_strange_values(self._columns, values)
            yield values

    def _class_weights(self, class_weight: Any, counts: np.ndarray) -> np.ndarray:
        if not isinstance(class_weight, Mapping):
            require_choice(
                "class_weight, unless it maps classes to weights,", class_weight, (None, "balanced")
            )
            return counts.mean() / counts if class_weight else np.ones(len(counts))
        labels = self.classes_.tolist()
        # As in scikit-learn, a weight for a class that one fold lacks is fine if all others have theirs.
        if (unknown := class_weight.keys() - set(labels)) and not class_weight.keys() >= set(labels):
            wrong = min(unknown, key=str)
            retyped = [label for label in labels if str(label) == str(wrong)]
            hint = f"Write {retyped[0]!r}, as y does." if retyped else suggest(wrong, labels)
            raise InputError(f"class_weight names {wrong!r}, which is no class. {hint}")
        for label, weight in class_weight.items():
            require_positive(f"The weight of class {label!r}", weight)
        return np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "kernel_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
