"""What components say about themselves: the one source of `kernrec plugins` and the component reference."""

import inspect
import json
import sys
from pathlib import Path
from typing import Any

from kernrec_core import catalog
from kernrec_core.catalog import component_class, offer
from kernrec_core.cli.screen import screen_for
from kernrec_core.errors import InputError
from kernrec_core.parameters import default_parameters, parameter_names
from kernrec_core.progress import progress
from kernrec_core.recipes.step import Step
from kernrec_core.terminal import counted, grid, log

Entries = dict[str, dict[str, Any]]

_CHECKS = {
    "kernels": "check_kernel",
    "meta_features": "check_meta_features",
    "learners": "check_learner",
    "selectors": "check_selector",
}
#: Stands for the default of a parameter that has none.
REQUIRED = "(required)"


def list_plugins(files: list[Path], check: bool, as_json: bool) -> None:
    """List what is installed, or else what `files` offer. With `check`, exit with 1 if anything is wrong."""
    with screen_for(as_json) as screen:
        hidden = set(_everything()) if files else set()
        with catalog.plugin_files(files):
            wanted = [pair for pair in _everything() if pair not in hidden]
            listing: dict[str, Entries] = {kind: {} for kind in catalog.KINDS}
            with progress("Checking" if check else "Loading", len(wanted)) as advance:
                for kind, name in wanted:
                    listing[kind][name] = _entry(kind, name, check)
                    advance()
        for kind, entries in listing.items():
            if entries:
                screen.show([_table(kind, entries, check and kind in _CHECKS)])
        screen.answer(listing)
        if check:
            found = [entry for entries in listing.values() for entry in entries.values()]
            of_plugins = [] if files else catalog.plugin_problems()
            faults = sum("fault" in entry for entry in found) + len(of_plugins)
            checked = counted(sum("passed" in entry for entry in found), "component")
            screen.show([f"Checked {checked}: {counted(faults, 'fault')}."])
            if faults:
                sys.exit(1)


def _everything() -> list[tuple[str, str]]:
    return [(kind, name) for kind in catalog.KINDS for name in catalog.component_names(kind)]


def _entry(kind: str, name: str, check: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    try:
        entry = describe(kind, name)
        if check and kind in _CHECKS:
            from kernrec_core import testing

            entry["passed"] = False
            getattr(testing, _CHECKS[kind])(catalog.component(kind, name))
            entry["passed"] = True
    except (InputError, AssertionError) as error:
        entry["fault"] = str(error)
        log.warning("%s: %s", name, error)
    return entry


def _table(kind: str, entries: Entries, checked: bool) -> Any:
    rows = []
    for name, entry in entries.items():
        package = " ".join(filter(None, [entry.get("package", "cannot be loaded"), entry.get("version")]))
        parameters = ", ".join(as_written(entry.get("parameters", {})))
        verdict = ["passed" if entry.get("passed") else "FAILED"] if checked else []
        rows.append([name, package, *verdict, parameters])
    return grid([kind, "package", *(["check"] if checked else []), "parameters"], rows)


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
        return {field.alias or name: _default(field) for name, field in cls.model_fields.items()}
    return dict.fromkeys(parameter_names(cls), REQUIRED) | default_parameters(cls)


def _default(field: Any) -> Any:
    return REQUIRED if field.is_required() else field.get_default(call_default_factory=True)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    return value if isinstance(value, str | int | float | None) else str(value)
