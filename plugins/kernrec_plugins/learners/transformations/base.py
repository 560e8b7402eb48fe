"""What the problem transformations share: a base classifier, given by name or as an object."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state, get_tags

from kernrec_core.catalog import component
from kernrec_core.errors import InputError, suggest
from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.base import MultiLabelLearner, ProbabilisticLearner
from kernrec_plugins.learners.inputs import Features
from kernrec_plugins.learners.transformations.base_models import (
    Trainer,
    gives_probabilities,
    takes_prepared_tables,
)


@estimator
class Transformation(MultiLabelLearner):
    """Reduces a multi-label problem to ordinary classification problems.

    Parameters
    ----------
    base : str or classifier, default="random_forest"
        A classifier's component name, or any scikit-learn classifier.
    base_params : dict, optional
        Parameters for the base, such as `{"n_estimators": 10}`.
    random_state : int, RandomState or None, default=0
        Seeds each base classifier that has no seed of its own.
    """

    base: Any = "random_forest"
    _: KW_ONLY
    base_params: Mapping[str, Any] | None = None
    at_least_one: bool = False
    random_state: Any = 0

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `base__name` also reaches a base that is given by its name."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("base__")}
        super().set_params(**params)
        for key, value in nested.items():
            name, stored = key.removeprefix("base__"), self.base_params or {}
            if isinstance(self.base, str) or name in stored:
                self.base_params = {**stored, name: value}
            else:
                super().set_params(**{key: value})
        return self

    def check_parameters(self) -> None:
        super().check_parameters()
        if check := getattr(self._new_base(), "check_parameters", None):
            check()

    def _new_base(self) -> Any:
        params = {} if self.base_params is None else self.base_params
        if not isinstance(params, Mapping):
            raise InputError(f"base_params must map parameter names to values, not {params!r}.")
        if isinstance(self.base, str):
            return component("classifiers", self.base, **params)
        if isinstance(self.base, type) or not all(hasattr(self.base, name) for name in ("fit", "predict")):
            raise InputError(
                "base must be a classifier's name, such as 'random_forest', or a scikit-learn "
                f"classifier, such as LogisticRegression(), not {self.base!r}."
            )
        base = clone(self.base)
        if get_tags(base).estimator_type not in ("classifier", None):
            raise InputError(f"base must be a classifier, and {type(base).__name__} is not one.")
        for name in params.keys() - (known := base.get_params()).keys():
            raise InputError(f"{type(base).__name__} has no parameter {name!r}. {suggest(name, known)}")
        return base.set_params(**params)

    def _learn_features(self, X: Any) -> tuple[Features, Any]:
        base = self._new_base()
        if takes_prepared_tables(base):
            return Features.as_given(X)
        accepts = get_tags(base).input_tags
        return Features.learn(X, keep_missing=accepts.allow_nan, keep_sparse=accepts.sparse, scale=False)

    def _trainer(self, X: Any, levels: np.ndarray | None) -> Trainer:
        return Trainer(self._new_base(), X, levels, check_random_state(self.random_state))


class ProbabilisticTransformation(Transformation, ProbabilisticLearner):
    """A transformation that offers `predict_proba` if its base does."""

    def _has_probabilities(self) -> bool:
        return gives_probabilities(self._new_base())
