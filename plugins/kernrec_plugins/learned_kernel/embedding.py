"""The two views of a row that local kernels get, and the learning of their metrics."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kernrec_plugins.learned_kernel.additive import AdditiveFit
from kernrec_plugins.learned_kernel.bins import MISSING
from kernrec_plugins.learned_kernel.model import Coordinates
from kernrec_plugins.learned_kernel.rows import BinnedTable

Learner = Callable[[np.ndarray], np.ndarray]

_MOST_COORDINATES = 96
_MOST_INDICATORS = 12  # of one category; its effects tell the rarer levels apart
_LEAST_NOISE_OF_A_CODE = 0.02  # a numeric column with this much white noise is treated as a category too
# So is one whose effect has this deviation, and changes this much of its variance from bin to bin.
_LEAST_EFFECT_OF_A_CODE, _LEAST_ROUGHNESS = 0.2, 0.5
_HASHES, _HASH_SIZE = 6, 0.5
_PRUNED_SHARE = 0.02  # of the mean distance
_SAMPLE_ROWS = 5000


def warped(table: BinnedTable, additive: AdditiveFit, learn: Learner, paired: np.ndarray) -> Coordinates:
    """For the Manhattan distance: ranks, stretched where the column's effect changes, and then weighted.

    The `paired` columns, which matter only together, start with half the weight of all the others.
    """
    found: list[tuple[int, np.ndarray]] = []
    for column in additive.ranked_columns(paired):
        if len(found) >= _MOST_COORDINATES:
            break
        shares, tables = additive.shares[column], []
        has_many = np.count_nonzero(shares) > _MOST_INDICATORS
        if not additive.numeric[column]:
            tables = _levels(additive, column) + (_hashed(additive, column) if has_many else [])
        elif len(shares) > 2:
            ranks = additive.ranks(column) / (2 if len(shares) == 3 else 1)
            is_code = has_many and _is_erratic(additive, column)
            tables = [ranks, *(_effects(additive, column, 1) + _hashed(additive, column) if is_code else [])]
        found += [(column, each) for each in tables + _missing_flag(additive, column)]
    found = found or _constant(additive)
    head_start = max(len(found) / max(len(paired), 1) / 2, 1)
    found = [(column, each * (head_start if column in paired else 1)) for column, each in found]
    plain = Coordinates.looked_up(found)
    Z = plain(table.values, table.codes)
    weights = learn(Z)
    reach = weights * Z[:_SAMPLE_ROWS].std(axis=0)
    order = np.argsort(reach, kind="stable")
    kept = np.sort(order[np.cumsum(reach[order]) >= _PRUNED_SHARE * reach.sum()])
    return Coordinates.looked_up([(found[place][0], found[place][1] * weights[place]) for place in kept])


def mapped(table: BinnedTable, additive: AdditiveFit, learn: Learner) -> Coordinates:
    """For the Euclidean distance: standardised numbers and indicators, times a learned matrix."""
    values, codes, numeric, found = table.values, table.codes, table.numbers.numeric, []
    for column, is_numeric in enumerate(table.is_numeric):
        tables = _missing_flag(additive, column) if is_numeric else _levels(additive, column)
        found += [(column, 4 * each) for each in tables]
    looked_up = Coordinates.looked_up(found if len(numeric) or found else _constant(additive))
    plain = replace(table.numbers, sources=looked_up.sources, tables=looked_up.tables)
    if len(numeric) + len(found) <= _MOST_COORDINATES:
        return replace(plain, linear_map=learn(plain(values, codes)).astype(np.float32))
    # A wide table is first cut down to principal directions, in which columns with an effect count more.
    importance = additive.importance[np.append(plain.numeric, plain.sources)]
    factors = np.sqrt(1 + importance / (importance.mean() + 1e-12)).astype(np.float32)
    sample = plain(values[:_SAMPLE_ROWS], codes[:, :_SAMPLE_ROWS]) * factors
    basis = factors[:, None] * _principal_directions(sample - sample.mean(axis=0))
    reduced = replace(plain, linear_map=basis)(values, codes)
    return replace(plain, linear_map=(basis @ learn(reduced)).astype(np.float32))


def _is_erratic(additive: AdditiveFit, column: int) -> bool:
    """Whether a number says little of the next one, as an id does. The metric decides what that is worth."""
    shares, variance = additive.shares[column], np.square(additive.spread(column)).sum()
    roughness = shares[2:] @ np.square(np.diff(additive.effects[column][1:], axis=0)).sum(axis=1)
    is_rough = variance > _LEAST_EFFECT_OF_A_CODE**2 and roughness > _LEAST_ROUGHNESS * variance
    return bool(is_rough or additive.variances[column, 1] > _LEAST_NOISE_OF_A_CODE)


def _constant(additive: AdditiveFit) -> list[tuple[int, np.ndarray]]:
    """In a sample or a fold, no column may vary."""
    return [(0, np.zeros(len(additive.shares[0])))]


def _levels(additive: AdditiveFit, column: int) -> list[np.ndarray]:
    """Indicators of a category's commonest levels, and its effects, by which like levels are near."""
    shares = additive.shares[column]
    common = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), _MOST_INDICATORS)]
    indicators = [(np.arange(len(shares)) == level) / 4 for level in common]
    if len(common) <= 2:
        return [2 * indicator for indicator in indicators[1:]]
    return indicators + _effects(additive, column, 2)


def _hashed(additive: AdditiveFit, column: int) -> list[np.ndarray]:
    """Random places, which put any two of many levels about equally far apart, as indicators would."""
    return list(np.random.default_rng(column).random((_HASHES, len(additive.shares[column]))) * _HASH_SIZE)


def _effects(additive: AdditiveFit, column: int, count: int) -> list[np.ndarray]:
    """The leading directions of a column's effect on the scores."""
    _, lengths, directions = np.linalg.svd(additive.spread(column), full_matrices=False)
    return list(directions[:count] @ additive.effects[column].T * (0.2 / (lengths[0] + 1e-6)))


def _missing_flag(additive: AdditiveFit, column: int) -> list[np.ndarray]:
    shares = additive.shares[column]
    is_needed = additive.numeric[column] and 0 < shares[MISSING] < 1
    return [0.3 * (np.arange(len(shares)) == MISSING)] if is_needed else []


def _principal_directions(centred: np.ndarray) -> np.ndarray:
    """(columns, directions), by subspace iteration, whose time is linear in the columns."""
    basis = centred[:_MOST_COORDINATES].T
    for _ in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    return basis
