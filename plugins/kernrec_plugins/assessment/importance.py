"""Permutation importance: how far the AUC of held-out rows falls when one column is shuffled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.data.dataset import stratified_sample
from kernrec_core.progress import progress
from kernrec_plugins.assessment.auc import auc_of, critical_value
from kernrec_plugins.assessment.predictions import Predictions

# Among more columns than this, shuffling any single one shows nothing, and takes long.
MOST_COLUMNS = 300
# Rows to predict: for all columns together, and at least and at most for each.
_PREDICTIONS, _FEWEST_ROWS, _MOST_ROWS = 60_000, 300, 3000
_MOST_SHUFFLES, _LEAST_PER_CLASS = 10, 150


class Tested(NamedTuple):
    """A model, with the rows that it answered."""

    values: Any  # (rows, columns) floats, dense or sparse
    classes: np.ndarray
    probabilities: Callable[[np.ndarray], np.ndarray]


class Importance(NamedTuple):
    """The columns, the most important first."""

    names: list[str]
    drop: np.ndarray  # in AUC
    margin: np.ndarray  # half the width of its 95% interval
    rows: int


def column_importance(
    held: Predictions, tested: Sequence[Tested], names: Sequence[str], seed: int = 0
) -> Importance | None:
    """`tested` holds each fold of `held`, in order. None for too many columns, or a single class."""
    if len(names) > MOST_COLUMNS or not held.independent_units:
        return None
    size = int(np.clip(_PREDICTIONS // len(names), _FEWEST_ROWS, _MOST_ROWS))
    kept = stratified_sample(held.y, size, seed, _LEAST_PER_CLASS)
    sample, random = _sample(held, kept), np.random.default_rng(seed)
    shuffles = min(max(size // len(kept), 1), _MOST_SHUFFLES)
    position = np.arange(len(held.y)) - np.searchsorted(held.folds, held.folds)
    codes = {label: code for code, label in enumerate(held.classes)}

    def shuffled_scores(column: int) -> np.ndarray:
        scores = np.zeros((shuffles, *sample.scores.shape))
        for fold in np.unique(sample.folds):
            model, rows = tested[fold], np.flatnonzero(sample.folds == fold)
            values = _dense(model.values[np.tile(position[kept[rows]], shuffles)])
            # Drawn from all of the fold's rows, as the sample has too many of the rare classes.
            donors = random.integers(model.values.shape[0], size=len(values))
            values[:, column] = _dense(model.values[donors])[:, column]
            known = [codes[label] for label in np.asarray(model.classes).tolist()]
            answered = model.probabilities(values).reshape(shuffles, len(rows), -1)
            scores[:, rows[:, None], known] = answered
        return scores

    whole, drop, variance = auc_of(sample), np.empty(len(names)), np.empty(len(names))
    with progress("Measuring the columns' importance", len(names)) as advance:
        for column in range(len(names)):
            aucs = [auc_of(replace(sample, scores=scores)) for scores in shuffled_scores(column)]
            drop[column] = whole.value - np.mean([auc.value for auc in aucs])
            variance[column] = sample.variance(whole.influence - np.mean([a.influence for a in aucs], axis=0))
            advance()
    order, margin = np.argsort(-drop, kind="stable"), critical_value(sample.independent_units) * variance**0.5
    return Importance([names[column] for column in order], drop[order], margin[order], len(kept))


def _sample(held: Predictions, rows: np.ndarray) -> Predictions:
    """These rows, weighted so that each class keeps its share."""
    arrays = ("y", "predicted", "scores", "unknown", "folds", "groups", "rows")
    y, weights = held.y[rows], held.weights[rows]
    weights = weights * held.class_weights[y] / np.bincount(y, weights)[y]
    return replace(held, weights=weights, **{name: getattr(held, name)[rows] for name in arrays})


def _dense(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()
