"""What `AutoSVC` and `AutoSVR` share: fitting, the results of the search, and model files."""

import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, replace
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from kernrec_core.errors import InputError
from kernrec_plugins.auto.fitting import fit_model
from kernrec_plugins.auto.notebook import Trials
from kernrec_plugins.auto.results import FitResult
from kernrec_plugins.auto.settings import FitSettings
from kernrec_plugins.auto.training_table import TrainingTable
from kernrec_plugins.auto.wording import Account
from kernrec_plugins.candidates import Space
from kernrec_plugins.classifiers import draw_seed
from kernrec_plugins.declarations import estimator
from kernrec_plugins.models import WEIGHTLESS_CLASSES, Model, all_classes, load_model, save_model
from kernrec_plugins.svm import TableEstimator

if TYPE_CHECKING:
    import pandas as pd


@estimator
class AutoEstimator(TableEstimator):
    """Its parameters, and a subclass's, are fields of `FitSettings`.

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
        Any scorer that `GridSearchCV` takes. It picks the winner. Default: R² for a number, and for
        classes 1 - the Brier score, which rewards both AUC and accuracy.
    cv : int, splitter or iterable of (train, test) indices, optional
        Default: five folds below 300 rows, three up to 1,500, and above that one held-out part, unless
        only exact SVMs are searched or X is sparse. Folds are stratified, and never split a group.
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
        The winner's other settings: `KernelSVC(model.kernel_, **model.params_)` rebuilds it, or for a
        number `KernelSVR`. If the winner is no exact SVM, these name an SVM with a similar kernel, which
        was not validated. A kernel that is a function has to be passed again in place of its name.
    best_params_ : dict
        Both together: `KernelSVC(**model.best_params_)`.
    gamma_ : float or None
        The gamma that the winner's width stands for on the scaled columns, if its kernel has one.
    plan_ : str
        What was tried, on how many rows, and why.
    notes_ : list of str
        Every corner that was cut, and every kernel that failed.
    """

    kernels: Any = None
    _: KW_ONLY
    method: str = "auto"
    C: Any = None
    scaling: str | None = None
    scoring: Any = None
    cv: Any = None
    text: Any = None
    date_parts: bool = True
    budget: float | None = None
    memory_mb: float = 1024
    n_jobs: int | None = 1
    random_state: Any = 0

    # With metadata routing on, groups and times are asked for by default, as `GroupKFold` asks for groups.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True}
    _task: ClassVar[str]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Choose a model by validation, and fit it.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            What each row counts for in training, calibration and scores. Rows of weight 0 are left out.
        groups : array of shape (rows,), optional
            Each row's subject. A subject's rows are never split between training and testing.
        time : array of shape (rows,) or str, optional
            Each row's date or number, or the column of X that holds it. Candidates are then fitted on earlier
            rows and compared on later ones.
        """
        y = self._start_fit(X, y, sample_weight=sample_weight, groups=groups, time=time)
        plan = vars(self).get("_plan")  # of a whole table, if this is a copy that `assess` fits on a part
        fitted = fit_model(X, y, self._settings(), sample_weight, groups, plan, time)
        self._set_columns(X, fitted.model.columns)
        self._set_model(fitted.model, fitted.classes)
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
        `metric` is the `scoring` that was asked for. `score` sets the weights. It is R², or 1 - the Brier
        score, averaged with AUC or an accuracy if that was asked for.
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

    @property
    def words_(self) -> dict[str, dict[str, list[str]]]:
        """For each text column, the words that speak most for each class, or for a lower or higher number."""
        check_is_fitted(self)
        return self._model.words

    def read_rows(self, path: str | os.PathLike[str], **options: Any) -> "pd.DataFrame":
        """Read a file's rows, ready to predict, as `kernrec predict` does.

        Parameters
        ----------
        path : str or path
            A table in any format that `read_table` reads.
        **options
            Those of `read_table`, such as `sheet` or `decimal`; and for a LIBSVM file `zero_based`,
            which says whether it numbers its columns from 0.
        """
        from kernrec_plugins.tables import read_like

        check_is_fitted(self)
        return read_like(path, self._columns, **options).X

    def save(self, path: str | os.PathLike[str], record: dict[str, Any] | None = None) -> None:
        """Write a model file, for `load` and `kernrec predict`. It holds no pickle.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced, whole or not at all.
        record : dict, optional
            JSON to keep beside the parameters and notes, such as `{"assessment": ...}`.
        """
        check_is_fitted(self)
        parameters = {name: value for name, value in self.get_params().items() if name != "n_jobs"}
        if isinstance(weights := parameters.get("class_weight"), Mapping):
            parameters["class_weight"] = {str(label): weight for label, weight in weights.items()}
        own = getattr(self, "record_", {"parameters": parameters, "plan": self.plan_, "notes": self.notes_})
        record = {key: value for key, value in (own | (record or {})).items() if key != WEIGHTLESS_CLASSES}
        if len(classes := getattr(self, "classes_", ())) > len(self._model.classes):
            record[WEIGHTLESS_CLASSES] = np.setdiff1d(classes, self._model.classes).tolist()
        save_model(path, self._model, record)

    def to_onnx(self, path: str | os.PathLike[str], *, double: bool = False) -> None:
        """Write an ONNX file that predicts without kernrec, as `kernrec export` does.

        It is first checked against the model in onnxruntime. It has an input for each column, and gives
        `label` and `probabilities`, or `prediction`.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced, whole or not at all.
        double : bool, default=False
            Take every number as float64. Default: float32, except in columns that need more digits.
        """
        from kernrec_plugins.export import write_onnx

        check_is_fitted(self)
        write_onnx(path, self._model, getattr(self, "classes_", self._model.classes), double)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """An estimator that predicts as the saved one did. Its `record_` is what was saved with it.

        Its own parameters are the defaults: `record_["parameters"]` has those that it was fitted with.

        Parameters
        ----------
        path : str or path
            A file that `save` or `kernrec fit` wrote.
        """
        loaded = cls()
        model, loaded.record_ = load_model(path)
        if model.task != cls._task:
            other = "AutoSVR" if model.task == "regression" else "AutoSVC"
            raise InputError(f"{path} holds a model for {model.task}. Load it with {other}.load.")
        loaded._columns = model.columns
        loaded.n_features_in_, loaded.notes_ = model.columns.n_given, loaded.record_.get("notes", [])
        loaded.plan_ = Account(loaded.record_.get("plan", "The file keeps no account of the search."))
        if model.columns.named:
            loaded.feature_names_in_ = np.array(model.columns.names, dtype=object)
        loaded._set_model(model, all_classes(model, loaded.record_))
        return loaded

    def _copier_for_parts_of(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> Callable[[], "AutoEstimator"]:
        """For `assess`: it makes copies that follow the plan of this whole table, on any part of it."""
        settings = replace(self._settings(), cv=self.cv if isinstance(self.cv, Integral) else None)
        space = Space.of(settings.kernels, settings.C, settings.scaling)
        plan = TrainingTable.of(X, y, settings, space, sample_weight, groups).plan(settings, space)

        def copy() -> AutoEstimator:
            copied = clone(self)
            vars(copied).update(_plan=plan)
            return copied

        return copy

    def _settings(self) -> FitSettings:
        given = self.get_params(deep=False)
        seed = draw_seed(given.pop("random_state"))
        return FitSettings(**given, seed=seed, task=self._task)

    def _set_model(self, model: Model, classes: np.ndarray) -> None:
        self._model, winner = model, model.members[0]
        self.kernel_, self.gamma_ = winner.candidate.name, winner.gamma
        self.params_ = winner.candidate.settings

    def _search(self) -> FitResult:
        check_is_fitted(self)
        if not hasattr(self, "_fitted"):
            raise AttributeError("A model file keeps no record of the search. Pickle the estimator for that.")
        return self._fitted

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, the trials follow scikit-learn's diagram."""
        bundle = super()._repr_mimebundle_(**options)
        if "text/html" in bundle and hasattr(self, "trials_"):
            bundle["text/html"] += f"<p>{escape(self.explanation_)}</p>{self.trials_._repr_html_()}"
        return bundle
