"""Permutation importance: how far the score of held-out rows falls when one column is shuffled.

A wide table is first narrowed to the columns that the models react to, by shuffling whole blocks of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.data.dataset import stratified_sample
from kernrec_core.progress import progress
from kernrec_plugins.assessment.auc import auc_of
from kernrec_plugins.assessment.predictions import Predictions, critical_value
from kernrec_plugins.preprocessing import origins_of

# Up to so many columns are all shuffled. Of more, each round tests so many blocks, and keeps half.
_MOST_COLUMNS, _BLOCKS = 300, 64
# Rows to predict: for all columns together, and at least and at most for each.
_PREDICTIONS, _FEWEST_ROWS, _MOST_ROWS = 20_000, 300, 2000
_MOST_SHUFFLES, _LEAST_PER_CLASS, _BATCH_CELLS = 10, 150, 2**22


class Tested(NamedTuple):
    """A model, with the rows that it answered. `scores` has a column for each class, or one for a number."""

    values: Any  # an array, a sparse matrix or a DataFrame
    classes: Any
    scores: Callable[[Any], np.ndarray]
    #: The table's column that each column of `values` comes from, if some are derived.
    origins: np.ndarray | None = None

    @classmethod
    def of(cls, model: Any, values: Any) -> "Tested":
        """For one of our fitted models, and rows as its `columns.values` gives them."""
        origins = None if model.columns.sparse else origins_of(model.columns)
        return cls(values, model.classes, model.predictions, origins)


class Importance(NamedTuple):
    """The columns that were shuffled one by one, the most important first."""

    names: list[str]
    drop: np.ndarray
    margin: np.ndarray  # half the width of its 95% interval
    score: str  # what drops
    rows: int
    columns: int  # of the table

    def json(self) -> dict[str, float]:
        return dict(zip(self.names, self.drop.tolist(), strict=True))


def column_importance(
    held: Predictions, tested: Sequence[Tested], names: Sequence[str], seed: int = 0
) -> Importance | None:
    """`tested` holds each fold of `held`, in order. None if the rows all have one class or value."""
    if not np.ptp(held.y):
        return None
    size, is_wide = (
        int(np.clip(_PREDICTIONS // len(names), _FEWEST_ROWS, _MOST_ROWS)),
        len(names) > _MOST_COLUMNS,
    )
    shuffler = _Shuffler(held, tested, size, seed)
    sample, shuffles = shuffler.sample, min(max(size // len(shuffler.sample.y), 1), _MOST_SHUFFLES)
    # One column among thousands hardly reorders any rows, so the AUC would be too coarse.
    by_auc = bool(held.classes) and not (is_wide and held.are_probabilities)
    score = _auc if by_auc else _explained
    with progress("Measuring the columns' importance", 1 + is_wide) as advance:
        columns = np.arange(len(names))
        if is_wide:
            columns = shuffler.narrowed(columns)
            advance()
        (whole, terms), drop, variance = score(sample), [], []
        for each in shuffler.scores(list(columns[:, None]), shuffles):
            values, influences = zip(*(score(replace(sample, scores=scores)) for scores in each), strict=True)
            drop.append(whole - np.mean(values))
            variance.append(sample.variance(terms - np.mean(influences, axis=0)))
        advance()
    order = np.argsort(np.negative(drop), kind="stable")
    return Importance(
        [names[column] for column in columns[order]],
        np.array(drop)[order],
        critical_value(sample.independent_units) * np.sqrt(variance)[order],
        "AUC" if by_auc else "R² of the probabilities" if held.classes else "R²",
        len(np.unique(sample.rows)),
        len(names),
    )


class _Shuffler:
    """A sample of the tested rows, weighted so that each class keeps its share, and its models."""

    def __init__(self, held: Predictions, tested: Sequence[Tested], size: int, seed: int) -> None:
        strata = held.y if held.classes else (held.y > held.y.min()).astype(int)
        kept = stratified_sample(strata, size, seed, _LEAST_PER_CLASS)
        y, weights = strata[kept], held.weights[kept]
        weights = weights * np.bincount(strata, held.weights)[y] / np.bincount(y, weights)[y]
        self.sample = replace(
            held.take(kept), weights=weights, scores=held.scores[kept, : len(held.classes) or 1]
        )
        self._positions = kept - np.searchsorted(held.folds, held.folds[kept])  # within their folds
        self._tested, self._random = tested, np.random.default_rng(seed)

    def scores(self, blocks: Sequence[np.ndarray], shuffles: int) -> np.ndarray:
        """(blocks, shuffles, rows, scores): the answers when a block's columns come from other rows."""
        sample, width = self.sample, max(model.values.shape[1] for model in self._tested)
        codes = {label: code for code, label in enumerate(sample.classes)}
        block_of = np.full(width, -1)
        block_of[np.concatenate(blocks)] = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
        scores = np.tile(sample.scores, (len(blocks), shuffles, 1, 1))
        for fold in np.unique(sample.folds):
            model, rows = self._tested[fold], np.flatnonzero(sample.folds == fold)
            total, own = model.values.shape[0], np.tile(self._positions[rows], shuffles)
            # Drawn from all of the fold's other rows, as the sample has too many of the rare classes.
            donors = (own + self._random.integers(1, max(total, 2), len(own))) % total
            cells = [
                np.tile(own, len(blocks)),
                np.tile(donors, len(blocks)),
                np.arange(len(blocks)).repeat(len(own)),
            ]
            batches = 1 + len(cells[0]) * model.values.size // total // _BATCH_CELLS
            parts = np.array_split(np.array(cells), min(batches, len(cells[0])), axis=1)
            places = block_of if model.origins is None else block_of[model.origins]
            answers = np.concatenate([model.scores(_mixed(model.values, places, *part)) for part in parts])
            known = [codes[label] for label in np.asarray(model.classes).tolist()] or [0]
            scores[:, :, rows[:, None], known] = answers.reshape(len(blocks), shuffles, len(rows), -1)
        return scores

    def narrowed(self, columns: np.ndarray) -> np.ndarray:
        """The columns in the blocks whose shuffling moves the answers most."""
        before = np.nan_to_num(self.sample.scores, neginf=0)
        while len(columns) > _BLOCKS:
            blocks = np.array_split(self._random.permutation(columns), min(_BLOCKS, len(columns)))
            moved = ((np.nan_to_num(self.scores(blocks, 1), neginf=0) - before) ** 2).sum(axis=(1, 2, 3))
            columns = np.concatenate([blocks[k] for k in np.argsort(-moved, kind="stable")[: _BLOCKS // 2]])
        return np.sort(columns)


def _mixed(
    values: Any, block_of: np.ndarray, rows: np.ndarray, donors: np.ndarray, blocks: np.ndarray
) -> Any:
    """These rows, each with the columns of its block taken from its donor."""
    if hasattr(values, "tocsr"):
        own, given = values[rows].tocoo(), values[donors].tocoo()
        own.data = np.where(block_of[own.col] == blocks[own.row], 0, own.data)
        given.data = np.where(block_of[given.col] == blocks[given.row], given.data, 0)
        return type(values)(own + given)
    if hasattr(values, "iloc"):
        mixed = values.iloc[rows].reset_index(drop=True)
        for j in np.flatnonzero(np.isin(block_of, blocks)):
            mixed.isetitem(j, values.iloc[:, j].array[np.where(blocks == block_of[j], donors, rows)])
        return mixed
    return np.where(block_of == blocks[:, None], values[donors], values[rows])


def _auc(held: Predictions) -> tuple[float, np.ndarray]:
    auc = auc_of(held)
    return auc.value, auc.influence


def _explained(held: Predictions) -> tuple[float, np.ndarray]:
    """R², of a number or of the classes' 0/1 indicators, and each row's term in its error."""
    truth = np.eye(len(held.classes))[held.y] if held.classes else held.y[:, None]
    variance = (held.shares @ (truth - held.shares @ truth) ** 2).sum()
    errors = ((held.scores - truth) ** 2).sum(axis=1) / variance
    return 1 - held.shares @ errors, held.shares * (held.shares @ errors - errors)
