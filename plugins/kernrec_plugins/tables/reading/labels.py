"""Find the label columns of a multi-label table, and make their 0/1 matrix."""

import ast
import json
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
# Lists, sets and tuples, as Python, NumPy, JSON and SQL write them. NumPy puts no commas between items,
# and a tuple has one even after a lone item.
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_BRACKETED = re.compile(rf"(?!\([^,]+\)$)(?:set)?[\[({{]((?:{_QUOTED}|[^\[\](){{}}])*+)[\])}}]")
_ITEM = re.compile(rf"{_QUOTED}|\d++(?=[\s\d]*+$)|[^,\s][^,]*")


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
    sets = [set(map(str.strip, labels)) - {""} for labels in _lists(sheet, j, column.values)]
    names = sorted(set().union(*sets), key=lambda name: (len(name) * name.isdecimal(), name))
    if len(names) > 10 * MAX_CLASSES or not (names or sheet.source.is_new):
        raise InputError(f"Column {sheet.names[j]!r} lists {len(names):,} different labels. Check --labels.")
    distinct = np.array([[name in labels for name in names] for labels in [*sets, set()]], dtype=np.int64)
    return distinct[column.codes], names


def _lists(sheet: Sheet, j: int, cells: list[str]) -> list[list[str]]:
    """The labels in each cell: a list in brackets, or else separated by commas, pipes or semicolons."""
    column = f"Column {sheet.names[j]!r}"
    inner = {cell: _BRACKETED.fullmatch(re.sub(r"np\.\w+\((.*?)\)", r"\1", cell)) for cell in cells}
    mark, *others = [mark for mark in ",|;" if any(mark in c and not inner[c] for c in cells)] or [","]
    try:
        lists = [[*map(_unquoted, _ITEM.findall(m[1]))] if m else c.split(mark) for c, m in inner.items()]
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{column} has a label in faulty quotes ({error}). Correct it.") from None
    fault = ""
    if others:
        fault = f"was split at {mark!r}, and not at {listed(others)}"
    elif any(len(labels) > 2 and set(labels) <= {"0", "1"} for labels in lists):
        fault = "seems to hold rows of 0 and 1, but was read as listing the labels '0' and '1'"
    elif not sheet.source.is_new and all(len(labels) < 2 for labels in lists):
        fault = "has no row with several labels"
    if fault:
        sheet.source.warnings.append(f"{column} {fault}. Separate the labels' names as in a,b or ['a', 'b'].")
    return lists


def _unquoted(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item
    return json.loads(item) if item[0] == '"' else ast.literal_eval(item)


def warn_of_other_labels(sheet: Sheet, target: int, features: Collection[int]) -> None:
    """When one label is the target, the others give it away, and are unknown for a new row."""
    labels = list(sheet.cells.labels)
    with suppress(InputError):  # an XML file that describes something else is no reason to refuse one target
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
    beside = re.fullmatch(r"(.+?)([-_](train|test))?\.arff(\.\w+)?", sheet.source.name)
    if beside and (xml := Path(f"{beside[1]}.xml").expanduser()).is_file():
        return sorted(sheet.names.find_all(_mulan_names(xml), f"a label in {xml}"))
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
