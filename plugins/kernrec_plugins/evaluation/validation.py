"""Cross-validation of many candidates on one data set, sharing all that they have in common."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.data.folds import held_out_rows, stratified_folds
from kernrec_core.threads import thread_map
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.gram import GramBuilder
from kernrec_plugins.svm.one_vs_one import BinarySVMs, class_starts, list_held_out, pair_bytes, trainer
from kernrec_plugins.svm.scaling import LEARNED_FROM_CLASSES, Scaling

T = TypeVar("T")

_BYTES_PER_CALL = 2**25
_BYTES_FOR_THREADS = 2**30
_FEWEST_ROWS_FOR_THREADS = 20_000  # rows times splits; below this, starting threads costs more than it saves


class OutOfFold(NamedTuple):
    """For each C of a path: decision values in the order of the rows, and each split's counts."""

    decisions: np.ndarray  # (Cs, repeats, rows, pairs)
    support_vectors: np.ndarray  # (Cs, splits), like the next two
    work: np.ndarray
    capped: np.ndarray


class Validation:
    """A data set's rows, sorted by class, with their folds.

    It trains a regularisation path at a time: candidates that differ only in C.
    """

    def __init__(self, data: Dataset, protocol: Protocol, n_jobs: int = 1) -> None:
        data.require_variation()
        order = np.argsort(data.y, kind="stable")
        self.X, self.y, self.numeric = data.encoded[order], data.y[order], len(data.encoder.numeric)
        self.protocol, self.starts = protocol, class_starts(self.y)
        self.held_out = held_out_rows(
            stratified_folds(self.y, protocol.repeats, protocol.folds, protocol.seed)
        )
        self.test_rows, self.test_starts = list_held_out(self.held_out)
        self._jobs = max(1, min(n_jobs, _BYTES_FOR_THREADS // (pair_bytes(data.class_counts) + 1)))
        if self.held_out.size < _FEWEST_ROWS_FOR_THREADS:
            self._jobs = 1
        self._gram = np.empty((len(order), len(order)), dtype=np.float32)
        self._builders: dict[str, GramBuilder] = {}
        self._fold_scalings: dict[tuple[str, int], Scaling] = {}

    def train(
        self,
        path: Sequence[Candidate],
        summarise: Callable[[BinarySVMs, np.ndarray], T],
        class_weights: np.ndarray | None = None,
    ) -> list[T]:
        """Train every split. They come in groups, to bound memory: `summarise` gets each with its mask."""
        first, Cs = path[0], [candidate.C for candidate in path]
        weights = first.row_weights(self.y, class_weights)
        train = trainer(self.protocol.solver)
        options = self.protocol.solver_options(len(self.y))
        builder = self._builder(LEARNED_FROM_CLASSES.get(first.scaling, first.scaling))

        def solve(held_out: np.ndarray) -> T:
            return summarise(train(self._gram, self.starts, Cs, held_out, weights, **options), held_out)

        with thread_map(self._jobs) as run:
            if first.scaling not in LEARNED_FROM_CLASSES:
                builder.build(first.fitted_kernel(builder.X), self._gram, run)
                return run(solve, self._groups_of_splits(len(Cs)))
            summaries = []
            for split, held in enumerate(self.held_out):
                if (first.scaling, split) not in self._fold_scalings:
                    learned = Scaling.from_labels(first.scaling, builder.X[~held], self.y[~held])
                    self._fold_scalings[first.scaling, split] = learned
                X = self._fold_scalings[first.scaling, split](builder.X)
                GramBuilder(X, share=False, low_precision=self.protocol.calibrated).build(
                    first.fitted_kernel(X), self._gram, run
                )
                summaries.append(solve(held[None]))
            return summaries

    def out_of_fold(self, path: Sequence[Candidate], class_weights: np.ndarray | None = None) -> OutOfFold:
        """Train every split, and keep all decision values."""

        def summarise(svms: BinarySVMs, _: np.ndarray) -> tuple[Any, ...]:
            return svms.decisions, svms.support_vectors, svms.work, svms.capped

        parts = zip(*self.train(path, summarise, class_weights), strict=True)
        by_split, *counts = (np.concatenate(part, axis=1) for part in parts)
        by_split = by_split.reshape(len(path), self.protocol.repeats, len(self.y), -1)
        decisions = np.empty_like(by_split)
        for repeat, rows in enumerate(self.test_rows.reshape(self.protocol.repeats, -1)):
            decisions[:, repeat, rows] = by_split[:, repeat]
        return OutOfFold(decisions, *counts)

    def _builder(self, scaling: str) -> GramBuilder:
        if scaling not in self._builders:
            X = Scaling.without_labels(scaling, self.X, self.numeric)(self.X)
            self._builders[scaling] = GramBuilder(X, low_precision=self.protocol.calibrated)
        return self._builders[scaling]

    def _groups_of_splits(self, n_Cs: int) -> list[np.ndarray]:
        classes = len(self.starts) - 1
        size = 8 * n_Cs * self.held_out.size * classes * (1 + classes / self.protocol.folds)
        groups = min(len(self.held_out), max(self._jobs, int(size // _BYTES_PER_CALL) + 1))
        return np.array_split(self.held_out, groups) if groups > 1 else [self.held_out]
