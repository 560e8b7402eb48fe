"""The base class of every group of keys in a recipe, and the wording of what it refuses."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from kernrec_core.errors import shown, suggest

#: The keys and list positions that lead to a value.
Location = tuple[str | int, ...]

_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text",
    "path": "a path",
    "list": "a list",
    "tuple": "a list",
    "dict": "a group of `key: value` entries",
    "model": "a group of `key: value` entries",
}


class Section(BaseModel):
    """A frozen group of keys. An unknown key is refused, and the docstring under a field describes it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, protected_namespaces=(), defer_build=True
    )

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_in_our_words(cls, value: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler({} if value is None else value)
        except ValidationError as error:
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            raise refusal((found["loc"], _explain(found, keys)) for found in error.errors()) from None


def refusal(problems: Iterable[tuple[Location, str]]) -> ValidationError:
    """What a validator raises to blame places inside the value that it was given."""
    errors: list[InitErrorDetails] = [
        {"type": PydanticCustomError("recipe", "{text}", {"text": text}), "loc": place, "input": None}
        for place, text in problems
    ]
    return ValidationError.from_exception_data("recipe", errors)


def _explain(error: ErrorDetails, keys: list[str]) -> str:
    kind, value = error["type"], error["input"]
    if kind == "recipe":
        return error["msg"]
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind in ("extra_forbidden", "invalid_key"):
        return f"There is no key {error['loc'][-1]!r} here. {suggest(error['loc'][-1], keys)}"
    if kind == "missing":
        return f"The key {error['loc'][-1]!r} is required. Add it."
    if kind == "too_short":
        return "The list is too short. Add an entry."
    if expected := _EXPECTED.get(kind.split("_")[0]):
        comma = kind == "float_parsing" and "," in value
        return f"Expected {expected}, not {shown(value)}.{' Write decimals with a point.' if comma else ''}"
    return f"{error['msg'].replace('Input should be', 'Must be')}, not {shown(value)}."
