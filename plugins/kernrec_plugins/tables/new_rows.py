"""Read a new file with the columns of a training table. `Columns.values` then matches its categories."""

import logging
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernrec_core.data.columns import Columns
from kernrec_core.data.frames import positions_among
from kernrec_core.errors import InputError, listed, suggest
from kernrec_core.terminal import counted
from kernrec_plugins.tables.layout import Layout, frame_of, in_percent, layout_of, remember
from kernrec_plugins.tables.options import ReadOptions, as_texts
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.dates import is_date
from kernrec_plugins.tables.reading.names import Names
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.target import labels_of
from kernrec_plugins.tables.reading.text import MISSING, NULLS, Column, Text, clean


class NewRows(NamedTuple):
    """A file's rows in the training table's columns, their labels if it has any, and the `ids` as written."""

    X: pd.DataFrame
    y: np.ndarray | None
    target: str
    ids: dict[str, list[Any]]
    notes: list[str]


def read_like(
    path: str | os.PathLike[str],
    columns: Columns,
    *,
    ids: Sequence[str] = (),
    content: bytes | None = None,
    **options: Any,
) -> NewRows:
    """Read a file as the training table was read. `options` are `read_table`'s, and `zero_based`."""
    layout, zero_based, target = (
        layout_of(columns),
        options.pop("zero_based", None),
        options.pop("target", None),
    )
    flagged = [("--drop", name) for name in as_texts(options.pop("drop", ()))]
    flagged += [("--target", str(target))] if target and target != layout["target"] else []
    chosen = ReadOptions.of(options)
    source = replace(Source.load(path, content, chosen.encoding), is_new=True)

    def spare(names: Names) -> set[int]:
        found = names.find_all(ids, "--id")
        for flag, name in flagged:
            with suppress(InputError):  # warned of below
                found.add(names.find(name, flag))
        return found

    sheet = _open(source, chosen, columns, layout, spare)
    names, is_sparse = sheet.names, sheet.cells.sparse
    positions = (
        _by_index(names, columns, layout, zero_based) if is_sparse else _match(names, layout, spare(names))
    )
    at = positions.pop(layout["target"], None)
    if not is_sparse and positions_among(positions, names) != list(positions.values()):
        source.notes.append("Columns were matched with the training table's by position.")
    for flag, name in flagged:
        try:
            if (j := names.find(name, flag)) in positions.values():
                raise InputError(f"The model needs column {names[j]!r}, so {flag} has no effect on it.")
            at = j if flag == "--target" else at
        except InputError as error:
            source.warnings.append(str(error))

    remember(X := frame_of(_converted(sheet, positions, columns, layout)), layout)
    y = None if at is None else labels_of(sheet, at).without(layout["missing"].__contains__)
    for warning in source.warnings:
        logging.getLogger("kernrec").warning("%s", warning)
    copied = {names[j]: sheet.cells.columns[j] for j in (names.find(name, "--id") for name in ids)}
    as_written = {
        name: (cells.labels() if isinstance(cells, Text) else cells).tolist()
        for name, cells in copied.items()
    }
    return NewRows(X, y.labels() if y and y.values else None, layout["target"], as_written, source.notes)


def _open(
    source: Source, options: ReadOptions, columns: Columns, layout: Layout, spare: Callable[[Names], set[int]]
) -> Sheet:
    kinds = {name: feature["kind"] for name, feature in layout["features"].items()}

    def verbatim(names: Names) -> set[int]:
        found = spare(names)
        with suppress(InputError):  # the file may be LIBSVM's, which the reader has yet to say
            matched = _match(names, layout, found).items()
            found |= {j for name, j in matched if kinds.get(name) not in ("numeric", "date")}
        return found

    if options.header is None:
        # A few rows may not show whether the first holds names, but the training table does.
        lines = [*source.opening.split("\n", 2), ""][:2]
        delimiter = max("\t;|,", key=lines[0].count)
        split_at = delimiter if delimiter in lines[0] else None
        first, second = ([cell.strip(" \"'") for cell in line.split(split_at)] for line in lines)
        categories = {category for known in columns.categories for category in known or ()}
        if set(first) >= set(kinds):
            numbers = [
                cell for name, cell in zip(first, second, strict=False) if kinds.get(name) == "numeric"
            ]
            # Words where all the numbers belong may be a row of units, which only the reader's guess skips.
            if not numbers or not all(map(_is_word, numbers)):
                options = replace(options, header=1)
        elif sum(cell in categories for cell in first) > len(first) / 2:
            options = replace(options, header=0)
    sheet = Sheet.open(source, options, verbatim)
    if layout["decimal"] == "," and not (options.decimal or sheet.cells.decimal):
        # Nothing here shows that 1.234 is a fraction, and in training it was not. Have it back as text.
        quiet = replace(source, notes=[], warnings=[])
        sheet.cells = Sheet.open(quiet, replace(options, decimal=","), verbatim).cells
    return sheet


def _is_word(cell: str) -> bool:
    return bool(cell) and cell not in NULLS and not any(map(str.isdecimal, cell[:3]))


def _match(names: Names, layout: Layout, spare: Collection[int]) -> dict[str, int]:
    """The position of each feature, and of the target if it is there. Flags have set `spare` ones aside."""
    features, target, trained = list(layout["features"]), layout["target"], layout["names"]
    wanted = [*features, target]
    found = {name: j for name, j in zip(wanted, positions_among(wanted, names), strict=True) if j >= 0}
    absent = [name for name in features if name not in found]
    if names.are_given and not absent and len(set(found.values())) == len(found):
        return found
    if names.are_given and layout["named"]:
        absent = absent or features
        near = suggest(absent[0], [name for j, name in enumerate(names) if j not in found.values()])
        raise InputError(
            f"{names.file} lacks {counted(len(absent), 'column')} that the model needs: {listed(absent)}. "
            + (near if near.startswith("Did") else f"It has {listed(names)}. Add or rename columns.")
        )
    every, left = range(len(names)), [j for j in range(len(names)) if j not in spare]
    ways = [(trained, every), ([name for name in trained if name != target], every), (features, every)]
    ways += [(wanted, left), (features, left)]
    if fits := [dict(zip(order, places, strict=True)) for order, places in ways if len(order) == len(places)]:
        best = min(fits, key=lambda fit: any(fit[name] in spare for name in features))
        return {name: best[name] for name in wanted if name in best}
    raise InputError(
        f"{names.file} has {counted(len(names), 'column')}, to be matched by position, but the model needs "
        f"{len(features):,} ({listed(features)}), or all {len(trained):,} of the training table."
    )


def _by_index(names: Names, columns: Columns, layout: Layout, zero_based: bool | None) -> dict[str, int]:
    """`_match` for a LIBSVM file, which omits columns of zeros, and may number the first one 0 or 1."""
    was_zero_based = layout["sparse"] and "x0" in layout["names"]
    if zero_based is None:
        zero_based = was_zero_based or "x0" in names
        shows_it = zero_based or names[-2:] == [f"x{columns.n_given}", "label"]
        if zero_based != was_zero_based if layout["sparse"] else not shows_it:
            raise InputError(
                f"{names.file} may number the model's first column 0 or 1. Give --zero-based or --one-based "
                "(in Python, zero_based=True or False)."
            )
    elif "x0" in names and not zero_based:
        raise InputError(f"{names.file} has a column numbered 0, so it is not --one-based.")
    places = (
        [int(name[1:]) - (not was_zero_based) for name in columns.names] if layout["sparse"] else columns.kept
    )
    spelt = {name: f"x{k + (not zero_based)}" for name, k in zip(columns.names, places, strict=True)}
    spelt[layout["target"]] = "label"
    return {name: j for name, index in spelt.items() if (j := names.position(index)) is not None}


def _converted(
    sheet: Sheet, positions: dict[str, int], columns: Columns, layout: Layout
) -> dict[str, Column]:
    converter, categories = Converter(sheet, layout["decimal"], layout["date_order"]), columns.categories
    for name, known in zip(columns.names, categories, strict=True):
        if (j := positions.get(name)) is not None:
            if any(category in MISSING or category != clean(category) for category in known or ()):
                sheet.cells.declared = {*sheet.cells.declared, j}  # a frame had such categories: keep them
            column = sheet.column(j, layout["missing"])
            converter.add(j, column, _type(sheet, j, column, layout["features"][name]))
    lenient = sheet.names.find_all(sheet.options.numeric, "--numeric")
    read = converter.convert(strict=set(positions.values()) - lenient)
    return {
        name: read[positions[name]] if name in positions else np.zeros(len(sheet)) for name in columns.names
    }


def _type(sheet: Sheet, j: int, column: Column, feature: dict[str, Any]) -> ColumnType:
    kind, name, warn = feature["kind"], sheet.names[j], sheet.source.warnings.append
    texts = column.values[:20] if isinstance(column, Text) else []
    has_dates = j in sheet.cells.dates or (texts and all(map(is_date, texts)))
    if kind == "numeric" and has_dates:
        warn(f"Column {name!r} held numbers in training. Its dates were counted in days.")
        kind = "date"
    elif kind == "numeric" and feature["percent"] not in (None, in_percent(sheet, j)):
        where = "in training but not here" if feature["percent"] else "here but not in training"
        warn(f"Column {name!r} has percent signs {where}. Check it: 5% is read as 0.05, and 5 as 500%.")
    elif kind == "date" and not (has_dates or isinstance(column, Text) or np.isnan(column).all()):
        row = int(np.isnan(column).argmin())
        raise sheet.fault(
            row, j, f"{column[row]:g} is a number, but the model needs dates, as in 2024-01-31."
        )
    return ColumnType(kind, feature["unit"], list(feature["words"]))
