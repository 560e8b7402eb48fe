"""The fitted model as plain data: a linear term, an additive one and kernel expansions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kernrec_core.kernel import DistanceKernel, Kernel, distance_factors
from kernrec_plugins.kernels import Manhattan
from kernrec_plugins.learned_kernel.bins import Bins, BinTables
from kernrec_plugins.learned_kernel.loss import LogisticLoss
from kernrec_plugins.learned_kernel.partition import memberships
from kernrec_plugins.svm import Candidate, SupportVectors, kernel_block

STRIP_ROWS = 96  # a strip of a cell's kernel values stays in the processor's cache
_BLOCK_CELLS, _BLOCK_ROWS = 2**22, 4096
_FEW_ROWS, _MOST_CELLS_KEPT = 8, 2**22  # for so few rows, preparing a cell takes longer than using it
_OUTLIER = 6.0  # deviations


@dataclass(frozen=True)
class Coordinates:
    """Where a kernel sees a row: standardised numbers, then a look-up for each of `sources`, then a map."""

    numeric: np.ndarray
    median: np.ndarray
    deviation: np.ndarray
    sources: np.ndarray
    tables: list[np.ndarray]  # a value for each bin of the source column
    linear_map: np.ndarray | None = None

    @classmethod
    def looked_up(cls, tables: list[tuple[int, np.ndarray]]) -> "Coordinates":
        """With no numbers: only these tables, each with its source column."""
        sources = np.array([column for column, _ in tables], dtype=np.int64)
        values = [table.astype(np.float32) for _, table in tables]
        return cls(np.empty(0, np.int64), np.empty(0), np.empty(0), sources, values)

    def __call__(self, values: np.ndarray, codes: np.ndarray, dtype: type = np.float32) -> np.ndarray:
        """(rows, coordinates)."""
        count, width = len(self.numeric), len(self.numeric) + len(self.sources)
        Z: np.ndarray = np.empty(
            (len(values), width if self.linear_map is None else self.linear_map.shape[1]), dtype
        )
        for top in range(0, len(values), height := max(256, 2**17 // max(width, 1))):
            rows = slice(top, top + height)
            block: np.ndarray = np.empty((len(Z[rows]), width), dtype=dtype)
            if count:
                with np.errstate(over="ignore"):
                    z = ((values[rows, self.numeric] - self.median) / self.deviation).clip(-1e6, 1e6)
                # Nearly linear within three deviations, and logarithmic beyond.
                block[:, :count] = 3 * np.arcsinh(np.where(np.isnan(z), 0, z / 3).astype(dtype))
            if self.tables:
                block[:, count:] = self._tables(codes[self.sources, rows]).T
            Z[rows] = block if self.linear_map is None else block @ self.linear_map
        return Z

    @cached_property
    def _tables(self) -> BinTables:
        return BinTables.of(self.tables)


@dataclass(frozen=True)
class KernelTerm:
    """A local term or a pair term: a kernel expansion for each cell. A pair term has a single cell.

    A row's score blends those of its two nearest cells.
    """

    candidate: Candidate
    kernel: Kernel
    coordinates: Coordinates
    centres: np.ndarray  # (cells, coordinates)
    points: np.ndarray  # (support vectors, coordinates)
    starts: np.ndarray  # (cells + 1,): each cell's range in `support` and `coef`
    support: np.ndarray  # positions in `points`
    coef: np.ndarray  # (len(support), scores)
    bias: np.ndarray  # (cells, scores)

    @property
    def is_local(self) -> bool:
        """Only a local term has a learned metric."""
        return self.candidate.scaling.startswith("learned")

    @property
    def paired_columns(self) -> set[int]:
        """Those of a pair term, whose first coordinate is a constant."""
        return set() if self.is_local else set(self.coordinates.sources[1:].tolist())

    def scores(self, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        # Rounding in float32 depends a little on the other rows of a batch. A small model can afford better.
        if len(self.centres) == 1:
            return self._exact_scores(0, self.coordinates(values, codes, np.float64))
        Z = self.coordinates(values, codes)
        scores = np.zeros((len(Z), self.bias.shape[1]))
        is_quick = len(Z) <= _FEW_ROWS and len(self.support) * Z.shape[1] <= _MOST_CELLS_KEPT
        of_cell = self._exact_scores if is_quick else self._rounded_scores
        for cell, (rows, shares) in enumerate(memberships(Z, self.centres)):
            if len(rows):
                scores[rows] += shares[:, None] * of_cell(cell, Z[rows])
        return scores

    def _exact_scores(self, cell: int, Z: np.ndarray) -> np.ndarray:
        vectors, coef = self._expansions[cell]
        return vectors.sums(Z.astype(np.float64))(slice(None), coef) + self.bias[cell]

    def _rounded_scores(self, cell: int, Z: np.ndarray) -> np.ndarray:
        own, found = slice(*self.starts[cell : cell + 2]), np.tile(self.bias[cell], (len(Z), 1))
        if own.start < own.stop:
            for top, strip in strips(self.kernel, Z, self.points[self.support[own]].astype(Z.dtype)):
                found[top : top + STRIP_ROWS] += strip @ self.coef[own]
        return found

    @cached_property
    def _expansions(self) -> list[tuple[SupportVectors, np.ndarray]]:
        points, coef = self.points.astype(np.float64), self.coef.astype(np.float64)
        return [
            (SupportVectors(self.kernel, points[self.support[a:b]]), coef[a:b])
            for a, b in pairwise(self.starts)
        ]


@dataclass(frozen=True)
class LinearTerm:
    """Linear in the standardised numeric columns, up to their outliers. A missing value has the median."""

    numeric: np.ndarray
    median: np.ndarray
    deviation: np.ndarray
    coef: np.ndarray  # (numeric columns, scores)

    def features(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            z = ((values[:, self.numeric] - self.median) / self.deviation).clip(-_OUTLIER, _OUTLIER)
        return np.where(np.isnan(z), 0, z)

    def scores(self, values: np.ndarray) -> np.ndarray:
        blocks = (values[top : top + _BLOCK_ROWS] for top in range(0, len(values), _BLOCK_ROWS))
        return np.concatenate([self.features(block) @ self.coef for block in blocks])


@dataclass(frozen=True)
class LearnedModel:
    """A kernel machine whose kernel is a sum of learned ones."""

    bins: Bins
    intercept: np.ndarray
    effects: list[np.ndarray]  # (bins, scores) for each column; empty if there is no additive term
    terms: list[KernelTerm]
    rare_classes: np.ndarray | None = None  # see `kernel_share`
    shift: np.ndarray | float = 0.0  # added last, for class weights
    linear: LinearTerm | None = None

    def scores(self, values: np.ndarray) -> np.ndarray:
        """(rows, scores), for rows as `Columns.values` gives them."""
        scores = np.zeros((len(values), 1)) + self.intercept
        height = max(1, _BLOCK_CELLS // max(values.shape[1], len(self.intercept)))
        for top in range(0, len(values), height):
            block, total = values[top : top + height], scores[top : top + height]
            codes, step = self.bins(block), max(1, height // (8 * len(self.intercept)))
            for first in range(0, len(block) if self.effects else 0, step):
                rows = slice(first, first + step)
                total[rows] += self._effects(codes[:, rows]).sum(0, np.float64)
            if self.linear:
                total += self.linear.scores(block)
            share = kernel_share(total, self.rare_classes)
            for term in self.terms:
                total += share * term.scores(block, codes)
        return scores + self.shift

    @cached_property
    def _effects(self) -> BinTables:
        return BinTables.of(self.effects)


def kernel_share(scores: np.ndarray, rare_classes: np.ndarray | None) -> np.ndarray | float:
    """How much kernel terms count, given the others' `scores`: fully, unless a rare class is near certain.

    Learned metrics ignore the columns that only a rare class differs in. The terms take its rows for common
    ones, and their confidence between the common classes would outvote it.
    """
    if rare_classes is None:
        return 1.0
    probabilities = LogisticLoss(scores.shape[1]).predictions(scores)
    return 1 - probabilities[:, rare_classes].sum(axis=1, keepdims=True) ** 4


def strips(
    kernel: Kernel, A: np.ndarray, B: np.ndarray, *, upper: bool = False
) -> Iterator[tuple[int, np.ndarray]]:
    """Each strip's first row and its kernel values; with `upper`, only from the diagonal on.

    Rows in float32 stay so for the kinds of kernel that are known to allow it.
    """
    if isinstance(kernel, DistanceKernel):
        middle = B.mean(axis=0)  # float32 keeps the digits of short distances only near the origin
        left, right = (part.astype(A.dtype) for part in distance_factors(A - middle, B - middle))
    elif not isinstance(kernel, Manhattan):
        A, B = A.astype(np.float64), B.astype(np.float64)
    B = np.asfortranarray(B) if isinstance(kernel, Manhattan) else B  # it reads B by column
    for top in range(0, len(A), STRIP_ROWS):
        rows, columns = slice(top, top + STRIP_ROWS), slice(top if upper else 0, None)
        if isinstance(kernel, DistanceKernel):
            squared = left[rows] @ right[columns].T
            yield top, kernel.of_squared_distance(np.abs(squared, out=squared))
        elif isinstance(kernel, Manhattan):
            yield top, kernel(A[rows], B[columns])
        else:
            yield top, kernel_block(kernel, A[rows], B[columns])
