"""The AUC of held-out rows, and an interval for it that respects groups.

Only rows that one model answered are compared with each other. Pooling the folds would also rank each
fold's probabilities against the others', whose models differ, and so understate the AUC (Forman and
Scholz 2010). The variance is DeLong's, summed within groups (Obuchowski 1997), so it costs one sort.
"""

import math
from typing import NamedTuple

import numpy as np

from kernrec_plugins.assessment.predictions import Predictions, critical_value


class Auc(NamedTuple):
    value: float
    by_class: np.ndarray  # NaN for a class with no rows
    influence: np.ndarray  # each row's term in the error of `value`


def auc_of(held: Predictions) -> Auc:
    """Each class against the rest, weighted by class size. The rows must be of two classes or more."""
    shares = held.class_weights / held.class_weights.sum()
    by_class, influence = np.full(len(shares), np.nan), np.zeros(len(held.y))
    for code in np.flatnonzero(shares):
        member = held.y == code
        # Folds of one class each, as in leave-one-out, have no pairs of their own. If they hold most
        # of the smaller side, a few folds would speak for all, so the folds are pooled.
        smaller, larger = sorted((held.folds[member], held.folds[~member]), key=len)
        folds = held.folds * (np.isin(smaller, larger).mean() > 0.5)
        by_class[code], terms = _against_rest(member, held.scores[:, code], folds, held.weights)
        influence += shares[code] * terms
    value = float(np.nansum(shares * by_class))
    influence += (by_class[held.y] - value) * held.weights / held.weights.sum()
    return Auc(min(value, 1.0), by_class, influence)


def interval(held: Predictions, auc: Auc) -> tuple[float, float]:
    """The 95% score interval: every AUC t that lies within z standard errors of the one measured, a.

    As in Wilson's interval the variance grows as t nears 0.5, by (t (1 - t) - a (1 - a)) / (2 m) for m
    independent units. So the interval is skewed near 1, and a perfect result on few rows leaves doubt.
    """
    a, units = auc.value, held.independent_units
    z = critical_value(units)
    margin = held.margin(auc.influence)
    k = z**2 / (2 * units)
    centre = k * (1 - 2 * a) / (2 * (1 + k))
    reach = math.sqrt(centre**2 + margin**2 / (1 + k))
    return max(a - max(reach - centre, margin), 0.0), min(a + max(reach + centre, margin), 1.0)


def _against_rest(
    member: np.ndarray, scores: np.ndarray, folds: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The share of (member, other) pairs within folds that are in the right order, and the rows' terms."""
    order = np.lexsort((scores, folds))
    sorted_scores, sorted_folds = scores[order], folds[order]
    starts = np.r_[True, (sorted_scores[1:] != sorted_scores[:-1]) | (sorted_folds[1:] != sorted_folds[:-1])]
    tie = np.empty(len(order), dtype=np.int64)
    tie[order] = np.cumsum(starts) - 1

    def below_and_total(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the weight of its fold's chosen rows: those under it (ties count half), and all."""
        in_tie, in_fold = np.bincount(tie, weights * chosen), np.bincount(folds, weights * chosen)
        return (np.cumsum(in_tie) - in_tie / 2)[tie] - (np.cumsum(in_fold) - in_fold)[folds], in_fold[folds]

    (members_below, members), (others_below, others) = below_and_total(member), below_and_total(~member)
    won = weights * np.where(member, others_below, members - members_below)
    pairs = weights * np.where(member, others, members)
    auc = float(won.sum() / pairs.sum())
    return auc, (won - auc * pairs) / (pairs.sum() / 2)  # each pair was counted from both of its ends
