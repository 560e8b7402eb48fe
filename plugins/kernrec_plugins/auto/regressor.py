"""`AutoSVR`: from a table to a tuned kernel regressor, with prediction intervals."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from kernrec_plugins.auto.estimator import AutoEstimator
from kernrec_plugins.declarations import estimator
from kernrec_plugins.svm import TableRegressor


@estimator
class AutoSVR(TableRegressor, AutoEstimator):
    """A kernel regressor that chooses its own kernel, width, C and scaling.

    It is fitted as `AutoSVC` is: exact SVRs, a kernel that it learns from the rows, and a linear model are
    validated on the same splits, and the best few are averaged. If the target has a long tail, its
    logarithm is tried too. Neither X nor y needs scaling. Predictions stay within half the target's range
    beyond its training values, and do not cross zero if those never did. An SVR that you set in full has no
    bounds.

    Parameters
    ----------
    C : float or list of float, optional
        Try only these. They are in the target's units, as in `SVR`.
    outliers : {"clip", "keep"}, default="clip"
        What to do with a few targets that a wide gap parts from all others. Clipping draws a warning.

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> AutoSVR().fit(X, 10 + np.sin(X[:, 0])).predict([[np.pi / 2]]).round(1)
    array([11.])
    """

    _: KW_ONLY
    outliers: str = "clip"

    _task = "regression"

    def predict(self, X: Any) -> np.ndarray:
        """The expected value of the target in each row."""
        return np.concatenate([self._model.predictions(values)[:, 0] for values in self._value_blocks(X)])

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """A lower and an upper bound for each row, as an array of shape (rows, 2).

        They come from the errors on held-out rows, or groups, and are wider where those were larger.

        Parameters
        ----------
        X : table of shape (rows, columns)
        level : float, default=0.9
            The share of new rows whose true value should lie between its bounds.
        """
        blocks = self._value_blocks(X)
        return np.concatenate([self._model.interval(v, self._model.predictions(v), level) for v in blocks])
