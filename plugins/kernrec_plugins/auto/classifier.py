"""`AutoSVC`: from a table to a tuned kernel classifier."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from kernrec_plugins.auto.estimator import AutoEstimator
from kernrec_plugins.declarations import estimator
from kernrec_plugins.models import Model, log_odds
from kernrec_plugins.svm import TableClassifier


@estimator
class AutoSVC(TableClassifier, AutoEstimator):
    """A kernel classifier that chooses its own kernel, width, C and scaling.

    It tries the exact SVMs that worked on similar data sets, a kernel that it learns from the rows, and a
    linear model. All are validated on the same splits, and the model averages the calibrated probabilities
    of the best few. X may be an array, a sparse matrix, or a DataFrame with text and missing values; it
    needs no scaling.

    Parameters
    ----------
    class_weight : "balanced" or dict, optional
        Probabilities and predictions then count a class that many times.
    knowledge : Knowledge or path, optional
        Default: the shipped knowledge base.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> AutoSVC().fit(X, y).predict(X[[0, -1]])
    array([0, 2])
    """

    _: KW_ONLY
    class_weight: Any = None
    knowledge: Any = None

    _task = "classification"

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, calibrated on held-out rows."""
        blocks = [self._model.predictions(values) for values in self._value_blocks(X)]
        return self._for_all_classes(np.concatenate(blocks), np.finfo(float).tiny)

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, the log odds of `classes_[1]`; with more, each class's log probability."""
        return log_odds(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def _set_model(self, model: Model, classes: np.ndarray) -> None:
        super()._set_model(model, classes)
        self.classes_, self._trained = classes, np.flatnonzero(np.isin(classes, model.classes))
