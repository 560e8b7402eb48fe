"""The whole fit: the additive term, the learned metrics, the local terms and their weights."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.progress import progress
from kernrec_core.threads import thread_map
from kernrec_plugins.large_scale import embedding
from kernrec_plugins.large_scale.additive import AdditiveFit
from kernrec_plugins.large_scale.local import LocalFit, Map
from kernrec_plugins.large_scale.model import LargeModel
from kernrec_plugins.large_scale.rows import Rows
from kernrec_plugins.large_scale.scores import probabilities, scores_for
from kernrec_plugins.large_scale.stacking import stack
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.decomposition import OutOfTime
from kernrec_plugins.svm.metric_learning import learn_metric

_SWEEPS, _SWEEPS_WITH_HELD_ROWS = 8, 2
_FEWEST_STEPS, _MOST_STEPS, _ROWS_PER_STEP = 40, 400, 500
_WIDTHS = (1.0, 0.35)  # tried for a kernel of the user's, unless it has parameters of its own
_LEAST_WEIGHT = 0.05  # for a term to be worth its time in every prediction
_PARTS_PER_BATCH = 16  # for each thread; the clock and Ctrl-C are heeded between batches


@dataclass(frozen=True)
class LargeFit:
    """A model of all rows, and how it did on the held-out ones before it learned from them."""

    model: LargeModel
    candidate: Candidate  # the kernel, C and scaling of the local term that counts most
    held_out: np.ndarray  # (held-out rows, classes) probabilities
    cells: int
    failures: dict[str, str]
    fixed_seconds: float  # of the time taken, what more rows would hardly add to


def fit_large(
    data: Dataset,
    is_held: np.ndarray,
    kernels: Sequence[Candidate] | None = None,
    *,
    n_jobs: int = 1,
    seed: int = 0,
    deadline: float = math.inf,
) -> LargeFit:
    """Fit in time and memory that grow linearly with the rows. `n_jobs` changes no result.

    The rows of the mask `is_held` choose C and the terms' weights, and are then learned from too.
    With `kernels`, the model is one local term, of the best of them.
    Raises `OutOfTime` once `deadline`, on the clock of `time.monotonic`, has passed.
    """

    def check() -> None:
        if time.monotonic() > deadline:
            raise OutOfTime

    rows = Rows.of(data, is_held, seed)
    prior = scores_for(rows.train.sum(axis=0) + 0.5)
    additive, offsets = _fit_additive(rows, seed, check)
    flat = (np.broadcast_to(prior, offsets[0].shape),) * 2
    with thread_map(n_jobs) as run:
        started = time.monotonic()
        views = [(False, flat)] if kernels else [(True, offsets), (False, flat)]
        fits = _learn_metrics(rows, additive, views, seed, run, check)
        chosen = [
            fit.choose(_variants(kernels) if kernels else [_learned(fit.Z, manhattan)], run, check)
            for fit, (manhattan, _) in zip(fits, views, strict=True)
        ]
        fixed_seconds = time.monotonic() - started
        _add_held_rows(additive, rows, check)
        _solve_cells(fits, n_jobs, run, check)

    held = rows.held_places
    scores = np.array(
        [*([] if kernels else [offsets[0][held] - prior]), *(f.held_out_scores() for f in fits)]
    )
    weights = _weights(prior, scores, rows.held[held])
    share, local_weights = 0.0 if kernels else float(weights[0]), weights[-len(fits) :]
    model = LargeModel(
        rows.bins,
        prior + share * (additive.intercept - prior),
        [share * effect for effect in additive.effects] if share else [],
        [fit.term(weight) for fit, weight in zip(fits, local_weights, strict=True) if weight],
    )
    held_out = probabilities(prior + np.tensordot(weights, scores, 1))
    return LargeFit(
        model,
        chosen[local_weights.argmax()],
        held_out[np.searchsorted(held, rows.place_of[is_held])],
        sum(len(term.centres) for term in model.terms),
        fits[0].failures,
        fixed_seconds,
    )


def _fit_additive(
    rows: Rows, seed: int, check: Callable[[], None]
) -> tuple[AdditiveFit, tuple[np.ndarray, np.ndarray]]:
    """Without the held-out rows. The second of the two offsets is filled in by `_add_held_rows`."""
    additive = AdditiveFit(rows.bins, rows.codes, rows.train, seed)
    with progress("Fitting each column's effect", _SWEEPS) as advance:
        for _ in range(_SWEEPS):
            check()
            additive.sweep(rows.train)
            advance()
    return additive, (additive.scores.copy(), additive.scores)


def _add_held_rows(additive: AdditiveFit, rows: Rows, check: Callable[[], None]) -> None:
    for _ in range(_SWEEPS_WITH_HELD_ROWS):
        check()
        additive.sweep(rows.train + rows.held)


def _learn_metrics(
    rows: Rows,
    additive: AdditiveFit,
    views: list[tuple[bool, tuple[np.ndarray, np.ndarray]]],
    seed: int,
    run: Map,
    check: Callable[[], None],
) -> list[LocalFit]:
    """A fit for each view: whether its distance is Manhattan's, and its offsets."""
    steps = int(np.clip(len(rows.values) / _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    with progress("Learning the kernel", steps * len(views)) as advance:

        def after_step() -> None:
            check()
            advance()

        def prepared(view: tuple[bool, tuple[np.ndarray, np.ndarray]]) -> LocalFit:
            manhattan, offsets = view
            learn = partial(
                learn_metric,
                counts=rows.train,
                expected=probabilities(offsets[0]),
                manhattan=manhattan,
                steps=steps,
                seed=seed,
                groups=rows.groups,
                after_step=after_step,
            )
            embed = embedding.warped if manhattan else embedding.mapped
            return LocalFit(rows, embed(rows.values, rows.codes, additive, learn), offsets, seed)

        return run(prepared, views)


def _learned(Z: np.ndarray, manhattan: bool) -> Candidate:
    """The kernel that the metric was learned for, with the width that stands for sigma = 1."""
    name, scaling, widths = (
        ("manhattan", "learned_weights", 1) if manhattan else ("matern32", "learned_map", 2)
    )
    scale = Candidate.of(name).fitted_kernel(Z[:20_000].astype(np.float64)).scale_
    return replace(Candidate.of({name: {"width": float(f"{widths / scale:.2g}")}}), scaling=scaling)


def _variants(kernels: Sequence[Candidate]) -> list[Candidate]:
    widened = (k.widened(width) for k in kernels for width in _WIDTHS[: 1 if k.changed_params else None])
    return [replace(candidate, scaling="learned_map") for candidate in widened if candidate]


def _solve_cells(fits: list[LocalFit], n_jobs: int, run: Map, check: Callable[[], None]) -> None:
    # The terms take turns, so that the pace so far says how long the rest will take.
    tasks = [(place / len(fit.parts), fit, part) for fit in fits for place, part in enumerate(fit.parts)]
    tasks.sort(key=lambda task: task[0])
    size = _PARTS_PER_BATCH * n_jobs
    with progress("Fitting the cells", len(tasks)) as advance:
        for first in range(0, len(tasks), size):
            check()
            advance(len(run(lambda task: task[1].solve(task[2]), tasks[first : first + size])))


def _weights(prior: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of each term. The additive and Manhattan terms make one model, and the Matérn term another."""
    usual = np.full(len(scores), 0.5 if len(scores) > 1 else 1.0)
    weights = stack(prior, scores, counts, usual)
    kept = weights >= min(_LEAST_WEIGHT, weights.max())
    if not kept.all():
        weights = np.zeros(len(scores))
        weights[kept] = stack(prior, scores[kept], counts, usual[kept])
    return weights
