"""What the five classifiers share: scikit-learn's interface, and a cheaper one for many fits on one table."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from kernrec_core.data.columns import Columns
from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.data.labels import encode_labels, label_array, require_same_rows
from kernrec_core.parameters import require_whole
from kernrec_plugins.classifiers.parameters import draw_seed
from kernrec_plugins.classifiers.sorted_table import Predictor, SortedTable
from kernrec_plugins.declarations import check_fields


class BaseClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of arrays, sparse matrices and DataFrames, which may hold text and missing values.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of `X` and their classes. One class is enough."""
        columns, values = Columns.learn(X)
        table = self.prepare(values, columns.levels)
        warn_of_other_order(X, y=y)
        classes, codes = _classes(y)
        require_same_rows(len(values), len(codes), entry="class")
        validate_data(self, X, skip_check_array=True)
        seed = draw_seed(getattr(self, "random_state", 0))
        self.model_ = self.fit_prepared(table, codes, len(classes), seed)
        self.classes_, self.columns_ = classes, columns
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes) probabilities, in the order of `classes_`."""
        check_is_fitted(self, "model_")
        if len(getattr(X, "shape", ())) == 2:  # anything else gets its message from `Columns`
            validate_data(self, X, reset=False, skip_check_array=True)
        return self.model_.probabilities(self.columns_.values(X))

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def prepare(self, values: np.ndarray, levels: np.ndarray | None = None) -> SortedTable:
        """Check the parameters, and wrap a matrix of floats for any number of calls of `fit_prepared`.

        A categorical column holds indices, and `levels` gives its number of categories; 0 means numeric.
        """
        self.check_parameters()
        return SortedTable(values, np.zeros(values.shape[1], np.int64) if levels is None else levels)

    @abstractmethod
    def fit_prepared(self, table: SortedTable, y: np.ndarray, n_classes: int, seed: int = 0) -> Predictor:
        """A model of the class indices `y`, in which -1 leaves a row out. `self` is not changed."""

    def check_parameters(self) -> None:
        """Raise `InputError` for a parameter that cannot be used."""
        check_fields(self)
        seed = getattr(self, "random_state", None)
        if not (seed is None or isinstance(seed, np.random.RandomState)):
            require_whole("random_state", seed, 0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _classes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Like `encode_labels`, but a label that is always on or always off must be learnable too."""
    if y is not None:
        y = label_array(y)
        y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
        if y.ndim == 1 and len(distinct := set(y.tolist())) == 1:
            label = distinct.pop()
            if isinstance(label, str | Integral) or (isinstance(label, float) and label.is_integer()):
                return y[:1].copy(), np.zeros(len(y), np.int64)
    return encode_labels(y)
