"""Predict a file's rows with a model, and assess the answers against the targets that the file has."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.frames import positions_among
from kernrec_core.errors import InputError, suggest
from kernrec_core.terminal import log
from kernrec_plugins.assessment import LEVEL, Answers, Assessment, Predictions, assessment_of
from kernrec_plugins.models import Model
from kernrec_plugins.preprocessing import FACTS, known_labels, ranges_of, warn_of_strange_values
from kernrec_plugins.reports import muted
from kernrec_plugins.tables import NewRows


@dataclass(frozen=True)
class Labelling:
    """A model's answers. `labelled` holds the positions of the rows that `assessment` is about.

    `scores` has each class's probability, or the predicted number and any bounds of its interval.
    """

    new: NewRows
    values: np.ndarray
    classes: list[str]
    scores: np.ndarray
    labels: list[Any]  # classes or numbers
    labelled: np.ndarray
    assessment: Assessment | None

    @property
    def shown_assessment(self) -> Assessment | None:
        """The assessment, unless it says nothing because none of the file's labels is a class."""
        held = self.assessment.predictions if self.assessment else None
        return None if held is None or held.unknown.all() else self.assessment

    def table(self, with_scores: bool, as_text: bool = True) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The output's header and rows. Numbers get more digits than probabilities, as they may be large."""
        digits = "{:.6g}" if self.classes else "{:.10g}"
        written: Callable[[float], Any] = digits.format if as_text else float
        name = self.new.target or "prediction"
        added = [f"p({label})" for label in self.classes] or ["lower", "upper"] if with_scores else []
        header = [*self.new.ids, f"predicted {name}" if name in (*self.new.ids, *added) else name, *added]
        columns = [*self.new.ids.values(), self.labels if self.classes else list(map(written, self.labels))]
        if added:
            columns += [list(map(written, column)) for column in self.scores.T[-len(added) :].tolist()]
        return header, list(zip(*columns, strict=True))


def label_rows(
    model: Model, new: NewRows, thresholds: Mapping[str, float], level: float | None = None, **given: Any
) -> Labelling:
    """Predict every row. `given` sets fields of the assessment.

    `thresholds` gives some classes the probability from which they are chosen. `level` asks for intervals.
    """
    classes = model.class_names
    least = _least_probabilities(thresholds, classes)
    values = model.columns.values(new.X)
    warn_of_strange_values(model.columns, values)
    scores = model.predictions(values)
    if level is not None or (model.intervals and new.y is not None):
        with muted() if level is None else nullcontext():
            scores = np.column_stack([scores, model.interval(values, scores, level or LEVEL)])
        given["level"] = level or LEVEL
    labels = scores[:, 0].tolist()
    if classes:
        # A class that reaches its threshold comes before those that have none, and one that misses it after.
        rank = (scores >= least).astype(int) - (scores < least)
        codes = np.where(rank == rank.max(axis=1, keepdims=True), scores, -1).argmax(axis=1)
        labels = [classes[code] for code in codes.tolist()]
    if new.y is None:
        return Labelling(new, values, classes, scores, labels, np.arange(0), None)
    rows = np.flatnonzero([label is not None for label in new.y] if classes else ~np.isnan(new.y))
    if _is_training_table(model.columns, values[rows][:, : len(model.columns.names)]):
        log.warning(
            "These seem to be the rows that the model was fitted on, so its figures here are too good. "
            "Quote those of `kernrec fit`, or give new rows."
        )
    truth = known_labels(new.y[rows].tolist(), classes) if classes else new.y[rows]
    answers = Answers(np.arange(len(rows)), classes, scores[rows], [labels[row] for row in rows])
    held = Predictions.gather(truth, [answers], None if new.groups is None else new.groups[rows])
    return Labelling(new, values, classes, scores, labels, rows, assessment_of(held, **given))


def _is_training_table(columns: Columns, values: np.ndarray) -> bool:
    """Whether every fact about every numeric column, the number of rows included, is as in training."""
    if columns.sparse or columns.ranges is None:
        return False
    varies = columns.ranges[FACTS.index("least")] < columns.ranges[FACTS.index("most")]
    known = columns.ranges[:, varies]
    if not varies.any() or known[FACTS.index("rows"), 0] != len(values):
        return False
    return np.allclose(ranges_of(values[:, varies]), known, rtol=1e-9, atol=0, equal_nan=True)


def _least_probabilities(thresholds: Mapping[str, float], classes: list[str]) -> np.ndarray:
    """Each class's threshold; NaN if it has none."""
    least = np.full(len(classes), np.nan)
    for label, code in zip(thresholds, positions_among(thresholds, classes), strict=True):
        if code < 0:
            raise InputError(f"The threshold names {label!r}, which is no class. {suggest(label, classes)}")
        least[code] = thresholds[label]
    return least
