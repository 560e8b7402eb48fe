"""Measures of recommended sets and of multi-label predictions.

`truth` and `chosen` are (rows, labels) matrices of 0 and 1. `scores`, `arr` and `auc` are floats of the
same shape, where NaN marks a kernel that failed. The recommendation measures give one value for each row,
so that two methods can be compared in pairs; their mean is the figure to report.
"""

from typing import Any

import numpy as np

from kernrec_core.errors import InputError

__all__ = [
    "auc_regret",
    "hits",
    "multilabel_measures",
    "precision",
    "recommendation_measures",
    "set_arr",
    "set_size",
    "top_arr",
    "top_hits",
    "top_pick",
]

# What picking a kernel that fails is worth.
_FAILED_ARR = 0.0
_FAILED_AUC = 0.5


def hits(truth: Any, chosen: Any) -> np.ndarray:
    """1 where the chosen set holds a relevant label. The mean is Zhang and Song's hit rate."""
    truth, chosen = _sets(truth=truth, chosen=chosen)
    return (truth & chosen).any(axis=1).astype(np.float64)


def precision(truth: Any, chosen: Any) -> np.ndarray:
    """The share of the chosen labels that are relevant; 0 for an empty choice."""
    truth, chosen = _sets(truth=truth, chosen=chosen)
    return _mean_over(truth, chosen)


def set_size(chosen: Any) -> np.ndarray:
    """The number of chosen labels. Choosing all of them always hits, so report this beside a hit rate."""
    return _sets(chosen=chosen)[0].sum(axis=1).astype(np.float64)


def top_pick(scores: Any, chosen: Any = None) -> np.ndarray:
    """The column of the best score, within the chosen set unless that is empty. NaN never wins."""
    scores = _matrices(scores=scores)[0]
    chosen = np.ones(scores.shape) if chosen is None else _matrices(scores=scores, chosen=chosen)[1]
    return np.lexsort((-scores, ~_sets(chosen=chosen)[0], np.isnan(scores)))[:, 0]


def top_hits(truth: Any, picks: Any) -> np.ndarray:
    """1 where the picked column is relevant."""
    return _picked(_sets(truth=truth)[0], picks).astype(np.float64)


def top_arr(arr: Any, picks: Any) -> np.ndarray:
    """The ARR of the picked kernel; 0 if it failed."""
    return np.nan_to_num(_picked(_matrices(arr=arr)[0], picks), nan=_FAILED_ARR)


def set_arr(arr: Any, chosen: Any) -> np.ndarray:
    """The mean ARR of the chosen kernels. A failed kernel counts as 0, and so does an empty choice."""
    arr, chosen = _matrices(arr=arr, chosen=chosen)
    return _mean_over(np.nan_to_num(arr, nan=_FAILED_ARR), _sets(chosen=chosen)[0])


def auc_regret(auc: Any, picks: Any) -> np.ndarray:
    """The best kernel's AUC minus the picked kernel's. A failed kernel counts as chance, 0.5."""
    auc = np.nan_to_num(_matrices(auc=auc)[0], nan=_FAILED_AUC)
    return auc.max(axis=1) - _picked(auc, picks)


def recommendation_measures(
    truth: Any, chosen: Any, scores: Any, arr: Any = None, auc: Any = None
) -> dict[str, np.ndarray]:
    """Every recommendation measure that the arguments allow, with one value for each row.

    Examples
    --------
    >>> recommendation_measures([[1, 0, 0]], [[1, 1, 0]], [[0.9, 0.6, 0.1]])["precision"]
    array([0.5])
    """
    _matrices(
        truth=truth, **{name: given for name, given in (("arr", arr), ("auc", auc)) if given is not None}
    )
    picks = top_pick(scores, chosen)
    measures = {
        "hit_rate": hits(truth, chosen),
        "precision": precision(truth, chosen),
        "set_size": set_size(chosen),
        "top_hit_rate": top_hits(truth, picks),
    }
    if arr is not None:
        measures |= {"top_arr": top_arr(arr, picks), "set_arr": set_arr(arr, chosen)}
    if auc is not None:
        measures["auc_regret"] = auc_regret(auc, picks)
    return measures


def multilabel_measures(truth: Any, chosen: Any, scores: Any = None) -> dict[str, float]:
    """The usual measures of predicted sets and, given `scores`, of rankings.

    All but `micro_f1` and `macro_f1` are means over rows, in which two empty sets agree perfectly. Accuracy
    is the Jaccard index. A label that is neither true nor chosen anywhere has an F1 of 0. Coverage counts
    the labels above the last relevant one. The measures of rankings count a tie as an error, leave out
    rows whose set is full or empty, and are NaN if that leaves none.

    Examples
    --------
    >>> measures = multilabel_measures([[1, 0, 1, 0]], [[1, 1, 0, 0]], [[0.9, 0.6, 0.4, 0.1]])
    >>> measures["hamming_loss"], measures["ranking_loss"], measures["coverage"]
    (0.5, 0.25, 2.0)
    """
    truth, chosen = _sets(truth=truth, chosen=chosen)
    both, either, sizes = truth & chosen, truth | chosen, truth.astype(int) + chosen
    both_empty = ~either.any(axis=1)
    each = {
        "hamming_loss": truth != chosen,
        "subset_accuracy": (truth == chosen).all(axis=1),
        "accuracy": _mean_over(both, either) + both_empty,
        "f1": 2 * both.sum(axis=1) / sizes.sum(axis=1).clip(1) + both_empty,
        "precision": _mean_over(truth, chosen) + both_empty,
        "recall": _mean_over(chosen, truth) + both_empty,
        "micro_f1": 2 * both.sum(keepdims=True) / sizes.sum().clip(1),
        "macro_f1": 2 * both.sum(axis=0) / sizes.sum(axis=0).clip(1),
    }
    if scores is not None:
        mixed = truth.any(axis=1) & ~truth.all(axis=1)
        each |= _ranking_measures(truth[mixed], _matrices(truth=truth, scores=scores)[1][mixed])
    return {name: float(values.mean()) if values.size else np.nan for name, values in each.items()}


def _ranking_measures(truth: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    from scipy.stats import rankdata

    rank = rankdata(np.where(np.isnan(scores), np.inf, -scores), "max", axis=1)
    among_relevant = rankdata(np.where(truth, rank, np.inf), "max", axis=1)
    return {
        "ranking_loss": _mean_over(rank - among_relevant, truth) / (~truth).sum(axis=1),
        "one_error": (~truth & (rank == rank.min(axis=1, keepdims=True))).any(axis=1),
        "coverage": (rank * truth).max(axis=1) - 1,
        "average_precision": _mean_over(among_relevant / rank, truth),
    }


def _matrices(**named: Any) -> list[np.ndarray]:
    matrices = [np.asarray(m.toarray() if hasattr(m, "toarray") else m, dtype=float) for m in named.values()]
    if any(matrix.ndim != 2 or matrix.shape != matrices[0].shape for matrix in matrices):
        shapes = ", ".join(f"{name} is {matrix.shape}" for name, matrix in zip(named, matrices, strict=True))
        raise InputError(f"Measures need matrices of one shape, (rows, labels), but {shapes}.")
    return matrices


def _sets(**named: Any) -> list[np.ndarray]:
    matrices = _matrices(**named)
    for name, matrix in zip(named, matrices, strict=True):
        if (wrong := (matrix != 0) & (matrix != 1)).any():
            raise InputError(
                f"{name} must hold only 0 and 1, not {matrix[wrong][0]:g}. Pass sets, not scores."
            )
    return [matrix == 1 for matrix in matrices]


def _mean_over(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.where(chosen, values, 0.0).sum(axis=1) / np.maximum(chosen.sum(axis=1), 1)


def _picked(values: np.ndarray, picks: Any) -> np.ndarray:
    picks, (n_rows, n_labels) = np.asarray(picks), values.shape
    if picks.shape != (n_rows,) or picks.dtype.kind not in "iu" or ((picks < 0) | (picks >= n_labels)).any():
        raise InputError(
            f"picks must hold a column number from 0 to {n_labels - 1} for each of {n_rows} rows."
        )
    return values[np.arange(n_rows), picks]
