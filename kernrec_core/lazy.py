"""Let a package offer names without importing their modules, so that start-up pays only for what is used."""

import ast
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


@cache
def offered_names(package: str) -> dict[str, str]:
    """What a package's `__init__.py` imports under `if TYPE_CHECKING:`, each name with its module."""
    source = ast.parse(Path(str(sys.modules[package].__file__)).read_bytes())
    imports = (node for block in source.body if isinstance(block, ast.If) for node in block.body)
    return {
        n.name: str(node.module) for node in imports if isinstance(node, ast.ImportFrom) for n in node.names
    }


def import_on_use(package: str) -> Any:
    """A `__getattr__` for the package. Define it under `else:`, or type checkers accept misspelt names."""

    def offered(name: str) -> Any:
        if name.startswith("_") or name not in offered_names(package):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = vars(sys.modules[package])[name] = getattr(import_module(offered_names(package)[name]), name)
        return value

    return offered
