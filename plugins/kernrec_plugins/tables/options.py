"""The override of every guess that reading makes. Each field is a flag and a recipe key."""

import codecs
from dataclasses import dataclass, field, fields
from typing import Any

from kernrec_core.errors import InputError, suggest
from kernrec_core.parameters import require_choice, require_whole

_NAMED_MARKS = {
    "comma": ",",
    "point": ".",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
}


def _option(default: Any, metavar: str, help: str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": help})


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. What is left at its default is worked out from the file."""

    task: str | None = _option(
        None, "TASK", "classification, regression, or auto, which takes a continuous target for a regression."
    )
    format: str | None = _option(None, "NAME", "File format: delimited, arff, xlsx, parquet or libsvm.")
    sheet: str | None = _option(None, "NAME", "The workbook's sheet, by name or by number from 1.")
    encoding: str | None = _option(None, "NAME", "Text encoding, such as utf-8, cp1250 or shift-jis.")
    delimiter: str | None = _option(None, "CHAR", "What separates cells: a character, 'tab' or 'space'.")
    decimal: str | None = _option(None, "MARK", "The decimal mark: 'point' or 'comma'.")
    header: int | None = _option(None, "LINE", "The line that holds the column names; 0 if none does.")
    date_order: str | None = _option(None, "ORDER", "How to read 01/02/03: dmy, mdy or ymd.")
    missing: tuple[str, ...] = _option(
        (), "TEXT", "A spelling of a missing value in any column, such as -999."
    )
    numeric: tuple[str, ...] = _option((), "COL", "Read this column as numbers; other cells become missing.")
    categorical: tuple[str, ...] = _option((), "COL", "Read this column as categories, as written.")
    text: tuple[str, ...] = _option((), "COL", "Read this column as text, whose words `fit` uses.")
    keep: tuple[str, ...] = _option((), "COL", "Use this column even if it looks like an identifier.")
    guess: bool = _option(True, "", "Look for identifiers, free text, dates and stray words in columns.")

    def __post_init__(self) -> None:
        for name in ("missing", "numeric", "categorical", "text", "keep"):
            object.__setattr__(self, name, as_texts(getattr(self, name)))
        for name in ("sheet", "delimiter", "decimal"):
            if (value := getattr(self, name)) is not None:
                text = str(value)
                object.__setattr__(self, name, text if name == "sheet" else _NAMED_MARKS.get(text, text))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n\0'):
            raise InputError(f"delimiter must be one character, 'tab' or 'space', not {self.delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be 'point' or 'comma', not {self.decimal!r}.")
        if self.header is not None:
            require_whole("header", self.header, 0)
        if self.task is not None:
            require_choice("task", self.task, ("auto", "classification", "regression"))
        if self.date_order is not None:
            require_choice("date_order", self.date_order, ("dmy", "mdy", "ymd"))
        if self.encoding is not None:
            _require_text_encoding(self.encoding)

    @classmethod
    def of(cls, given: dict[str, Any]) -> "ReadOptions":
        """From keyword arguments, with near spellings for one that is unknown."""
        known = [option.name for option in fields(cls)]
        for name in given:
            if name not in known:
                raise InputError(f"There is no reading option called {name!r}. {suggest(name, known)}")
        return cls(**given)


def as_texts(given: Any) -> tuple[str, ...]:
    """None, one value or several, as a tuple of text."""
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int | float) else tuple(map(str, given))


def _require_text_encoding(name: str) -> None:
    try:
        "a".encode(codecs.lookup(name).name)
    except (LookupError, TypeError, ValueError):
        common = ("utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "latin-1", "shift-jis", "gbk")
        raise InputError(f"There is no text encoding called {name!r}. {suggest(name, common)}") from None
