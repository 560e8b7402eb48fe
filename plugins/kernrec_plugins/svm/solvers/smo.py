"""The C-SVC solver: sequential minimal optimisation with second-order working-set selection.

With signs y = +-1, coef = y * alpha and the Gram matrix K, it solves

    minimise    coef' K coef / 2 - y' coef
    subject to  sum(coef) = 0,  and each coef[t] between 0 and y[t] * box[t]

A held-out row has a box of 0, so folds are never copied. The negative gradient is residual = y - K coef.
At the optimum no row whose coef can rise has a larger residual than a row whose coef can fall, and the
bias lies between the two groups. Source: Fan, Chen and Lin, JMLR 6 (2005).

Steps are taken in float32, in rounds. Each round ends by bringing the float64 residual up to date, so
rounding cannot build up, and the next round works only on the rows that can still move (shrinking).
"""

from typing import Any, NamedTuple

import numpy as np

from kernrec_core.compilation import compiled, compiled_sums
from kernrec_plugins.svm.solvers.interrupts import check_signals

#: The optimality gap at which to stop, for decision values that spread as widely as the margin.
TOLERANCE = 1e-3

# Work is counted in rows visited by a step; a step's own overhead takes as long as this many.
_STEP_WORK = 250
_WORK_BETWEEN_SIGNAL_CHECKS = 100_000_000
# If the best binary SVM is a constant, its decision values have no order to settle, and the stopping gap
# shrinks without end. So going beyond the plain tolerance may take only this many times the work.
_PATIENCE = 20
_MOST_SHRUNK_ROWS = 2048
_BARRED = np.float32(-1e30)
# Stands in for a curvature of zero or less (equal rows, indefinite kernels), so the step goes to a bound.
_LEAST_CURVATURE = 1e-12


class DualState(NamedTuple):
    """A binary problem and its solution so far, with an entry for each row. Solvers change it in place."""

    signs: np.ndarray
    box: np.ndarray
    coef: np.ndarray
    residual: np.ndarray


@compiled
def blank_state(n_rows: int) -> DualState:
    """Zeros, to be filled in."""
    return DualState(np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows))


@compiled
def work_limit(n_rows: int) -> int:
    """The work after which a fit is given up as capped: about a hundred times that of a hard one."""
    return 2_000_000_000 + 100 * n_rows * n_rows


def solve_binary(
    gram: np.ndarray, signs: np.ndarray, box: np.ndarray, start: np.ndarray | None = None
) -> tuple[np.ndarray, float, int]:
    """One binary SVM's coef, bias and work, starting from zero or from a feasible coef."""
    state = blank_state(len(signs))
    state.signs[:], state.box[:], state.residual[:] = signs, box, signs
    if start is not None:
        state.coef[:] = start
        subtract_rows(gram, np.flatnonzero(start), state.coef[start != 0], state.residual)
    work, _ = optimise(gram, state, TOLERANCE, work_limit(len(box)), True)
    return state.coef, bias_of(state), work


@compiled
def optimise(
    gram: np.ndarray, state: DualState, tolerance: float, max_work: int, tighten: bool | np.bool_
) -> tuple[int, bool]:
    """Improve `state` in place. Returns the work done, and whether the optimum was reached.

    With `tighten`, it goes on to the `stopping_gap`.
    """
    signs, box, coef, residual = state
    n = len(signs)
    rows, change = np.empty(n, np.int64), np.empty(n)
    work = checked = 0
    converged = False
    while True:
        highest, lowest = extreme_residuals(state)
        gap = stopping_gap(state, tolerance) if tighten else tolerance
        if not converged and highest - lowest <= tolerance:
            converged, max_work = True, min(max_work, _PATIENCE * (work + n * n))
        if not highest - lowest > gap or work >= max_work:
            return work, converged
        if work - checked > _WORK_BETWEEN_SIGNAL_CHECKS:
            check_signals()
            checked = work

        size = 0
        for t in range(n):
            rise, fall = _room(signs[t] * box[t], coef[t])
            rows[size] = t
            size += ((rise > 0) & (residual[t] > lowest)) | ((fall > 0) & (residual[t] < highest))
        if 3 * size < n and size <= _MOST_SHRUNK_ROWS and n > 100:
            block, max_steps = _submatrix(gram, rows[:size]), 10 * size + 1000
        else:
            block, size = gram, n
            for t in range(n):
                rows[t] = t
            max_steps = min(n // 2 + 100, 2 * _WORK_BETWEEN_SIGNAL_CHECKS // n)

        bound, moved, centred = np.empty(size), np.empty(size), np.empty(size, np.float32)
        for t in range(size):
            bound[t], moved[t] = signs[rows[t]] * box[rows[t]], coef[rows[t]]
            centred[t] = residual[rows[t]] - (highest + lowest) / 2
        steps = _take_steps(block, bound, moved, centred, 0.9 * gap, max_steps)

        changed = 0
        for t in range(size):
            row = rows[t]
            rows[changed], change[changed] = row, moved[t] - coef[row]
            changed += moved[t] != coef[row]
            coef[row] = moved[t]
        subtract_rows(gram, rows[:changed], change[:changed], residual)
        work += steps * (size + _STEP_WORK) + changed * n // 3 + 10 * n
        if changed == 0:  # the steps that remain are too small for floating point
            return work, converged


@compiled
def _take_steps(
    gram: np.ndarray, bound: np.ndarray, coef: np.ndarray, residual: np.ndarray, gap: float, max_steps: int
) -> int:
    """Each step raises coef[i] and lowers coef[j] by the same amount.

    Both loops are written to vectorise. Bounds are additive masks, not branches. Float maxima do not
    vectorise, so each arg-max is an integer maximum over the float's bits, with the row's index in the
    lowest ones. The bits given up do not matter, because residuals are kept centred on zero.
    """
    n = len(coef)
    index_bits = np.int32(1)
    while index_bits < n:
        index_bits = np.int32(2 * index_bits + 1)
    value_bits = np.int32(~index_bits)
    no_rise, no_fall, diagonal = np.empty(n, np.float32), np.empty(n, np.float32), np.empty(n, np.float32)
    for t in range(n):
        diagonal[t] = gram[t, t]
        no_rise[t], no_fall[t] = _masks(bound[t], coef[t])

    i: Any = 0
    j: Any = 0
    step = centre = np.float32(0)
    for taken in range(max_steps):
        best = np.int32(-(2**31))
        for t in range(n):
            value = residual[t] - (step * (gram[i, t] - gram[j, t]) + centre)
            residual[t] = value
            bits = np.float32(value + no_rise[t]).view(np.int32)
            ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)  # negative floats sort backwards
            best = max(best, np.int32((ordered & value_bits) | t))
        i = best & index_bits

        top, top_diagonal = residual[i] + no_rise[i], diagonal[i]
        best = widest = np.int32(0)
        for t in range(n):
            slope = top - residual[t] + no_fall[t]
            curvature = max(
                top_diagonal + diagonal[t] - gram[i, t] - gram[i, t], np.float32(_LEAST_CURVATURE)
            )
            gain = np.float32(slope * abs(slope) / curvature).view(np.int32)
            best = max(best, np.int32((gain & value_bits) | t))
            widest = max(widest, np.float32(slope).view(np.int32))
        if np.int32(widest).view(np.float32) <= gap:
            return taken
        j = best & index_bits

        rise, fall = _room(bound[i], coef[i])[0], _room(bound[j], coef[j])[1]
        exact_curvature = np.float64(top_diagonal) + diagonal[j] - 2.0 * gram[i, j]
        amount = min(max(top - residual[j], 0.0) / max(exact_curvature, _LEAST_CURVATURE), min(rise, fall))
        # Land on a bound exactly, and not a rounding error short of it.
        coef[i] = max(bound[i], 0.0) if amount >= rise * (1 - 1e-12) else coef[i] + amount
        coef[j] = min(bound[j], 0.0) if amount >= fall * (1 - 1e-12) else coef[j] - amount
        no_rise[i], no_fall[i] = _masks(bound[i], coef[i])
        no_rise[j], no_fall[j] = _masks(bound[j], coef[j])
        step = np.float32(amount)
        centre = top - step * (top_diagonal - gram[i, j])
    return max_steps


@compiled
def _room(bound: float, coef: float) -> tuple[float, float]:
    """How far a coef between 0 and `bound` can rise, and fall."""
    return max(bound, 0.0) - coef, coef - min(bound, 0.0)


@compiled
def _masks(bound: float, coef: float) -> tuple[np.float32, np.float32]:
    rise, fall = _room(bound, coef)
    return np.float32(0) if rise > 0 else _BARRED, np.float32(0) if fall > 0 else _BARRED


@compiled
def _submatrix(gram: np.ndarray, rows: np.ndarray) -> np.ndarray:
    block = np.empty((len(rows), len(rows)), np.float32)
    for a in range(len(rows)):
        source = gram[rows[a]]
        for b in range(len(rows)):
            block[a, b] = source[np.uint64(rows[b])]
    return block


@compiled
def subtract_rows(gram: np.ndarray, rows: np.ndarray, weights: np.ndarray, residual: np.ndarray) -> None:
    """residual -= weights @ gram[rows], in float64. Four rows share each pass over the residual.

    The order of the sum is fixed, so equal rows keep equal residuals, in every run.
    """
    whole = len(rows) - len(rows) % 4
    for k in range(0, whole, 4):
        a, b, c, d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
        wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for t in range(len(residual)):
            residual[t] -= wa * gram[a, t] + wb * gram[b, t] + wc * gram[c, t] + wd * gram[d, t]
    for k in range(whole, len(rows)):
        a, wa = rows[k], weights[k]
        for t in range(len(residual)):
            residual[t] -= wa * gram[a, t]


@compiled
def extreme_residuals(state: DualState) -> tuple[float, float]:
    """The highest residual among rows that can rise, and the lowest among rows that can fall."""
    signs, box, coef, residual = state
    highest, lowest = -np.inf, np.inf
    for t in range(len(signs)):
        rise, fall = _room(signs[t] * box[t], coef[t])
        highest = max(highest, residual[t] if rise > 0 else -np.inf)
        lowest = min(lowest, residual[t] if fall > 0 else np.inf)
    return highest, lowest


@compiled_sums
def stopping_gap(state: DualState, tolerance: float) -> float:
    """`tolerance`, tightened when the decision values lie close together, as their order decides the AUC."""
    signs, box, _, residual = state
    count = total = deviation = 0.0
    for t in range(len(signs)):
        count += box[t] > 0
        total += (box[t] > 0) * (signs[t] - residual[t])
    count = max(count, 1.0)
    for t in range(len(signs)):
        deviation += (box[t] > 0) * abs(signs[t] - residual[t] - total / count)
    return tolerance * min(max(2 * deviation / count, 1e-3), 1.0)


@compiled
def bias_of(state: DualState) -> float:
    """The mean residual of the rows on the margin, or else the middle of the range that is optimal."""
    _, box, coef, residual = state
    count = total = 0.0
    for t in range(len(box)):
        free = (coef[t] != 0) & (abs(coef[t]) < box[t])
        count += free
        total += free * residual[t]
    if count:
        return total / count
    highest, lowest = extreme_residuals(state)
    # If a class has no training row, one side is infinite, and the other class wins everywhere.
    if highest == -np.inf:
        return lowest if lowest < np.inf else 0.0
    return (highest + lowest) / 2 if lowest < np.inf else highest
