"""Selectors that score a column by its table of counts against the class."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from kernrec_core.data.columns import Columns
from kernrec_plugins.declarations import estimator
from kernrec_plugins.selectors.base import ScoringSelector
from kernrec_plugins.selectors.discretisation import discretise

_BLOCK_CELLS = 2**22


class ContingencySelector(ScoringSelector):
    """A subclass gives one cell's share of the score, from its observed and expected share of the rows."""

    @abstractmethod
    def _cell_scores(self, observed: np.ndarray, expected: np.ndarray, n_rows: int) -> np.ndarray: ...

    def _score(self, X: Any, y: Any) -> np.ndarray:
        scores, targets = [], None
        for block in _column_blocks(X):
            columns, values = Columns.learn(block)
            targets = self._targets(y, len(values)) if targets is None else targets
            values, categorical = np.ascontiguousarray(values.T), columns.levels > 0
            order = np.argsort(values, axis=1)
            of_targets = []
            for target in targets:
                bins = discretise(values, order, target)
                bins[categorical] = np.nan_to_num(values[categorical], nan=-1)
                of_targets.append(self._score_bins(bins, target))
            scores.append(np.mean(of_targets, axis=0))
        return np.concatenate(scores)

    def _score_bins(self, bins: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The tables of all columns are stacked, so that no Python loop runs over columns."""
        class_sizes, known = np.bincount(y), bins >= 0
        sizes = np.maximum(bins.max(axis=1) + 1, 1)
        starts = np.cumsum(sizes) - sizes
        cells = (starts[:, None] + bins) * len(class_sizes) + y
        counts = np.bincount(cells[known], minlength=sizes.sum() * len(class_sizes)).reshape(sizes.sum(), -1)
        share = counts.sum(axis=1, keepdims=True) / np.repeat(known.sum(axis=1).clip(1), sizes)[:, None]
        # As in Weka, rows with a missing value are spread over the column's values in proportion.
        missing = class_sizes - np.add.reduceat(counts, starts)
        observed = (counts + share * np.repeat(missing, sizes, axis=0)) / len(y)
        expected = share * class_sizes / len(y)
        with np.errstate(invalid="ignore"):  # an empty cell gives 0 / 0, and counts for nothing
            terms = np.where(expected > 0, self._cell_scores(observed, expected, len(y)), 0)
        scores = np.add.reduceat(terms.sum(axis=1), starts)
        # Rounding must not lift an uninformative column over the default threshold of 0.
        return np.where(scores > 1e-12, scores, 0.0)


@estimator
class InformationGain(ContingencySelector):
    """Information gain: H(class) - H(class | column), in bits.

    Numeric columns are first cut into intervals by Fayyad and Irani's rule. One that earns no cut scores 0.

    References
    ----------
    Yang and Pedersen, ICML 1997.

    Examples
    --------
    >>> X, Y = [[0, 5], [1, 6], [8, 5], [9, 6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> InformationGain().fit(X, Y).get_support().tolist()
    [True, False]
    """

    def _cell_scores(self, observed: np.ndarray, expected: np.ndarray, n_rows: int) -> np.ndarray:
        return xlogy(observed, observed / expected) / np.log(2)


@estimator
class ChiSquared(ContingencySelector):
    """Pearson's chi-squared statistic between column and class: sum (observed - expected)^2 / expected.

    Numeric columns are first cut into intervals by Fayyad and Irani's rule. One that earns no cut scores 0.

    References
    ----------
    Yang and Pedersen, ICML 1997.

    Examples
    --------
    >>> X, Y = [[0, 5], [1, 6], [8, 5], [9, 6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> ChiSquared().fit(X, Y).get_support().tolist()
    [True, False]
    """

    def _cell_scores(self, observed: np.ndarray, expected: np.ndarray, n_rows: int) -> np.ndarray:
        return n_rows * (observed - expected) ** 2 / expected


def _column_blocks(X: Any) -> Iterator[Any]:
    """`X` whole, or a sparse matrix in runs of columns small enough to be made dense."""
    if not (sparse.issparse(X) and X.ndim == 2 and min(X.shape) > 0):
        yield X
        return
    by_column, step = X.tocsc(), max(1, _BLOCK_CELLS // X.shape[0])
    for start in range(0, X.shape[1], step):
        yield by_column[:, start : start + step]
