"""The types of a recipe's values, for the fields of steps."""

import os
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from kernrec_core.errors import nearest, shown, suggest

T = TypeVar("T")

_OTHER_TABLES = ".tsv .xlsx .xls .ods .arff .parquet .gz"


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"Expected a number, not {shown(value)}.")
    return value


def _as_text(value: Any) -> Any:
    # A whole number spells itself back exactly. 1.50 and True do not.
    if isinstance(value, bool | float):
        raise ValueError(f"Expected text, not {shown(value)}. Put it in quotes.")
    return str(value) if isinstance(value, int) else value


def _beside_recipe(value: Any, info: ValidationInfo) -> Any:
    value = _as_text(value)
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"Expected a path, not {shown(value)}.")
    if value == "" or "\0" in os.fspath(value):
        raise ValueError(f"{shown(value)} is not a path. Name a file or folder.")
    # Unlike Path's, this function leaves alone a name such as Excel's ~$book.xlsx.
    path = (info.context or {}).get("folder", Path()) / os.path.expanduser(value)  # noqa: PTH111
    try:
        path.exists()
    except OSError as error:
        raise ValueError(f"Cannot use {path}: {error.strerror}. Choose another path.") from error
    return path


def _existing_file(path: Path) -> Path:
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        siblings = [file.name for file in path.parent.glob("*")] if path.parent.is_dir() else []
        where = f"Check the path: it leads to {path.absolute()}."
        hint = suggest(path.name, siblings) if nearest(path.name, siblings) else where
        raise ValueError(f"The file {path} does not exist. {hint}")
    return path


def _writable_file(path: Path) -> Path:
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file in it.")
    is_stream = path.exists() and not path.is_file()  # a pipe or a device, which is written into
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not (is_stream or (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK))):
        raise ValueError(f"Cannot write {path}: {folder} is not a writable folder. Choose another place.")
    return path


def _not_named_as(kinds: str, advice: str) -> AfterValidator:
    """A slip of the keyboard must not replace somebody's data, or write a file that belies its name."""

    def check(path: Path) -> Path:
        if path.suffix.lower() in kinds.split():
            raise ValueError(f"{path} would not be a {path.suffix} file. {advice}")
        return path

    return AfterValidator(check)


def as_list(value: Any) -> list[Any]:
    """A list as it is, and a lone value as a list of one."""
    return list(value) if isinstance(value, list | tuple) else [value]


Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_flag)]
Seed = Annotated[int, Field(ge=0, lt=2**32), BeforeValidator(_not_a_flag)]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | int)]

#: A path that starts at the recipe's folder. It need not exist yet.
RecipePath = Annotated[Path, BeforeValidator(_beside_recipe)]
InputFile = Annotated[RecipePath, AfterValidator(_existing_file)]
_Writable = Annotated[RecipePath, AfterValidator(_writable_file)]
OutputTable = Annotated[_Writable, _not_named_as(_OTHER_TABLES.replace(".xlsx", ""), "Use .csv or .xlsx.")]
OutputFile = Annotated[_Writable, _not_named_as(f".csv {_OTHER_TABLES}", "Give it a name that no table has.")]

#: One or more values, and any number of them. A lone value needs no brackets.
Several = Annotated[list[T], Field(min_length=1), BeforeValidator(as_list)]
AnyNumberOf = Annotated[list[T], BeforeValidator(lambda value: [] if value is None else as_list(value))]
