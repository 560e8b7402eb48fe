"""Learn prediction intervals from the blend's held-out errors."""

from collections.abc import Sequence

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.auto.final_fit import Chosen
from kernrec_plugins.learned_kernel import AdditiveFit, BinnedTable, LearnedModel, SplitTable, SquaredLoss
from kernrec_plugins.models import Intervals, with_prediction
from kernrec_plugins.validation import Validation

_SWEEPS, _PARTS = 5, 3
_MOST_QUANTILES = 2000
_LARGEST_RATIO = 6  # of an error to the one expected, so that a single row cannot set the spread
_ROWS_PER_COLUMN = 20  # with fewer, the columns' effects on the spread would be mostly noise


class _LaplaceScaleLoss(SquaredLoss):
    """The score is the logarithm of the expected size of an error, and a row's target is that size."""

    def derivatives(self, scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = counts[:, :1].astype(np.float32)
        ratios = np.minimum(counts[:, 1:2] * np.exp(-scores), _LARGEST_RATIO * weights)
        return (ratios - weights).astype(np.float32), weights

    def in_nats(self, scores: np.ndarray, counts: np.ndarray) -> "_LaplaceScaleLoss":
        return self


def learn_intervals(table: Validation, chosen: Sequence[Chosen], seed: int) -> Intervals | None:
    """Each error is measured against a spread that was learned without its row, or its group."""
    held_out, data = chosen[0].trial.held_out, table.data
    if not len(y := held_out.target.y):
        return None
    predictions = np.sum([each.member.weight * each.trial.predictions[:, 0] for each in chosen], axis=0)
    errors = y - predictions
    values = with_prediction(data.values[np.searchsorted(table.positions, held_out.positions)], predictions)
    if len(y) < _ROWS_PER_COLUMN * np.sqrt(values.shape[1]):
        values[:, 1:] = np.nan
    levels = np.append(0, data.levels)[: values.shape[1]]
    binned = BinnedTable(Dataset(values, levels, held_out.strata), seed)
    group = np.unique(held_out.groups, return_inverse=True)[1]
    loss = _LaplaceScaleLoss(0.0, float(abs(errors).mean()) or 1.0, -np.inf, np.inf)

    def spread_of(rows: np.ndarray) -> LearnedModel:
        split = SplitTable.of(binned, loss, abs(errors), held_out.shares, (rows, rows[:0]))
        fit = AdditiveFit(split, np.zeros((len(binned.values), 1), np.float32), seed)
        for _ in range(_SWEEPS):
            fit.sweep(split.train)
        return LearnedModel(binned.bins, fit.intercept, fit.effects, [], shift=np.log(loss.scale))

    part = np.random.default_rng(seed).permutation(group.max() + 1)[group] % _PARTS
    relative = errors.copy()
    for held in (part == number for number in range(_PARTS)):
        relative[held] /= np.exp(spread_of(np.flatnonzero(~held)).scores(values[held])[:, 0])
    order = np.argsort(relative, kind="stable")
    # A new error is equally likely to fall in each gap between n old ones, of which there are n + 1.
    rows = len(np.unique(held_out.positions))
    shares = ((np.cumsum(held_out.shares[order]) - held_out.shares[order] / 2) * rows + 0.5) / (rows + 1)
    kept = np.unique(np.linspace(0, len(y) - 1, _MOST_QUANTILES).round().astype(np.int64))
    target = table.target.y
    bounds = 0.0 if target.min() >= 0 else None, 0.0 if target.max() <= 0 else None
    return Intervals(spread_of(np.arange(len(y))), relative[order][kept], shares[kept], *bounds)
