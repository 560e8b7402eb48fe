"""The charts of an assessment."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kernrec_plugins.assessment.curves import Curve, Reliability
from kernrec_plugins.assessment.importance import Importance
from kernrec_plugins.reports import ACCENT, INK, MUTED, PALETTE, chart_label, name_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS, _MOST_DOTS = 400, 1000
_MOST_CLASSES_COUNTED, _MOST_CLASSES_NAMED = 36, 60
_CHANCE: dict[str, Any] = {"color": INK, "linestyle": (0, (3, 3)), "linewidth": 0.7}


def confusion(axes: "Axes", labels: Sequence[str], counts: np.ndarray) -> None:
    """Each cell is shaded by its share of the true class, so that a rare class shows as well as any."""
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm

    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shades = LinearSegmentedColormap.from_list("shades", ["white", ACCENT])
    axes.imshow(shares, cmap=shades, norm=PowerNorm(0.7, 0, 1), interpolation="none", aspect="auto")
    few = len(labels) <= 8
    if len(labels) <= _MOST_CLASSES_COUNTED:
        for row, column in np.argwhere(counts >= (0 if few else 1)):
            colour, size = "white" if shares[row, column] > 0.55 else INK, 10 if few else 7
            axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", c=colour, size=size)
    if len(labels) <= _MOST_CLASSES_NAMED:
        names = [chart_label(label, 20) for label in labels]
        crowded = max(map(len, names)) > max(2, 24 / len(names))
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axes.set_xticks(range(len(names)), names, **slant)
        axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted class", ylabel="true class")
    axes.spines[:].set_visible(True)


def ranking(left: "Axes", right: "Axes", curves: Mapping[int, Curve], named: Mapping[int, str]) -> None:
    """The classes in `named` come last, and are drawn in colour; the others are grey."""
    left.plot([0, 1], [0, 1], **_CHANCE)
    colours = dict(zip(named, PALETTE, strict=False))
    for code, curve in curves.items():
        at = _thinned(curve)
        line: dict[str, Any] = {"color": colours.get(code, MUTED), "linewidth": 1.6 if code in named else 0.6}
        left.plot(1 - curve.specificity[at], curve.sensitivity[at], **line)
        right.plot(curve.sensitivity[at], curve.precision[at], drawstyle="steps-pre", **line)
        if len(curves) == 1:
            right.axhline(curve.precision[-1], **_CHANCE)
    _unit_square(left, "ROC curve", "1 \N{MINUS SIGN} specificity", "sensitivity (recall)")
    _unit_square(right, "Precision and recall", "recall", "precision")
    labels = [chart_label(label, 20) for label in named.values()]
    left.legend(left.lines[-len(named) :], labels, loc="lower right")


def calibration(axes: "Axes", bins: Reliability, said: str, observed: str) -> None:
    axes.plot([0, 1], [0, 1], **_CHANCE)
    _shares(axes, bins)
    _unit_square(axes, "Calibration", chart_label(said, 40), observed)
    if (top := max(bins.said.max(), bins.high.max())) < 0.7:  # a rare class leaves the rest empty
        axes.set(xlim=(0, 1.1 * top), ylim=(-0.02 * top, 1.1 * top))


def by_threshold(axes: "Axes", curve: Curve, label: str) -> None:
    thresholds = np.unique(np.r_[np.linspace(0, 1, 201), curve.thresholds[_thinned(curve)[1:]]])
    for colour, name in zip(PALETTE, ("sensitivity", "specificity", "precision"), strict=False):
        axes.plot(thresholds, getattr(curve, name)[curve.at(thresholds)], color=colour, label=name)
    _unit_square(axes, "", chart_label(f"threshold on the probability of {label}"), "")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


def importance(axes: "Axes", found: Importance, shown: int) -> None:
    drop, margin, rows = found.drop[:shown], found.margin[:shown], np.arange(shown)
    axes.barh(rows, drop, color=np.where(drop > margin, ACCENT, MUTED), height=0.68)
    axes.hlines(rows, drop - margin, drop + margin, color=INK, linewidth=0.9)
    axes.axvline(0, color=INK, linewidth=0.7)
    name_rows(axes, found.names[:shown])
    axes.set_xlabel(f"fall in {found.score} when the column is shuffled")
    axes.grid(axis="x")


def errors(left: "Axes", right: "Axes", y: np.ndarray, predicted: np.ndarray) -> None:
    """Of many rows, every so many in order of their error, so that the worst is always among them."""
    rows = np.argsort(-abs(y - predicted), kind="stable")[:: len(y) // _MOST_DOTS + 1]
    left.axline((y.mean(), y.mean()), slope=1, **_CHANCE)
    left.set(title="Predicted against true", xlabel="true value", ylabel="predicted value")
    right.axhline(0, **_CHANCE)
    right.set(title="Residuals", xlabel="predicted value", ylabel="true \N{MINUS SIGN} predicted")
    for axes, across, up in (left, y, predicted), (right, predicted, y - predicted):
        axes.plot(across[rows], up[rows], "o", color=ACCENT, markersize=3, markeredgewidth=0, alpha=0.5)
        axes.locator_params(nbins=5)
        axes.grid()


def coverage(axes: "Axes", bins: Reliability, level: float) -> None:
    axes.axhline(level, **_CHANCE)
    _shares(axes, bins)
    axes.set(title="Interval coverage", xlabel="predicted value", ylabel="share inside their interval")
    axes.set_ylim(max(min(bins.low.min(), level) - 0.2, 0), 1.02)
    axes.grid()


def _shares(axes: "Axes", bins: Reliability) -> None:
    axes.vlines(bins.said, bins.low, bins.high, color=MUTED, linewidth=1.5)
    axes.plot(bins.said, bins.observed, "o-", color=ACCENT, markersize=4, linewidth=1)


def _thinned(curve: Curve) -> np.ndarray:
    """Positions evenly spaced along the ROC curve, which keep a page small."""
    length = curve.sensitivity + 1 - curve.specificity
    return np.unique(np.searchsorted(length, np.linspace(0, length[-1], _MOST_POINTS)))


def _unit_square(axes: "Axes", title: str, x: str, y: str) -> None:
    axes.set(title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid()
