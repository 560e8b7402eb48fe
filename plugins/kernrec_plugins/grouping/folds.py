"""Stratified folds and held-out rows that never split a group."""

from typing import NamedTuple

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_core.errors import InputError
from kernrec_plugins.grouping.stratified import stratified_folds, usable_folds


class Split(NamedTuple):
    """The indices of the rows to train on, and of those to test on."""

    train: np.ndarray
    test: np.ndarray

    @classmethod
    def by_mask(cls, is_tested: np.ndarray) -> "Split":
        """It trains on all the other rows."""
        return cls(np.flatnonzero(~is_tested), np.flatnonzero(is_tested))

    def among(self, rows: np.ndarray, total: int) -> "Split":
        """The same split of some of the `total` rows, as indices into `rows`."""
        place = np.full(total, -1)
        place[rows] = np.arange(len(rows))
        return Split(*(place[part][place[part] >= 0] for part in self))


def count_folds(y: np.ndarray, groups: np.ndarray | None, folds: int) -> int:
    """At most `folds`: as many as leave two classes in every fold, which its AUC needs."""
    return usable_folds(y, folds) if groups is None else int(_plain_folds(y, groups, folds).max()) + 1


def grouped_folds(
    y: np.ndarray, groups: np.ndarray | None, repeats: int, folds: int, seed: int
) -> np.ndarray:
    """Each row's fold in each repeat, (repeats, rows). There are `count_folds` of them."""
    if groups is None:
        return stratified_folds(y, repeats, folds, seed)
    plain = _plain_folds(y, groups, folds)
    if not plain.any():
        raise InputError(
            f"Cross-validation needs two folds with two classes in each, but the {len(np.unique(groups)):,} "
            "groups cannot be split so. Add groups, so that at least two classes are in two of them."
        )
    random, shares = np.random.RandomState(seed), np.ones(plain.max() + 1)
    drawn = (_dealt(y, groups, shares, random) for _ in range(repeats))
    return np.array([fold_of if _all_mixed(y, fold_of, len(shares)) else plain for fold_of in drawn])


def held_out_split(y: np.ndarray, groups: np.ndarray | None, size: int, seed: int) -> np.ndarray:
    """A mask of about `size` rows to test on, in whole groups. Every class keeps rows to train on.

    It is empty if each group holds the only rows of some class.
    """
    groups = np.arange(len(y)) if groups is None else groups
    shares = np.array([len(y) - size, size], dtype=np.float64).clip(min=1)
    held = _dealt(y, groups, shares, np.random.RandomState(seed)) == 1
    if not held.any():  # a few groups, each far larger than `size`
        codes, sizes = np.unique(groups, return_counts=True)
        held = groups == codes[sizes.argmin()]
    for lost in np.setdiff1d(y, y[~held]):
        held &= groups != groups[np.argmax(y == lost)]
    return held


def random_splits(
    y: np.ndarray, groups: np.ndarray | None, folds: int, held_out_rows: int, seed: int
) -> list[Split]:
    """One split that tests so many rows, if any; else as many of the `folds` as can be made, perhaps none."""
    if held_out_rows:
        is_held = held_out_split(y, groups, held_out_rows, seed)
        # A few large groups may leave a single class there, whereas every fold has two.
        if len(np.unique(y[is_held])) > 1:
            return [Split.by_mask(is_held)]
    if count_folds(y, groups, 2) < 2:
        return []
    (fold_of,) = grouped_folds(y, groups, 1, folds, seed)
    return [Split.by_mask(fold_of == fold) for fold in range(fold_of.max() + 1)]


def _plain_folds(y: np.ndarray, groups: np.ndarray, folds: int) -> np.ndarray:
    """The most folds that hold two classes each, dealt without a seed; all 0 if not even two do."""
    outside_largest_class = len(np.unique(groups[y != np.bincount(y).argmax()]))
    for count in range(min(folds, outside_largest_class), 1, -1):
        fold_of = _dealt(y, groups, np.ones(count), None)
        if _all_mixed(y, fold_of, count):
            return fold_of
    return np.zeros(len(y), dtype=np.int64)


def _all_mixed(y: np.ndarray, fold_of: np.ndarray, folds: int) -> bool:
    classes = y.max() + 1
    counts = np.bincount(fold_of * classes + y, minlength=folds * classes).reshape(folds, classes)
    return bool((np.count_nonzero(counts, axis=1) >= 2).all())


def _dealt(
    y: np.ndarray, groups: np.ndarray, shares: np.ndarray, random: np.random.RandomState | None
) -> np.ndarray:
    """Each row's fold. Groups that hold much of a class go first, while others can make up for them."""
    groups = np.unique(groups, return_inverse=True)[1]
    part_of_class = 1 / np.bincount(y)[y]
    # Equal sums must tie, whatever the order of rows.
    bulk: np.ndarray = np.bincount(groups, part_of_class).round(12)
    if random is not None:
        bulk *= random.uniform(0.25, 1, len(bulk))
    rows = np.lexsort((groups, -bulk[groups]))
    starts = np.flatnonzero(np.r_[True, np.diff(groups[rows]) != 0, True])
    fold_of = np.empty(len(y), dtype=np.int64)
    fold_of[rows] = _deal(y[rows].astype(np.int64), part_of_class[rows], starts, shares, int(y.max()) + 1)
    return fold_of


@compiled
def _deal(
    y: np.ndarray, part_of_class: np.ndarray, starts: np.ndarray, shares: np.ndarray, classes: int
) -> np.ndarray:
    """Give each run of rows to the fold where it adds least to the sum of filled[fold, class]^2 / share.

    That sum is lowest when every class is spread over the folds in proportion to their shares.
    """
    filled, added = np.zeros((len(shares), classes)), np.zeros(classes)
    sizes, fold_of = np.zeros(len(shares)), np.empty(len(y), np.int64)
    for group in range(len(starts) - 1):
        rows = range(starts[group], starts[group + 1])
        for row in rows:
            added[y[row]] += part_of_class[row]
        best, least = 0, np.inf
        for fold in range(len(shares)):
            cost = 1e-6 * sizes[fold] / len(y) ** 2  # a tie goes to the emptiest fold
            for row in rows:
                cost += part_of_class[row] * (2 * filled[fold, y[row]] + added[y[row]])
            if cost / shares[fold] < least:
                best, least = fold, cost / shares[fold]
        for row in rows:
            filled[best, y[row]] += part_of_class[row]
            sizes[best] += 1
            added[y[row]], fold_of[row] = 0.0, best
    return fold_of
