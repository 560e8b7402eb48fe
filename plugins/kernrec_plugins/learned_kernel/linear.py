"""A linear model with a ridge penalty: it minimises loss(X w + b) + |w|^2 / (2 C), by L-BFGS."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kernrec_plugins.learned_kernel.loss import Loss
from kernrec_plugins.learned_kernel.model import LinearTerm
from kernrec_plugins.learned_kernel.rows import SplitTable

_CS = (0.008, 0.06, 0.5, 4.0, 30.0, 250.0, 2000.0, 16_000.0)
_USUAL_C, _LEAST_CHANGE, _NOISE = 4.0, 0.005, 1.0  # a share of the held-out loss, and nats
_MOST_ROTATED = 600  # columns, or rows if they are fewer
_MOST_STEPS, _STEPS_REMEMBERED, _TOLERANCE = 60, 6, 3e-3
_NATS = 0.3  # however large the loss, a rare class has only a few to gain
_INTERCEPT_VARIANCE = 1e4
_FEWEST_ROWS, _ROWS_PER_COLUMN, _MOST_CELLS = 3000, 40, 2**23  # of the linear term's sample


class LinearSolver:
    """Holds dense or sparse rows. A solution is in coordinates of its own, with the intercept last.

    Dense rows are turned onto their principal axes. The penalty does not see that, but the Hessian becomes
    nearly diagonal, so correlated columns take no more steps than others.
    """

    def __init__(self, X: Any, loss: Loss) -> None:
        self._loss, self._mean, self._axes = loss, np.zeros(X.shape[1]), None
        if isinstance(X, np.ndarray):
            self._mean = X.mean(axis=0)
            X = X - self._mean
            if min(X.shape) <= _MOST_ROTATED:
                self._axes = _principal_axes(X)
                X = X @ self._axes
        self._X = X.astype(np.float32)
        self._squares = self._X * self._X

    def solve(self, C: float, counts: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """The solution, from an earlier one if there is one. Rows whose counts are 0 are left out."""
        loss, w = self._loss, start
        if w is None:
            w = np.vstack([np.zeros((self._X.shape[1], loss.width)), loss.constant(counts)])
        penalty = np.append(np.full(len(w) - 1, 1 / C), 1 / _INTERCEPT_VARIANCE)[:, None]
        scores = self.scores(w)
        value = loss.value(scores, counts) + np.vdot(w, penalty * w) / 2
        history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_STEPS_REMEMBERED)
        step = last_gradient = None
        for _ in range(_MOST_STEPS):
            pull, curvature = loss.derivatives(scores, counts)
            gradient = penalty * w - np.vstack([self._X.T @ pull, pull.sum(axis=0)])
            if step is not None and np.vdot(step, change := gradient - last_gradient) > 0:
                history.append((step, change))
            diagonal = penalty + np.vstack([self._squares.T @ curvature, curvature.sum(axis=0)])
            step, last_gradient = -_quasi_newton(gradient, diagonal, history), gradient
            if -np.vdot(step, gradient) < min(_TOLERANCE * value, _NATS):
                break
            moved = self.scores(step)
            for _ in range(20):
                new = w + step
                if (found := loss.value(scores + moved, counts) + np.vdot(new, penalty * new) / 2) < value:
                    w, scores, value = new, scores + moved, found
                    break
                step, moved = step / 3, moved / 3
            else:
                break
        return w

    def coefficients(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A solution's coefficients for the given columns, (columns, scores), and its intercept."""
        coef = w[:-1] if self._axes is None else self._axes @ w[:-1]
        return coef, w[-1] - self._mean @ coef

    def scores(self, w: np.ndarray) -> np.ndarray:
        """Of every row."""
        w = w.astype(np.float32)
        return self._X @ w[:-1] + w[-1]


class LinearFit:
    """The learned kernel's linear term, on which the other terms build.

    Local terms shrink what few rows show, and see a wide table only in its leading directions. This term
    finds a rare class that lies apart, and a sum over many columns, as logistic regression does. Its few
    coefficients are fitted on a sample, in which weights make up for the rows left out.
    """

    def __init__(self, rows: SplitTable, C: float | None, seed: int) -> None:
        self._values, loss, numbers = rows.table.values, rows.loss, rows.table.numbers
        self._term = LinearTerm(numbers.numeric, numbers.median, numbers.deviation, np.empty(0))
        columns = max(len(numbers.numeric), 1)
        size = max(_FEWEST_ROWS, min(_ROWS_PER_COLUMN * columns, _MOST_CELLS // columns))
        rarity = loss.rarity(rows.train + rows.held)
        chance = np.minimum(size * (1 / len(rarity) + rarity / rarity.sum()), 1)
        sample = np.flatnonzero(np.random.default_rng(seed).random(len(chance)) < chance)
        self._train, self._held = (
            (part[sample] / chance[sample, None]).astype(part.dtype) for part in (rows.train, rows.held)
        )
        self._solver = solver = LinearSolver(self._term.features(self._values[sample]), loss)
        solutions: dict[float, np.ndarray] = {}

        def held_out_loss(C: float) -> float:
            solutions[C] = solver.solve(C, self._train, solutions[max(solutions)] if solutions else None)
            return loss.value(solver.scores(solutions[C]), self._held)

        self.C = C or best_C(held_out_loss)
        self._solution = solutions[self.C] if solutions else solver.solve(self.C, self._train)
        self._coef, self.intercept = solver.coefficients(self._solution)

    def add_held_rows(self) -> None:
        """Learn from them too."""
        self._solution = self._solver.solve(self.C, self._train + self._held, self._solution)
        self._coef, self.intercept = self._solver.coefficients(self._solution)

    def scores(self) -> np.ndarray:
        """Of all the rows."""
        return (self.term(1.0).scores(self._values) + self.intercept).astype(np.float32)

    def term(self, weight: float) -> LinearTerm:
        """Without its intercept."""
        return replace(self._term, coef=weight * self._coef)


def best_C(held_out_loss: Callable[[float], float]) -> float:
    """Raise C for as long as the held-out loss falls.

    Up to the usual C, raise it unless that clearly hurts: a rare class needs that, and may not be held out.
    """
    best, least = _CS[0], held_out_loss(_CS[0])
    for C in _CS[1:]:
        loss = held_out_loss(C)
        if loss > (least * (1 + _LEAST_CHANGE) + _NOISE if C <= _USUAL_C else least * (1 - _LEAST_CHANGE)):
            break
        best, least = C, min(loss, least)
    return best


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    """(columns, axes), orthonormal. Directions in which no row varies are left out."""
    is_wide = centred.shape[1] > len(centred)
    variances, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = variances > 1e-10 * variances.max(initial=0)
    return centred.T @ vectors[:, kept] / np.sqrt(variances[kept]) if is_wide else vectors[:, kept]


def _quasi_newton(
    gradient: np.ndarray, diagonal: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """The gradient over the Hessian, from its diagonal and past (step, change in the gradient) pairs."""
    direction, shares = gradient, []
    for step, change in reversed(history):
        shares.append(np.vdot(step, direction) / np.vdot(step, change))
        direction = direction - shares[-1] * change
    direction = direction / diagonal
    if history:
        step, change = history[-1]
        direction *= np.vdot(step, change) / np.vdot(change, change / diagonal)
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction += (share - np.vdot(change, direction) / np.vdot(step, change)) * step
    return direction
