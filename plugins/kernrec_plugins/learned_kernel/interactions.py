"""Find the columns of a wide table that matter only together, which a metric would not find by small steps.

One matrix product gives the score test of the product of every two columns' ranks, against what the additive
term leaves. A category is ranked by its effect.
"""

import numpy as np

from kernrec_plugins.learned_kernel.additive import AdditiveFit
from kernrec_plugins.learned_kernel.rows import SplitTable

_FEWEST_COLUMNS, _MOST_COLUMNS, _MOST_SCORES = 30, 1500, 4
_MOST_WORK, _ROWS = 1e9, (1000, 20_000)
_FEWEST_ROWS, _MOST_PAIRS, _LEAST_EFFECT = 200, 4, 0.5
_ODDS_AGAINST = 1000  # that noise passes the test in any pair


def interacting_columns(rows: SplitTable, additive: AdditiveFit) -> np.ndarray:
    """Those of the strongest few pairs whose product rivals all that the columns explain one by one."""
    table, importance = rows.table, additive.importance
    if len(importance) < _FEWEST_COLUMNS or len(table.values) < _FEWEST_ROWS:
        return np.arange(0)
    columns = np.argsort(-importance, kind="stable")[: min(_MOST_COLUMNS, len(table.values) // 2)]
    some = np.flatnonzero(rows.train.any(axis=1))[: int(np.clip(_MOST_WORK / len(columns) ** 2, *_ROWS))]
    Z = np.array([_ranks(additive, column)[table.codes[column, some]] for column in columns])
    gradient, hessian = rows.loss.derivatives(additive.scores[some], rows.train[some])
    strengths, squares = np.zeros((len(Z), len(Z)), np.float32), Z * Z
    for score in np.argsort(-hessian.sum(axis=0), kind="stable")[:_MOST_SCORES]:
        pull = gradient[:, score] - gradient[:, score].mean()
        total, variance = (Z * pull) @ Z.T, (squares * pull**2) @ squares.T
        is_sure = total**2 > 2 * np.log(_ODDS_AGAINST * len(Z) ** 2) * variance
        # The deviation of the effect that a Newton step would give the product, over that of the scores.
        effect = abs(total) / (hessian[:, score].sum() + 1) / (additive.scores[some, score].std() + 1e-6)
        strengths = np.maximum(strengths, is_sure * effect)
    first, second = np.nonzero(np.triu(strengths > _LEAST_EFFECT, 1))
    best = np.argsort(-strengths[first, second], kind="stable")[:_MOST_PAIRS]
    return np.unique(columns[np.append(first[best], second[best])])


def _ranks(additive: AdditiveFit, column: int) -> np.ndarray:
    """For each bin, with a mean of 0 and a variance of at most 1."""
    shares = additive.shares[column]
    order = np.arange(len(shares)) if additive.numeric[column] else np.argsort(additive.effects[column][:, 0])
    ranks = np.empty(len(shares), np.float32)
    ranks[order] = (np.cumsum(shares[order]) - shares[order] / 2 - 0.5) * 12**0.5
    return ranks
