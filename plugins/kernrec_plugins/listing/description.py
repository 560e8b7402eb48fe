"""What a component says about itself: the one source of `kernrec plugins` and the component reference."""

import inspect
import json
from typing import Any

from kernrec_core.catalog import component_class, offer
from kernrec_core.parameters import default_parameters, parameter_names
from kernrec_core.recipes.step import Step

#: Stands for the default of a parameter that has none.
REQUIRED = "(required)"


def describe(kind: str, name: str) -> dict[str, Any]:
    """Its package and that package's version, its docstring, and its parameters with their defaults."""
    found, cls = offer(kind, name), component_class(kind, name)
    return {
        "package": found.package,
        "version": found.version,
        "description": inspect.cleandoc(cls.__doc__ or ""),
        "parameters": {parameter: _plain(default) for parameter, default in _defaults(cls).items()},
    }


def as_written(parameters: dict[str, Any]) -> list[str]:
    """Each parameter with its default, as a recipe spells it."""
    return [
        f"{key}: {value if isinstance(value, str) else json.dumps(value)}"
        for key, value in parameters.items()
    ]


def _defaults(cls: Any) -> dict[str, Any]:
    if issubclass(cls, Step):
        return {
            field.alias or name: REQUIRED
            if field.is_required()
            else field.get_default(call_default_factory=True)
            for name, field in cls.model_fields.items()
        }
    return dict.fromkeys(parameter_names(cls), REQUIRED) | default_parameters(cls)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    return value if isinstance(value, str | int | float | None) else str(value)
