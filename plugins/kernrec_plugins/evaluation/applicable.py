"""The adjusted ratio of ratios (ARR), and Algorithm 2: which kernels are as good as the best.

The two distributions have closed forms here, which spares `recommend` the import of scipy.stats.
"""

import math
from typing import Any

import numpy as np

# Keeps ARR defined for an AUC of 0, and for a kernel so fast that 1 + beta * log10(ratio) is not positive.
_FLOOR = 0.01


def skill(rmse: np.ndarray) -> np.ndarray:
    """What takes AUC's place in a regression, from the RMSE in deviations of the target.

    ARR needs a positive score, which R² is not. Like AUC, this is 1 if perfect and 0.5 for a constant.
    """
    return 1 / (1 + rmse)


def arr(auc: np.ndarray, cost: np.ndarray, beta: float) -> np.ndarray:
    """Each kernel's ARR against all kernels on the last axis, itself included (the paper's equation 1)."""
    auc, cost = np.asarray(auc, dtype=np.float64), np.asarray(cost, dtype=np.float64)
    return _ratios(auc[..., None], cost[..., None], auc[..., None, :], cost[..., None, :], beta).mean(axis=-1)


def arr_against(auc: float, cost: float, aucs: np.ndarray, costs: np.ndarray, beta: float) -> float:
    """The ARR of some other method against the same kernels, leaving out those that failed."""
    worked = ~np.isnan(aucs)
    return float(_ratios(np.float64(auc), np.float64(cost), aucs[worked], costs[worked], beta).mean())


def applicable_mask(fold_arr: np.ndarray, alpha: float = 0.05) -> np.ndarray:
    """Friedman's test on (folds, kernels), then Holm's procedure against the best mean rank (Demsar 2006)."""
    folds, m = fold_arr.shape
    higher = (fold_arr[:, None, :] > fold_arr[:, :, None]).sum(axis=2)
    equal = (fold_arr[:, None, :] == fold_arr[:, :, None]).sum(axis=2)
    centred = higher + (equal + 1) / 2 - (m + 1) / 2
    applicable = np.ones(m, dtype=bool)
    spread = (centred**2).sum()  # dividing by the observed spread of ranks is the correction for ties
    if not spread or _chi_squared_tail((m - 1) * (centred.sum(axis=0) ** 2).sum() / spread, m - 1) >= alpha:
        return applicable
    ranks = centred.mean(axis=0)
    z = (ranks - ranks.min()) / math.sqrt(m * (m + 1) / (6 * folds))
    for rejected, kernel in enumerate(np.argsort(-z, kind="stable")[:-1]):
        if math.erfc(z[kernel] / math.sqrt(2)) >= alpha / (m - 1 - rejected):
            break
        applicable[kernel] = False
    return applicable


def applicable_kernels(
    auc: np.ndarray, cost: np.ndarray, beta: float, alpha: float = 0.05
) -> tuple[np.ndarray, np.ndarray]:
    """Each kernel's ARR and whether it is applicable, from (folds, kernels). A NaN column never is.

    The test sees each fold's ARR. The reported ARR comes from mean AUC and mean cost, because one fold
    with an AUC near 0 would swamp a mean of ratios.
    """
    worked = ~np.isnan(auc).any(axis=0)
    reported, applicable = np.full(len(worked), np.nan), np.zeros(len(worked), dtype=bool)
    if worked.any():
        auc, cost = auc[:, worked].astype(np.float64), cost[:, worked].astype(np.float64)
        reported[worked] = arr(auc.mean(axis=0), cost.mean(axis=0), beta)
        applicable[worked] = applicable_mask(arr(auc, cost, beta), alpha)
    return reported, applicable


def _ratios(auc: Any, cost: Any, aucs: np.ndarray, costs: np.ndarray, beta: float) -> np.ndarray:
    slowness = np.maximum(1 + beta * np.log10(cost / costs), _FLOOR)
    return np.maximum(auc, _FLOOR) / np.maximum(aucs, _FLOOR) / slowness


def _chi_squared_tail(statistic: float, degrees: int) -> float:
    """The finite series for whole degrees of freedom (Abramowitz and Stegun, 26.4.4 and 26.4.5)."""
    half = statistic / 2
    if half == 0:
        return 1.0
    powers = (degrees / 2 - k for k in range(1, degrees // 2 + 1))
    series = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return series + (math.erfc(math.sqrt(half)) if degrees % 2 else 0.0)
