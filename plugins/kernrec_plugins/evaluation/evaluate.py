"""`evaluate`: measure kernels on a table and find the applicable ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.folds import usable_folds
from kernrec_core.data.labels import encode_labels
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_number
from kernrec_core.threads import job_count
from kernrec_plugins.evaluation.applicable import judge
from kernrec_plugins.evaluation.measure import measure
from kernrec_plugins.evaluation.protocol import Measurement, Protocol
from kernrec_plugins.evaluation.settings import USUAL_MAX_ROWS
from kernrec_plugins.svm.candidate import candidates_for

_USUAL = Protocol()


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. A kernel that failed has NaN for its values, and its reason in `failures`."""

    kernels: list[str]
    auc: np.ndarray  # (repeats * folds, kernels), like the next three
    accuracy: np.ndarray
    cost: np.ndarray
    support_vectors: np.ndarray
    arr: np.ndarray  # (kernels,)
    applicable: list[str]  # the highest ARR first
    failures: dict[str, str]
    notes: list[str]
    beta: float
    repeats: int
    folds: int


def evaluate(
    X: Any,
    y: Any,
    *,
    kernels: Any = None,
    repeats: int = _USUAL.repeats,
    folds: int = _USUAL.folds,
    beta: float = 0.01,
    alpha: float = 0.05,
    C: float = 1.0,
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
    kernels : str or list, optional
        A preset's name, or a list of names, `{name: parameters}` and kernels. Default: the eleven.
    repeats, folds : int
        Of the stratified cross-validation.
    beta : float
        The share of AUC that a tenfold saving of cost is worth, from 0 to 1.
    alpha : float
        The significance level of the Friedman and Holm tests.
    C : float
        The SVM's penalty on errors.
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
    candidates = candidates_for(kernels, C)
    columns, values = Columns.learn(X)
    whole = Dataset(values, columns.levels, encode_labels(y)[1])
    data = whole.sample(max_rows, random_state)
    results: dict[str, Measurement] = {}
    for result in measure(data, candidates, protocol, job_count(n_jobs)):
        results[result.candidate.label] = result
        if progress:
            progress(result.candidate.label)

    labels = [candidate.label for candidate in candidates]
    failures = {label: result.failure for label, result in results.items() if result.failure}
    if len(failures) == len(labels):
        raise InputError(" ".join(["No kernel could be measured.", *failures.values()]))
    used_folds = usable_folds(data.y, folds)
    unknown = np.full(repeats * used_folds, np.nan)
    auc, accuracy, costs, support_vectors = (
        np.array([results[label].scores.get(name, unknown) for label in labels], dtype=np.float64).T
        for name in ("auc", "accuracy", "cost", "support_vectors")
    )
    arr, applicable = judge(auc, costs, beta, alpha)
    best_first = [labels[k] for k in np.argsort(-arr, kind="stable") if applicable[k]]

    notes = columns.notes + [
        f"{label}: the solver stopped short of the optimum in {result.capped} of {len(auc)} folds, "
        "so its scores may be too low. A smaller C or milder parameters would help."
        for label, result in results.items()
        if result.capped
    ]
    if used_folds < folds:
        notes.append(f"Used {used_folds} folds, not {folds}, so that every fold holds two classes.")
    if data is not whole:
        notes.append(f"Measured on a stratified sample of {len(data.y):,} of the {len(whole.y):,} rows.")
    return Evaluation(
        labels,
        auc,
        accuracy,
        costs,
        support_vectors,
        arr,
        best_first,
        failures,
        notes,
        beta,
        repeats,
        used_folds,
    )
