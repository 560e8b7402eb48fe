"""Read a file as a labelled table."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.errors import InputError
from kernrec_core.terminal import counted
from kernrec_plugins.tables.layout import describe, frame_of, remember
from kernrec_plugins.tables.options import ReadOptions, as_texts
from kernrec_plugins.tables.reading import screening
from kernrec_plugins.tables.reading import target as targets
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.names import Names
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.text import Text, missing_rows


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table as it was read.

    Attributes
    ----------
    X : DataFrame
        The features, as float and category columns.
    y : ndarray of str
        Each row's class, as it was written.
    target : str
        The name of the column of classes.
    notes, warnings : list of str
        Every guess, with the option that overrides it; and what looks like a mistake, which is also logged.
    layout : dict
        The columns and their types, with which a model reads new files.
    """

    X: pd.DataFrame
    y: np.ndarray
    target: str
    notes: list[str]
    warnings: list[str]
    layout: dict[str, Any]

    def summary(self) -> dict[str, Any]:
        """How the table was read, ready for JSON."""
        labels = Text.of(self.y)
        is_numeric = {name: dtype.kind == "f" for name, dtype in self.X.dtypes.items()}
        return {
            "rows": len(self.y),
            "target": self.target,
            "classes": dict(zip(labels.values, labels.counts.tolist(), strict=True)),
            "numeric": [name for name, numeric in is_numeric.items() if numeric],
            "categorical": [name for name, numeric in is_numeric.items() if not numeric],
            "missing_cells": int(self.X.isna().to_numpy().sum()),
        }

    def __repr__(self) -> str:
        shape = f"{counted(len(self.y), 'row')}, {counted(self.X.shape[1], 'feature')}"
        return "\n  ".join([f"Table({shape}, target {self.target!r})", *self.notes, *self.warnings])


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    drop: Iterable[str] = (),
    *,
    content: bytes | None = None,
    **options: Any,
) -> Table:
    """Read delimited text, ARFF, xlsx, Parquet or LIBSVM, compressed or not.

    Parameters
    ----------
    path : str or path
    target : str, optional
        The column of classes, by name or by number from 1. Default: the last.
    drop : list of str
        Columns to leave out.
    content : bytes, optional
        The file's bytes, if they are at hand; `path` then only names it.
    **options
        Overrides of the guesses, named as the command line's flags: `missing`, `decimal`, `header`...

    Examples
    --------
    >>> table = read_table("trees.csv", content=b"height;kind\\n1,5;oak\\n2,5;elm\\n")
    >>> table.X["height"].tolist(), table.y.tolist()
    ([1.5, 2.5], ['oak', 'elm'])
    """
    chosen, drop = ReadOptions.of(options), as_texts(drop)
    target = None if target is None else str(target)

    def candidates(names: Names) -> list[int]:
        if len(names) == 1:
            raise InputError(
                f"{names.file} has only one column, but a table needs features and a class. "
                "If its cells were not told apart, give --delimiter."
            )
        return targets.candidates(names, target, names.find_all(drop, "--drop"))

    source = Source.load(path, content, chosen.encoding)
    sheet = Sheet.open(source, chosen, lambda names: {*candidates(names), *_categorical(names, chosen)})
    at = targets.choose(sheet, candidates(sheet.names))
    if target is None:
        source.notes.append(f"The target is the last column, {sheet.names[at]!r} (--target).")
    labels = _labelled_rows(sheet, at)
    targets.check_classes(sheet, at, labels, is_named=target is not None)

    unused = {at} | sheet.names.find_all(drop, "--drop")
    positions = [j for j in range(len(sheet.names)) if j not in unused]
    left_out = screening.plain_identifiers(sheet, positions) if chosen.guess else {}
    converter = _converter(sheet, [j for j in positions if j not in left_out])
    columns = converter.convert()
    if chosen.guess:
        columns = screening.features(sheet, columns, converter.types, labels, left_out)
    if not columns:
        raise InputError(f"{source.name} has no column left but the target. Take some out of --drop.")
    X = frame_of({sheet.names[j]: column for j, column in columns.items()})
    for warning in source.warnings:
        logging.getLogger("kernrec").warning("%s", warning)
    layout = describe(sheet, columns, converter, at)
    remember(X, layout)
    return Table(X, labels.labels(), sheet.names[at], source.notes, source.warnings, layout)


def read_frame(path: str | os.PathLike[str], *, content: bytes | None = None, **options: Any) -> pd.DataFrame:
    """Every row and column of a file, typed, with no target chosen."""
    chosen = ReadOptions.of(options)
    source = Source.load(path, content, chosen.encoding)
    sheet = Sheet.open(source, chosen, lambda names: _categorical(names, chosen))
    columns = _converter(sheet, range(len(sheet.names))).convert()
    for warning in source.warnings:
        logging.getLogger("kernrec").warning("%s", warning)
    return frame_of({sheet.names[j]: column for j, column in columns.items()})


def _categorical(names: Names, options: ReadOptions) -> set[int]:
    return names.find_all(options.categorical, "--categorical")


def _labelled_rows(sheet: Sheet, at: int) -> Text:
    """Leave out the rows that have no class, and return the classes of the others."""
    labels = targets.labels_of(sheet, at)
    if (missing := missing_rows(labels)).any() and not missing.all():
        sheet.source.notes.append(
            f"Left out {counted(int(missing.sum()), 'row')} with no target, "
            f"first on {sheet.place(int(missing.argmax()))}."
        )
        sheet.rows = np.flatnonzero(~missing)
        return labels[sheet.rows]
    return labels


def _converter(sheet: Sheet, positions: Iterable[int]) -> Converter:
    numeric = sheet.names.find_all(sheet.options.numeric, "--numeric")
    categorical = _categorical(sheet.names, sheet.options)
    if both := numeric & categorical:
        raise InputError(f"{sheet.names[min(both)]!r} is in both --numeric and --categorical. Choose one.")
    converter = Converter(sheet)
    for j in positions:
        if j in numeric or j in categorical:
            converter.add(j, sheet.column(j), ColumnType("numeric" if j in numeric else "categorical"))
        else:
            converter.guess(j, sheet.column(j))
    return converter
