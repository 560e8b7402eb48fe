"""Random forest of predictive clustering trees."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor

from kernrec_core.errors import InputError
from kernrec_core.parameters import require_whole
from kernrec_plugins.classifiers import MaxFeatures
from kernrec_plugins.declarations import Count, estimator
from kernrec_plugins.learners.base import ProbabilisticLearner
from kernrec_plugins.learners.inputs import Features


@estimator
class RandomForestPCT(ProbabilisticLearner):
    """RF-PCT: a random forest whose trees each predict all labels at once.

    A split minimises the labels' summed variance, which for 0/1 labels is half their summed Gini index,
    and a leaf holds their frequencies. That is a multi-output regression tree, so scikit-learn grows it.
    score = the mean frequency over the trees - 1/2.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : str, int, float or None, default="sqrt"
        The columns tried at each split: "sqrt", "log2", a count, a share, or None for all.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    max_depth : int, optional
        The deepest level, or None for no limit.
    n_jobs : int, optional
        Threads for fitting; -1 uses every core.
    random_state : int, RandomState or None, default=0
        Seeds the samples of rows and columns.

    Attributes
    ----------
    forest_ : RandomForestRegressor
        The fitted trees.

    References
    ----------
    Kocev, Vens, Struyf and Džeroski, Ensembles of multi-objective decision trees, ECML 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RandomForestPCT(n_estimators=5).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    n_estimators: Count = 100
    _: KW_ONLY
    max_features: MaxFeatures = "sqrt"
    min_samples_leaf: Count = 1
    max_depth: Count | None = None
    at_least_one: bool = False
    n_jobs: int | None = None
    random_state: Any = 0

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.n_jobs not in (None, -1):
            require_whole("n_jobs", self.n_jobs, 1)

    def _learn_features(self, X: Any) -> tuple[Features, Any]:
        return Features.learn(X, keep_missing=True, keep_sparse=True, scale=False)

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        settings = self.get_params()
        del settings["at_least_one"]
        _require_float32(X)
        targets = Y.astype(np.float64)
        self.forest_ = RandomForestRegressor(**settings).fit(X, targets if Y.shape[1] > 1 else targets[:, 0])
        # Threads would add up the trees in any order, and the last digit can decide a tie.
        self.forest_.set_params(n_jobs=None)

    def _probabilities(self, X: Any) -> np.ndarray:
        _require_float32(X)
        return self.forest_.predict(X).reshape(X.shape[0], -1)


def _require_float32(X: Any) -> None:
    if (np.abs(X.data if sparse.issparse(X) else X) > np.finfo(np.float32).max).any():
        raise InputError("X holds a number beyond 3e38, and these trees work in float32. Rescale its column.")
