"""Let rare classes count for more, if that raises a metric such as F1.

Calibrated candidates all predict a rare class equally seldom, so choosing among them cannot do this.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernrec_plugins.svm import prior_shifted
from kernrec_plugins.validation import BUILT_IN, Trial, Validation

_POWERS = (0.25, 0.5, 0.75, 1.0)  # of a class's rarity
_LEAST_IMBALANCE, _LEAST_GAIN = 1.5, 0.005


def best_class_weights(trials: Sequence[Trial], table: Validation) -> np.ndarray | None:
    """Those that raise the metric of the soundest trial by more than its standard error, if any do."""
    objective, totals = table.objective, table.data.class_totals
    rarity = totals.max() / totals
    is_open = objective.class_weights is None and objective.scoring not in (None, *BUILT_IN)
    if not is_open or table.data.numbers is not None or rarity.max() < _LEAST_IMBALANCE:
        return None
    trial = max(trials, key=lambda trial: trial.score)
    scores = np.array([shifted(trial, rarity**power, table).test_score_by_split for power in _POWERS])
    gains = scores - trial.test_score_by_split
    if not (gains := gains[:, np.isfinite(gains).all(axis=0)]).size:
        return None
    sure = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(gains.shape[1])
    return rarity ** _POWERS[sure.argmax()] if sure.max() > _LEAST_GAIN else None


def shifted(trial: Trial, class_weights: np.ndarray, table: Validation) -> Trial:
    """The trial as if each class were that many times as common."""
    return replace(
        trial,
        calibration=trial.calibration.shifted(class_weights),
        held_out=replace(trial.held_out, class_weights=class_weights),
        predictions=prior_shifted(trial.predictions, class_weights),
    ).scored_by(table.objective)
