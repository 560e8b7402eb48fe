"""Single rules: what they cover, and how RIPPER grows and prunes one (Cohen 1995).

A rule is an array with one row per condition: (column, comparison, value). A missing value meets none.
"""

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.sorted_table import midway, sort_rows
from kernrec_plugins.classifiers.tree import enlarged

AT_MOST, ABOVE, EQUAL = 0.0, 1.0, 2.0


@compiled
def _conditions_met(rule: np.ndarray, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How many conditions each row meets before the first that it fails."""
    met = np.zeros(len(rows), np.int64)
    for at in range(len(rule)):
        j, comparison, bound = np.uint32(rule[at, 0]), rule[at, 1], rule[at, 2]
        for i in range(len(rows)):
            value = values[rows[i], j]
            holds = (
                value <= bound
                if comparison == AT_MOST
                else value > bound
                if comparison == ABOVE
                else value == bound
            )
            met[i] += holds & (met[i] == at)
    return met


@compiled
def separate(rule: np.ndarray, values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that `rule` covers, and the others."""
    covered, others, n_covered = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32), 0
    for i, met in enumerate(_conditions_met(rule, values, rows)):
        covered[n_covered] = others[i - n_covered] = rows[i]
        n_covered += met == len(rule)
    return covered[:n_covered], others[: len(rows) - n_covered]


@compiled
def count_positive(positive: np.ndarray, rows: np.ndarray) -> int:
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
    before: float,
    to_beat: float,
) -> tuple[float, int, float, float]:
    """The gain, positives covered, comparison and value of the best condition on the sorted `rows`.

    FOIL's gain is p (log2((p + 1) / (t + 1)) - `before`) for t rows covered, of which p are positive.
    """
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
    return (
        best,
        best_p,
        comparison,
        value if comparison == EQUAL else midway(value, column[rows[best_at + 1]]),
    )


@compiled
def grow(
    rule: np.ndarray, table: tuple, rows: np.ndarray, positive: np.ndarray, log2: np.ndarray, min_rows: int
) -> np.ndarray:
    """`rule` with conditions added greedily until it covers no negative row."""
    values, by_column, order, rank, levels = table
    marks, in_order = np.zeros(len(values) // 64 + 1, np.int64), np.empty(len(rows), np.uint32)
    while True:
        rows = separate(rule, values, rows)[0]
        n_positive = count_positive(positive, rows)
        if n_positive == 0 or n_positive == len(rows):
            return rule
        before = log2[n_positive + 1] - log2[len(rows) + 1]
        best, best_column = (1e-9, 0, 0.0, 0.0), 0
        for j in range(len(levels)):
            sort_rows(rows, order[j], rank[j], marks, in_order)
            found = _best_condition(
                by_column[j],
                levels[j] > 0,
                in_order[: len(rows)],
                positive,
                n_positive,
                log2,
                before,
                best[0],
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
