"""`evaluate`: measure kernels on a table and find the applicable ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal

import numpy as np

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_number, require_positive
from kernrec_core.progress import progress as shown_progress
from kernrec_core.terminal import log, log_warnings
from kernrec_core.threads import job_count
from kernrec_plugins.evaluation.applicable import applicable_kernels, skill
from kernrec_plugins.evaluation.measurement import Measurement, error_scores, measure_on
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.evaluation.result import Evaluation, Setting, over_folds
from kernrec_plugins.evaluation.settings import EPSILON, USUAL_ROWS
from kernrec_plugins.evaluation.shared_folds import SharedFolds
from kernrec_plugins.evaluation.task import is_regression
from kernrec_plugins.grouping import encode_times, find_dependence, with_groups
from kernrec_plugins.preprocessing import target_deviation, training_data
from kernrec_plugins.svm import Candidate, candidates_for

_USUAL = Protocol()


def evaluate(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    groups: Any = None,
    time: Any = None,
    kernels: Any = None,
    repeats: int = _USUAL.repeats,
    folds: int = _USUAL.folds,
    beta: float = 0.01,
    alpha: float = 0.05,
    C: float | Sequence[float] = 1.0,
    widths: float | Sequence[float] = 1.0,
    epsilon: float | None = None,
    scaling: str = "standard",
    cost: str = _USUAL.cost,
    solver: str = _USUAL.solver,
    max_rows: int | Literal["auto"] | None = "auto",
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
        Each row's class, or its number.
    task : {"classification", "regression"}, optional
        Default: a regression if `y` holds fractions, or over 500 different numbers.
    groups : array of shape (n_samples,), optional
        Each row's subject. A subject's rows stay in one fold.
    time : array of shape (n_samples,) or str, optional
        Each row's date or number, or the name of such a column. The later half of the rows is then cut into
        `folds` periods, each tested once, by an SVM of the rows before it.
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}`, kernels, and functions of two sets of
        rows as for `KernelSVC`. Default: the eleven.
    repeats, folds : int
        Of the stratified cross-validation.
    beta : float
        The share of AUC that a tenfold saving of cost is worth, from 0 to 1. In a regression,
        1 / (1 + RMSE / the target's standard deviation) takes the place of AUC.
    alpha : float
        The significance level of the Friedman and Holm tests.
    C, widths : float or list of float
        The SVM's penalty on errors, and factors on each kernel's width. Every combination is measured.
    epsilon : float, optional
        In a regression, errors up to this size cost nothing. Default: 0.1. Like C, it is then in standard
        deviations of the target.
    scaling : str
        Of the columns, as for `KernelSVC`.
    cost : {"work", "cpu"}
        A repeatable count, or measured seconds as in the paper.
    solver : {"smo", "libsvm"}
        kernrec's own solver, or scikit-learn's.
    max_rows : int, "auto" or None
        A larger table is measured on a stratified sample: by default of 20,000 rows, or 5,000 in a
        regression. Memory is 4 bytes times rows squared, and five times that in a regression.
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
    if regression := is_regression(y, task):
        epsilon = EPSILON if epsilon is None else epsilon
    elif epsilon is not None:
        raise InputError("epsilon belongs to a regression. Leave it out, or set the task to regression.")
    max_rows = USUAL_ROWS[regression] if max_rows == "auto" else max_rows
    protocol = Protocol(
        repeats=repeats, folds=folds, max_rows=max_rows, seed=random_state, solver=solver, cost=cost
    )
    grid = candidate_grid(kernels, C, widths, scaling, epsilon)
    warn_of_other_order(X, y=y, groups=groups, time=time)
    columns, _, data = training_data(X, y, regression)
    deviation = math.nan if data.numbers is None else target_deviation(data.numbers)
    data, times = with_groups(data, columns.names, groups), encode_times(time, X, len(data.y))
    log_warnings(warnings := find_dependence(data, columns.names).warnings)
    shared, notes = SharedFolds.of(data, protocol, job_count(n_jobs), times), list(columns.notes)
    repeats = repeats if times is None else 1
    used_folds = len(shared.held_out) // repeats
    if times is not None:
        notes.append("Tested on periods of the later half of the rows, each after training on all before it.")
    elif used_folds < folds:
        held = "high and low targets" if regression else "two classes"
        notes.append(f"Used {used_folds} folds, not {folds}, so that every fold holds {held}.")
    if len(shared.y) < len(data.y):
        notes.append(f"Measured on a stratified sample of {len(shared.y):,} of the {len(data.y):,} rows.")
    for note in notes:
        log.info(note)

    label_of = {id(candidate): label for label, (candidate, _) in grid.items()}
    results: dict[str, Measurement] = {}
    with shown_progress("Measuring kernels", len(grid)) as advance:
        for result in measure_on(shared, [candidate for candidate, _ in grid.values()]):
            results[label := label_of[id(result.candidate)]] = result
            advance()
            if progress:
                progress(label)

    labels = list(grid)
    failures = {label: result.failure for label, result in results.items() if result.failure}
    if len(failures) == len(labels):
        raise InputError(" ".join(["No kernel could be measured.", *failures.values()]))
    unknown = np.full(len(shared.held_out), np.nan)
    scores: dict[str, Any] = {
        name: np.array([results[label].scores.get(name, unknown) for label in labels], dtype=np.float64).T
        for name in ("auc", "accuracy", "rmse", "mae", "cost", "support_vectors")
    }
    quality = skill(scores["rmse"]) if regression else scores["auc"]
    arr, applicable = applicable_kernels(quality, scores["cost"], beta, alpha)
    scores |= {name: scores[name] * deviation for name in ("rmse", "mae")}
    for label, result in results.items():
        if result.capped:
            notes.append(
                f"{label}: the solver stopped short of the optimum in {result.capped} of {len(unknown)} "
                "folds, so its scores may be too low. A smaller C or milder parameters would help."
            )
            log.info(notes[-1])
    return Evaluation(
        labels,
        **scores,
        arr=arr,
        applicable=[labels[k] for k in np.argsort(-arr, kind="stable") if applicable[k]],
        failures=failures,
        notes=notes,
        beta=beta,
        repeats=repeats,
        folds=used_folds,
        settings=[setting for _, setting in grid.values()],
        warnings=warnings,
        epsilon=epsilon,
        deviation=deviation,
        **_baselines(shared, deviation),
    )


def _baselines(validation: SharedFolds, deviation: float) -> dict[str, Any]:
    """Taken over folds, like the kernels' scores. Folds of whole groups differ in size."""
    y, numbers, tests = validation.y, validation.numbers, validation.tested
    if numbers is None:
        is_commonest = y == np.bincount(y).argmax()
        return {"baseline_accuracy": float(np.mean([is_commonest[test].mean() for test in tests]))}
    splits = zip(tests, validation.held_out, strict=True)
    errors = np.concatenate([numbers[test] - numbers[~held].mean() for test, held in splits])
    scores = error_scores(errors * deviation, validation.test_starts)
    return {f"baseline_{name}": float(over_folds(name, values)) for name, values in scores.items()}


def _numbers(name: str, given: Any) -> list[float]:
    values = list(given) if np.ndim(given) else [given]
    for value in values or [given]:
        require_positive(name, value)
    return sorted(set(values))


def candidate_grid(
    kernels: Any, Cs: Any, widths: Any, scaling: str, epsilon: float | None
) -> dict[str, tuple[Candidate, Setting]]:
    """Every combination, by its label. A kernel with no width is measured at each C only."""
    grid, Cs, widths = {}, _numbers("C", Cs), _numbers("widths", widths)
    for kernel in candidates_for(kernels):
        widened = {width: wider for width in widths if (wider := kernel.widened(width))} or {1.0: kernel}
        for (width, candidate), C in product(widened.items(), Cs):
            label = f"{candidate.label}, C={C:g}" if len(Cs) > 1 else candidate.label
            if label in grid:
                raise InputError(f"{label} would be measured twice. List each kernel and value once.")
            candidate = replace(candidate, C=C, scaling=scaling, epsilon=epsilon)
            grid[label] = candidate, Setting(kernel.label, width, C)
    return grid
