"""Read a new file with the columns of a training table. `Columns.values` then matches its categories."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.data.columns import LAYOUT_ATTRIBUTE, Columns
from kernrec_core.data.frames import positions_among
from kernrec_core.errors import InputError, listed, nearest, suggest
from kernrec_core.terminal import counted, log
from kernrec_plugins.tables.layout import Layout, frame_of, in_percent, layout_of, remember
from kernrec_plugins.tables.options import ReadOptions, as_texts
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.dates import is_date
from kernrec_plugins.tables.reading.labels import label_matrix, label_sets
from kernrec_plugins.tables.reading.numbers import is_number, shared_unit
from kernrec_plugins.tables.reading.sheet import Names, Sheet
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.target import labels_of
from kernrec_plugins.tables.reading.text import MISSING, NULLS, Column, Text, as_text, clean, missing_rows
from kernrec_plugins.tables.sparse import sparse_like
from kernrec_plugins.tables.table import Table


class NewRows(NamedTuple):
    """A file's rows in the training table's columns; its target and groups, if any; the `ids` as written."""

    X: Any  # a DataFrame, or a sparse matrix for a model that was fitted on one
    y: np.ndarray | None
    groups: np.ndarray | None
    target: str
    ids: dict[str, list[str | None]]
    notes: list[str]
    sheet: Sheet | None = None


def read_like(
    path: str | os.PathLike[str], columns: Columns, *, content: bytes | None = None, **options: Any
) -> NewRows:
    """Read a file as the training table was read. `options` are `read_table`'s, `ids` and `zero_based`."""
    layout, ids, zero_based = layout_of(columns), options.pop("ids", ()), options.pop("zero_based", None)
    options.pop("time", None)  # only a fit has a use for it
    flagged = [(key, name) for key in ("drop", "target", "group") for name in as_texts(options.pop(key, ()))]
    chosen = ReadOptions.of(options)
    source = TableFile.load(path, content, chosen.encoding)
    source.is_new, source.header_line = True, partial(_header_line, columns)

    def spare(names: Names) -> set[int]:
        found = names.find_all(ids, "--id")
        for key, name in flagged:
            with suppress(InputError):  # warned of below
                found.add(names.find(name, key))
        return found

    def verbatim(names: Names) -> set[int]:
        found, parsed = spare(names), {n for n, f in layout["features"].items() if f["kind"] != "categorical"}
        with suppress(InputError):  # the file may be LIBSVM's, which the reader has yet to say
            found |= {j for name, j in _match(names, columns, layout, found).items() if name not in parsed}
        return found

    sheet = Sheet.open(source, chosen, verbatim)
    if layout["decimal"] == "," and not (chosen.decimal or sheet.cells.decimal):
        # Nothing here shows that 1.234 is a fraction, and in training it was not. Have it back as text.
        quiet = replace(source, notes=[], warnings=[])
        sheet.cells = Sheet.open(quiet, replace(chosen, decimal=","), verbatim).cells
    names, sparse = sheet.names, sheet.cells.sparse
    if sparse:
        places = _by_index(names, columns, layout, zero_based)
    else:
        places = _match(names, columns, layout, spare(names))
    at = {key: places.pop(layout[key], None) for key in ("target", "group")}
    if not sparse and positions_among(places, names) != list(places.values()):
        source.notes.append("Columns were matched with the training table's by position.")
    for key, name in flagged:
        try:
            if name != layout.get(key):  # which a new file need not have
                if (j := names.find(name, f"--{key}")) in places.values() and key != "group":
                    raise InputError(f"The model needs column {names[j]!r}, so --{key} has no effect on it.")
                at[key] = j
        except InputError as error:
            source.warnings.append(str(error))

    X = sparse_like(sheet, places, columns) if columns.sparse else None
    if X is None:
        rest = columns.unfilled(names) if hasattr(columns, "unfilled") and not sparse else []
        rest = [j for j in rest if j not in at.values()]
        numbers = {names[j]: column for j in rest if not isinstance(column := sheet.column(j), Text)}
        X = frame_of(_converted(sheet, places, columns, layout) | numbers)
    remember(X, layout)
    y = None if at["target"] is None else _target(sheet, at["target"], layout)
    groups = None if at["group"] is None else as_text(sheet.column(at["group"])).labels()
    source.log_warnings()
    copied = {names[j]: sheet.cells.columns[j] for j in (names.find(name, "--id") for name in ids)}
    written = {name: as_text(cells).labels().tolist() for name, cells in copied.items()}
    return NewRows(X, y, groups, layout["target"], written, source.notes, sheet)


def read_test(path: str | os.PathLike[str], train: Table, **options: Any) -> tuple[Any, np.ndarray | None]:
    """`read_like` for a multi-label table: X, and Y with the labels of `train`, or None if there are none."""
    new = read_like(path, _columns_of(train), **options)
    assert new.sheet is not None
    X, sheet, source = new.X, new.sheet, new.sheet.source
    wanted = [train.target] if train.target else train.label_names
    found = {name: j for name in wanted if (j := sheet.names.position(name)) is not None}
    if all(missing_rows(sheet.column(j)).all() for j in found.values()):
        return X, None
    if absent := [name for name in wanted if name not in found]:
        raise InputError(f"{source.name} has some of the labels, but not {listed(absent)}. Add them.")
    if not train.target:
        return X, label_matrix(sheet, list(found.values()))
    Y, names = label_sets(sheet, found[train.target])
    if unseen := [name for name in names if name not in train.label_names]:
        log.warning(
            "%s has labels that no training row has, which were left out: %s.", source.name, listed(unseen)
        )
    by_name, never = dict(zip(names, Y.T, strict=True)), np.zeros(len(Y), dtype=np.int64)
    return X, np.column_stack([by_name.get(name, never) for name in train.label_names])


def _columns_of(train: Table) -> Columns:
    if hasattr(train.X, "columns"):
        return Columns.learn(train.X)[0]
    names, layout = tuple(train.layout["features"]), train.X.attrs[LAYOUT_ATTRIBUTE]
    n = len(names)
    return Columns(names, ("numeric",) * n, (None,) * n, tuple(range(n)), n, False, layout, sparse=True)


def _target(sheet: Sheet, j: int, layout: Layout) -> np.ndarray | None:
    """Each row's label or None, or its number or NaN. None if no row has one."""
    if sheet.options.task != "regression":
        labels = labels_of(sheet, j).without(layout["missing"].__contains__)
        return labels.labels() if labels.values else None
    converter, column = Converter(sheet, layout["decimal"]), sheet.column(j, layout["missing"])
    if missing_rows(column).all():
        return None
    as_read = vars(ColumnType("numeric")) | {"percent": None} | layout.get("target_type", {})
    converter.add(j, column, _type(sheet, j, column, as_read))
    numbers = np.asarray(converter.convert()[j])
    return None if np.isnan(numbers).all() else numbers


def _header_line(columns: Columns, rows: list[list[str]]) -> int | None:
    """A few rows may not show whether the first holds names, but the training table does."""
    places = positions_among(columns.names, rows[0])
    if -1 in places:
        categories = {category for known in columns.categories for category in known or ()}
        return 0 if sum(cell in categories for cell in rows[0]) > len(rows[0]) / 2 else None
    below = dict(enumerate(rows[-1] if rows[1:] else ()))
    numbers = [below.get(j) for j, levels in zip(places, columns.categories, strict=True) if levels is None]
    known = [cell for cell in numbers if cell and cell not in NULLS]
    # Only words where numbers belong may be a row of units, which only the reader's guess skips.
    return 1 if not known or any(is_number(c) or is_date(c) or shared_unit([c]) for c in known) else None


def _match(names: Names, columns: Columns, layout: Layout, spare: Collection[int]) -> dict[str, int]:
    """The position of each feature, and of the target and group if there. Flags set `spare` ones aside."""
    features, target, trained = list(layout["features"]), layout["target"], layout["names"]
    wanted = [*features, target, layout["group"]]
    found = {name: j for name, j in zip(wanted, positions_among(wanted, names), strict=True) if j >= 0}
    # The model warns of text that is lacking, and does without.
    spared = {columns.names[text.column] for text in getattr(columns, "texts", ()) if layout["named"]}
    needed = [name for name in features if name not in spared] or features
    absent = [name for name in needed if name not in found]
    if names.are_given and not absent and len(set(found.values())) == len(found):
        return found
    if names.are_given and layout["named"]:
        absent = absent or features
        near = nearest(absent[0], [name for j, name in enumerate(names) if j not in found.values()])
        raise InputError(
            f"{names.file} lacks {counted(len(absent), 'column')} that the model needs: {listed(absent)}. "
            + (suggest(absent[0], near) if near else f"It has {listed(names)}. Add or rename columns.")
        )
    has_row_labels = names.are_given and 0 in names.unnamed  # as pandas and R write them
    every = [*range(has_row_labels, len(names))]
    left = [j for j in every if j not in spare]
    ways = [(trained, every), ([name for name in trained if name != target], every), (features, every)]
    ways += [(wanted[:-1], left), (features, left)]
    if fits := [dict(zip(order, places, strict=True)) for order, places in ways if len(order) == len(places)]:
        best = min(fits, key=lambda fit: any(fit[name] in spare for name in features))
        return {name: best[name] for name in wanted if name in best}
    raise InputError(
        f"{names.file} has {counted(len(every), 'column')}, to be matched by position, but the model needs "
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
    then = (
        [int(name[1:]) + was_zero_based - 1 for name in columns.names] if layout["sparse"] else columns.kept
    )
    spelt = {name: f"x{k + 1 - zero_based}" for name, k in zip(columns.names, then, strict=True)}
    spelt[layout["target"]] = "label"
    return {name: j for name, index in spelt.items() if (j := names.position(index)) is not None}


def _converted(sheet: Sheet, places: dict[str, int], columns: Columns, layout: Layout) -> dict[str, Column]:
    converter = Converter(sheet, layout["decimal"], layout["date_order"])
    for name, known in zip(columns.names, columns.categories, strict=True):
        if (j := places.get(name)) is not None:
            if any(category in MISSING or category != clean(category) for category in known or ()):
                sheet.cells.declared = {*sheet.cells.declared, j}  # a frame had such categories: keep them
            column = sheet.column(j, layout["missing"])
            converter.add(j, column, _type(sheet, j, column, layout["features"][name]))
    read = converter.convert(strict=set(places.values()) - sheet.named_by("numeric"))
    blank = np.full(len(sheet), 0.0 if sheet.cells.sparse else np.nan)
    return {name: read[places[name]] if name in places else blank for name in columns.names}


def _type(sheet: Sheet, j: int, column: Column, feature: dict[str, Any]) -> ColumnType:
    kind, name, warn = feature["kind"], sheet.names[j], sheet.source.warnings.append
    texts = column.values[:20] if isinstance(column, Text) else []
    has_dates = j in sheet.cells.dates or (texts and all(map(is_date, texts)))
    if kind == "numeric" and has_dates:
        if feature["unit"] != "days":
            warn(f"Column {name!r} held numbers in training. Its dates were counted in days.")
        kind = "date"
    elif kind == "numeric" and feature["percent"] not in (None, in_percent(sheet, j)):
        where = "in training but not here" if feature["percent"] else "here but not in training"
        warn(f"Column {name!r} has percent signs {where}. Check it: 5% is read as 0.05, and 5 as 500%.")
    elif kind == "date" and not (has_dates or isinstance(column, Text) or np.isnan(column).all()):
        row = int(np.isnan(column).argmin())
        raise sheet.fault(row, j, f"{column[row]:g} is a number, but the model needs dates like 2024-01-31.")
    return ColumnType(kind, feature["unit"], list(feature["words"]))
