"""`AutoSVC`: from a table to a tuned SVM."""

from typing import Any

import numpy as np

from kernrec_plugins.auto.estimator import AutoEstimator
from kernrec_plugins.models import Model, log_odds
from kernrec_plugins.svm import TableClassifier


class AutoSVC(TableClassifier, AutoEstimator):
    """A kernel classifier that chooses its own kernel, width, C and scaling.

    It tries the exact SVMs that worked on similar data sets, a kernel that it learns from the rows, and a
    linear model. All are validated on the same splits, and the model averages the calibrated probabilities
    of the best few. X may be an array, a sparse matrix, or a DataFrame with text and missing values; it
    needs no scaling.

    Parameters
    ----------
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the paper's eleven.
        A function of two sets of rows serves too, as in `KernelSVC`, but `save` then needs it as a plugin.
        A list that lacks some of those narrows the search to exact SVMs, as `C` and `scaling` do.
    method : {"auto", "svm", "learned"}, default="auto"
        "svm" tries only exact SVMs, and fits them on all rows. "learned" fits only the learned kernel.
    C : float or list of float, optional
        Try only these. With one C and one kernel that has its own parameters, labels are that SVM's.
    scaling : str, optional
        Try only this, one of `KernelSVC`'s. "none" leaves numbers as they are, and is tried only if asked.
    scoring : str or callable, optional
        Any scorer that `GridSearchCV` takes. It picks the winner. Default: 1 - the Brier score, which
        rewards both AUC and accuracy.
    cv : int, splitter or iterable of (train, test) indices, optional
        Default: five stratified folds below 300 rows, three up to 1,500, and above that one held-out
        part. Folds never split a group.
    class_weight : "balanced" or dict, optional
        Probabilities and predictions then count a class that many times.
    text : list of str, optional
        The columns whose words are read. Default: those that look like text, unless they are categories.
    date_parts : bool, default=True
        Whether the model also sees the hour, weekday and season of each date.
    budget : float, optional
        Seconds for `fit`. It searches longer if there is time, and samples rows if there is not.
    knowledge : Knowledge or path, optional
        Default: the shipped knowledge base.
    memory_mb : float, default=1024
        For kernel values. If the Gram matrix is larger, this much of it is cached.
    n_jobs : int or None, default=1
        Threads for the search and for large fits; None or -1 for all cores. It changes no result.
    random_state : int, RandomState or None, default=0
        Draws the folds and samples. Without a budget, the same seed gives the same model.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    kernel_ : str
        The name of the winner's kernel.
    params_ : dict
        The winner's other settings: `KernelSVC(model.kernel_, **model.params_)` rebuilds it. If the
        winner is no exact SVM, these name the one that is most like it.
    best_params_ : dict
        Both together: `KernelSVC(**model.best_params_)`.
    gamma_ : float or None
        The gamma that the winner's width stands for on the scaled columns, if its kernel has one.
    plan_ : str
        What was tried, on how many rows, and why.
    notes_ : list of str
        Every corner that was cut, and every kernel that failed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> AutoSVC().fit(X, y).predict(X[[0, -1]])
    array([0, 2])
    """

    _task = "classification"

    def __init__(
        self,
        kernels: Any = None,
        *,
        method: str = "auto",
        C: Any = None,
        scaling: str | None = None,
        scoring: Any = None,
        cv: Any = None,
        class_weight: Any = None,
        text: Any = None,
        date_parts: bool = True,
        budget: float | None = None,
        knowledge: Any = None,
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
        self.class_weight = class_weight
        self.text = text
        self.date_parts = date_parts
        self.budget = budget
        self.knowledge = knowledge
        self.memory_mb = memory_mb
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, calibrated on out-of-fold decision values."""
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
