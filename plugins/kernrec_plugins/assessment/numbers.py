"""The assessment of a regression: its errors in the target's units, beside always answering the mean."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.terminal import ShownTable, counted
from kernrec_plugins.assessment.predictions import Predictions, critical_value
from kernrec_plugins.assessment.result import (
    BEYOND_CHANCE,
    FEWEST_TO_ASSESS,
    FIGURES_HEADER,
    LATER_ROWS,
    Assessment,
    Headline,
    amount,
    percent,
)

#: The level of the prediction intervals that are checked, unless the user names another.
LEVEL = 0.9

# Too small for a warning: a rise as a part of the RMSE, a bias as a part of it, and a shortfall in coverage.
_NEGLIGIBLE_RISE, _NEGLIGIBLE_BIAS, _NEGLIGIBLE_COVERAGE = 0.1, 0.25, 0.03
_PROMISING_R2, _FEW_ROWS = 0.3, 0.01


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NumberAssessment(Assessment):
    """How a regressor did on rows that had no part in making it.

    Attributes
    ----------
    rmse, mae : float
        The root mean squared error and the mean absolute error, in the target's units.
    mean, baseline_rmse, baseline_mae : float
        The mean of the tested rows' targets, and the errors of always answering it.
    r2 : float or None
        1 - (rmse / baseline_rmse)². None if the tested rows all have one value.
    rmse_interval, r2_interval : (float, float) or None
        Their 95% intervals.
    coverage, interval_width : float or None
        The share of rows inside their prediction intervals at `level`, and those intervals' median width.
        None if the model gives no intervals.
    """

    _headline_keys = "rmse", "rmse_interval"

    rmse: float
    rmse_interval: tuple[float, float]
    mae: float
    r2: float | None
    r2_interval: tuple[float, float] | None
    mean: float
    baseline_rmse: float
    baseline_mae: float
    level: float = LEVEL
    coverage: float | None
    interval_width: float | None

    @classmethod
    def _figures(cls, held: Predictions, method: str) -> dict[str, Any]:
        shares, mean = held.shares, float(held.shares @ held.y)
        errors, deviations = held.predicted - held.y, (held.y - mean) * bool(np.ptp(held.y))
        squared, variance = float(shares @ errors**2), float(shares @ deviations**2)
        # The intervals are drawn on logarithms, as squared errors are skewed and cannot be negative.
        terms = shares * (errors**2 / squared - 1) if squared else 0 * shares
        r2 = r2_interval = None
        if variance:
            ratio = _reach(held, terms - shares * (deviations**2 / variance - 1), squared / variance)
            r2, r2_interval = 1 - squared / variance, (1 - ratio[1], 1 - ratio[0])
        has_bounds = held.scores.shape[1] > 1
        return {
            "rmse": squared**0.5,
            "rmse_interval": tuple(bound**0.5 for bound in _reach(held, terms, squared)),
            "mae": float(shares @ abs(errors)),
            "r2": r2,
            "r2_interval": r2_interval,
            "mean": mean,
            "baseline_rmse": variance**0.5,
            "baseline_mae": float(shares @ abs(deviations)),
            "beats_baseline": r2_interval is not None and r2_interval[0] > 0,
            "coverage": float(np.average(covered(held), weights=held.weights)) if has_bounds else None,
            "interval_width": float(np.median(held.scores[:, 2] - held.scores[:, 1])) if has_bounds else None,
        }

    @property
    def headline(self) -> Headline:
        low, high = self.rmse_interval
        shown, negligible = amount(self.rmse), _NEGLIGIBLE_RISE * self.rmse
        brief = f"the RMSE is {shown}, and that of answering the mean {amount(self.baseline_rmse)}"
        return Headline("RMSE", shown, brief, self.rmse, high, low, negligible, is_error=True)

    @property
    def tables(self) -> list[ShownTable]:
        rows: list[list[Any]] = [
            *([name, amount(v), None, "the metric you asked for"] for name, v in self.requested.items()),
            ["RMSE", amount(self.rmse), amount(self.baseline_rmse), "the root mean squared error"],
            ["MAE", amount(self.mae), amount(self.baseline_mae), "the mean absolute error"],
        ]
        if self.r2 is not None:
            rows.append(["R²", f"{self.r2:.3f}", "0.000", "the share of the variance that is explained"])
        if self.coverage is not None:
            rows.append(["coverage", f"{self.coverage:.3f}", None, f"rows inside their {self._intervals}"])
        return [ShownTable(FIGURES_HEADER, rows)]

    @property
    def _intervals(self) -> str:
        return f"{100 * self.level:g}% prediction intervals"

    @property
    def _is_undecided(self) -> bool:
        """A good R², whose interval is too wide to rule out the baseline."""
        return not self.beats_baseline and (self.r2 or 0) >= _PROMISING_R2

    def _findings(self) -> list[str]:
        mae, rmse = amount(self.mae), amount(self.rmse)
        errors = f"Its predictions are off by {mae} on average, and its RMSE is {rmse}"
        if self.r2 is None or not self.r2_interval:
            one_value = "These rows all have one value, so they cannot show what the model explains."
            return [one_value, f"{errors}."]
        low, high = self.r2_interval
        if self.is_small_file or self._is_undecided:
            conclusion = f"These {self.units} are too few to show whether the model is better than the mean."
        elif self.beats_baseline:
            conclusion = f"{self.the_model} is clearly better than always answering the mean."
        elif high < 0 and self.folds == 1:  # in folds, even the training mean is worse
            conclusion = "The model is worse than always answering the mean of these rows."
        else:
            conclusion = "This test cannot tell the model from always answering the mean."
        sentences = [
            conclusion,
            f"{errors}. Always answering these rows' mean, {amount(self.mean)}, would be off by "
            f"{amount(self.baseline_mae)}, with an RMSE of {amount(self.baseline_rmse)}.",
            f"Its R² is {self.r2:.3f} (95% interval {low:.3f} to {high:.3f}; the mean gets 0).",
        ]
        if self.coverage is not None and self.interval_width is not None:
            sentences.append(
                f"Its {self._intervals} hold {percent(self.coverage)} of the true values, and are typically "
                f"{amount(self.interval_width)} wide."
            )
        return sentences

    def _failings(self) -> list[str]:
        if self.is_small_file or self.r2 is None:
            return []
        found, held = [], self.predictions
        if self._is_undecided:
            found.append(
                f"There are too few {self.units} to show that the model is better than the baseline: the "
                f"interval of its R² reaches down to 0. Add {self.units}."
            )
        elif not self.beats_baseline:
            found.append(
                "The model is no better than the baseline of always answering the mean, as far as this test "
                "can tell. Check the target, and add rows or more telling columns."
            )
        if held is None:
            return found
        check, refit = "Check the target's unit", "fit again on rows like these"
        if self.method == LATER_ROWS:
            check, refit = "Expect the target to drift", "fit again often"
        # Few groups make the standard error itself uncertain.
        bar = BEYOND_CHANCE * critical_value(held.independent_units) / 1.96
        bias, noise = held.mean(held.predicted - held.y)
        negligible = max(_NEGLIGIBLE_BIAS * self.rmse, _NEGLIGIBLE_COVERAGE * self.baseline_rmse)
        if abs(bias) > max(bar * noise, negligible):
            found.append(
                f"The predictions are too {'high' if bias > 0 else 'low'} by {amount(abs(bias))} on average, "
                f"which is more than chance. {check}, and {refit}."
            )
        if self.coverage is not None:
            noise = max(held.mean(covered(held))[1], (self.level * (1 - self.level) / self.rows) ** 0.5)
            if self.level - self.coverage > max(bar * noise, _NEGLIGIBLE_COVERAGE):
                found.append(
                    f"The {self._intervals} hold only {percent(self.coverage)} of these rows, which is more "
                    f"than chance explains. Ask for a higher level, or {refit}."
                )
        by_row = np.bincount(held.rows, held.weights * (held.predicted - held.y) ** 2)
        worst = np.argsort(-by_row)[: math.ceil(_FEW_ROWS * self.rows)]
        if self.rows >= 3 * FEWEST_TO_ASSESS and by_row[worst].sum() > by_row.sum() / 2 > 0:
            found.append(
                f"{percent(by_row[worst].sum() / by_row.sum())} of the squared error comes from "
                f"{counted(len(worst), 'row')}, so the RMSE and R² are less sure than their intervals say. "
                "The MAE is the steadier figure. Check the most extreme rows for slips."
            )
        return found


def covered(held: Predictions) -> np.ndarray:
    """Whether each row lies inside its prediction interval."""
    return (held.scores[:, 1] <= held.y) & (held.y <= held.scores[:, 2])


def _reach(held: Predictions, terms: np.ndarray, value: float) -> tuple[float, float]:
    """The 95% interval of a positive figure, from the terms of its relative error."""
    factor = math.exp(min(held.margin(terms), 20))
    return value / factor, value * factor
