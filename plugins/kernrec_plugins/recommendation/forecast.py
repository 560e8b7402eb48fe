"""The default recommender: forecast `evaluate`'s verdict from a rehearsal of it with ridge regression.

1. A linear model predicts each kernel's cost.
2. That cost and the rehearsal's AUC give each fold's ARR, and so the ranks that `evaluate` tests.
3. A logistic model turns those ranks into the probability of being applicable. All kernels share its
   weights, so it learns from every (data set, kernel) pair, with small corrections for each kernel.
4. The set is the one with the best chance of a hit plus expected precision.

It needs only NumPy. Arrays of inputs are (data sets, kernels, inputs).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kernrec_plugins.evaluation import arr
from kernrec_plugins.meta_features import FOLDS_KEPT

FAMILY = "rehearsal"

_COST_PENALTY, _VERDICT_PENALTY = 50.0, 2.0
_NEWTON_STEPS = 8
# In standard deviations. It keeps a table that is unlike all others from being extrapolated to.
_FARTHEST = 4.0
# A factor on the log odds that are shown. Without it, high ones are ten points too sure on held-out families.
_TEMPERING = 0.8


@dataclass
class Forecast:
    """`names` are those of the columns of `features`, and `rows` those that the verdict is measured on.

    The defaults are the choice of `benchmarks/recommender.py`.
    """

    names: Sequence[str]
    kernels: Sequence[str]
    beta: float
    #: The scale of the products of two inputs; 0 leaves them out.
    interactions: float = 0.3
    #: The deviation of noise on each fold's log10 cost. The cheaper kernel wins all ties in AUC, so without
    #: it a trifling error in the predicted cost would turn the ranks over.
    cost_noise: float = 0.06
    #: What expected precision is worth beside the chance of a hit.
    precision_weight: float = 0.5
    #: The weights, and the mean and deviation of each group of inputs.
    learned: dict[str, np.ndarray] = field(default_factory=dict)

    def fit(self, features: np.ndarray, rows: np.ndarray, cost: np.ndarray, applicable: np.ndarray) -> Self:
        """`cost` and `applicable` are (data sets, kernels). The cost of a kernel that failed is NaN."""
        self.learned = {}
        table, traits = self._described(features, rows)
        log_cost = np.ma.filled(_centred(np.ma.log10(np.ma.masked_invalid(cost))), 0)
        self.learned["cost"] = _ridge(self._cost_inputs(table, traits), log_cost, _COST_PENALTY)
        inputs = self._inputs(features, table, traits)  # which needs the model of the cost
        self.learned["verdict"] = _logistic(inputs, applicable, _VERDICT_PENALTY)
        return self

    def predict(self, features: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each data set's kernels as a mask that is never empty, and every kernel's probability."""
        chances = self.chances(features, rows)
        sets, tempered = likeliest_hit(chances, self.precision_weight), chances**_TEMPERING
        return sets, tempered / (tempered + (1 - chances) ** _TEMPERING)

    def chances(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The logistic model's own probabilities, from which the sets are chosen."""
        return _sigmoid(self._inputs(features, *self._described(features, rows)) @ self.learned["verdict"])

    def _described(self, features: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What holds for the whole table, and how each kernel differs from the others."""

        def whole(name: str) -> np.ndarray:
            return features[:, self.names.index(f"{FAMILY}.{name}")]

        def each(trait: str) -> np.ndarray:
            return self._of_kernels(features, trait)

        support, minority = np.log(each("support") + 0.02), each("minority").clip(0, 1)
        table = [
            *np.log([rows, rows / whole("sampled_rows"), whole("classes"), whole("columns").clip(1)]),
            np.sqrt(each("error").mean(axis=1)),
            np.log(each("support").mean(axis=1) + 0.02),
            whole("balance"),
            whole("numeric_share"),
            np.log(1.002 - whole("best_auc")),
            minority.mean(axis=1),
        ]
        traits = [
            np.log10(each("value_cost") + 6),
            support,
            np.log(each("inside") + 0.02),
            np.sqrt(each("error")),
            np.log(each("leverage").clip(0.003, 1)),
            minority,
        ]
        return (
            self._standard("table", [np.broadcast_to(value[:, None], support.shape) for value in table]),
            self._standard("traits", list(map(_centred, traits))),
        )

    def _cost_inputs(self, table: np.ndarray, traits: np.ndarray) -> np.ndarray:
        kernel = _identities(table)
        return _centred(np.dstack([kernel, traits, _products(kernel, table), _products(traits, table)]))

    def _inputs(self, features: np.ndarray, table: np.ndarray, traits: np.ndarray) -> np.ndarray:
        log_cost = self._cost_inputs(table, traits) @ self.learned["cost"]
        auc = np.stack([self._of_kernels(features, f"fold_{fold}") for fold in range(FOLDS_KEPT)], axis=1)
        noise = self.cost_noise * np.random.RandomState(0).normal(size=auc.shape[1:])
        by_fold = arr(auc, 10 ** (log_cost[:, None] + noise), self.beta)
        overall = arr(auc.mean(axis=1), 10**log_cost, self.beta)
        places = _behind(np.sign(by_fold[..., None] - by_fold[..., None, :]).sum(axis=3).mean(axis=1) / 2)
        contenders = np.broadcast_to(np.exp(-places).sum(axis=1, keepdims=True), places.shape)
        standing = [places, np.sqrt(places), np.log(_behind(overall) + 0.002), _behind(-log_cost), contenders]
        rehearsed, kernel = self._standard("standing", standing), _identities(table)
        products = _products(np.dstack([1.5 * kernel, rehearsed]), table)
        return np.dstack([3 * kernel, rehearsed, table, traits, self.interactions * products])

    def _of_kernels(self, features: np.ndarray, name: str) -> np.ndarray:
        return features[:, [self.names.index(f"{FAMILY}.{kernel}_{name}") for kernel in self.kernels]]

    def _standard(self, group: str, inputs: Sequence[np.ndarray]) -> np.ndarray:
        """A group's first call, which `fit` makes, sets its mean and deviation."""
        X = np.stack(inputs, axis=2)
        mean, deviation = self.learned.setdefault(group, np.array([X.mean(axis=(0, 1)), X.std(axis=(0, 1))]))
        return ((X - mean) / (deviation + 1e-6)).clip(-_FARTHEST, _FARTHEST)


def likeliest_hit(chances: np.ndarray, precision_weight: float) -> np.ndarray:
    """The likeliest few kernels: those that maximise P(hit) + weight E(precision), taken as independent."""
    order = np.argsort(-chances, kind="stable")
    best_first = np.take_along_axis(chances, order, axis=1)
    hit = 1 - np.cumprod(1 - best_first, axis=1)
    precision = np.cumsum(best_first, axis=1) / np.arange(1, chances.shape[1] + 1)
    return order.argsort() <= (hit + precision_weight * precision).argmax(axis=1)[:, None]


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=1, keepdims=True)


def _behind(values: np.ndarray) -> np.ndarray:
    return values.max(axis=1, keepdims=True) - values


def _identities(like: np.ndarray) -> np.ndarray:
    return np.tile(np.eye(like.shape[1]), (len(like), 1, 1))


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[..., None] * right[..., None, :]).reshape(*left.shape[:2], -1)


def _sigmoid(scores: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(scores / 2)) / 2


def _ridge(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    X = inputs.reshape(-1, inputs.shape[2])
    return np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ targets.ravel())


def _logistic(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Newton's method. Importing scikit-learn's would take longer than all the rest of `recommend`."""
    X, weights = inputs.reshape(-1, inputs.shape[2]), np.zeros(inputs.shape[2])
    for _ in range(_NEWTON_STEPS):
        p = _sigmoid(X @ weights)
        weighted = X * np.sqrt(p * (1 - p))[:, None]
        hessian = weighted.T @ weighted + penalty * np.eye(len(weights))
        weights += np.linalg.solve(hessian, X.T @ (targets.ravel() - p) - penalty * weights)
    return weights
