"""Stratified folds, drawn once per table and shared by all candidates, so that comparisons are paired."""

import numpy as np

from kernrec_core.errors import InputError


def usable_folds(y: np.ndarray, folds: int) -> int:
    """At most `folds`: as many as leave two classes in every fold, which its AUC needs."""
    return min(folds, len(y) - int(np.bincount(y).max()), len(y) // 2)


def stratified_folds(y: np.ndarray, repeats: int, folds: int, seed: int) -> np.ndarray:
    """Each row's fold in each repeat, (repeats, rows). There may be fewer folds than asked for."""
    folds = usable_folds(y, folds)
    if folds < 2:
        raise InputError(
            f"Cross-validation needs two folds with two classes in each, but the class sizes are "
            f"{', '.join(map(str, np.bincount(y)[:10]))}. Add rows, so that at least two classes have two."
        )
    # RandomState's stream is frozen across NumPy versions, as folds named in stored results must be.
    shuffled = np.argsort(y + np.random.RandomState(seed).random_sample((repeats, len(y))))
    # Dealing the classes out like cards, the largest first, gives every fold a row of another class.
    largest = np.bincount(y).argmax()
    dealt = np.roll(np.arange(len(y)), np.count_nonzero(y < largest)) % folds
    fold_of = np.empty((repeats, len(y)), dtype=np.int64)
    np.put_along_axis(fold_of, shuffled, dealt[None], axis=1)
    return fold_of


def held_out_rows(fold_of: np.ndarray) -> np.ndarray:
    """The same folds as a mask, (repeats * folds, rows)."""
    folds = np.arange(fold_of.max() + 1)
    return (fold_of[:, None, :] == folds[:, None]).reshape(-1, fold_of.shape[1])
