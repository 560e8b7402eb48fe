"""What every command that reads a table has in common."""

import dataclasses
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from kernrec_core.cli.options import shared_values, takes_options
from kernrec_plugins.tables.options import ReadOptions

TablePath = Annotated[
    str, Argument(metavar="DATA", help="A table: CSV or other text, a workbook, ARFF, Parquet or LIBSVM.")
]


def _flag(name: str, kind: Any, help: str, metavar: str) -> tuple[str, Any, None]:
    flag = f"--{name.replace('_', '-')}"
    spelling = f"{flag}/--no-{flag[2:]}" if kind is bool else flag
    option = Option(spelling, help=help, metavar=metavar or None, show_default=False)
    return name, Annotated[kind | None, option], None


_FLAGS = [
    _flag("target", list[str], "The column that holds the class. Default: the last.", "COL"),
    _flag("group", list[str], "The column that names each row's subject, whose rows stay together.", "COL"),
    _flag("drop", list[str], "A column to leave out. Repeat for more.", "COL"),
    *(
        _flag(option.name, list[str] if option.default == () else option.type, **option.metadata)
        for option in dataclasses.fields(ReadOptions)
    ),
]

#: Decorates a command, which then takes the flags for reading too. `data_of` gives their values.
reads_table = takes_options(dataclasses.make_dataclass("TableFlags", _FLAGS, eq=False, repr=False))


def data_of(context: Context, path: str) -> dict[str, Any]:
    """The recipe's `data` that a command's table and its flags for reading stand for."""
    data = {"path": path, **shared_values(context)}
    for key in data.keys() & {"target", "group"}:  # as lists, or typer would keep the last in silence
        if len(given := set(data[key])) > 1:
            raise BadParameter(f"--{key} takes one column, but was given {sorted(given)}. Choose one.")
        data[key] = given.pop()
    return data
