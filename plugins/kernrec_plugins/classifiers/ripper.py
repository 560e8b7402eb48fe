"""RIPPER's rule lists (Cohen 1995): build each class's rules, stop by description length, then optimise."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.rules import count_positive, grow, prune, separate
from kernrec_plugins.classifiers.shuffling import draw_into, seeded
from kernrec_plugins.classifiers.sorted_table import SortedTable, pinned, queries

# No rule is added once the description is this many bits longer than the shortest so far.
_SURPLUS_BITS = 64.0


@dataclass(frozen=True, eq=False)
class RuleList:
    """Rules in the order they are tried; the last has no condition. `shares[i]` is what rule i predicts."""

    rules: list[np.ndarray]
    shares: np.ndarray
    n_columns: int

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The class shares among the training rows that were decided by the same rule."""
        values = queries(values, self.n_columns)
        deciding, rows = np.empty(len(values), np.int64), np.arange(len(values), dtype=np.uint32)
        for at, rule in enumerate(self.rules):
            covered, rows = separate(pinned(rule, np.float64), values, rows)
            deciding[covered] = at
        return self.shares[deciding]


def fit_ripper(
    table: SortedTable, y: np.ndarray, n_classes: int, optimizations: int, min_rows: int, seed: int
) -> RuleList:
    """Rules for each class from the rarest up, on the rows whose class in `y` is not -1."""
    y = table.checked(y, n_classes)
    rows = np.flatnonzero(y >= 0).astype(np.uint32)
    sizes = np.bincount(y[rows], minlength=n_classes)
    arrays = (table.values, table.by_column, table.order, table.rank, table.levels)
    n_conditions = _count_conditions(table.by_column, table.order, table.levels, y >= 0)
    state, n_later = seeded(seed), len(rows)
    rules, counts = [], []
    *rarer, commonest = np.argsort(sizes, kind="stable")
    for c in rarer:
        if not sizes[c]:
            continue
        coding = (n_conditions, sizes[c] / n_later)
        n_later -= sizes[c]
        for rule in _rule_set(arrays, rows, y == c, coding, int(optimizations), int(min_rows), state):
            covered, rows = separate(rule, table.values, rows)
            if len(covered):
                rules.append(rule)
                counts.append(np.bincount(y[covered], minlength=n_classes))
    rules.append(np.empty((0, 3)))
    if len(rows):
        counts.append(np.bincount(y[rows], minlength=n_classes))
    else:
        counts.append(sizes == sizes[commonest])
    shares = np.array(counts, dtype=np.float64)
    return RuleList(rules, shares / shares.sum(axis=1, keepdims=True), len(table.levels))


@compiled
def _count_conditions(
    by_column: np.ndarray, order: np.ndarray, levels: np.ndarray, used: np.ndarray
) -> float:
    """How many conditions a rule could choose from: one per category, two per distinct number."""
    count = 0.0
    for j, column in enumerate(by_column):
        count += levels[j]
        last = -np.inf
        for row in order[j]:
            if not levels[j] and used[row] and column[row] > last:
                count, last = count + 2, column[row]
    return count


@compiled
def subset_bits(n: float, k: float, expected: float) -> float:
    """The bits that name k of n items to someone who expects `expected` of them."""
    share = min(max(expected / n, 1e-12), 1 - 1e-12) if n else 0.5
    return -k * np.log2(share) - (n - k) * np.log2(1 - share)


@compiled
def rule_bits(length: int, n_conditions: float) -> float:
    """The bits that send a rule's length and conditions, halved because conditions are redundant."""
    if not length:
        return 0.0
    k = float(length)
    length_bits = np.log2(k) + (2 * np.log2(np.log2(k)) if k > 1 else 0.0)
    return 0.5 * (length_bits + subset_bits(max(n_conditions, k), k, k))


@compiled
def _exception_bits(times: np.ndarray, rows: np.ndarray, positive: np.ndarray, false_share: float) -> float:
    """The bits that correct a rule set which covers each row `times[row]` times.

    The larger side, covered or not, is coded as if `false_share` of all errors were false positives.
    """
    covered, false_positives, false_negatives = 0.0, 0.0, 0.0
    for row in rows:
        hit = times[row] > 0
        covered += hit
        false_positives += hit & (not positive[row])
        false_negatives += (not hit) & positive[row]
    missed, errors = len(rows) - covered, false_positives + false_negatives
    return (
        np.log2(len(rows) + 1.0)
        + subset_bits(covered, false_positives, false_share * errors if covered > missed else false_positives)
        + subset_bits(
            missed, false_negatives, false_negatives if covered > missed else (1 - false_share) * errors
        )
    )


@compiled
def _tally(times: np.ndarray, rule: np.ndarray, values: np.ndarray, rows: np.ndarray, change: float) -> None:
    for row in separate(rule, values, rows)[0]:
        times[row] += change


@compiled
def _split(
    rows: np.ndarray, positive: np.ndarray, times: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A random two thirds of each class to grow on, and those of the rest that no rule covers to prune on."""
    shuffled, growing, pruning = rows.copy(), np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    seen, n_growing, n_pruning = np.zeros(2, np.int64), 0, 0
    for at in range(len(rows)):
        row = draw_into(state, shuffled, at)
        seen[int(positive[row])] += 1
        if seen[int(positive[row])] % 3:
            growing[n_growing] = row
            n_growing += 1
        elif not times[row]:
            pruning[n_pruning] = row
            n_pruning += 1
    return growing[:n_growing], pruning[:n_pruning]


@compiled
def _rule_set(
    table: tuple,
    rows: np.ndarray,
    positive: np.ndarray,
    coding: tuple[float, float],
    optimizations: int,
    min_rows: int,
    state: np.ndarray,
) -> list[np.ndarray]:
    """The rules for one class. Each pass reconsiders the rules so far, then adds more for what they miss."""
    values, (n_conditions, false_share) = table[0], coding
    log2 = np.zeros(len(rows) + 2)
    for count in range(2, len(log2)):
        log2[count] = np.log2(count)
    times, empty = np.zeros(len(values)), np.zeros((0, 3))
    rules = [empty for _ in range(0)]
    for optimization in range(optimizations + 1):
        remaining, at, theory, shortest = rows, 0, 0.0, np.inf
        while count_positive(positive, remaining):
            is_new = at == len(rules)
            old = empty if is_new else rules[at]
            if not is_new:
                _tally(times, old, values, rows, -1.0)
            growing, pruning = _split(remaining, positive, times, state)
            best, best_bits = old, np.inf
            # The old rule competes with a revision grown from it and a replacement grown from nothing.
            for variant in range(2 if is_new else 0, 3):
                rule = old
                if variant:
                    rule = grow(old if variant == 1 else empty, table, growing, positive, log2, min_rows)
                    rule = prune(rule, values, pruning, positive, not is_new)
                _tally(times, rule, values, rows, 1.0)
                bits = rule_bits(len(rule), n_conditions) + _exception_bits(
                    times, rows, positive, false_share
                )
                _tally(times, rule, values, rows, -1.0)
                if len(rule) and bits < best_bits:
                    best, best_bits = rule, bits
            covered, remaining = separate(best, values, remaining)
            if is_new:
                shortest = min(shortest, theory + _exception_bits(times, rows, positive, false_share))
                too_long = theory + best_bits > shortest + _SURPLUS_BITS
                if too_long or 2 * count_positive(positive, covered) <= len(covered):
                    break
                rules.append(best)
            rules[at] = best
            _tally(times, best, values, rows, 1.0)
            theory += rule_bits(len(best), n_conditions)
            at += 1
        if optimization or not optimizations:
            for at in range(len(rules) - 1, -1, -1):  # drop the rules that cost more bits than they save
                bits = rule_bits(len(rules[at]), n_conditions) + _exception_bits(
                    times, rows, positive, false_share
                )
                _tally(times, rules[at], values, rows, -1.0)
                if _exception_bits(times, rows, positive, false_share) <= bits:
                    rules[at] = empty  # numba's pop(at) corrupts a list of arrays
                else:
                    _tally(times, rules[at], values, rows, 1.0)
            rules = [rule for rule in rules if len(rule)]
    return rules
