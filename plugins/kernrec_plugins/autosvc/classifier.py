"""`AutoSVC`: from a table to a tuned SVM."""

import math
import time
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from kernrec_core.data.dataset import Dataset
from kernrec_core.parameters import require_choice, require_positive
from kernrec_core.threads import job_count, one_blas_thread
from kernrec_plugins.autosvc import explanation
from kernrec_plugins.autosvc.cross_validation import SCORINGS, Goal
from kernrec_plugins.autosvc.final_fit import FinalFit
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.model import Model
from kernrec_plugins.autosvc.prior import prior_of
from kernrec_plugins.autosvc.search import Search, search
from kernrec_plugins.autosvc.storable import StorableClassifier
from kernrec_plugins.knowledge import Knowledge
from kernrec_plugins.svm.candidate import candidates_for


class AutoSVC(StorableClassifier):
    """A support vector classifier that chooses its own kernel, width, C and scaling.

    It shortlists what worked on similar data sets, cross-validates the shortlist, and averages the
    calibrated probabilities of the best few. X may be an array, a sparse matrix, or a DataFrame with text
    and missing values; it needs no scaling.

    Parameters
    ----------
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the paper's eleven.
    scoring : {"roc_auc", "accuracy", "balanced_accuracy"}, optional
        What to be good at. Default: both AUC and accuracy.
    class_weight : "balanced" or dict, optional
        Probabilities and predictions then count a class that many times.
    budget : float, optional
        Seconds for `fit`. It searches longer if there is time, and samples rows if there is not.
    knowledge : Knowledge or path, optional
        Default: the shipped knowledge base.
    memory_mb : float, default=1024
        For kernel values. If the Gram matrix is larger, this much of it is cached.
    n_jobs : int or None, default=1
        Threads for the search and a large final fit; None or -1 for all cores. It changes no result.
    random_state : int, RandomState or None, default=0
        Draws the folds and samples. Without a budget, the same seed gives the same model.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    kernel_ : str
        The name of the winner's kernel.
    params_ : dict
        The winner's other settings.
    notes_ : list of str
        Every corner that was cut, and every kernel that failed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> AutoSVC().fit(X, y).predict(X[[0, -1]])
    array([0, 2])
    """

    _search: Search | None = None  # a loaded model has none

    def __init__(
        self,
        kernels: Any = None,
        *,
        scoring: str | None = None,
        class_weight: Any = None,
        budget: float | None = None,
        knowledge: Any = None,
        memory_mb: float = 1024,
        n_jobs: int | None = 1,
        random_state: Any = 0,
    ) -> None:
        self.kernels = kernels
        self.scoring = scoring
        self.class_weight = class_weight
        self.budget = budget
        self.knowledge = knowledge
        self.memory_mb = memory_mb
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Shortlist, cross-validate and fit."""
        limits, kernels = self._limits(), candidates_for(self.kernels)
        require_choice("scoring", self.scoring, tuple(SCORINGS))
        prior = prior_of(Knowledge.of(self.knowledge))
        data = self._training_data(X, y)
        data.require_variation()
        goal = self._goal(data)
        with one_blas_thread():
            found = search(data, kernels, prior, goal, limits)
            final = FinalFit(data, goal, limits)
            members = final.members(found.finalists)
        self._search = replace(found, finalists=final.usable(found.finalists))
        self._set_model(Model(self._columns, data.encoder, self.classes_, members))
        self.notes_ = [
            *self._columns.notes,
            *([] if prior else ["The knowledge base has no grid of results, so the search had no guide."]),
            *(f"{label} failed: {reason}" for label, reason in (found.failures | final.failures).items()),
            *found.notes,
            *final.notes,
        ]
        return self

    @property
    def trials_(self) -> list[dict[str, Any]]:
        """Every candidate that was tried, with its scores and its weight in the model; the best first."""
        return explanation.trial_table(self._record(), self._model.members)

    @property
    def explanation_(self) -> str:
        """Why the winner won, and whether default RBF would have done as well."""
        return explanation.explain(self._record(), self._model.members)

    @property
    def default_is_as_good_(self) -> bool | None:
        """Whether default RBF trails the winner by under two standard errors. None if it was not tried."""
        return explanation.default_is_as_good(self._record())

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, calibrated on out-of-fold decision values."""
        return np.concatenate([self._model.probabilities(values) for values in self._value_blocks(X)])

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, the log odds of `classes_[1]`; with more, each class's log probability."""
        logs = np.log(self.predict_proba(X))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def _set_model(self, model: Model) -> None:
        super()._set_model(model)
        self.kernel_ = model.members[0].candidate.name
        self.params_ = explanation.settings_of(model.members[0].candidate)

    def _record(self) -> Search:
        check_is_fitted(self)
        if self._search is None:
            raise AttributeError(
                "A model file keeps no record of the search. Pickle the classifier for that."
            )
        return self._search

    def _limits(self) -> Limits:
        require_positive("memory_mb", self.memory_mb)
        if self.budget is not None:
            require_positive("budget", self.budget)
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        deadline = time.monotonic() + (self.budget or math.inf)
        return Limits(deadline, self.memory_mb * 2**20, job_count(self.n_jobs), int(seed))

    def _goal(self, data: Dataset) -> Goal:
        balanced = self.class_weight is None and self.scoring == "balanced_accuracy"
        class_weight = "balanced" if balanced else self.class_weight
        weights = None if class_weight is None else self._class_weights(class_weight, data.class_counts)
        return Goal(self.scoring, weights, data.class_counts)
