"""`AutoSVR`: from a table to a tuned kernel regressor, with prediction intervals."""

from typing import Any

import numpy as np

from kernrec_plugins.auto.estimator import AutoEstimator
from kernrec_plugins.svm import TableRegressor


class AutoSVR(TableRegressor, AutoEstimator):
    """A kernel regressor that chooses its own kernel, width, C and scaling.

    It is fitted as `AutoSVC` is: exact SVRs, a kernel that it learns from the rows, and a linear model are
    validated on the same splits, and the best few are averaged. If the target has a long tail, its
    logarithm is tried too. Neither X nor y needs scaling. Predictions stay within half the target's range
    beyond its training values, and do not cross zero if those never did.

    Parameters
    ----------
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the paper's eleven.
        A function of two sets of rows serves too, as in `KernelSVC`, but `save` then needs it as a plugin.
        A list that lacks some of those narrows the search to exact SVMs, as `C` and `scaling` do.
    method : {"auto", "svm", "learned"}, default="auto"
        "svm" tries only exact SVMs, and fits them on all rows. "learned" fits only the learned kernel.
    C : float or list of float, optional
        Try only these. They are in the target's units, as in `SVR`.
    scaling : str, optional
        Try only this, one of `KernelSVC`'s. "none" leaves numbers as they are, and is tried only if asked.
    scoring : str or callable, optional
        Any scorer that `GridSearchCV` takes. It picks the winner. Default: R².
    cv : int, splitter or iterable of (train, test) indices, optional
        Default: five folds below 300 rows, three up to 1,500, and above that one held-out
        part. Folds never split a group.
    outliers : {"clip", "keep"}, default="clip"
        What to do with a few targets that a wide gap parts from all others. Clipping draws a warning.
    text : list of str, optional
        The columns whose words are read. Default: those that look like text, unless they are categories.
    date_parts : bool, default=True
        Whether the model also sees the hour, weekday and season of each date.
    budget : float, optional
        Seconds for `fit`. It searches longer if there is time, and samples rows if there is not.
    memory_mb : float, default=1024
        For kernel values. If the Gram matrix is larger, this much of it is cached.
    n_jobs : int or None, default=1
        Threads for the search and for large fits; None or -1 for all cores. It changes no result.
    random_state : int, RandomState or None, default=0
        Draws the folds and samples. Without a budget, the same seed gives the same model.

    Attributes
    ----------
    kernel_ : str
        The name of the winner's kernel.
    params_ : dict
        The winner's other settings: `KernelSVR(model.kernel_, **model.params_)` rebuilds it. If the
        winner is no exact SVM, these name the one that is most like it.
    best_params_ : dict
        Both together: `KernelSVR(**model.best_params_)`.
    gamma_ : float or None
        The gamma that the winner's width stands for on the scaled columns, if its kernel has one.
    plan_ : str
        What was tried, on how many rows, and why.
    notes_ : list of str
        Every corner that was cut, and every kernel that failed.

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> AutoSVR().fit(X, 10 + np.sin(X[:, 0])).predict([[np.pi / 2]]).round(1)
    array([11.])
    """

    _task = "regression"

    def __init__(
        self,
        kernels: Any = None,
        *,
        method: str = "auto",
        C: Any = None,
        scaling: str | None = None,
        scoring: Any = None,
        cv: Any = None,
        outliers: str = "clip",
        text: Any = None,
        date_parts: bool = True,
        budget: float | None = None,
        memory_mb: float = 1024,
        n_jobs: int | None = 1,
        random_state: Any = 0,
    ) -> None:
        self.kernels = kernels
        self.method = method
        self.C = C
        self.scaling = scaling
        self.scoring = scoring
        self.cv = cv
        self.outliers = outliers
        self.text = text
        self.date_parts = date_parts
        self.budget = budget
        self.memory_mb = memory_mb
        self.n_jobs = n_jobs
        self.random_state = random_state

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
