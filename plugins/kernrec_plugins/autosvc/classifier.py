"""`AutoSVC`: from a table to a tuned SVM."""

from html import escape
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from kernrec_core.parameters import parameter_names
from kernrec_plugins.autosvc.fitting import Settings, fit_model
from kernrec_plugins.autosvc.model import Model, log_odds
from kernrec_plugins.autosvc.notebook import Trials
from kernrec_plugins.autosvc.results import Fitted, settings_of
from kernrec_plugins.autosvc.storable import StorableClassifier


class AutoSVC(StorableClassifier):
    """A support vector classifier that chooses its own kernel, width, C and scaling.

    It shortlists what worked on similar data sets, cross-validates the shortlist, and averages the
    calibrated probabilities of the best few. X may be an array, a sparse matrix, or a DataFrame with text
    and missing values; it needs no scaling.

    Above 1,500 rows it learns a kernel from the data, and fits kernel logistic regression in linear time.
    Exact SVMs then join the model only if they help on held-out rows.

    Parameters
    ----------
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the paper's eleven.
    C : float or list of float, optional
        Try only these. With one C and one kernel that has its own parameters, labels are that SVM's.
    scaling : str, optional
        Try only this, one of `KernelSVC`'s. "none" leaves numbers as they are, and is tried only if asked.
    scoring : str or callable, optional
        Any scorer that `GridSearchCV` takes. It picks the winner. Default: 1 - the Brier score, which
        rewards both AUC and accuracy.
    cv : int, splitter or iterable of (train, test) indices, optional
        Default: five stratified folds below 300 rows, else three. Folds never split a group.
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
        The winner's other settings: `KernelSVC(model.kernel_, **model.params_)` rebuilds it.
    best_params_ : dict
        Both together: `KernelSVC(**model.best_params_)`.
    gamma_ : float or None
        The gamma that the winner's width stands for on the scaled columns, if its kernel has one.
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
    _fitted: Fitted | None = None  # a loaded model has none

    def __init__(
        self,
        kernels: Any = None,
        *,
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
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        given = {name: getattr(self, name) for name in parameter_names(Settings) if name != "seed"}
        fitted = fit_model(X, self._start_fit(y), Settings(**given, seed=int(seed)), sample_weight, groups)
        self._set_columns(X, fitted.model.columns, fitted.model.classes)
        self._set_model(fitted.model)
        self._fitted, self.params_, self.notes_ = fitted, fitted.params, fitted.notes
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
        return np.concatenate([self._model.probabilities(values) for values in self._value_blocks(X)])

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, the log odds of `classes_[1]`; with more, each class's log probability."""
        return log_odds(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def _set_model(self, model: Model) -> None:
        super()._set_model(model)
        winner = model.members[0]
        self.kernel_, self.params_, self.gamma_ = (
            winner.candidate.name,
            settings_of(winner.candidate),
            winner.gamma,
        )

    def _search(self) -> Fitted:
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
