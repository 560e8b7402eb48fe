"""How Python and recipes alike name a component: `"rbf"` or `{"rbf": {"width": 2}}`."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from kernrec_core.catalog import component, component_class
from kernrec_core.errors import InputError, shown
from kernrec_core.parameters import parameter_names


@dataclass(frozen=True)
class Choice:
    """An installed component, with the parameters that the recipe gives it."""

    kind: str
    name: str
    params: dict[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, kind: str, spec: object) -> "Choice":
        """Read a choice, and build it once to see that its name and parameters are good."""
        choice = spec if isinstance(spec, cls) else cls.unchecked(kind, spec)
        _require_numbers(choice)
        try:
            built = choice.build()
            # Scikit-learn estimators only store their arguments, so they have to be asked.
            if hasattr(built, "check_parameters"):
                built.check_parameters()
            elif hasattr(built, "_parameter_constraints"):
                built._validate_params()  # noqa: SLF001 (scikit-learn has no public way)
        except ValueError as error:
            raise InputError(str(error)) from error
        return choice

    @classmethod
    def unchecked(cls, kind: str, spec: object) -> "Choice":
        """Read a choice, and leave its faults to `build`."""
        return cls(kind, *name_and_settings(spec, "{name: {key: 2}}"))

    @property
    def spec(self) -> str | dict[str, dict[str, Any]]:
        """As a recipe writes it."""
        return {self.name: self.params} if self.params else self.name

    @property
    def label(self) -> str:
        """As a table shows it, such as `rbf(width=2)`."""
        settings = ", ".join(f"{key}={value}" for key, value in self.params.items())
        return f"{self.name}({settings})" if settings else self.name

    def build(self, **defaults: Any) -> Any:
        """A new instance. It gets those `defaults` that its class takes and the recipe does not set."""
        names = parameter_names(component_class(self.kind, self.name))
        taken = {name: value for name, value in defaults.items() if name in names}
        return component(self.kind, self.name, **taken | self.params)


def name_and_settings(entry: object, example: str) -> tuple[str, dict[str, Any]]:
    """Split `name` or `{name: {key: value}}`, the form that both steps and components take."""
    if isinstance(entry, str):
        return entry, {}
    if isinstance(entry, Mapping) and len(entry) == 1:
        ((name, settings),) = entry.items()
        if settings is None or isinstance(settings, Mapping):
            return str(name), {str(key): value for key, value in (settings or {}).items()}
    hint = ""
    if isinstance(entry, Mapping) and len(entry) > 1:
        hint = " Indent settings further than their name, and start each further entry with a dash."
    raise InputError(f"Expected a name, or one name with settings as in {example}, not {shown(entry)}.{hint}")


def _require_numbers(choice: Choice) -> None:
    """A plugin may check nothing itself, but what it declares a number should be one."""
    declared = inspect.signature(component_class(choice.kind, choice.name)).parameters
    for key, value in choice.params.items():
        numeric = key in declared and declared[key].annotation in (int, float, "int", "float")
        if numeric and not isinstance(value, Real):
            raise InputError(f"{key} must be a number, not {shown(value)}.")
