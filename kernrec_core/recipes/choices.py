"""How a recipe names components: `rbf`, `{rbf: {width: 2}}`, or a preset of `registry.yaml`."""

import inspect
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from kernrec_core import registry
from kernrec_core.catalog import component, component_class, component_names
from kernrec_core.errors import InputError, suggest
from kernrec_core.recipes.fields import as_list
from kernrec_core.recipes.section import Location, name_and_settings, refusal, shown


@dataclass(frozen=True)
class Choice:
    """An installed component, with the parameters that the recipe gives it."""

    kind: str
    name: str
    params: dict[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, kind: str, spec: object) -> "Choice":
        """Read a choice, and build it once to see that its name and parameters are good."""
        try:
            choice = (
                spec if isinstance(spec, cls) else cls(kind, *name_and_settings(spec, "{name: {key: 2}}"))
            )
            choice._require_numbers()
            built = choice.build()
            # Scikit-learn estimators only store their arguments, so they have to be asked.
            if hasattr(built, "check_parameters"):
                built.check_parameters()
            elif hasattr(built, "_parameter_constraints"):
                built._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from error
        return choice

    def _require_numbers(self) -> None:
        """A plugin may check nothing itself, but what it declares a number should be one."""
        declared = inspect.signature(component_class(self.kind, self.name)).parameters
        for key, value in self.params.items():
            numeric = key in declared and declared[key].annotation in (int, float, "int", "float")
            if numeric and not isinstance(value, Real):
                raise InputError(f"{key} must be a number, not {shown(value)}.")

    @property
    def spec(self) -> str | dict[str, dict[str, Any]]:
        """As a recipe writes it."""
        return {self.name: self.params} if self.params else self.name

    @property
    def label(self) -> str:
        """As a table shows it, such as `rbf(width=2)`."""
        settings = ", ".join(f"{key}={value}" for key, value in self.params.items())
        return f"{self.name}({settings})" if settings else self.name

    def build(self, **more: Any) -> Any:
        """A new instance. The recipe's parameters win over `more`."""
        return component(self.kind, self.name, **(more | self.params))


@dataclass(frozen=True)
class OneOf:
    """`Annotated[Choice, OneOf("learners")]` is a field that names one component."""

    kind: str
    #: Whether `none` may stand for no component, which gives None.
    none: bool = False

    def read(self, value: Any) -> Any:
        return None if self.none and value in (None, "none") else Choice.of(self.kind, value)

    def write(self, value: Any) -> Any:
        return value.spec if isinstance(value, Choice) else value or "none"

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        written = core_schema.plain_serializer_function_ser_schema(self.write)
        return core_schema.no_info_plain_validator_function(self.read, serialization=written)

    def __get_pydantic_json_schema__(
        self, core: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        # Names are offered, not enforced: a recipe's own plugins add more.
        names = [*component_names(self.kind), *(["none"] if self.none else [])]
        return {"type": ["string", "object"], "maxProperties": 1, "examples": names}


class ManyOf(OneOf):
    """`Annotated[list[Choice], ManyOf("kernels")]` is a field that names components and presets."""

    def read(self, value: Any) -> Any:
        chosen: list[Choice | None] = []
        problems: list[tuple[Location, str]] = []
        for position, entry in enumerate(as_list(value)):
            try:
                for spec in self._expanded(entry):
                    if (choice := super().read(spec)) in chosen:
                        raise InputError(f"{choice.label if choice else 'none'} is listed twice. Remove one.")
                    chosen.append(choice)
            except InputError as error:
                problems.append(((position,) if isinstance(value, list) else (), str(error)))
        if problems or not chosen:
            raise refusal(problems or [((), f"The list is empty. Name at least one of the {self.kind}.")])
        return chosen

    def _expanded(self, entry: Any) -> list[Any]:
        presets = registry.presets(self.kind)
        if isinstance(entry, str) and entry not in (names := [*presets, *component_names(self.kind), "none"]):
            hint = suggest(entry, names)
            if any(hint.startswith(f"Did you mean {preset!r}") for preset in presets):
                raise InputError(f"There is no preset of {self.kind} called {entry!r}. {hint}")
        return registry.preset(self.kind, [entry])

    def write(self, value: Any) -> Any:
        return [OneOf.write(self, entry) for entry in as_list(value)]

    def __get_pydantic_json_schema__(
        self, core: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        entry = super().__get_pydantic_json_schema__(core, handler)
        entry["examples"] = [*registry.presets(self.kind), *entry["examples"]]
        return {**entry, "type": ["string", "object", "array"], "items": entry, "minItems": 1}
