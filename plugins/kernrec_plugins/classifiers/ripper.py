"""RIPPER's rule lists (Cohen 1995): build each class's rules, stop by description length, then optimise.

A rule is an array with one row per condition: (column, comparison, value). A missing value meets none.
"""

from dataclasses import dataclass

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.shuffling import draw_into, seeded
from kernrec_plugins.classifiers.sorted_table import (
    SortedTable,
    TableArrays,
    midway,
    pinned,
    queries,
    sort_rows,
)
from kernrec_plugins.classifiers.tree import enlarged

# No rule is added once the description is this many bits longer than the shortest so far.
_SURPLUS_BITS = 64.0
# The comparisons that a condition can make.
AT_MOST, ABOVE, EQUAL = 0.0, 1.0, 2.0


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
            covered, rows = _separate(pinned(rule, np.float64), values, rows)
            deciding[covered] = at
        return self.shares[deciding]


def fit_ripper(
    table: SortedTable, y: np.ndarray, n_classes: int, optimizations: int, min_rows: int, seed: int
) -> RuleList:
    """Rules for each class from the rarest up, on the rows whose class in `y` is not -1."""
    y = table.checked(y, n_classes)
    rows = np.flatnonzero(y >= 0).astype(np.uint32)
    sizes = np.bincount(y[rows], minlength=n_classes)
    n_conditions = _count_conditions(table.arrays, y >= 0)
    state, n_later = seeded(seed), len(rows)
    rules, counts = [], []
    *rarer, commonest = np.argsort(sizes, kind="stable")
    for c in rarer:
        if not sizes[c]:
            continue
        coding = (n_conditions, sizes[c] / n_later)
        n_later -= sizes[c]
        for rule in _rule_set(table.arrays, rows, y == c, coding, int(optimizations), int(min_rows), state):
            covered, rows = _separate(rule, table.values, rows)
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
def _count_conditions(table: TableArrays, used: np.ndarray) -> float:
    """How many conditions a rule could choose from: one per category, two per distinct number."""
    count = 0.0
    for j, column in enumerate(table.by_column):
        count += table.levels[j]
        last = -np.inf
        for row in table.order[j]:
            if not table.levels[j] and used[row] and column[row] > last:
                count, last = count + 2, column[row]
    return count


@compiled
def _subset_bits(n: float, k: float, expected: float) -> float:
    """The bits that name k of n items to someone who expects `expected` of them."""
    share = min(max(expected / n, 1e-12), 1 - 1e-12) if n else 0.5
    return -k * np.log2(share) - (n - k) * np.log2(1 - share)


@compiled
def _rule_bits(length: int, n_conditions: float) -> float:
    """The bits that send a rule's length and conditions, halved because conditions are redundant."""
    if not length:
        return 0.0
    k = float(length)
    length_bits = np.log2(k) + (2 * np.log2(np.log2(k)) if k > 1 else 0.0)
    return 0.5 * (length_bits + _subset_bits(max(n_conditions, k), k, k))


@compiled
def _exception_bits(times: np.ndarray, target: tuple[np.ndarray, np.ndarray, float]) -> float:
    """The bits that correct a rule set which covers each row `times[row]` times.

    The larger side, covered or not, is coded as if `false_share` of all errors were false positives.
    """
    rows, positive, false_share = target
    covered, false_positives, false_negatives = 0.0, 0.0, 0.0
    for row in rows:
        hit = times[row] > 0
        covered += hit
        false_positives += hit & (not positive[row])
        false_negatives += (not hit) & positive[row]
    missed, errors = len(rows) - covered, false_positives + false_negatives
    expected_positives = false_share * errors if covered > missed else false_positives
    expected_negatives = false_negatives if covered > missed else (1 - false_share) * errors
    bits = np.log2(len(rows) + 1.0) + _subset_bits(covered, false_positives, expected_positives)
    return bits + _subset_bits(missed, false_negatives, expected_negatives)


@compiled
def _tally(times: np.ndarray, rule: np.ndarray, values: np.ndarray, rows: np.ndarray, change: float) -> None:
    for row in _separate(rule, values, rows)[0]:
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
    table: TableArrays,
    rows: np.ndarray,
    positive: np.ndarray,
    coding: tuple[float, float],
    optimizations: int,
    min_rows: int,
    state: np.ndarray,
) -> list[np.ndarray]:
    """The rules for one class. Each pass reconsiders the rules so far, then adds more for what they miss."""
    values, (n_conditions, false_share) = table.values, coding
    target = rows, positive, false_share
    log2 = np.zeros(len(rows) + 2)
    for count in range(2, len(log2)):
        log2[count] = np.log2(count)
    times, empty = np.zeros(len(values)), np.zeros((0, 3))
    rules = [empty for _ in range(0)]
    for optimization in range(optimizations + 1):
        remaining, at, theory, shortest = rows, 0, 0.0, np.inf
        while _count_positive(positive, remaining):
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
                    rule = _grow(old if variant == 1 else empty, table, growing, positive, log2, min_rows)
                    rule = prune(rule, values, pruning, positive, not is_new)
                _tally(times, rule, values, rows, 1.0)
                bits = _rule_bits(len(rule), n_conditions) + _exception_bits(times, target)
                _tally(times, rule, values, rows, -1.0)
                if len(rule) and bits < best_bits:
                    best, best_bits = rule, bits
            covered, remaining = _separate(best, values, remaining)
            if is_new:
                shortest = min(shortest, theory + _exception_bits(times, target))
                too_long = theory + best_bits > shortest + _SURPLUS_BITS
                if too_long or 2 * _count_positive(positive, covered) <= len(covered):
                    break
                rules.append(best)
            rules[at] = best
            _tally(times, best, values, rows, 1.0)
            theory += _rule_bits(len(best), n_conditions)
            at += 1
        if optimization or not optimizations:
            for at in range(len(rules) - 1, -1, -1):  # drop the rules that cost more bits than they save
                bits = _rule_bits(len(rules[at]), n_conditions) + _exception_bits(times, target)
                _tally(times, rules[at], values, rows, -1.0)
                if _exception_bits(times, target) <= bits:
                    rules[at] = empty  # numba's pop(at) corrupts a list of arrays
                else:
                    _tally(times, rules[at], values, rows, 1.0)
            rules = [rule for rule in rules if len(rule)]
    return rules


@compiled
def _conditions_met(rule: np.ndarray, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How many conditions each row meets before the first that it fails."""
    met = np.zeros(len(rows), np.int64)
    for at in range(len(rule)):
        j, comparison, bound = np.uint32(rule[at, 0]), rule[at, 1], rule[at, 2]
        for i in range(len(rows)):
            value = values[rows[i], j]
            if comparison == EQUAL:
                holds = value == bound
            else:
                holds = value <= bound if comparison == AT_MOST else value > bound
            met[i] += holds & (met[i] == at)
    return met


@compiled
def _separate(rule: np.ndarray, values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that `rule` covers, and the others."""
    covered, others, n_covered = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32), 0
    for i, met in enumerate(_conditions_met(rule, values, rows)):
        covered[n_covered] = others[i - n_covered] = rows[i]
        n_covered += met == len(rule)
    return covered[:n_covered], others[: len(rows) - n_covered]


@compiled
def _count_positive(positive: np.ndarray, rows: np.ndarray) -> int:
    """How many of `rows` belong to the class being learned."""
    count = 0
    for row in rows:
        count += positive[row]
    return count


@compiled
def _best_condition(
    column: np.ndarray,
    nominal: bool,
    rows: np.ndarray,
    positive: np.ndarray,
    n_positive: int,
    log2: np.ndarray,
    to_beat: float,
) -> tuple[float, int, float, float]:
    """The gain, positives covered, comparison and value of the best condition on the sorted `rows`.

    FOIL's gain is p (log2((p + 1) / (t + 1)) - `before`) for t rows covered, of which p are positive.
    """
    before = log2[n_positive + 1] - log2[len(rows) + 1]
    n_known = len(rows)
    while n_known and np.isnan(column[rows[n_known - 1]]):
        n_known -= 1
        n_positive -= positive[rows[n_known]]
    best, best_p, comparison, best_at = to_beat, 0, EQUAL, 0
    p, t = 0, 0
    for i in range(n_known if nominal else n_known - 1):
        p += positive[rows[i]]
        t += 1
        # Few conditions beat the best so far, so that is asked before the less predictable test for a tie.
        below = p * (log2[np.uint32(p + 1)] - log2[np.uint32(t + 1)] - before)
        other = n_positive - p
        above = other * (log2[np.uint32(other + 1)] - log2[np.uint32(n_known - t + 1)] - before)
        if not (nominal or max(below, above) > best):
            continue
        if i + 1 < n_known and column[rows[i]] == column[rows[i + 1]]:
            continue
        if below > best:
            best, best_p, comparison, best_at = below, p, EQUAL if nominal else AT_MOST, i
        if nominal:
            p, t = 0, 0
        elif above > best:
            best, best_p, comparison, best_at = above, other, ABOVE, i
    value = column[rows[best_at]]
    if comparison != EQUAL:
        value = midway(value, column[rows[best_at + 1]])
    return best, best_p, comparison, value


@compiled
def _grow(
    rule: np.ndarray,
    table: TableArrays,
    rows: np.ndarray,
    positive: np.ndarray,
    log2: np.ndarray,
    min_rows: int,
) -> np.ndarray:
    """`rule` with conditions added greedily until it covers no negative row."""
    values, levels, by_column, order, rank = table
    marks, in_order = np.zeros(len(values) // 64 + 1, np.int64), np.empty(len(rows), np.uint32)
    while True:
        rows = _separate(rule, values, rows)[0]
        n_positive = _count_positive(positive, rows)
        if n_positive == 0 or n_positive == len(rows):
            return rule
        best, best_column = (1e-9, 0, 0.0, 0.0), 0
        for j in range(len(levels)):
            sort_rows(rows, order[j], rank[j], marks, in_order)
            found = _best_condition(
                by_column[j], levels[j] > 0, in_order[: len(rows)], positive, n_positive, log2, best[0]
            )
            if found[0] > best[0]:
                best, best_column = found, j
        if best[1] < min_rows:
            return rule
        rule = enlarged(rule, len(rule) + 1)
        rule[-1, 0], rule[-1, 1], rule[-1, 2] = best_column, best[2], best[3]


@compiled
def prune(
    rule: np.ndarray, values: np.ndarray, rows: np.ndarray, positive: np.ndarray, by_accuracy: bool
) -> np.ndarray:
    """The best opening of `rule` on the pruning `rows`; the shortest among equals.

    With p positive and n negative rows covered, a new rule maximises (p + 1) / (p + n + 2). That is Cohen's
    (p - n) / (p + n), smoothed so that it is defined for no rows. A rule within a set maximises the set's
    accuracy, so p - n over the rows that no other rule covers.
    """
    stopping = np.zeros((len(rule) + 1, 2))
    for i, met in enumerate(_conditions_met(rule, values, rows)):
        stopping[met, int(positive[rows[i]])] += 1
    best, best_length, p, n = -np.inf, 0, 0.0, 0.0
    for length in range(len(rule), 0, -1):
        n += stopping[length, 0]
        p += stopping[length, 1]
        worth = p - n if by_accuracy else (p + 1) / (p + n + 2)
        if worth >= best:
            best, best_length = worth, length
    return rule[:best_length]
