"""`Assessment`: the figures that say how good a classifier is."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from kernrec_plugins.assessment import wording
from kernrec_plugins.assessment.auc import auc_of, critical_value, interval
from kernrec_plugins.assessment.predictions import Answers, Predictions


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """How a classifier did on rows that had no part in making it. A notebook shows it as a table.

    Attributes
    ----------
    method : {"nested cross-validation", "held-out rows", "labelled rows"}
    rows, folds : int
        How many rows were tested, and by how many models.
    repeats : float
        How often each of those rows was tested, on average. A row counts once in every figure.
    groups : int or None
        How many groups those rows form, if rows were kept together.
    auc : float or None
        Each class against the rest, weighted by class size. None if the rows are all of one class.
    auc_interval : (float, float) or None
        Its 95% interval.
    accuracy, baseline_accuracy : float
        The share of rows labelled right, and the share of the commonest class.
    beats_baseline : bool
        Whether the first exceeds the second by more than the noise of the test.
    balanced_accuracy : float
        The mean of `recall`.
    log_loss : float or None
        Over the rows whose class the model knew. None if it gives no probabilities.
    recall : dict
        For each class with rows, the share of them that was found.
    classes : list
    confusion : ndarray of shape (classes, classes)
        Counts of rows, with true classes down the side and predicted ones along the top.
    requested : dict
        The metric that `scoring` named, if it is none of the above.
    caveats : list of str
        Why the figures may not hold for new subjects.
    notes : list of str
        Where the method had to give way.
    """

    method: str
    rows: int
    folds: int
    groups: int | None
    auc: float | None
    auc_interval: tuple[float, float] | None
    accuracy: float
    baseline_accuracy: float
    beats_baseline: bool
    balanced_accuracy: float
    log_loss: float | None
    recall: dict[Any, float]
    classes: list[Any]
    confusion: np.ndarray
    requested: dict[str, float] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The rows behind the figures, for curves. A model file does not keep them.
    predictions: Predictions | None = None
    repeats: float = 1.0

    @classmethod
    def of(
        cls, y: Any, probabilities: np.ndarray, classes: Any, predicted: Any = None, groups: Any = None
    ) -> "Assessment":
        """Assess one model's answers for labelled rows. A label that is not in `classes` counts as missed."""
        answers = Answers(np.arange(len(probabilities)), classes, probabilities, predicted)
        return cls.measure(Predictions.gather(y, [answers], groups), wording.LABELLED_ROWS)

    @classmethod
    def measure(
        cls, held: Predictions, method: str, caveats: Sequence[str] = (), notes: Sequence[str] = ()
    ) -> "Assessment":
        """Work the figures out from the rows."""
        present, shares = np.flatnonzero(held.class_weights), held.weights / held.weights.sum()
        recall = held.confusion(weighted=True).diagonal()[present] / held.class_weights[present]
        auc = auc_of(held) if len(present) > 1 else None
        right, commonest = held.predicted == held.y, held.y == held.class_weights.argmax()
        gains = right.astype(float) - commonest
        noise = held.variance(shares * (gains - shares @ gains)) ** 0.5
        rows, groups = len(np.unique(held.rows)), int(held.groups.max()) + 1
        unknown = [held.classes[code] for code in np.unique(held.y[held.unknown])]
        return cls(
            method=method,
            rows=rows,
            folds=int(held.folds.max()) + 1,
            groups=groups if groups < rows else None,
            auc=auc.value if auc else None,
            auc_interval=interval(held, auc) if auc else None,
            accuracy=float(np.average(right, weights=held.weights)),
            baseline_accuracy=float(np.average(commonest, weights=held.weights)),
            beats_baseline=bool(shares @ gains > critical_value(held.independent_units) * noise),
            balanced_accuracy=float(recall.mean()),
            log_loss=_log_loss(held),
            recall={held.classes[code]: share for code, share in zip(present, recall.tolist(), strict=True)},
            classes=held.classes,
            confusion=held.confusion(),
            caveats=list(caveats),
            notes=[*notes, *wording.unknown_classes(unknown, len(set(held.rows[held.unknown])), method)],
            predictions=held,
            repeats=len(held.y) / rows,
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Assessment":
        """The assessment whose `json` this is. Its labels are text."""
        given = {key.name: stored[key.name] for key in fields(cls) if key.name in stored}
        bounds = given["auc_interval"] and tuple(given["auc_interval"])
        given.update(confusion=np.array(given["confusion"]), auc_interval=bounds)
        return cls(**given)

    def json(self) -> dict[str, Any]:
        """The `assessment` object of the commands' `--json`."""
        return {key.name: getattr(self, key.name) for key in fields(self) if key.name != "predictions"} | {
            "auc_interval": self.auc_interval and list(self.auc_interval),
            "recall": {str(label): share for label, share in self.recall.items()},
            "classes": [str(label) for label in self.classes],
            "confusion": self.confusion.tolist(),
            "verdict": self.verdict,
        }

    @property
    def verdict(self) -> str:
        """The result in a few plain sentences."""
        return " ".join(wording.verdict(self))

    @property
    def warnings(self) -> list[str]:
        """Where the model fails, each with what to try."""
        return wording.warnings(self)

    def warn(self) -> None:
        """Log the warnings."""
        for warning in self.warnings:
            logging.getLogger("kernrec").warning("%s", warning)

    def __repr__(self) -> str:
        return "\n  ".join([f"Assessment({self.method})", *wording.verdict(self), *self.notes])

    def _repr_html_(self) -> str:
        from kernrec_plugins.assessment.view import notebook_view

        return notebook_view(self)


def _log_loss(held: Predictions) -> float | None:
    if not held.are_probabilities or held.unknown.all():
        return None
    given = held.scores[np.arange(len(held.y)), held.y].clip(np.finfo(float).eps, 1)
    return float(np.average(0.0 - np.log(given), weights=held.weights * ~held.unknown))
