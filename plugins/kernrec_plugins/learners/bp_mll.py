"""BP-MLL."""

import math
from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from kernrec_core.compilation import compiled_sums
from kernrec_core.parameters import require_number
from kernrec_plugins.declarations import Count, Positive, estimator
from kernrec_plugins.learners.inputs import Features
from kernrec_plugins.learners.ranking.constraints import count_pairs
from kernrec_plugins.learners.threshold import LearnedThreshold

# Inputs are mapped from [0, 1] to [_LOW, -_LOW].
_LOW = -0.8


@estimator
class BPMLL(LearnedThreshold):
    """BP-MLL: a neural network trained to rank each relevant label above each irrelevant one.

    h = tanh(V x + v) and scores o = tanh(W h + w), with each column of x mapped to [-0.8, 0.8] by its
    training range. A row's loss is the mean of exp(o_m - o_r) over its relevant r and irrelevant m.
    After each row, every weight loses `learning_rate` times its gradient and `decay` times itself. The set
    holds the labels above `thresholds(X)`, a linear function of the scores fitted by ridge regression.

    Parameters
    ----------
    hidden_units : int, optional
        None takes a fifth of the inputs, but at least one for each label.
    learning_rate : float, default=0.05
        The size of the steps.
    epochs : int, default=100
        The passes over the rows, each in a new order. Rows with a full or empty set are skipped.
    decay : float, default=1e-5
        The share of each weight that is lost at each step, up to 0.5.
    random_state : int, RandomState or None, default=0
        Seeds the first weights and the order of rows.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        The weights and biases of the two layers, shaped as in scikit-learn's `MLPClassifier`.

    References
    ----------
    Zhang and Zhou, IEEE TKDE 18(10), 2006, with the settings of Mulan's implementation.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> BPMLL().fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    hidden_units: Count | None = None
    _: KW_ONLY
    learning_rate: Positive = 0.05
    epochs: Count = 100
    decay: Annotated[float, partial(require_number, low=0, high=0.5)] = 1e-5
    at_least_one: bool = False
    random_state: Any = 0

    def _learn_features(self, X: Any) -> tuple[Features, Any]:
        return Features.learn(X, keep_missing=False, keep_sparse=False, scale=True)

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> None:
        random, rows = check_random_state(self.random_state), np.flatnonzero(count_pairs(Y))
        n_hidden = self.hidden_units or max(math.ceil(X.shape[1] / 5), Y.shape[1])
        shapes = (X.shape[1], n_hidden), n_hidden, (Y.shape[1], n_hidden), Y.shape[1]
        V, v, W, w = (random.uniform(-0.5, 0.5, shape) for shape in shapes)
        above_low = sparse.csr_matrix(-2 * _LOW * X)
        table = above_low.indptr.astype(np.int64), above_low.indices.astype(np.int64), above_low.data, Y
        # Short enough that the decay of one run cannot underflow.
        longest = int(200 / max(self.decay, 1e-9))
        for _ in range(self.epochs):
            for run in np.array_split(random.permutation(rows), 1 + len(rows) // longest):
                _train(run, *table, float(self.learning_rate), 1.0 - self.decay, V, v, W, w)
        self.coefs_, self.intercepts_ = [V, W.T], [v, w]
        self._fit_threshold(self._scores(X), Y, beyond=0.1, highest=False)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        layer = _LOW - 2 * _LOW * X
        for weights, bias in zip(self.coefs_, self.intercepts_, strict=True):
            layer = np.tanh(layer @ weights + bias)
        return layer


@compiled_sums
def _train(
    rows: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    Y: np.ndarray,
    rate: float,
    kept: float,
    V: np.ndarray,
    v: np.ndarray,
    W: np.ndarray,
    w: np.ndarray,
) -> None:
    """One step for each of `rows`. An input is _LOW plus its entry in the sparse matrix.

    Meanwhile the first layer is `scale * (V + common)`, with `common` added to every row of V and `total`
    the sum of those rows. So a step touches only the inputs above _LOW, which in text are few.
    """
    n_inputs, n_hidden = V.shape
    scale, common, total = 1.0, np.zeros(n_hidden), np.zeros(n_hidden)
    for weights in V:
        for k in range(n_hidden):
            total[k] += weights[k]
    hidden, back, slope = np.empty(n_hidden), np.empty(n_hidden), np.empty(len(w))
    for i in rows:
        hidden.fill(0.0)
        excess = 0.0
        for at in range(starts[i], starts[i + 1]):
            value, weights = values[at], V[columns[at]]
            excess += value
            for k in range(n_hidden):
                hidden[k] += value * weights[k]
        for k in range(n_hidden):
            shared = _LOW * total[k] + (excess + _LOW * n_inputs) * common[k]
            hidden[k] = _tanh(scale * (hidden[k] + shared) + v[k])
        _output_slopes(hidden, W, w, Y[i], slope)
        back.fill(0.0)
        for label in range(len(w)):
            weights, of_label = W[label], slope[label]
            for k in range(n_hidden):
                back[k] += of_label * weights[k]
                weights[k] = kept * weights[k] - rate * of_label * hidden[k]
            w[label] = kept * w[label] - rate * of_label
        scale *= kept
        for k in range(n_hidden):
            step = rate * back[k] * (1 - hidden[k] ** 2)
            v[k], back[k] = kept * v[k] - step, step / scale
            common[k] -= _LOW * back[k]
            total[k] -= excess * back[k]
        for at in range(starts[i], starts[i + 1]):
            value, weights = values[at], V[columns[at]]
            for k in range(n_hidden):
                weights[k] -= value * back[k]
    for weights in V:
        for k in range(n_hidden):
            weights[k] = scale * (weights[k] + common[k])


@compiled_sums
def _output_slopes(
    hidden: np.ndarray, W: np.ndarray, w: np.ndarray, relevant: np.ndarray, slope: np.ndarray
) -> None:
    """The loss's slope in each output's input. It is A Z / pairs, A = sum exp(-o_r) and Z = sum exp(o_m)."""
    A, Z, n_relevant = 0.0, 0.0, 0
    for label in range(len(w)):
        net, weights = w[label], W[label]
        for k in range(len(hidden)):
            net += weights[k] * hidden[k]
        output = _tanh(net)
        term = math.exp(-output if relevant[label] else output)
        slope[label] = term * (1 - output**2)
        A, Z = (A + term, Z) if relevant[label] else (A, Z + term)
        n_relevant += relevant[label]
    for label in range(len(w)):
        slope[label] *= (-Z if relevant[label] else A) / (n_relevant * (len(w) - n_relevant))


@compiled_sums
def _tanh(x: float) -> float:
    return 1 - 2 / (math.exp(2 * min(x, 20.0)) + 1)  # the library's tanh takes several times as long
