"""`AutoSVC`: from a table to a tuned SVM."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.parameters import parameter_names
from kernrec_plugins.auto.fitting import fit_model
from kernrec_plugins.auto.notebook import Trials
from kernrec_plugins.auto.plan import Plan
from kernrec_plugins.auto.results import FitResult
from kernrec_plugins.auto.settings import FitSettings
from kernrec_plugins.auto.storable import StorableClassifier
from kernrec_plugins.auto.training_table import TrainingTable
from kernrec_plugins.candidates import Space
from kernrec_plugins.models import Model, log_odds


class AutoSVC(StorableClassifier):
    """A kernel classifier that chooses its own kernel, width, C and scaling.

    It tries the exact SVMs that worked on similar data sets, a kernel that it learns from the rows, and a
    linear model. All are validated on the same splits, and the model averages the calibrated probabilities
    of the best few. X may be an array, a sparse matrix, or a DataFrame with text and missing values; it
    needs no scaling.

    Parameters
    ----------
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the paper's eleven.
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

    # With metadata routing on, groups are asked for by default, as `GroupKFold` asks for them.
    __metadata_request__fit: ClassVar = {"groups": True}
    _fitted: FitResult | None = None  # a loaded model has none
    _plan: Plan | None = None  # of a whole table, if this is a copy that `assess` fits on a part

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
        self.budget = budget
        self.knowledge = knowledge
        self.memory_mb = memory_mb
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Shortlist, cross-validate and fit.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            What each row counts for in training, calibration and scores. Rows of weight 0 are left out.
        groups : array of shape (rows,), optional
            Each row's subject. A subject's rows are never split between training and testing.
        """
        warn_of_other_order(X, y=y, sample_weight=sample_weight, groups=groups)
        fitted = fit_model(X, self._start_fit(y), self._settings(), sample_weight, groups, self._plan)
        self._set_columns(X, fitted.model.columns, fitted.classes)
        self._set_model(fitted.model)
        self._fitted, self.params_, self.notes_ = fitted, fitted.params, fitted.notes
        self.plan_ = fitted.account
        return self

    @property
    def best_params_(self) -> dict[str, Any]:
        check_is_fitted(self)
        return {"kernel": self.kernel_, **self.params_}

    @property
    def best_score_(self) -> float:
        """The winner's cross-validated `scoring`. The winner was picked for it, so it is optimistic."""
        return self._search().best_score

    @property
    def best_index_(self) -> int | None:
        """The winner's place in `cv_results_` and `trials_`."""
        return self._search().best_index

    @property
    def cv_results_(self) -> dict[str, Any]:
        """The trials as `GridSearchCV` gives them. `n_resources` is the rows that each was tried on."""
        return self._search().cv_results

    @property
    def trials_(self) -> Trials:
        """A dict for each candidate that was tried, with its scores and its weight; the best first.

        `finalist` marks those that were compared on the same rows; they come first.
        `metric` is the `scoring` that was asked for. `score` is 1 - the Brier score, averaged with AUC or
        an accuracy if that was asked for; it sets the weights.
        """
        return self._search().trials

    @property
    def explanation_(self) -> str:
        """Why the winner won, and whether default RBF would have done as well."""
        return self._search().explanation

    @property
    def default_is_as_good_(self) -> bool | None:
        """Whether default RBF trails the winner by under two standard errors. None if it was not tried."""
        return self._search().default_is_as_good

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, calibrated on out-of-fold decision values."""
        blocks = [self._model.probabilities(values) for values in self._value_blocks(X)]
        return self._for_all_classes(np.concatenate(blocks), np.finfo(float).tiny)

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, the log odds of `classes_[1]`; with more, each class's log probability."""
        return log_odds(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def _copier_for_parts_of(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> Callable[[], "AutoSVC"]:
        """For `assess`: it makes copies that follow the plan of this whole table, on any part of it."""
        settings = replace(self._settings(), cv=self.cv if isinstance(self.cv, Integral) else None)
        space = Space.of(self.kernels, self.C, self.scaling)
        plan = TrainingTable.of(X, y, settings, space, sample_weight, groups).plan(settings, space)

        def copy() -> AutoSVC:
            copied = clone(self)
            vars(copied).update(_plan=plan)
            return copied

        return copy

    def _settings(self) -> FitSettings:
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        given = {name: getattr(self, name) for name in parameter_names(FitSettings) if name != "seed"}
        return FitSettings(**given, seed=int(seed))

    def _set_model(self, model: Model) -> None:
        super()._set_model(model)
        winner, self._trained = model.members[0], np.flatnonzero(np.isin(self.classes_, model.classes))
        self.kernel_, self.params_, self.gamma_ = (
            winner.candidate.name,
            winner.candidate.settings,
            winner.gamma,
        )

    def _search(self) -> FitResult:
        check_is_fitted(self)
        if self._fitted is None:
            raise AttributeError(
                "A model file keeps no record of the search. Pickle the classifier for that."
            )
        return self._fitted

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, the trials follow scikit-learn's diagram."""
        bundle = super()._repr_mimebundle_(**options)
        if "text/html" in bundle and hasattr(self, "trials_"):
            bundle["text/html"] += f"<p>{escape(self.explanation_)}</p>{self.trials_._repr_html_()}"
        return bundle
