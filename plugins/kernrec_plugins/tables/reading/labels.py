"""Find the label columns of a multi-label table, and make their 0/1 matrix."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from kernrec_core.data.labels import MAX_CLASSES
from kernrec_core.errors import InputError, listed, shown
from kernrec_plugins.tables.options import as_texts
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import Text, as_text

LabelSpec = int | str | os.PathLike[str] | Sequence[str]

_ABSENT = dict.fromkeys(["0", "0.0", "-1", "-1.0", "false", "f", "no", "n"], 0)
_TRUTH = _ABSENT | dict.fromkeys(["1", "1.0", "+1", "true", "t", "yes", "y"], 1)
# So many 0/1 columns at the end of a table are seldom a few flags and one class.
_SUSPECT_RUN = 4


def label_positions(sheet: Sheet, spec: LabelSpec, unused: Collection[int]) -> list[int]:
    """The columns that `--labels` stands for, in the file's order."""
    names = sheet.names
    left = [j for j in range(len(names)) if j not in unused]
    text = str(spec) if isinstance(spec, int | str | os.PathLike) else ""
    if text == "auto":
        found = _stated(sheet) or (left[-1:] if sheet.cells.sparse else _trailing_flags(sheet, left))
        if not found or len(found) == len(left):
            raise InputError(
                f"Cannot tell which columns of {names.file} are labels. Give --labels: a Mulan XML file, "
                "the number of label columns at the end, or their names."
            )
        sheet.source.notes.append(f"The labels are in {listed([names[j] for j in found])} (--labels).")
    elif re.fullmatch(r"-?\d{1,9}", text):
        if not 0 < int(text) < len(left):
            raise InputError(f"--labels counts the last columns, so give 1 to {len(left) - 1}, not {text}.")
        found = left[-int(text) :]
    elif text.lower().endswith(".xml"):
        found = sorted(names.find_all(_mulan_names(Path(text)), f"a label in {text}"))
    else:
        given = [name.strip() for name in text.split(",")] if text else as_texts(spec)
        found = sorted(names.find_all(given, "--labels"))
    if not (found := [j for j in found if j not in unused]):
        raise InputError(f"{names.file}: no label is left. Check --labels and --drop.")
    return found


def read_labels(sheet: Sheet, positions: list[int]) -> tuple[np.ndarray, list[str], str]:
    """Y, the names of its columns, and the name of the column of lists if the labels stand in one."""
    if len(positions) == 1 and (sheet.cells.sparse or not _is_flag(sheet, positions[0])):
        return *label_sets(sheet, positions[0]), sheet.names[positions[0]]
    return label_matrix(sheet, positions), [sheet.names[j] for j in positions], ""


def label_matrix(sheet: Sheet, positions: list[int]) -> np.ndarray:
    """Y, from a column for each label."""
    Y = np.empty((len(sheet), len(positions)), dtype=np.int64)
    for k, j in enumerate(positions):
        column = as_text(sheet.column(j))
        truth = column.spread(np.array([_TRUTH.get(value.lower(), np.nan) for value in column.values]))
        if np.isnan(truth[row := int(np.isnan(truth).argmax())]):
            found = "is missing" if (cell := column.labels()[row]) is None else f"is {shown(cell)}"
            raise sheet.fault(row, j, f"a label must be 0 or 1, but this {found}. Correct it, or --labels.")
        Y[:, k] = truth
    return Y


def label_sets(sheet: Sheet, j: int) -> tuple[np.ndarray, list[str]]:
    """Y and the names of its columns, from a column of lists."""
    column = as_text(sheet.column(j))
    sets = [{label.strip() for label in value.split(",")} - {""} for value in column.values]
    names = sorted(set().union(*sets), key=lambda name: (len(name) * name.isdecimal(), name))
    if len(names) > 10 * MAX_CLASSES:
        raise InputError(f"Column {sheet.names[j]!r} lists {len(names):,} different labels. Check --labels.")
    distinct = np.array([[name in labels for name in names] for labels in [*sets, set()]], dtype=np.int64)
    return distinct[column.codes], names


def warn_of_other_labels(sheet: Sheet, target: int, features: Collection[int]) -> None:
    """When one label is the target, the others give it away, and are unknown for a new row."""
    labels = _stated(sheet)
    if not labels and not sheet.cells.sparse and _is_flag(sheet, target):
        columns = sorted({target, *features})
        run = _trailing_flags(sheet, columns)
        others = columns[: len(columns) - len(run)]
        if _SUSPECT_RUN <= len(run) <= len(others) and np.mean([_is_flag(sheet, j) for j in others]) < 0.25:
            labels = run
    if target in labels and (others := [j for j in labels if j in features]):
        sheet.source.warnings.append(
            f"This looks like a multi-label table. If {listed([sheet.names[j] for j in others])} are labels "
            "too, using them as features makes scores too high. Run `kernrec multilabel` (in Python, give "
            "labels=), or leave them out with --drop."
        )


def _stated(sheet: Sheet) -> list[int]:
    """The labels in Mulan's `birds.xml` beside `birds-train.arff`, or else those that the file marks."""
    if beside := re.fullmatch(r"(.+?)([-_](train|test))?\.arff(\.\w+)?", sheet.source.name):
        with suppress(InputError):  # there is none, or it describes something else
            return sorted(sheet.names.find_all(_mulan_names(Path(f"{beside[1]}.xml")), "--labels"))
    return list(sheet.cells.labels)


def _mulan_names(path: Path) -> list[str]:
    try:
        elements = ElementTree.parse(path.expanduser()).iterfind(".//{*}label[@name]")
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"Cannot read the labels in {path}: {error}. Give Mulan's XML file.") from None
    if not (names := [element.attrib["name"] for element in elements]):
        raise InputError(f'{path} names no label. Mulan\'s XML has a <label name="..."> for each.')
    return names


def _is_flag(sheet: Sheet, j: int) -> bool:
    column = sheet.cells.columns[j]
    if not isinstance(column, Text):
        return bool(np.isin(column[:1000], (0, 1)).all())
    return all(value.strip().lower() in ("0", "1", "0.0", "1.0", "true", "false") for value in column.values)


def _trailing_flags(sheet: Sheet, positions: list[int]) -> list[int]:
    return sorted(takewhile(lambda j: _is_flag(sheet, j), reversed(positions)))
