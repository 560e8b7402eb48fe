"""How a recipe names components: `rbf`, `{rbf: {width: 2}}`, or a preset of `registry.yaml`."""

from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from kernrec_core import registry
from kernrec_core.catalog import component_names
from kernrec_core.choice import Choice
from kernrec_core.errors import InputError, nearest, suggest
from kernrec_core.recipes.fields import as_list
from kernrec_core.recipes.section import Location, refusal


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
        names = [*presets, *component_names(self.kind), "none"]
        if isinstance(entry, str) and entry not in names and presets.keys() & nearest(entry, names)[:1]:
            raise InputError(f"There is no preset of {self.kind} called {entry!r}. {suggest(entry, names)}")
        return registry.preset(self.kind, [entry])

    def write(self, value: Any) -> Any:
        return [OneOf.write(self, entry) for entry in as_list(value)]
