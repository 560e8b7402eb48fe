"""A pair term: a sum of kernels, each the product of the kernels of two columns.

Each column is reduced to the leading eigenfunctions z of its kernel, so a score is z' W z / 2: a polynomial
kernel of degree two. A first z of 1 adds the columns' own effects. The term learns from all rows at once,
where a local term's cell has some hundreds, so it finds the weak interactions of a noisy table.
"""

import numpy as np

from kernrec_plugins.learned_kernel.additive import AdditiveFit
from kernrec_plugins.learned_kernel.bins import MISSING
from kernrec_plugins.learned_kernel.halves import Half
from kernrec_plugins.learned_kernel.model import Coordinates, KernelTerm
from kernrec_plugins.learned_kernel.rows import SplitTable
from kernrec_plugins.svm import Candidate

# The prior variances that the weights of a column, or of a pair of columns, may have.
_VARIANCES = np.append(1e-7, 10 ** np.arange(-4, 1, 0.5)).astype(np.float32)
_MOST_ROWS, _BLOCK_ROWS = 60_000, 2048
_WAVES, _MOST_LEVELS = np.arange(1, 9), 16
_FUNCTIONS_OF_A_NUMBER, _FUNCTIONS_OF_A_CATEGORY = 6, 10
_MOST_TESTED, _MOST_KEPT, _MOST_WORK = 100, 56, 2e8  # functions; and rows x scores x functions^2
_CONJUGATE_STEPS, _LEAST_RESIDUAL, _RESIDUAL_SHARE = 5, 8.0, 0.1  # 8 is about two nats


class PairFit:
    """Fits what `offset` leaves. The additive fit says which columns come first, in either half."""

    def __init__(
        self, rows: SplitTable, additive: AdditiveFit, paired: np.ndarray, offset: np.ndarray, half: Half
    ) -> None:
        self._table, self._loss = rows.table, rows.loss
        offset, counts = offset[:_MOST_ROWS], rows.train[:_MOST_ROWS]
        most = int(min(_MOST_TESTED, np.sqrt(_MOST_WORK / offset.size)))
        columns = additive.ranked_columns(paired)[: most // 2]
        found = [each for column in columns for each in _eigenfunctions(additive, column, half)]
        tables = [(0, np.ones(len(additive.shares[0])))]
        tables += [(column, table) for _, column, table in sorted(found, key=lambda each: -each[0])[:most]]
        Z = Coordinates.looked_up(tables)(rows.table.values[:_MOST_ROWS], rows.table.codes[:, :_MOST_ROWS])
        self._columns = np.array([-1, *(column for column, _ in tables[1:])])

        # Score tests say which functions to keep. On top of the effects, a column's own is no reason.
        gradient, hessian = rows.loss.in_nats(offset, counts).derivatives(offset, counts)
        # The squared gradient keeps one badly wrong row from passing for strong evidence.
        pull, curvature = _products(Z, gradient), _products(Z * Z, (hessian + gradient**2) / 2)
        expected = pull / (1 / self._variances(pull, curvature) + curvature)
        gains = (expected**2 * curvature)[:, 1 if half.uses_effects else 0 :, 1:].sum(axis=(0, 1))
        order = np.argsort(-gains, kind="stable")
        is_needed = np.cumsum(gains[order]) - gains[order] < half.kept_share * gains.sum()
        kept = np.append(0, 1 + order[is_needed][:_MOST_KEPT])
        self._coordinates = Coordinates.looked_up([tables[place] for place in kept])
        self._Z, self._columns = Z.take(kept, axis=1), self._columns[kept]
        self._curvature = curvature[:, kept][:, :, kept]
        self._W, self._scores = np.zeros_like(self._curvature), 0 * offset
        for _ in range(half.newton_steps):
            self.step(offset, counts)

    def step(self, offset: np.ndarray, counts: np.ndarray) -> None:
        """Set the prior variances, and take a Newton step by preconditioned conjugate gradients."""
        Z, scores, counts = self._Z, offset[:_MOST_ROWS] + self._scores, counts[:_MOST_ROWS]
        loss = self._loss.in_nats(scores, counts)
        gradient, hessian = loss.derivatives(scores, counts)
        pull = _products(Z, gradient)
        variances = self._variances(pull + self._curvature * self._W, self._curvature)
        diagonal, residual = 1 / variances + self._curvature, pull - self._W / variances
        direction, size = residual / diagonal, np.vdot(residual, residual / diagonal)
        change, moved = np.zeros_like(self._W), np.zeros_like(scores)
        least = max(_LEAST_RESIDUAL, _RESIDUAL_SHARE * size)
        for _ in range(_CONJUGATE_STEPS):
            if size < least:
                break
            along = _quadratic(Z, direction)
            bent = _products(Z, hessian * along) + direction / variances
            length = size / np.vdot(direction, bent)
            change += length * direction
            moved += length * along
            residual -= length * bent
            size, before = np.vdot(residual, residual / diagonal), size
            direction = residual / diagonal + size / before * direction

        def objective(share: float) -> float:
            penalty = ((self._W + share * change) ** 2 / variances).sum() / 4  # W holds each weight twice
            return loss.value(scores + share * moved, counts) + penalty

        share = min((1.0, 0.5, 0.2, 0.0), key=objective)  # a whole step may overshoot a rare class
        self._W += share * change
        self._scores += share * moved

    def scores(self, places: np.ndarray) -> np.ndarray:
        """Of these rows, without the offset."""
        Z = self._coordinates(self._table.values[places], self._table.codes[:, places])
        return _quadratic(Z, self._W)

    def term(self, weight: float) -> KernelTerm:
        """A kernel expansion with one cell, whose points are the eigenvectors of each score's W."""
        values, vectors = np.linalg.eigh(self._W)
        scores, width = values.shape
        points = vectors.swapaxes(1, 2).reshape(-1, width)
        candidate = Candidate.of({"polynomial": {"degree": 2, "coef0": 0, "gamma": 1}})
        return KernelTerm(
            candidate,
            candidate.fitted_kernel(points),
            self._coordinates,
            centres=np.zeros((1, width), np.float32),
            points=points,
            starts=np.array([0, len(points)]),
            support=np.arange(len(points), dtype=np.int32),
            coef=weight / 2 * values.reshape(-1, 1) * np.eye(scores, dtype=np.float32).repeat(width, axis=0),
            bias=np.zeros((1, scores)),
        )

    def _variances(self, pull: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        """For each entry of W. Those that join the same two columns share their evidence."""
        columns, place = np.unique(self._columns, return_inverse=True)
        member, prior = np.eye(len(columns), dtype=np.float32)[place], _VARIANCES[:, None, None, None]
        evidence = (pull**2 / (1 / prior + curvature) - np.log1p(prior * curvature)).sum(axis=1) / 2
        evidence = member.T @ evidence @ member
        likelihood = np.exp(np.maximum(evidence - evidence.max(axis=0), -60))
        # A column's functions are not multiplied by each other. The constant's square is an intercept.
        variances = np.diag(np.where(columns < 0, 1, 1e-12)).astype(np.float32)
        both = np.array(np.triu_indices(len(columns), 1))
        for first, second in both[:, both[0] == 0], both[:, both[0] > 0]:  # single columns, then pairs
            # Twice the mean did better on held-out rows: the tests take correlated functions for independent.
            found = 2 * _posterior_means(likelihood[:, first, second])
            variances[first, second] = variances[second, first] = found
        return variances[place][:, place]


def _posterior_means(likelihood: np.ndarray) -> np.ndarray:
    """Of the variance of each column of `likelihood`, under a prior that is fitted to them all."""
    shares = np.ones(len(_VARIANCES))
    for _ in range(10):  # steps of expectation maximisation
        shares = shares * (likelihood @ (1 / (shares @ likelihood))) + 0.02
    return (shares * _VARIANCES) @ likelihood / (shares @ likelihood)


def _products(Z: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Z' diag(w) Z for each column w of `weights`, in blocks that stay in the processor's cache."""
    total = np.zeros((weights.shape[1], Z.shape[1], Z.shape[1]), np.float32)
    for top in range(0, len(Z), _BLOCK_ROWS):
        block = Z[top : top + _BLOCK_ROWS]
        for own, weight in zip(total, weights[top : top + _BLOCK_ROWS].T, strict=True):
            own += block.T @ (block * weight[:, None])
    return (total + total.swapaxes(1, 2)) / 2


def _quadratic(Z: np.ndarray, W: np.ndarray) -> np.ndarray:
    """z' W z / 2 for each row and score."""
    blocks = np.split(Z, range(_BLOCK_ROWS, len(Z), _BLOCK_ROWS))
    return np.vstack([np.einsum("kij,ij->ik", block @ W, block) for block in blocks]) / 2


def _eigenfunctions(additive: AdditiveFit, column: int, half: Half) -> list[tuple[float, int, np.ndarray]]:
    """For each: its priority, the column, and a value for each bin. Their variances sum to about 1."""
    shares, bins = additive.shares[column], np.arange(len(additive.shares[column]))[:, None]

    def standardised(features: np.ndarray) -> np.ndarray:
        centred = features - shares @ features
        return centred / np.sqrt((shares @ centred**2).sum() + 1e-3)

    if additive.numeric[column]:  # those of a random walk are cosines
        waves = np.cos(np.pi * additive.ranks(column, adapted=half.uses_effects)[:, None] * _WAVES) / _WAVES
        features, most = standardised(np.hstack([waves, bins == MISSING])), _FUNCTIONS_OF_A_NUMBER
    else:
        levels = np.argsort(-shares, kind="stable")[:_MOST_LEVELS]
        features, most = standardised(bins == levels), _FUNCTIONS_OF_A_CATEGORY
    if half.uses_effects:  # the column's effect tells its rarer values apart
        features = np.hstack([features, 0.4 * standardised(additive.effects[column])])
    variances, vectors = np.linalg.eigh(features.T @ (shares[:, None] * features))
    kept = np.flatnonzero(variances > 0.004 * variances[-1] + 1e-6)[-most:]
    priority = np.linalg.norm(additive.spread(column)) + 0.05
    return [(priority * variances[k], column, features @ vectors[:, k]) for k in kept]
