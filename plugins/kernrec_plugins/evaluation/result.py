"""What `evaluate` returns, and how it is shown."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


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
    auc, accuracy, rmse, mae, cost, support_vectors : ndarray of shape (repeats * folds, n_kernels)
        The values in each fold. Errors are in the target's units. The other task's two measures are NaN.
    arr : ndarray of shape (n_kernels,)
        The adjusted ratio of ratios: AUC relative to the other kernels', discounted for cost.
    applicable : list of str
        The kernels that are not significantly worse than the best, the highest ARR first.
    baseline_accuracy : float
        The commonest class's mean share of a fold.
    baseline_rmse, baseline_mae : float
        The errors of always answering the training rows' mean.
    epsilon, deviation : float
        A regression's epsilon, and the target's standard deviation, which is the unit of epsilon and of C.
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
    rmse: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    mae: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    baseline_rmse: float = math.nan
    baseline_mae: float = math.nan
    epsilon: float | None = None
    deviation: float = math.nan

    @property
    def task(self) -> str:
        """`classification` or `regression`."""
        return "classification" if self.epsilon is None else "regression"

    def _repr_html_(self) -> str:
        from html import escape

        import pandas as pd

        table = pd.DataFrame(ranking(self), columns=headers(self)).astype({"support vectors": "Int64"})
        remarks = "".join(f"<p>{escape(line)}</p>" for line in [*self.warnings, legend(self), *self.notes])
        return table.to_html(index=False, na_rep="", float_format="{:.3f}".format) + remarks


def measures(result: Evaluation) -> dict[str, str]:
    """The task's two measures, each with its title. The first decides."""
    if result.task == "regression":
        return {"rmse": "RMSE", "mae": "MAE"}
    return {"auc": "AUC", "accuracy": "accuracy"}


def headers(result: Evaluation) -> list[str]:
    """Those of `ranking`."""
    return ["kernel", "applicable", "ARR", *measures(result).values(), "cost", "support vectors"]


def over_folds(name: str, values: np.ndarray) -> np.ndarray:
    """The mean along the first axis. RMSE is pooled, since the mean of small folds' would flatter."""
    return np.sqrt(np.mean(values**2, axis=0)) if name == "rmse" else values.mean(axis=0, dtype=float)


def means_by_kernel(result: Evaluation) -> dict[str, dict[str, Any]]:
    """Each kernel's means over the folds. They are NaN for a kernel that failed."""
    names = (*measures(result), "cost", "support_vectors")
    return {
        label: {name: float(over_folds(name, getattr(result, name)[:, column])) for name in names}
        | {"arr": float(result.arr[column]), "failure": result.failures.get(label)}
        | result.settings[column]._asdict()
        for column, label in enumerate(result.kernels)
    }


def ranking(result: Evaluation) -> list[list[Any]]:
    """Rows under `headers`: applicable kernels, the others by ARR, those that failed, and the baseline."""
    measured = {label: means for label, means in means_by_kernel(result).items() if not means["failure"]}
    least_cost = min((means["cost"] for means in measured.values()), default=0) or math.nan
    others = sorted((k for k in measured if k not in result.applicable), key=lambda k: -measured[k]["arr"])
    rows: list[list[Any]] = []
    for label in [*result.applicable, *others]:
        means, verdict = measured[label], "yes" if label in result.applicable else "no"
        scores = [means["arr"], *(means[name] for name in measures(result)), means["cost"] / least_cost]
        rows.append([label, verdict, *scores, round(means["support_vectors"])])
    rows += [[label, "failed", *[None] * 5] for label in result.failures]
    if result.task == "classification":
        return [*rows, ["baseline: the commonest class", "", None, 0.5, result.baseline_accuracy, None, None]]
    rows.append(["baseline: the mean", "", None, result.baseline_rmse, result.baseline_mae, None, None])
    # Three decimals would hide the errors of a small target.
    decimals = max(0, 3 - math.floor(math.log10(result.deviation)))
    for row in rows:
        row[3:5] = [None if error is None else f"{error:,.{decimals}f}" for error in row[3:5]]
    return rows


def legend(result: Evaluation) -> str:
    """What the table's terms mean."""
    score, units = "AUC", ""
    if result.task == "regression":
        score = "skill"
        units = (
            f"Skill is 1 / (1 + RMSE / s), where s = {result.deviation:.4g} is the target's standard "
            f"deviation. C and epsilon = {result.epsilon:g} are in units of s too. "
        )
    return (
        f"Applicable: not significantly worse than the best by ARR, which is a kernel's {score} over the "
        "others', discounted for cost. The test ranks the kernels in each fold, so a high mean ARR can fail "
        f"it. {units}With beta = {result.beta:g}, ten times the speed is worth {100 * result.beta:g}% of "
        f"{score}. Cost is relative to the cheapest. The best of many scores is optimistic; `fit` gives a "
        "fair one."
    )
