"""The named presets and defaults of `registry.yaml`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml


@cache
def _registry() -> dict[str, Any]:
    package = Path(__file__).parent
    # A wheel holds the file inside the package; an editable install finds it one folder up.
    path = next(p for folder in (package, package.parent) if (p := folder / "registry.yaml").exists())
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def default(key: str) -> Any:
    """An entry under `defaults`."""
    return _registry()["defaults"][key]


def presets(kind: str) -> dict[str, list[str]]:
    """The presets of one kind, by name."""
    return _registry()["presets"].get(kind, {})


def preset(kind: str, choice: Any = None) -> list[Any]:
    """`choice` as a flat list: preset names are expanded, other entries kept, and None is the default."""
    choice = default(kind) if choice is None else choice
    entries = choice if isinstance(choice, Sequence) and not isinstance(choice, str) else [choice]
    named = presets(kind)
    return [item for e in entries for item in (named[e] if isinstance(e, str) and e in named else [e])]
