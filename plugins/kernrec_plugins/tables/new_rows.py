"""Read a new file with the columns and types of a training table."""

import logging
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.errors import InputError, suggest
from kernrec_core.terminal import counted
from kernrec_plugins.tables.layout import LAYOUT_VERSION, Layout, frame_of
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.dates import is_date
from kernrec_plugins.tables.reading.names import Names, listed
from kernrec_plugins.tables.reading.numbers import number
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.target import labels_of
from kernrec_plugins.tables.reading.text import NULLS, Column, Text, folded

_ROWS_TO_EXPECT_A_VALUE = 5


@dataclass(frozen=True, eq=False)
class NewRows:
    """Every row of a file, in the training table's columns. `y` is None if the file has no target."""

    X: pd.DataFrame
    y: np.ndarray | None
    notes: list[str]
    warnings: list[str]


def read_like(
    path: str | os.PathLike[str], layout: Layout, *, content: bytes | None = None, **options: Any
) -> NewRows:
    """Read a file with the columns and types of a training table. Only empty rows are left out."""
    if layout.get("version") != LAYOUT_VERSION:
        raise InputError("The model describes its columns in a way that this version cannot read. Upgrade.")
    sheet = _open(Source.load(path, content, ReadOptions.of(options).encoding), layout, options)
    source, features = sheet.source, layout["features"]
    positions = _match(sheet.names, layout, sheet.cells.sparse)
    target = positions.pop(layout["target"], None)
    if not sheet.cells.sparse and any(sheet.names.position(name) != j for name, j in positions.items()):
        source.notes.append("Columns were matched with the training table's by position.")

    converter = Converter(sheet, layout["decimal"], layout["date_order"])
    for name, j in positions.items():
        column = sheet.column(j, layout["missing"])
        if isinstance(column, Text) and features[name]["categories"]:
            column = _as_in_training(sheet, j, column, features[name]["categories"])
        converter.add(j, column, _type(sheet, j, column, features[name]))
    lenient = sheet.names.find_all(sheet.options.numeric, "--numeric")
    columns = converter.convert(strict=set(positions.values()) - lenient)

    def omitted(name: str) -> Column:
        is_text = features[name]["kind"] == "categorical"
        return Text.of(["0"] * len(sheet)) if is_text else np.zeros(len(sheet))

    X = frame_of(
        {name: columns[positions[name]] if name in positions else omitted(name) for name in features}
    )
    if len(X) >= _ROWS_TO_EXPECT_A_VALUE and (empty := X.columns[X.isna().all()].tolist()):
        source.warnings.append(f"No row has a value for {listed(empty)}, so the predictions may be poor.")
    y = None
    if target is not None:
        labels = labels_of(sheet, target).without(layout["missing"].__contains__)
        y = labels.labels() if labels.values else None
    for warning in source.warnings:
        logging.getLogger("kernrec").warning("%s", warning)
    return NewRows(X, y, source.notes, source.warnings)


def _open(source: Source, layout: Layout, options: dict[str, Any]) -> Sheet:
    features = layout["features"]
    categories = {category for feature in features.values() for category in feature["categories"]}

    def verbatim(names: Names) -> set[int]:
        found: list[tuple[str, int]] = []
        for sparse in {False, _are_indices(names)}:  # the reader has yet to say which the file is
            with suppress(InputError):
                found += _match(names, layout, sparse).items()
        return {j for name, j in found if name not in features or features[name]["kind"] == "categorical"}

    chosen = ReadOptions.of(options)
    if chosen.header is None:
        # A few rows may not show whether the first holds names, but the training table does.
        first, second = _first_two_lines(source)
        if set(first) >= set(features):
            kinds = {name: feature["kind"] for name, feature in features.items()}
            numbers = [
                cell for name, cell in zip(first, second, strict=False) if kinds.get(name) == "numeric"
            ]
            # Words where all the numbers belong may be a row of units, which only the reader's guess skips.
            if not numbers or not all(map(_is_word, numbers)):
                chosen = replace(chosen, header=1)
        elif sum(cell in categories for cell in first) > len(first) / 2:
            chosen = replace(chosen, header=0)
    sheet = Sheet.open(source, chosen, verbatim)
    if layout["decimal"] == "," and not (chosen.decimal or sheet.cells.decimal):
        # Nothing here shows that 1.234 is a fraction, and in training it was not. Have it back as text.
        sheet.cells = Sheet.open(replace(source, notes=[]), replace(chosen, decimal=","), verbatim).cells
    return sheet


def _first_two_lines(source: Source) -> list[list[str]]:
    lines = [*source.opening.split("\n", 2), ""][:2]
    delimiter = max("\t;|,", key=lines[0].count)
    split_at = delimiter if delimiter in lines[0] else None
    return [[cell.strip(" \"'") for cell in line.split(split_at)] for line in lines]


def _is_word(cell: str) -> bool:
    return bool(cell) and cell not in NULLS and not any(map(str.isdecimal, cell[:3]))


def _are_indices(names: Names) -> bool:
    return names[-1] == "label" and all(name[0] == "x" and name[1:].isdecimal() for name in names[:-1])


def _match(names: Names, layout: Layout, sparse: bool) -> dict[str, int]:
    """The position of each feature, and of the target if it is there. A sparse file may omit features."""
    features, target = list(layout["features"]), layout["target"]
    if sparse:
        first = 0 if "x0" in names else 1
        spelt = {name: name if layout["sparse"] else f"x{k}" for k, name in enumerate(features, first)}
        spelt[target] = "label"
        return {name: j for name, index in spelt.items() if (j := names.position(index)) is not None}
    found = {name: j for name in [*features, target] if (j := names.position(name)) is not None}
    absent = [name for name in features if name not in found]
    if names.are_given and not absent and len(set(found.values())) == len(found):
        return found
    if names.are_given and layout["named"]:
        absent = absent or features
        spare = [name for j, name in enumerate(names) if j not in found.values()]
        near = suggest(absent[0], spare)
        raise InputError(
            f"{names.file} lacks {counted(len(absent), 'column')} that the model needs: {listed(absent)}. "
            + (near if near.startswith("Did") else f"It has {listed(names)}. Add or rename columns.")
        )
    trained = layout["names"]
    for order in (trained, [name for name in trained if name != target], features):
        if len(order) == len(names):
            return {name: j for j, name in enumerate(order) if name in layout["features"] or name == target}
    raise InputError(
        f"{names.file} has {counted(len(names), 'column')}, to be matched by position, but the model needs "
        f"{len(features):,} ({listed(features)}), or all {len(trained):,} of the training table."
    )


def _type(sheet: Sheet, j: int, column: Column, feature: dict[str, Any]) -> ColumnType:
    kind = feature["kind"]
    if isinstance(column, Text):
        # A model that was fitted in Python knows its dates only as numbers of days.
        if kind == "numeric" and column.values and all(map(is_date, column.values[:20])):
            sheet.source.warnings.append(f"Column {sheet.names[j]!r} holds dates, which were read as days.")
            kind = "date"
    elif kind == "date" and j not in sheet.cells.dates and not np.isnan(column).all():
        row = int(np.isnan(column).argmin())
        raise sheet.fault(
            row, j, f"{column[row]:g} is a number, but the model was trained on dates. Write 2024-01-31."
        )
    return ColumnType(kind, feature["unit"], list(feature["words"]))


def _as_in_training(sheet: Sheet, j: int, column: Text, categories: list[str]) -> Text:
    known = set(categories)
    if known.issuperset(column.values):
        return column
    column = column.renamed(respelt(column.values, categories))
    column = column.without(lambda value: value in NULLS and value not in known)
    if unseen := [value for value in column.values if value not in known]:
        row, _ = column.first(np.array([value not in known for value in column.values]))
        sheet.source.warnings.append(
            f"Column {sheet.names[j]!r} holds {listed(unseen)} (first on {sheet.place(row)}), which the "
            "model never saw. Such rows are judged by their other columns."
        )
    return column


def respelt(values: Iterable[str], categories: list[str]) -> list[str]:
    """Respell what another program wrote otherwise, such as TRUE for true or 1.0 for 01."""
    known = set(categories)
    by_key: dict[str | float, str | None] = {}
    for category in categories:
        by_key[_key(category)] = None if _key(category) in by_key else category
    return [value if value in known else by_key.get(_key(value)) or value for value in values]


def _key(value: str) -> str | float:
    return folded(value) if math.isnan(plain := number(value, ".")) else plain
