"""Label a file's rows with a model, and judge the labels against those that the file has."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.frames import positions_among
from kernrec_core.errors import InputError, suggest
from kernrec_plugins.assessment import Assessment
from kernrec_plugins.models import Model
from kernrec_plugins.preprocessing import FACTS, known_labels, ranges_of, warn_of_strange_values
from kernrec_plugins.tables import NewRows


@dataclass(frozen=True)
class Labelling:
    """A model's answers. `labelled` holds the positions of the rows that `assessment` is about."""

    new: NewRows
    values: np.ndarray
    classes: list[str]
    probabilities: np.ndarray
    labels: list[str]
    labelled: np.ndarray
    assessment: Assessment | None

    @property
    def is_judged(self) -> bool:
        """Whether the assessment says anything: not if none of the file's labels is a class."""
        return self.assessment is not None and not self.assessment.recall.keys().isdisjoint(self.classes)

    def table(
        self, with_probabilities: bool, written: Callable[[float], Any] = "{:.6g}".format
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The output's header and rows."""
        name = self.new.target or "prediction"
        header = [*self.new.ids, f"predicted {name}" if name in self.new.ids else name]
        columns = [*self.new.ids.values(), self.labels]
        if with_probabilities:
            header += [f"p({label})" for label in self.classes]
            columns += [list(map(written, column)) for column in self.probabilities.T.tolist()]
        return header, list(zip(*columns, strict=True))


def label_rows(model: Model, new: NewRows, thresholds: Mapping[str, float]) -> Labelling:
    """Predict every row. `thresholds` gives some classes the probability from which they are chosen."""
    classes = [str(label) for label in model.classes.tolist()]
    least = _least_probabilities(thresholds, classes)
    values = model.columns.values(new.X)
    warn_of_strange_values(model.columns, values)
    probabilities = model.predictions(values)
    # A class that reaches its threshold comes before those that have none, and one that misses it after.
    rank = (probabilities >= least).astype(int) - (probabilities < least)
    codes = np.where(rank == rank.max(axis=1, keepdims=True), probabilities, -1).argmax(axis=1)
    labels = [classes[code] for code in codes.tolist()]
    if new.y is None:
        return Labelling(new, values, classes, probabilities, labels, np.arange(0), None)
    rows = np.flatnonzero([label is not None for label in new.y])
    if _is_training_table(model.columns, values[rows]):
        logging.getLogger("kernrec").warning(
            "These seem to be the rows that the model was fitted on, so its figures here are too good. "
            "Quote those of `kernrec fit`, or give new rows."
        )
    truth, groups = (
        known_labels(new.y[rows].tolist(), classes),
        None if new.groups is None else new.groups[rows],
    )
    assessment = Assessment.of(truth, probabilities[rows], classes, [labels[row] for row in rows], groups)
    return Labelling(new, values, classes, probabilities, labels, rows, assessment)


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
