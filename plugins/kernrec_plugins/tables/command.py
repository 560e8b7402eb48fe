"""What every command that reads a table has in common."""

import dataclasses
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from kernrec_plugins.tables.options import ReadOptions

TablePath = Annotated[
    str, Argument(metavar="DATA", help="A table: CSV or other text, a workbook, ARFF, Parquet or LIBSVM.")
]


def _flag(name: str, kind: Any, help: str, metavar: str) -> Parameter:
    flag = f"--{name.replace('_', '-')}"
    spelling = f"{flag}/--no-{flag[2:]}" if kind is bool else flag
    option = Option(spelling, help=help, metavar=metavar or None, show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])


_FLAGS = [
    _flag("target", list[str], "The column to predict. Default: the last.", "COL"),
    _flag("group", list[str], "The column that names each row's subject, whose rows stay together.", "COL"),
    _flag("time", list[str], "The column that says which rows are later, or 'rows' for their order.", "COL"),
    _flag("drop", list[str], "A column to leave out. Repeat for more.", "COL"),
    *(
        _flag(option.name, list[str] if option.default == () else option.type, **option.metadata)
        for option in dataclasses.fields(ReadOptions)
    ),
]


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags for reading too, as typer cannot share options. `data_of` has their values."""
    own = signature(command).parameters

    @wraps(command)
    def with_flags(**given: Any) -> None:
        command(**{name: given[name] for name in own})

    vars(with_flags)["__signature__"] = Signature([*own.values(), *_FLAGS])
    return with_flags


def data_of(context: Context, path: str) -> dict[str, Any]:
    """The recipe's `data` that a command's table and its flags for reading stand for."""
    given = {flag.name: context.params[flag.name] for flag in _FLAGS}
    data = {"path": path} | {key: value for key, value in given.items() if value not in (None, (), [])}
    for key in data.keys() & {"target", "group", "time"}:  # as lists, or typer would keep the last in silence
        if len(named := set(data[key])) > 1:
            raise BadParameter(f"--{key} takes one column, but was given {sorted(named)}. Choose one.")
        data[key] = named.pop()
    return data
