"""The keys that results are filed under. Whatever can change a result belongs in its key."""

import hashlib
import inspect
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.catalog import source_digest
from kernrec_core.errors import InputError
from kernrec_core.parameters import parameters_of

# Our own components promise to raise their `version`, so that the shipped base outlives a reworded comment.
_VERSIONED = ("kernrec_core", "kernrec_plugins")


def canonical(key: Any) -> str:
    """JSON that is the same for equal keys, whatever their order and whether they say 1 or 1.0."""
    return json.dumps(_plain(key), sort_keys=True, separators=(",", ":"))


def component_key(kind: str, name: str, instance: object) -> dict[str, Any]:
    """What identifies a component's results: its name, version, parameters and, for a plugin, its code."""
    version = getattr(instance, "version", None)
    return _plain({kind: name, "version": version, "params": parameters_of(instance)} | source_key(instance))


def source_key(instance: object) -> dict[str, str]:
    """A digest of a plugin's code, for authors who edit it and leave `version` alone. Empty for built-ins."""
    cls: type = type(instance)
    package = cls.__module__.partition(".")[0]
    digest = source_digest(cls) or (None if package in _VERSIONED else _package_digest(package))
    return {"source": digest} if digest else {}


@cache
def _package_digest(name: str) -> str | None:
    """Of a whole package, since a formula may live in a helper module."""
    module = sys.modules.get(name)
    files = [file for folder in getattr(module, "__path__", ()) for file in Path(folder).rglob("*.py")]
    if not files and (file := getattr(module, "__file__", None)):
        files = [Path(file)]
    content = b"\0".join(file.read_bytes() for file in sorted(files) if file.is_file())
    return hashlib.sha256(content).hexdigest()[:16] if content else None


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if inspect.isroutine(value) or inspect.isclass(value):
        raise InputError(f"A stored result cannot depend on {value!r}. Give parameters as numbers or text.")
    return component_key("class", type(value).__qualname__, value)
