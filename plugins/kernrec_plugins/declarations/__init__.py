"""How built-in components declare their parameters: as fields, each documented and checked in one place."""

import inspect
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Annotated, Any, Literal, TypeVar, Union, dataclass_transform, get_args, get_origin

from kernrec_core.parameters import require_choice, require_positive, require_whole

T = TypeVar("T")

# A field's annotation may carry its check, a function of the field's name and value.
Whole = Annotated[int, partial(require_whole, low=0)]
Count = Annotated[int, partial(require_whole, low=1)]
Positive = Annotated[float, require_positive]

# An entry of a docstring's section, and the first name that it describes.
_ENTRY = re.compile(r"(?m)^((\w+).* : .*(?:\n .*)+)")


def check_fields(component: Any) -> None:
    """Raise `InputError` for a value that does not suit its `bool`, `Literal` or `Annotated` field."""
    for field in fields(component):
        annotation, value = field.type, getattr(component, field.name)
        if get_origin(annotation) is Union and value is not None:  # such as `Count | None`
            annotation = get_args(annotation)[0]
        if annotation is bool:
            require_choice(field.name, value, (False, True))
        elif get_origin(annotation) is Literal:
            require_choice(field.name, value, get_args(annotation))
        elif get_origin(annotation) is Annotated:
            get_args(annotation)[1](field.name, value)


@dataclass_transform()
def declared(**options: bool) -> Callable[[type[T]], type[T]]:
    """Like `dataclass`, but the docstring gains the parameters and attributes that base classes describe."""
    return lambda cls: documented(dataclass(**options)(cls))


@dataclass_transform(eq_default=False)
def estimator(cls: type[T]) -> type[T]:
    """`declared` for scikit-learn's estimators, which it prints in its own way."""
    return documented(dataclass(eq=False, repr=False)(cls))


def documented(cls: type[T]) -> type[T]:
    """Complete the docstring alone, for a class that writes its own constructor."""
    ours = (each for each in cls.__mro__ if each is cls or each.__module__.startswith("kernrec_plugins"))
    own, *bases = map(_sections, ours)

    def entries(heading: str) -> dict[str, str]:
        texts = (sections.get(heading, "") for sections in (*reversed(bases), own))
        return {name: entry for text in texts for entry, name in _ENTRY.findall(text)}

    described, parameters = entries("Parameters"), inspect.signature(cls).parameters.values()
    sections = {
        "Parameters": "\n".join(_with_default(described.get(p.name, p.name), p.default) for p in parameters),
        "Attributes": "\n".join(entries("Attributes").values()),
    }
    sections |= {heading: text for heading, text in own.items() if heading and heading not in sections}
    headed = (f"{heading}\n{'-' * len(heading)}\n{text}" for heading, text in sections.items() if text)
    cls.__doc__ = "\n\n".join([own[""], *headed])
    cls.__init__.__annotations__ = typing.get_type_hints(cls.__init__)  # so that `help` shows plain types
    return cls


@cache  # so that subclasses read a docstring as it was written, and not as it was completed
def _sections(cls: type) -> dict[str, str]:
    """The docstring's text under each heading. What comes before the first is under the empty one."""
    parts = ["", *re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(cls.__doc__ or ""))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _with_default(entry: str, default: Any) -> str:
    """A base class leaves the default out of an entry if its subclasses each have their own."""
    is_stated = re.match(".*(default=|optional)", entry)
    return entry if is_stated else entry.replace("\n", f", default={default}\n", 1)
