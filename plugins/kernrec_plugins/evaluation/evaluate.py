"""`evaluate`: measure kernels on a table and find the applicable ones."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_number, require_positive
from kernrec_core.progress import progress as shown_progress
from kernrec_core.threads import job_count
from kernrec_plugins.evaluation.applicable import applicable_kernels
from kernrec_plugins.evaluation.measurement import measure
from kernrec_plugins.evaluation.protocol import Measurement, Protocol
from kernrec_plugins.evaluation.result import Evaluation, Setting
from kernrec_plugins.evaluation.settings import USUAL_MAX_ROWS
from kernrec_plugins.evaluation.shared_folds import SharedFolds
from kernrec_plugins.grouping import count_folds, find_dependence, with_groups
from kernrec_plugins.preprocessing import training_data
from kernrec_plugins.svm import Candidate, candidates_for

_USUAL = Protocol()
_log = logging.getLogger("kernrec")


def evaluate(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    kernels: Any = None,
    repeats: int = _USUAL.repeats,
    folds: int = _USUAL.folds,
    beta: float = 0.01,
    alpha: float = 0.05,
    C: float | Sequence[float] = 1.0,
    widths: float | Sequence[float] = 1.0,
    scaling: str = "standard",
    cost: str = _USUAL.cost,
    solver: str = _USUAL.solver,
    max_rows: int | None = USUAL_MAX_ROWS,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> Evaluation:
    """Cross-validate an SVM for each kernel, and find those not significantly worse than the best.

    These are Algorithms 1 and 2 of Zhang and Song (2015).

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
        It may hold text and missing values.
    y : array of shape (n_samples,)
        Each row's class.
    groups : array of shape (n_samples,), optional
        Each row's subject. A subject's rows stay in one fold.
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the eleven.
    repeats, folds : int
        Of the stratified cross-validation.
    beta : float
        The share of AUC that a tenfold saving of cost is worth, from 0 to 1.
    alpha : float
        The significance level of the Friedman and Holm tests.
    C, widths : float or list of float
        The SVM's penalty on errors, and factors on each kernel's width. Every combination is measured.
    scaling : str
        Of the columns, as for `KernelSVC`.
    cost : {"work", "cpu"}
        A repeatable count, or measured seconds as in the paper.
    solver : {"smo", "libsvm"}
        kernrec's own solver, or scikit-learn's.
    max_rows : int or None
        A larger table is measured on a stratified sample. Memory is 4 bytes times rows squared.
    random_state : int
        Seeds the folds and the sample.
    n_jobs : int, optional
        Threads; all cores by default. With the default cost it changes no result.
    progress : callable, optional
        Called with each kernel's name when it is done.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> evaluate(*make_circles(100, random_state=0), kernels=["linear", "rbf"], repeats=2).applicable
    ['rbf']
    """
    require_number("beta", beta, 0, 1)
    require_number("alpha", alpha, 0, 1)
    protocol = Protocol(
        repeats=repeats, folds=folds, max_rows=max_rows, seed=random_state, solver=solver, cost=cost
    )
    grid = _grid(kernels, _numbers("C", C), _numbers("widths", widths), scaling)
    warn_of_other_order(X, y=y, groups=groups)
    columns, _, whole = training_data(X, y)
    whole = with_groups(whole, columns.names, groups)
    data = whole.sample(max_rows, random_state)
    warnings, notes = find_dependence(whole, columns.names).warnings, list(columns.notes)
    used_folds = count_folds(data.y, data.groups, folds)
    if 2 <= used_folds < folds:
        notes.append(f"Used {used_folds} folds, not {folds}, so that every fold holds two classes.")
    if data is not whole:
        notes.append(f"Measured on a stratified sample of {len(data.y):,} of the {len(whole.y):,} rows.")
    for level, lines in ((logging.WARNING, warnings), (logging.INFO, notes)):
        for line in lines:
            _log.log(level, line)

    label_of = {id(candidate): label for label, (candidate, _) in grid.items()}
    results: dict[str, Measurement] = {}
    with shown_progress("Measuring kernels", len(grid)) as advance:
        for result in measure(
            data, [candidate for candidate, _ in grid.values()], protocol, job_count(n_jobs)
        ):
            results[label := label_of[id(result.candidate)]] = result
            advance()
            if progress:
                progress(label)

    labels = list(grid)
    failures = {label: result.failure for label, result in results.items() if result.failure}
    if len(failures) == len(labels):
        raise InputError(" ".join(["No kernel could be measured.", *failures.values()]))
    unknown = np.full_like(next(r.scores["auc"] for r in results.values() if not r.failure), np.nan)
    scores = {
        name: np.array([results[label].scores.get(name, unknown) for label in labels], dtype=np.float64).T
        for name in ("auc", "accuracy", "cost", "support_vectors")
    }
    arr, applicable = applicable_kernels(scores["auc"], scores["cost"], beta, alpha)
    for label, result in results.items():
        if result.capped:
            notes.append(
                f"{label}: the solver stopped short of the optimum in {result.capped} of {len(unknown)} "
                "folds, so its scores may be too low. A smaller C or milder parameters would help."
            )
            _log.info(notes[-1])
    return Evaluation(
        labels,
        **scores,
        arr=arr,
        applicable=[labels[k] for k in np.argsort(-arr, kind="stable") if applicable[k]],
        failures=failures,
        notes=notes,
        beta=beta,
        repeats=repeats,
        folds=len(unknown) // repeats,
        settings=[setting for _, setting in grid.values()],
        baseline_accuracy=_baseline_accuracy(SharedFolds(data, protocol), data.class_counts.argmax()),
        warnings=warnings,
    )


def _baseline_accuracy(validation: SharedFolds, commonest: np.intp) -> float:
    """A mean over folds, like the kernels' accuracies. Folds of whole groups differ in size."""
    return float(np.mean([np.mean(validation.y[test] == commonest) for test in validation.held_out]))


def _numbers(name: str, given: Any) -> list[float]:
    values = list(given) if np.ndim(given) else [given]
    for value in values or [given]:
        require_positive(name, value)
    return sorted(set(values))


def _grid(
    kernels: Any, Cs: list[float], widths: list[float], scaling: str
) -> dict[str, tuple[Candidate, Setting]]:
    """Every combination, by its label. A kernel with no width is measured at each C only."""
    grid = {}
    for kernel in candidates_for(kernels):
        widened = {width: wider for width in widths if (wider := kernel.widened(width))} or {1.0: kernel}
        for (width, candidate), C in product(widened.items(), Cs):
            label = f"{candidate.label}, C={C:g}" if len(Cs) > 1 else candidate.label
            if label in grid:
                raise InputError(f"{label} would be measured twice. List each kernel and value once.")
            grid[label] = replace(candidate, C=C, scaling=scaling), Setting(kernel.label, width, C)
    return grid
