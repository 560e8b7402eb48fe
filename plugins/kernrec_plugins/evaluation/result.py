"""What `evaluate` returns, and how it is shown."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

HEADERS = ["kernel", "applicable", "ARR", "AUC", "accuracy", "cost", "support vectors"]


class Setting(NamedTuple):
    """Where a measured SVM lies on the grid. `width` is the factor on the kernel's own width."""

    kernel: str
    width: float
    C: float


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. A kernel that failed has NaN for its values, and its reason in `failures`.

    Attributes
    ----------
    kernels : list of str
        A label for each SVM that was measured.
    settings : list of Setting
        Its kernel, width and C.
    auc, accuracy, cost, support_vectors : ndarray of shape (repeats * folds, n_kernels)
        The values in each fold.
    arr : ndarray of shape (n_kernels,)
        The adjusted ratio of ratios: AUC relative to the other kernels', discounted for cost.
    applicable : list of str
        The kernels that are not significantly worse than the best, the highest ARR first.
    baseline_accuracy : float
        The commonest class's mean share of a fold.
    notes, warnings : list of str
        Corners that were cut, and reasons to distrust the scores.
    """

    kernels: list[str]
    auc: np.ndarray
    accuracy: np.ndarray
    cost: np.ndarray
    support_vectors: np.ndarray
    arr: np.ndarray
    applicable: list[str]
    failures: dict[str, str]
    notes: list[str]
    beta: float
    repeats: int
    folds: int
    settings: list[Setting] = field(default_factory=list)
    baseline_accuracy: float = math.nan
    warnings: list[str] = field(default_factory=list)

    def _repr_html_(self) -> str:
        from html import escape

        import pandas as pd

        table = pd.DataFrame(ranking(self), columns=HEADERS).astype({HEADERS[-1]: "Int64"})
        remarks = "".join(f"<p>{escape(line)}</p>" for line in [*self.warnings, legend(self), *self.notes])
        return table.to_html(index=False, na_rep="", float_format="{:.3f}".format) + remarks


def means_by_kernel(result: Evaluation) -> dict[str, dict[str, Any]]:
    """Each kernel's means over the folds. They are NaN for a kernel that failed."""
    measures = ("auc", "accuracy", "cost", "support_vectors")
    return {
        label: {name: float(getattr(result, name)[:, column].mean(dtype=float)) for name in measures}
        | {"arr": float(result.arr[column]), "failure": result.failures.get(label)}
        | result.settings[column]._asdict()
        for column, label in enumerate(result.kernels)
    }


def ranking(result: Evaluation) -> list[list[Any]]:
    """Rows under `HEADERS`: applicable kernels, the others by ARR, those that failed, and the baseline."""
    measured = {label: means for label, means in means_by_kernel(result).items() if not means["failure"]}
    least_cost = min((means["cost"] for means in measured.values()), default=0) or math.nan
    others = sorted((k for k in measured if k not in result.applicable), key=lambda k: -measured[k]["arr"])
    rows: list[list[Any]] = []
    for label in [*result.applicable, *others]:
        means, verdict = measured[label], "yes" if label in result.applicable else "no"
        scores = [means["arr"], means["auc"], means["accuracy"], means["cost"] / least_cost]
        rows.append([label, verdict, *scores, round(means["support_vectors"])])
    rows += [[label, "failed", *[None] * 5] for label in result.failures]
    return [*rows, ["baseline: the commonest class", "", None, 0.5, result.baseline_accuracy, None, None]]


def legend(result: Evaluation) -> str:
    """What the table's terms mean."""
    return (
        "Applicable: not significantly worse than the best by ARR, which is a kernel's AUC over the others', "
        f"discounted for cost. With beta = {result.beta:g}, ten times the speed is worth "
        f"{100 * result.beta:g}% of AUC. Cost is relative to the cheapest. The best of many scores is "
        "optimistic; `fit` gives a fair one."
    )
