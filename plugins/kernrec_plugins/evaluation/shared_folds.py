"""Cross-validation of many candidates on one data set, sharing all that they have in common."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.progress import progress
from kernrec_core.threads import thread_map
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.grouping import SHARE_IN_PERIODS, forward_splits, grouped_folds, held_out_rows
from kernrec_plugins.preprocessing import LEARNED_FROM_CLASSES, Scaling, encoder_for, target_deviation
from kernrec_plugins.svm import (
    BinarySVMs,
    Candidate,
    GramBuilder,
    class_starts,
    list_held_out,
    pair_bytes,
    train_svr,
    trainer,
)

#: Arrays by name, with the Cs of a path on their first axis and the splits on their second.
Scores = dict[str, np.ndarray]

_MOST_ROWS, _MOST_SVR_ROWS = 32_768, 14_000  # Gram matrices of 4 GiB
_BYTES_PER_CALL = 2**25
_BYTES_FOR_THREADS = 2**30
_ROWS_BETWEEN_REPORTS = 200_000  # rows times splits, for each report of progress
_FEWEST_ROWS_FOR_THREADS = 20_000  # rows times splits; below this, starting threads costs more than it saves


class OutOfFold(NamedTuple):
    """For each C of a path: each split's decision values in turn, and each split's counts."""

    decisions: np.ndarray  # (Cs, held-out rows, pairs)
    support_vectors: np.ndarray  # (Cs, splits), like the next two
    work: np.ndarray
    capped: np.ndarray


class SharedFolds:
    """A data set's rows, sorted by class, with their folds.

    For a regression, the classes are ranges of the target, and the SVMs are SVRs.
    It trains a regularisation path at a time: candidates that differ only in C.
    `uses` (splits, rows of `data`), how often each split trains on each row, replaces the protocol's folds.
    `tested`, of the same shape, then narrows the rows that a split decides on: by default, all others.
    """

    def __init__(
        self,
        data: Dataset,
        protocol: Protocol,
        n_jobs: int = 1,
        uses: np.ndarray | None = None,
        tested: np.ndarray | None = None,
    ) -> None:
        data.require_variation()
        self.order = order = np.argsort(data.y, kind="stable")
        self._data, self.y, self.protocol = data, data.y[order], protocol
        self.weights = None if data.weights is None else data.weights[order]
        self.numbers = None if data.numbers is None else data.numbers[order]
        self.starts, self.numeric = class_starts(self.y), len(data.encoder.numeric)
        self._repeats = uses[:, order] if uses is not None and uses.max() > 1 else None
        if uses is None:
            groups = None if data.groups is None else data.groups[order]
            fold_of = grouped_folds(self.y, groups, protocol.repeats, protocol.folds, protocol.seed)
            self.held_out = held_out_rows(fold_of)
        else:
            self.held_out = uses.take(order, axis=1) == 0
        self.tested = self.held_out if tested is None else tested.take(order, axis=1)
        self.test_rows, self.test_starts = list_held_out(self.tested)
        own_bytes = pair_bytes(data.class_counts) if data.numbers is None else 16 * len(order) ** 2
        self._jobs = max(1, min(n_jobs, _BYTES_FOR_THREADS // (own_bytes + 1)))
        if self.held_out.size < _FEWEST_ROWS_FOR_THREADS:
            self._jobs = 1
        self._gram = np.empty((len(order), len(order)), dtype=np.float32)
        self._encoded: dict[bool, np.ndarray] = {}
        self._builders: dict[str, GramBuilder] = {}
        self._fold_scalings: dict[tuple[str, int], Scaling] = {}

    @classmethod
    def of(cls, data: Dataset, protocol: Protocol, n_jobs: int = 1, times: np.ndarray | None = None) -> Self:
        """On the protocol's sample. With `times`, each fold is a period, and trains on the rows before it.

        In a regression, C, epsilon and the errors are in deviations of the target.
        """
        if data.numbers is not None and (protocol.solver != "smo" or protocol.calibrated):
            raise InputError("A regression takes neither `solver: libsvm` nor `calibrated`. Leave them out.")
        if data.numbers is not None:
            data = replace(data, numbers=data.numbers / target_deviation(data.numbers))
        rows = data.sample_rows(protocol.max_rows, protocol.seed)
        data = data.take(rows)
        if len(data.y) > (most := _MOST_ROWS if data.numbers is None else _MOST_SVR_ROWS):
            raise InputError(
                f"Cross-validation holds a Gram matrix in memory, for at most {most:,} rows, "
                f"but there are {len(data.y):,}. Set max_rows to use a sample."
            )
        if times is None:
            return cls(data, protocol, n_jobs)
        periods = protocol.folds
        splits = forward_splits(data.y, times[rows], data.groups, periods, SHARE_IN_PERIODS, protocol.seed)
        masks = np.array([[np.bincount(part, minlength=len(data.y)) for part in split] for split in splits])
        return cls(data, protocol, n_jobs, masks[:, 0], masks[:, 1] > 0)

    def encoded(self, scaling: str) -> np.ndarray:
        """The rows that a scaling starts from."""
        if (unscaled := scaling == "none") not in self._encoded:
            data = self._data
            encoded = encoder_for(scaling, data).encode(data.values) if unscaled else data.encoded
            self._encoded[unscaled] = encoded[self.order]
        return self._encoded[unscaled]

    def train(
        self,
        path: Sequence[Candidate],
        summarise: Callable[[BinarySVMs, np.ndarray], Scores],
        class_weights: np.ndarray | None = None,
    ) -> Scores:
        """Every split's counts, and what `summarise` makes of its SVMs and the mask of its tested rows.

        The splits come in batches, to bound memory.
        """
        first, Cs = path[0], [candidate.C for candidate in path]
        weights = first.row_weights(self.y, class_weights, self.weights)
        if self.numbers is None:
            train = partial(trainer(self.protocol.solver), self._gram, self.starts)
        else:
            train = partial(train_svr, self._gram, self.numbers, first.epsilon or 0.0)
        options = self.protocol.solver_options(len(self.y))
        builder = self._builder(LEARNED_FROM_CLASSES.get(first.scaling, first.scaling))

        def solve(splits: np.ndarray) -> Scores:
            held_out, own = self.held_out[splits], weights
            if self._repeats is not None:  # these come one split at a time
                own = self._repeats[splits[0]] * (1.0 if weights is None else weights)
            svms = train(Cs, held_out, own, **options)
            advance(len(held_out))
            if self.tested is not self.held_out:
                svms = replace(svms, decisions=svms.decisions.compress(self.tested[splits][held_out], axis=1))
            counts = {"support_vectors": svms.support_vectors, "work": svms.work, "capped": svms.capped}
            return summarise(svms, self.tested[splits]) | counts

        is_long = self.held_out.size > _ROWS_BETWEEN_REPORTS
        with thread_map(self._jobs) as run, progress("Folds", len(self.held_out), shown=is_long) as advance:
            if first.scaling in LEARNED_FROM_CLASSES:  # so each split has a Gram matrix of its own
                parts = []
                for split in range(len(self.held_out)):
                    X = self._scaled_for_split(first.scaling, builder.X, split)
                    own = GramBuilder(X, share=False, low_precision=self.protocol.calibrated)
                    own.build(first.fitted_kernel(X), self._gram, run)
                    parts.append(solve(np.array([split])))
            else:
                builder.build(first.fitted_kernel(builder.X), self._gram, run)
                parts = run(solve, self._batches_of_splits(len(Cs)))
        return {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}

    def out_of_fold(self, path: Sequence[Candidate], class_weights: np.ndarray | None = None) -> OutOfFold:
        """Train every split, and keep all decision values."""
        return OutOfFold(**self.train(path, lambda svms, _: {"decisions": svms.decisions}, class_weights))

    def _scaled_for_split(self, scaling: str, X: np.ndarray, split: int) -> np.ndarray:
        if (scaling, split) not in self._fold_scalings:
            trained = ~self.held_out[split]
            self._fold_scalings[scaling, split] = Scaling.from_labels(scaling, X[trained], self.y[trained])
        return self._fold_scalings[scaling, split](X)

    def _builder(self, scaling: str) -> GramBuilder:
        if scaling not in self._builders:
            X = self.encoded(scaling)
            X = Scaling.without_labels(scaling, X, self.numeric)(X)
            # Numbers far from zero would lose their differences in float32.
            low_precision = self.protocol.calibrated and scaling != "none"
            self._builders[scaling] = GramBuilder(X, low_precision=low_precision)
        return self._builders[scaling]

    def _batches_of_splits(self, n_Cs: int) -> list[np.ndarray]:
        classes = len(self.starts) - 1
        size = 8 * n_Cs * self.held_out.size * classes * (1 + classes / self.protocol.folds)
        rounds = max(1, self.held_out.size // _ROWS_BETWEEN_REPORTS)
        batches = min(len(self.held_out), max(self._jobs * rounds, int(size // _BYTES_PER_CALL) + 1))
        splits = np.arange(len(self.held_out))
        return np.array_split(splits, batches if self._repeats is None else len(splits))
