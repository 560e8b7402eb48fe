"""The score of each period of rows that were tested forward in time."""

from typing import Any

import numpy as np

from kernrec_plugins.assessment.by_task import assessment_of
from kernrec_plugins.assessment.predictions import Predictions

_MOST_PERIODS, _FEWEST_ROWS = 5, 30


def by_period(held: Predictions, times: np.ndarray) -> list[dict[str, Any]]:
    """`times` are those of the whole table. The periods have about equally many rows."""
    times, count = times[held.rows], int(np.clip(len(held.rows) // _FEWEST_ROWS, 1, _MOST_PERIODS))
    period = np.searchsorted(np.sort(times)[len(times) * np.arange(count) // count], times, "right")
    keys = ("auc", "accuracy", "baseline_accuracy") if held.classes else ("rmse", "mae", "baseline_rmse")
    found = []
    for places in (np.flatnonzero(period == each) for each in np.unique(period)):
        figures = assessment_of(held.take(places))
        span = {
            "from": _written(times[places].min()),
            "to": _written(times[places].max()),
            "rows": len(places),
        }
        found.append(span | {key: getattr(figures, key) for key in keys})
    return found


def _written(time: Any) -> str:
    if isinstance(time, np.datetime64):
        return str(time.astype("M8[m]")).removesuffix("T00:00").replace("T", " ")
    return f"{time:.10g}"
