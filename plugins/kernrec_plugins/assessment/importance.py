"""Permutation importance: how far the score of held-out rows falls when one column is shuffled.

A wide table is first narrowed: to the columns that go most closely with the target, which suits a model that
uses them all a little, and to those that the models react to when whole blocks of columns are shuffled.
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

# Up to so many columns are all shuffled. Of more, each round shuffles so many blocks, and keeps a quarter.
_MOST_COLUMNS, _BLOCKS, _ROWS_FOR_BLOCKS, _CORRELATED = 100, 24, 60, 24
# Rows to predict: for all columns together, and at least and at most for each.
_PREDICTIONS, _FEWEST_ROWS, _MOST_ROWS = 20_000, 300, 2000
_MOST_SHUFFLES, _LEAST_PER_CLASS, _BATCH_CELLS = 10, 150, 2**22


class Tested(NamedTuple):
    """A model, with the rows that it answered. `scores` has a column for each class, or one for a number."""

    values: Any  # an array, a sparse matrix or a DataFrame
    classes: Any
    scores: Callable[[Any], np.ndarray]
    #: The column that each column of `values` comes from, if they are not simply the table's.
    origins: Sequence[str | None] | None = None

    @classmethod
    def of(cls, model: Any, values: Any) -> "Tested":
        """For one of our fitted models, and rows as its `columns.values` gives them."""
        origins = [model.columns.names[j] for j in origins_of(model.columns)]
        return cls(values, model.classes, model.predictions, origins + [None] * model.columns.sparse)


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
    size = int(np.clip(_PREDICTIONS // len(names), _FEWEST_ROWS, _MOST_ROWS))
    is_wide = len(names) > _MOST_COLUMNS
    shuffler = _Shuffler(held, tested, names, size, seed)
    sample, shuffles = shuffler.sample, min(max(size // len(shuffler.sample.y), 1), _MOST_SHUFFLES)
    # One column among hundreds hardly reorders any rows, so the AUC would be too coarse.
    by_auc = bool(held.classes) and not (is_wide and held.are_probabilities)
    score = _auc if by_auc else _explained
    with progress("Measuring the columns' importance", 1 + is_wide) as advance:
        columns = np.arange(len(names))
        if is_wide:
            reacted_to = _Shuffler(held, tested, names, _ROWS_FOR_BLOCKS, seed).reacted_to(columns)
            columns = np.union1d(shuffler.correlated(), reacted_to)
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

    def __init__(
        self, held: Predictions, tested: Sequence[Tested], names: Sequence[str], size: int, seed: int
    ) -> None:
        strata = held.y if held.classes else (held.y > held.y.min()).astype(int)
        kept = stratified_sample(strata, size, seed, _LEAST_PER_CLASS)
        y, weights = strata[kept], held.weights[kept]
        weights = weights * np.bincount(strata, held.weights)[y] / np.bincount(y, weights)[y]
        without_bounds = held.scores[kept, : len(held.classes) or 1]
        self.sample = replace(held.take(kept), weights=weights, scores=without_bounds)
        self._positions = kept - np.searchsorted(held.folds, held.folds[kept])  # within their folds
        self._tested, self._random = tested, np.random.default_rng(seed)
        place, self._width = {name: j for j, name in enumerate(names)}, len(names)
        # A column of `values` that is none of the table's gets the place after theirs.
        self._places = [
            np.arange(len(names))
            if model.origins is None
            else np.array([place.get(name or "", len(names)) for name in model.origins])
            for model in tested
        ]

    def scores(self, blocks: Sequence[np.ndarray], shuffles: int) -> np.ndarray:
        """(blocks, shuffles, rows, scores): the answers when a block's columns come from other rows."""
        sample = self.sample
        codes = {label: code for code, label in enumerate(sample.classes)}
        block_of = np.full(self._width + 1, -1)
        block_of[np.concatenate(blocks)] = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
        scores = np.tile(sample.scores, (len(blocks), shuffles, 1, 1))
        for fold in np.unique(sample.folds):
            model, rows = self._tested[fold], np.flatnonzero(sample.folds == fold)
            total, own = model.values.shape[0], np.tile(self._positions[rows], shuffles)
            # Drawn from all of the fold's other rows, as the sample has too many of the rare classes.
            donors = (own + self._random.integers(1, max(total, 2), len(own))) % total
            # Each column is one row to predict: its own position, its donor's, and its block.
            cells = np.vstack([np.tile([own, donors], len(blocks)), np.arange(len(blocks)).repeat(len(own))])
            batches = 1 + cells.shape[1] * model.values.size // total // _BATCH_CELLS
            parts = np.array_split(cells, min(batches, cells.shape[1]), axis=1)
            places = block_of[self._places[fold]]
            answers = np.concatenate([model.scores(_mixed(model.values, places, *part)) for part in parts])
            known = [codes[label] for label in np.asarray(model.classes).tolist()] or [0]
            scores[:, :, rows[:, None], known] = answers.reshape(len(blocks), shuffles, len(rows), -1)
        return scores

    def reacted_to(self, columns: np.ndarray) -> np.ndarray:
        """The columns in the blocks whose shuffling moves the answers most."""
        before = np.nan_to_num(self.sample.scores, neginf=0)
        while len(columns) > _BLOCKS:
            blocks = np.array_split(self._random.permutation(columns), _BLOCKS)
            moved = ((np.nan_to_num(self.scores(blocks, 1), neginf=0) - before) ** 2).sum(axis=(1, 2, 3))
            columns = np.concatenate([blocks[k] for k in np.argsort(-moved, kind="stable")[: _BLOCKS // 4]])
        return columns

    def correlated(self) -> np.ndarray:
        """The columns that are most correlated with the target, or with the classes' indicators."""
        truth = _truth(self.sample)
        truth = truth - truth.mean(axis=0)
        products = np.zeros((self._width + 1, truth.shape[1]))
        sums, squares = np.zeros((2, self._width + 1))
        for fold in np.unique(self.sample.folds):
            values, rows = self._tested[fold].values, self.sample.folds == fold
            places, own = np.unique(self._places[fold], return_index=True)  # without the derived columns
            if hasattr(values, "iloc"):
                places = own = np.flatnonzero([dtype.kind in "biuf" for dtype in values.dtypes])
                values = values.iloc[self._positions[rows], own].to_numpy(float, na_value=np.nan)
            else:
                values = values[self._positions[rows]][:, own]
            values = values if hasattr(values, "tocsr") else np.nan_to_num(values.astype(float))
            ones = np.ones(rows.sum())
            products[places] += values.T @ truth[rows]
            sums[places] += values.T @ ones
            squares[places] += (values.power(2) if hasattr(values, "tocsr") else values**2).T @ ones
        spread = squares - sums**2 / len(truth)
        strength = (products**2).sum(axis=1) / np.where(spread > 1e-12 * squares, spread, np.inf)
        return np.argsort(-strength[:-1], kind="stable")[:_CORRELATED]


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
    truth = _truth(held)
    variance = (held.shares @ (truth - held.shares @ truth) ** 2).sum()
    errors = ((held.scores - truth) ** 2).sum(axis=1) / variance
    return 1 - held.shares @ errors, held.shares * (held.shares @ errors - errors)


def _truth(held: Predictions) -> np.ndarray:
    return np.eye(len(held.classes))[held.y] if held.classes else held.y[:, None]
