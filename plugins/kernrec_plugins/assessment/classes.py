"""The assessment of a classifier: its figures, beside always answering the commonest class, and its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

import numpy as np

from kernrec_core.errors import listed
from kernrec_core.terminal import ShownTable, counted
from kernrec_plugins.assessment.auc import auc_of, interval
from kernrec_plugins.assessment.curves import Curve
from kernrec_plugins.assessment.predictions import Predictions, critical_value
from kernrec_plugins.assessment.result import (
    BEYOND_CHANCE,
    FEWEST_TO_ASSESS,
    FIGURES_HEADER,
    LABELLED_ROWS,
    Assessment,
    Headline,
    percent,
)

_MOST_NAMED, _MOST_IN_MATRIX, _MOST_LISTED = 5, 6, 12  # classes
_PROMISING_AUC, _NEGLIGIBLE_AUC = 0.8, 0.02
_HARDLY_FOUND = 0.1  # a recall below this is as good as none
_LEAST_GAIN = 0.1  # of a threshold worth trying: its recall less its share of false alarms
# Probabilities that miss a share by less than this, or by less than this part of it, are good enough.
_NEGLIGIBLE_SHARE, _NEGLIGIBLE_PART = 0.02, 0.25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassAssessment(Assessment):
    """How a classifier did on rows that had no part in making it.

    Attributes
    ----------
    auc : float or None
        Each class against the rest, weighted by class size. None if the rows are all of one class.
    auc_interval : (float, float) or None
        Its 95% interval.
    accuracy, baseline_accuracy : float
        The share of rows labelled right, and the share of the commonest class.
    balanced_accuracy : float
        The mean of `recall`.
    log_loss : float or None
        Over the rows whose class the model knew. None if it gives no probabilities.
    recall : dict
        For each class with rows, the share of them that was found.
    precision : dict
        For each class that was predicted, the share of those predictions that were right.
    mean_probability : dict
        For each class, the share of the rows that the probabilities expect it to have.
    classes : list
    positive : class or None
        The class that the verdict and the report's curves speak of, if one was chosen.
    confusion : ndarray of shape (classes, classes)
        Counts of rows, with true classes down the side and predicted ones along the top.
    """

    _headline_keys = "auc", "auc_interval"

    auc: float | None
    auc_interval: tuple[float, float] | None
    accuracy: float
    baseline_accuracy: float
    balanced_accuracy: float
    log_loss: float | None
    recall: dict[Any, float]
    precision: dict[Any, float] = field(default_factory=dict)
    mean_probability: dict[Any, float] = field(default_factory=dict)
    classes: list[Any]
    positive: Any = None
    confusion: np.ndarray

    @classmethod
    def _figures(cls, held: Predictions, method: str) -> dict[str, Any]:
        def by_class(counts: np.ndarray, totals: np.ndarray) -> dict[Any, float]:
            return {held.classes[code]: float(counts[code] / totals[code]) for code in np.flatnonzero(totals)}

        cells = held.confusion(weighted=True)
        recall = by_class(cells.diagonal(), held.class_weights)
        auc = auc_of(held) if len(recall) > 1 else None
        right, commonest = held.predicted == held.y, held.y == held.class_weights.argmax()
        gain, noise = held.mean(right.astype(float) - commonest)
        expected = (held.shares @ held.scores).tolist() if held.are_probabilities else []
        return {
            "auc": auc.value if auc else None,
            "auc_interval": interval(held, auc) if auc else None,
            "accuracy": float(np.average(right, weights=held.weights)),
            "baseline_accuracy": float(np.average(commonest, weights=held.weights)),
            "beats_baseline": gain > critical_value(held.independent_units) * noise,
            "balanced_accuracy": float(np.mean(list(recall.values()))),
            "log_loss": _log_loss(held),
            "recall": recall,
            "precision": by_class(cells.diagonal(), cells.sum(axis=0)),
            "mean_probability": dict(zip(held.classes, expected, strict=False)),
            "classes": held.classes,
            "confusion": held.confusion(),
            "notes": _unknown_classes(held, method),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return super().from_json({**stored, "confusion": np.array(stored["confusion"])})

    def json(self) -> dict[str, Any]:
        found = super().json()
        for key in ("recall", "precision", "mean_probability"):
            found[key] = {str(label): share for label, share in found[key].items()}
        return found | {
            "classes": [str(label) for label in self.classes],
            "positive": None if self.positive is None else str(self.positive),
            "confusion": self.confusion.tolist(),
        }

    @property
    def headline(self) -> Headline | None:
        if self.auc is None or not self.auc_interval:
            return None
        brief = (
            f"the AUC is {self.auc:.3f}, the accuracy is {percent(self.accuracy)}, and the model finds "
            f"{self._found([self._weakest])} of {_quoted(self._weakest)}"
        )
        return Headline("AUC", f"{self.auc:.3f}", brief, self.auc, *self.auc_interval, _NEGLIGIBLE_AUC)

    @property
    def is_small_file(self) -> bool:
        others = self.rows - self.confusion.sum(axis=1).max()
        return self.method == LABELLED_ROWS and others < FEWEST_TO_ASSESS

    @property
    def class_shares(self) -> np.ndarray:
        """Each class's share of the tested rows."""
        sizes = self.predictions.class_weights if self.predictions else self.confusion.sum(axis=1)
        return sizes / sizes.sum()

    @property
    def tables(self) -> list[ShownTable]:
        """The baseline ignores the columns: it answers the commonest class, with the classes' shares."""
        shares = self.class_shares[self.class_shares > 0]
        one_class, entropy = 1 / len(shares), 0.0 - shares @ np.log(shares)
        rows: list[list[Any]] = [
            *([name, value, None, "the metric you asked for"] for name, value in self.requested.items()),
            ["AUC", self.auc, 0.5, "how often a row of a class outranks one of another"],
            ["accuracy", self.accuracy, self.baseline_accuracy, "the share of rows labelled correctly"],
            ["balanced accuracy", self.balanced_accuracy, one_class, "the mean of the classes' recalls"],
            ["log loss", self.log_loss, entropy, "error of the probabilities; 0 is best"],
        ]
        return [ShownTable(FIGURES_HEADER, [row for row in rows if row[1] is not None]), self._class_table()]

    def _class_table(self) -> ShownTable:
        """The confusion matrix with each class's recall. Of many classes, the weakest and their mistakes."""
        codes = {label: code for code, label in enumerate(self.classes)}
        counts = {label: self.confusion[codes[label]].tolist() for label in self.recall}
        if len(codes) <= _MOST_IN_MATRIX:
            rows = [[str(label), sum(row), self.recall[label], *row] for label, row in counts.items()]
            return ShownTable(["true class", "rows", "recall", *(f"called {label}" for label in codes)], rows)
        rows = []
        for label in sorted(counts, key=lambda label: self.recall[label])[:_MOST_LISTED]:
            wrong = [0 if code == codes[label] else count for code, count in enumerate(counts[label])]
            mistake = f"{self.classes[np.argmax(wrong)]} ({max(wrong):,})" if any(wrong) else None
            rows.append([str(label), sum(counts[label]), self.recall[label], mistake])
        title = f"The {len(rows)} weakest of {len(counts)} classes" if len(rows) < len(counts) else None
        return ShownTable(["true class", "rows", "recall", "most often mistaken for"], rows, title)

    def _findings(self) -> list[str]:
        sentences = [
            self._conclusion(),
            f"It labels {percent(self.accuracy)} of rows correctly; always answering "
            f"{self._commonest} would get {percent(self.baseline_accuracy)}.",
        ]
        if auc := self.headline:
            span = f"{auc.worst:.3f} to {auc.best:.3f}"
            sentences.append(f"Its AUC is {auc.shown} (95% interval {span}; chance is 0.5).")
        if (label := self.positive) is not None:
            recall, precision = (
                percent(shares[label]) if label in shares else "undefined"
                for shares in (self.recall, self.precision)
            )
            sentences.append(
                f"For the positive class {_quoted(label)}, its recall is {recall} ({self._found([label])}) "
                f"and its precision {precision}."
            )
        elif len(self.recall) > 1 and self.recall[weakest := self._weakest] < 1:
            sentences.append(f"It does worst on {_quoted(weakest)}, finding {self._found([weakest])}.")
        return sentences

    def _failings(self) -> list[str]:
        found, is_testable = [], self.auc is not None and not self.is_small_file
        if is_testable and self._is_undecided:
            found.append(
                f"There are too few {self.units} to show that the model is better than the baseline: its "
                f"AUC's interval reaches down to chance. Add {self.units}, above all of the rarer classes."
            )
        elif is_testable and self._is_chance:
            found.append(
                "The model is no better than the baseline, as far as this test can tell: its AUC's interval "
                "reaches down to chance. Check the target, and add rows or more telling columns."
            )
        elif is_testable and not self.beats_baseline:
            found.append(
                "The model's accuracy is no better than the baseline of always answering "
                f"{self._commonest}{self._within_noise}. Judge it by each class's recall, or "
                "use its probabilities to rank rows (predict --probabilities)."
            )
        # One row proves nothing, and a class that the model never saw has its own note.
        held, sizes = self.predictions, self.confusion.sum(axis=1)
        if held is not None:
            sizes = sizes * ~np.isin(np.arange(len(sizes)), held.y[held.unknown])
        recalls = {label: self.recall.get(label, 1) for label in compress(self.classes, sizes > 1)}
        never = [label for label, recall in recalls.items() if recall == 0]
        hardly = [label for label, recall in recalls.items() if 0 < recall < _HARDLY_FOUND]
        for how, labels in (("never", never), ("hardly ever", hardly)):
            if labels:
                remedy = self._remedy(labels)
                found.append(f"The model {how} finds {_named(labels)}: {self._found(labels)}. {remedy}")
        return found + self._miscalibration()

    def _conclusion(self) -> str:
        if self.auc is None:
            return (
                "These rows are all of one class, so they cannot show whether the model tells classes apart."
            )
        if self._is_undecided or (self.is_small_file and (self._is_chance or not self.beats_baseline)):
            return f"These {self.units} are too few to show whether the model is better than guessing."
        if self._is_chance:
            return "This test cannot tell the model from guessing."
        if not self.beats_baseline:
            return (
                "The model ranks rows better than chance, but its accuracy is no better than the baseline's"
                f"{self._within_noise}."
            )
        good = f"{self.the_model} is clearly better than guessing"
        missed = [label for label, recall in self.recall.items() if recall == 0]
        return f"{good}, but never finds {_named(missed)}." if missed else f"{good}."

    def _remedy(self, labels: Sequence[Any]) -> str:
        """A threshold is advised only if it picks out the class on the tested rows."""
        code = max(map(self.classes.index, labels), key=lambda code: self.class_shares[code])
        label, held = self.classes[code], self.predictions
        if len(self.recall) == 1 or held is None:
            return "Check that these rows resemble those that it was fitted on."
        if not held.are_probabilities:
            return "To find more, at the cost of false alarms, weigh the classes equally."
        curve = Curve.of(held, code)
        # At a class's share, its misses and false alarms weigh the same. The model may expect another share.
        for share in (self.class_shares[code], self.mean_probability[label]):
            (at,) = curve.at(np.array([threshold := float(f"{share:.2g}")]))
            found, alarms = curve.sensitivity[at], 1 - curve.specificity[at]
            noise = (alarms * (1 - alarms) / self.confusion[code].sum()) ** 0.5
            if found - alarms > max(_LEAST_GAIN, 1.64 * noise):
                flag = f"{label}={threshold:g}"
                return (
                    "To find more, weigh the classes equally (fit --class-weight balanced) or lower the "
                    f"threshold: predict --threshold {repr(flag) if ' ' in flag else flag} finds "
                    f"{percent(found)} of them, and calls {percent(alarms)} of the other rows so too."
                )
        return "Its probabilities hardly single them out either, so add such rows, or more telling columns."

    def _miscalibration(self) -> list[str]:
        """Where a file's labels belie the probabilities: in a class's share, or in the share of mistakes."""
        held, claim = self.predictions, self.claim
        if held is None or self.method != LABELLED_ROWS or self.rows < 2 * FEWEST_TO_ASSESS:
            return []
        if isinstance(claim, ClassAssessment) and claim.mean_probability:
            expected = (claim.mean_probability[label] for label in claim.classes)
            # Class weights shift the probabilities on purpose.
            if any(map(_differ, expected, claim.class_shares)):
                return []

        def is_off(said: np.ndarray, came_true: np.ndarray) -> bool:
            gap, noise = held.mean(came_true - said)
            noise = max(noise, (held.shares**2 @ (said * (1 - said))) ** 0.5)  # as the probabilities have it
            return abs(gap) > BEYOND_CHANCE * noise and _differ(held.shares @ said, held.shares @ came_true)

        remedy = "Do not read them as risks for such rows; fit again on rows like these."
        for code in np.argsort(self.class_shares, kind="stable"):
            if is_off(held.scores[:, code], held.y == code) and held.scores[:, code].any():
                label = self.classes[code]
                return [
                    f"The probabilities are off: {percent(self.class_shares[code])} of these rows are "
                    f"{_quoted(label)}, where the model expects {percent(self.mean_probability[label])}. "
                    + remedy
                ]
        p_wrong, wrong = 1 - held.scores.max(axis=1), held.scores.argmax(axis=1) != held.y
        if is_off(p_wrong, wrong) and held.shares @ (wrong - p_wrong) > 0:
            return [
                "The probabilities are too sure: the likeliest class is wrong in "
                f"{percent(held.shares @ wrong)} of these rows, where the model expects "
                f"{percent(held.shares @ p_wrong)}. {remedy}"
            ]
        return []

    @property
    def _is_chance(self) -> bool:
        return self.auc_interval is not None and self.auc_interval[0] <= 0.5

    @property
    def _is_undecided(self) -> bool:
        """A high AUC, whose interval is too wide to rule out chance."""
        return self._is_chance and (self.auc or 0) >= _PROMISING_AUC

    @property
    def _within_noise(self) -> str:
        return ", within the noise" if self.accuracy > self.baseline_accuracy else ""

    @property
    def _commonest(self) -> str:
        """The baseline's answer, in quotes."""
        return _quoted(self.classes[self.class_shares.argmax()])

    @property
    def _weakest(self) -> Any:
        """The class of lowest recall; among equals, the one with the most rows."""
        sizes = dict(zip(self.classes, self.confusion.sum(axis=1), strict=True))
        return min(self.recall, key=lambda label: (self.recall[label], -sizes[label]))

    def _found(self, labels: Sequence[Any]) -> str:
        codes = [self.classes.index(label) for label in labels]
        return f"{self.confusion[codes, codes].sum():,} of {counted(int(self.confusion[codes].sum()), 'row')}"


def _quoted(label: Any) -> str:
    return repr(str(label))


def _named(labels: list[Any]) -> str:
    """Such as "the class 'ill'"."""
    return f"the {'class' if len(labels) == 1 else 'classes'} {listed(list(map(str, labels)), _MOST_NAMED)}"


def _differ(expected: float, found: float) -> bool:
    smallest = min(expected, found, 1 - expected, 1 - found)
    return bool(abs(expected - found) > max(_NEGLIGIBLE_SHARE, _NEGLIGIBLE_PART * smallest))


def _unknown_classes(held: Predictions, method: str) -> list[str]:
    """A note on rows whose class their model had not seen, if there are any."""
    if not held.unknown.any():
        return []
    named = _named([held.classes[code] for code in np.unique(held.y[held.unknown])])
    rows = counted(len(set(held.rows[held.unknown])), "missed row")
    missed = f"which counts as {rows} and is left out of the log loss"
    if method == LABELLED_ROWS:
        return [f"The model was fitted without {named}, {missed}."]
    return [f"Testing {named} left no row to learn it from, {missed}. Add rows, or merge rare classes."]


def _log_loss(held: Predictions) -> float | None:
    if not held.are_probabilities or held.unknown.all():
        return None
    given = held.scores[np.arange(len(held.y)), held.y].clip(np.finfo(float).eps, 1)
    return float(np.average(0.0 - np.log(given), weights=held.weights * ~held.unknown))
