"""Learners that reduce a multi-label problem to ordinary ones, for any base classifier."""

import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state, get_tags

from kernrec_core.catalog import component
from kernrec_core.data.columns import MAX_DENSE_CELLS
from kernrec_core.errors import InputError, suggest
from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.base import MultiLabelLearner, ProbabilisticLearner
from kernrec_plugins.learners.base_models import (
    Trainer,
    class_probabilities,
    gives_probabilities,
    takes_prepared_tables,
)
from kernrec_plugins.learners.inputs import Features

_BLOCK_CELLS = 2**22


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


@estimator
class BinaryRelevance(ProbabilisticTransformation):
    """Binary relevance: one two-class model for each label.

    score_k(x) = P_k(relevant | x) - 1/2

    Attributes
    ----------
    estimators_ : list
        A model for each label.

    References
    ----------
    Tsoumakas and Katakis, Multi-label classification: an overview, 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> BinaryRelevance("c45").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        trainer = self._trainer(X, self._features.levels)
        self.estimators_ = [trainer.fit(relevant) for relevant in Y.T]

    def _probabilities(self, X: Any) -> np.ndarray:
        return np.column_stack([class_probabilities(model, X)[:, 1] for model in self.estimators_])


@estimator
class LabelPowerset(ProbabilisticTransformation):
    """Label powerset: one model whose classes are the label sets seen in training.

    It predicts the most probable set. With p_k the total probability of the sets that hold label k,
    score_k = p_k inside the predicted set and p_k - 1 outside it, so the set leads the ranking.

    Attributes
    ----------
    label_sets_ : ndarray of shape (n_sets, n_labels)
        The distinct label sets.
    estimator_ : object
        The model of their positions.

    References
    ----------
    Tsoumakas and Katakis, Multi-label classification: an overview, 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> LabelPowerset("c45").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        self.label_sets_, classes = np.unique(Y, axis=0, return_inverse=True)
        trainer = self._trainer(X, self._features.levels)
        with warnings.catch_warnings():
            # Scikit-learn suspects a regression target when classes are many. Here they are meant to be.
            warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
            self.estimator_ = trainer.fit(classes.ravel(), len(self.label_sets_))

    def _scores(self, X: Any) -> np.ndarray:
        of_sets = self._set_probabilities(X)
        # An SVM's votes can disagree with its largest decision value.
        best = of_sets.argmax(axis=1) if gives_probabilities(self.estimator_) else self.estimator_.predict(X)
        of_labels = np.clip(of_sets @ self.label_sets_, np.finfo(float).tiny, 1)
        return np.where(self.label_sets_[best], of_labels, of_labels - 1)

    def _set_probabilities(self, X: Any) -> np.ndarray:
        return class_probabilities(self.estimator_, X, len(self.label_sets_))

    def _probabilities(self, X: Any) -> np.ndarray:
        return np.minimum(self._set_probabilities(X) @ self.label_sets_, 1)


@estimator
class CalibratedLabelRanking(Transformation):
    """Calibrated label ranking: a model for each pair of labels, and a vote.

    A calibration label is added, which lies below a row's relevant labels and above its others. Each
    pair's model is trained on the rows that separate the pair; a pair that no row separates is a draw.
    With q labels, score_k = (votes for k - votes for the calibration label) / (q + 1).

    Parameters
    ----------
    voting : {"hard", "soft"}, default="hard"
        "hard" gives each model one vote and breaks ties by probabilities; "soft" sums probabilities.
    ties : {"draw", "mulan"}, default="draw"
        "mulan" counts as Mulan does: a label that ties with the calibration label is chosen, a model at
        exactly 1/2 votes for its first label, a pair that no row separates casts no vote, and
        probabilities break no ties.

    Attributes
    ----------
    pairs_ : list of tuple
        The pairs of labels. The calibration label comes last.
    estimators_ : list
        A model for each pair.

    References
    ----------
    Fürnkranz, Hüllermeier, Loza Mencía and Brinker, Machine Learning 73(2), 2008.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> CalibratedLabelRanking("c45").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    _: KW_ONLY
    voting: Literal["hard", "soft"] = "hard"
    ties: Literal["draw", "mulan"] = "draw"

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        trainer, calibration = self._trainer(X, self._features.levels), Y.shape[1]
        self.pairs_ = list(combinations(range(calibration + 1), 2))
        self.estimators_, separated = [], []
        for first, second in self.pairs_:
            separates = True if second == calibration else Y[:, first] != Y[:, second]
            self.estimators_.append(trainer.fit(np.where(separates, Y[:, first], -1)))
            separated.append(np.any(separates))
        self._separated = np.array(separated)

    def _scores(self, X: Any) -> np.ndarray:
        contenders = len(self.classes_) + 1
        # Each model hands +1/2 to its winner and -1/2 to its loser, which leaves differences of votes alone.
        lead = np.column_stack([class_probabilities(model, X)[:, 1] for model in self.estimators_]) - 0.5
        draw, head_start = np.zeros(len(self.pairs_)), 0.0
        if self.ties == "mulan":
            lead = np.where(lead >= 0, 0.5, -0.5) if self.voting == "hard" else lead
            lead, draw = lead * self._separated, np.where(self._separated, 0.0, -0.5)
            head_start = 0.5 if self.voting == "hard" else 1e-9  # a tie then scores above 0
        elif self.voting == "hard":
            # Summed leads differ by at most `contenders`, and votes by at least 1/2: this only breaks ties.
            lead = np.sign(lead) / 2 + lead / (4 * contenders)
        votes = np.zeros((contenders, X.shape[0]))
        first, second = np.transpose(self.pairs_)
        np.add.at(votes, first, (draw + lead).T)
        np.add.at(votes, second, (draw - lead).T)
        # Rounding keeps the order of summation from deciding an exact draw.
        return np.round((votes[:-1] - votes[-1] + head_start).T / contenders, 12)


@estimator
class IncludeLabels(ProbabilisticTransformation):
    """Include-labels classifier: one two-class model of (row, label) pairs.

    Each row is repeated for every label, which is named by added 0/1 columns.
    score_k(x) = P(relevant | x, k) - 1/2. The base must be able to learn interactions: a linear one
    ranks the labels in the same order for every row. A label that never varies in training keeps its value.

    Attributes
    ----------
    estimator_ : object
        The model of (row, label) pairs.

    References
    ----------
    Tsoumakas and Katakis, Multi-label classification: an overview, 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> IncludeLabels("ib1").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        n_labels, levels = Y.shape[1], self._features.levels
        if not sparse.issparse(X) and (cells := Y.size * (X.shape[1] + n_labels)) > MAX_DENSE_CELLS:
            raise InputError(
                f"Repeating every row for {n_labels} labels makes {cells:,} cells, over the limit of "
                f"{MAX_DENSE_CELLS:,}. Pass fewer columns, or use 'br'."
            )
        if levels is not None:
            levels = np.append(levels, np.full(n_labels, 2))
        self._varies, self._usual = Y.any(axis=0) & ~Y.all(axis=0), Y[0].copy()
        trainer = self._trainer(_with_each_label(X, n_labels), levels)
        self.estimator_ = trainer.fit(np.where(self._varies, Y, -1).ravel())

    def _probabilities(self, X: Any) -> np.ndarray:
        n_labels = len(self.classes_)
        step = max(64, _BLOCK_CELLS // (n_labels * (X.shape[1] + n_labels)))
        blocks = (_with_each_label(X[start : start + step], n_labels) for start in range(0, X.shape[0], step))
        of_pairs = np.vstack([class_probabilities(self.estimator_, block) for block in blocks])
        return np.where(self._varies, of_pairs[:, 1].reshape(-1, n_labels), self._usual)


def _with_each_label(X: Any, n_labels: int) -> Any:
    row, label = np.divmod(np.arange(X.shape[0] * n_labels), n_labels)
    if sparse.issparse(X):
        return sparse.hstack([X[row], sparse.identity(n_labels, format="csr")[label]], format="csr")
    return np.hstack([X[row], np.identity(n_labels)[label]])
