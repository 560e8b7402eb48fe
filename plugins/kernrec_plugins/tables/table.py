"""Read a file as a labelled table."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.errors import InputError, listed
from kernrec_core.terminal import counted
from kernrec_plugins.tables.layout import describe, frame_of, in_percent, remember
from kernrec_plugins.tables.options import ReadOptions, as_texts
from kernrec_plugins.tables.reading import screening
from kernrec_plugins.tables.reading import target as targets
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.groups import groups_of, times_of, warn_of_subjects
from kernrec_plugins.tables.reading.labels import (
    LabelSpec,
    label_positions,
    read_labels,
    warn_of_other_labels,
)
from kernrec_plugins.tables.reading.limits import check_shape
from kernrec_plugins.tables.reading.sheet import Names, Sheet
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import Column, Text
from kernrec_plugins.tables.sparse import sparse_features


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table as it was read.

    Attributes
    ----------
    X : DataFrame or sparse matrix
        The features, as float and category columns. A wide, mostly empty LIBSVM or ARFF file stays sparse.
    y : ndarray of str or of float
        Each row's class, as it was written, or its number. A multi-label table has `Y` instead.
    task : {"classification", "regression"}
        Which of the two `y` holds.
    Y : ndarray of shape (n_rows, n_labels), or None
        The 0/1 matrix of a multi-label table. `label_names` names its columns.
    target : str
        The name of the column to predict; empty if each label has a column.
    times : ndarray of float or of datetime64, or None
        Each row's time, from the column called `time`.
    groups : ndarray of str, or None
        Each row's group, from the column called `group`.
    notes, warnings : list of str
        Every guess, with the option that overrides it; and what looks like a mistake, which is also logged.
    suspect_columns : list of str
        The columns that a warning names as flattering a score.
    layout : dict
        The columns and their types, with which a model reads new files.
    """

    X: Any
    _y: np.ndarray | None
    target: str
    notes: list[str]
    warnings: list[str]
    layout: dict[str, Any]
    group: str | None = None
    groups: np.ndarray | None = None
    Y: np.ndarray | None = None
    label_names: list[str] = field(default_factory=list)
    time: str | None = None
    times: np.ndarray | None = None
    suspect_columns: list[str] = field(default_factory=list)

    @property
    def y(self) -> np.ndarray:
        """Each row's class or number."""
        if self._y is None:
            raise InputError(
                f"The table has several labels for each row ({listed(self.label_names)}), not one class. Run "
                "`kernrec multilabel` (in Python, use Table.Y), or choose one --target and --drop the others."
            )
        return self._y

    @property
    def task(self) -> str:
        """`regression` if the target was read as numbers, and else `classification`."""
        return "regression" if self._y is not None and self._y.dtype.kind == "f" else "classification"

    def summary(self) -> dict[str, Any]:
        """How the table was read, ready for JSON."""
        if is_dense := isinstance(self.X, pd.DataFrame):
            is_numeric = {name: dtype.kind == "f" for name, dtype in self.X.dtypes.items()}
        else:
            is_numeric = dict.fromkeys(self.layout["features"], True)
        facts: dict[str, Any] = {"rows": self.X.shape[0], "target": self.target}
        if self.task == "regression":
            facts |= {"mean": float(self.y.mean()), "range": [float(self.y.min()), float(self.y.max())]}
        elif self.Y is None:
            classes = Text.of(self.y)
            facts["classes"] = dict(zip(classes.values, classes.counts.tolist(), strict=True))
        else:
            facts["labels"] = dict(zip(self.label_names, self.Y.sum(axis=0).tolist(), strict=True))
        if self.groups is not None:
            facts |= {"group": self.group, "groups": len(set(self.groups))}
        facts |= {"time": self.time} if self.time else {}
        if text := [name for name, read in self.layout["features"].items() if read["kind"] == "text"]:
            facts["text"] = text
        return facts | {
            "numeric": [name for name, numeric in is_numeric.items() if numeric],
            "categorical": [name for name, numeric in is_numeric.items() if not (numeric or name in text)],
            "missing_cells": int(self.X.isna().to_numpy().sum()) if is_dense else 0,
        }

    def __repr__(self) -> str:
        shape = f"{counted(self.X.shape[0], 'row')}, {counted(self.X.shape[1], 'feature')}"
        target = f"target {self.target!r}" if self.Y is None else counted(len(self.label_names), "label")
        return "\n  ".join([f"Table({shape}, {target})", *self.notes, *self.warnings])


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    drop: Iterable[str] = (),
    *,
    group: str | None = None,
    time: str | None = None,
    labels: LabelSpec | None = None,
    content: bytes | None = None,
    **options: Any,
) -> Table:
    """Read delimited text, ARFF, xlsx, Parquet or LIBSVM, compressed or not.

    Parameters
    ----------
    path : str or path
    target : str, optional
        The column to predict, by name or by number from 1. Default: the last.
    drop : list of str
        Columns to leave out.
    group : str, optional
        The column that says which rows belong to one subject. It is never a feature.
    time : str, optional
        The column of dates or numbers that says which rows are later, or "rows" for their order in the file.
    labels : path, int, str or list of str, optional
        For a multi-label table, in place of `target`: a Mulan XML file, the number of label columns at the
        end, their names, the name of one column of lists such as `2,5`, or "auto".
    content : bytes, optional
        The file's bytes, if they are at hand; `path` then only names it.
    **options
        Overrides of the guesses, named as the command line's flags: `missing`, `decimal`, `header`...
        With `task="regression"` the target is read as numbers, and with `task="auto"` if it is continuous.

    Examples
    --------
    >>> table = read_table("trees.csv", content=b"height;kind\\n1,5;oak\\n2,5;elm\\n")
    >>> table.X["height"].tolist(), table.y.tolist()
    ([1.5, 2.5], ['oak', 'elm'])
    """
    chosen, drop = ReadOptions.of(options), as_texts(drop)
    target = None if target is None else str(target)
    if target is not None and labels is not None:
        raise InputError("Give --target for one class in each row, or --labels for several, but not both.")
    if (is_regression := chosen.task == "regression") and labels is not None:
        raise InputError("Give --task regression for one number in each row, or --labels, but not both.")
    if len(as_texts(group)) > 1:
        raise InputError(f"Give one column as the group, not {listed(as_texts(group))}.")

    def group_of(names: Names) -> set[int]:
        return names.find_all(as_texts(group), "--group")

    def candidates(names: Names) -> list[int]:
        if len(names) == 1:
            raise InputError(
                f"{names.file} has only one column, but a table needs features and a class. "
                "If its cells were not told apart, give --delimiter."
            )
        return targets.candidates(names, target, names.find_all(drop, "--drop") | group_of(names))

    def verbatim(names: Names) -> set[int]:
        named = as_texts(labels) if isinstance(labels, Sequence) else ()
        lists = {j for j in map(names.position, named) if j is not None}
        classes = () if is_regression else candidates(names)
        return {*classes, *_categorical(names, chosen), *group_of(names), *lists}

    source = TableFile.load(path, content, chosen.encoding)
    sheet = Sheet.open(source, chosen, verbatim)
    names = sheet.names
    unused = names.find_all(drop, "--drop") | group_of(names)
    found: dict[str, Any] = {}
    if labels is None and (target is not None or is_regression or not sheet.cells.labels):
        at = candidates(names)[0] if target is not None else targets.choose(sheet, unused)
        column, converter = targets.read(sheet, at, is_named=target is not None)
        target, outputs = names[at], [at]
    else:
        column, converter = None, None
        outputs = label_positions(sheet, "auto" if labels is None else labels, unused)
        found["Y"], found["label_names"], target = read_labels(sheet, outputs)
    for j in group_of(names):  # at most one
        found |= {"group": names[j], "groups": groups_of(sheet, j)}

    positions = sorted(set(range(len(names))) - {*unused, *outputs})
    X, layout, left_out = _features(sheet, positions, column, outputs[0])
    if time is not None:
        found["time"], found["times"] = times_of(sheet, str(time), X, layout, outputs)
    if chosen.guess and isinstance(column, Text):
        warn_of_other_labels(sheet, outputs[0], set(positions) - left_out.keys())
    if chosen.guess and group is None:
        warn_of_subjects(sheet, unused, {j for j, kind in left_out.items() if kind == "identifiers"})
    source.log_warnings()
    layout |= {"target": target, "group": found.get("group", "")}
    if converter:
        layout["target_type"] = vars(converter.types[at]) | {"percent": in_percent(sheet, at)}
        layout["decimal"] = layout["decimal"] or converter.decimal
    remember(X, layout)
    y = column.labels() if isinstance(column, Text) else column
    found["suspect_columns"] = source.suspects
    return Table(X, y, target, source.notes, source.warnings, layout, **found)


def read_frame(path: str | os.PathLike[str], *, content: bytes | None = None, **options: Any) -> pd.DataFrame:
    """Every row and column of a file, typed, with no target chosen."""
    chosen = ReadOptions.of(options)
    source = TableFile.load(path, content, chosen.encoding)
    sheet = Sheet.open(source, chosen, lambda names: _categorical(names, chosen))
    columns = _converter(sheet, range(len(sheet.names))).convert()
    source.log_warnings()
    return frame_of({sheet.names[j]: column for j, column in columns.items()})


def _categorical(names: Names, options: ReadOptions) -> set[int]:
    return names.find_all(options.categorical, "--categorical") | names.find_all(options.text, "--text")


def _features(
    sheet: Sheet, positions: list[int], y: Column | None, target: int
) -> tuple[Any, dict[str, Any], dict[int, str]]:
    """X, its layout, and why each column that it leaves out is no feature."""
    if not positions:
        raise InputError(f"{sheet.source.name} has no column left but the target. Take some out of --drop.")
    if (X := sparse_features(sheet, positions, y is None)) is not None:
        numbers = dict.fromkeys([sheet.names[j] for j in positions], vars(ColumnType("numeric")))
        return X, describe(sheet, {}, Converter(sheet), target) | {"features": numbers}, {}
    left_out = screening.plainly_unusable(sheet, positions)
    converter = _converter(sheet, [j for j in positions if j not in left_out])
    classes = y if isinstance(y, Text) else None
    columns = screening.features(sheet, converter.convert(), converter.types, classes, left_out)
    X = frame_of({sheet.names[j]: column for j, column in columns.items()})
    return X, describe(sheet, columns, converter, target), left_out


def _converter(sheet: Sheet, positions: Sequence[int]) -> Converter:
    check_shape(sheet.source.name, len(sheet), len(positions))
    kinds: dict[int, str] = {}
    for kind in ("numeric", "categorical", "text"):
        for j in sorted(sheet.named_by(kind)):
            if kinds.setdefault(j, kind) != kind:
                raise InputError(f"{sheet.names[j]!r} is in both --{kinds[j]} and --{kind}. Choose one.")
    converter = Converter(sheet)
    for j in positions:
        if j in kinds:
            converter.add(j, sheet.column(j), ColumnType(kinds[j]))
        else:
            converter.guess(j, sheet.column(j))
    return converter
