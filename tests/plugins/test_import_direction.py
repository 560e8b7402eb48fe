import ast
import re
from functools import cache
from pathlib import Path

import kernrec_core

ROOT = Path(__file__).parents[2]
PUBLIC_MODULES = ("kernrec_core.metrics", "kernrec_core.testing")


@cache
def imports(folder):
    """The dotted name of everything imported, even inside functions, with a file that does so."""
    found = {}
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name: file for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found |= {f"{node.module}.{alias.name}": file for alias in node.names}
    assert found
    return found


def test_the_template_uses_only_public_names_and_no_numba():
    used = {name for name in imports("examples/plugin/src") if name.startswith(("kernrec", "numba"))}
    assert used <= {f"kernrec_core.{name}" for name in kernrec_core.__all__}


def test_plugins_import_only_the_declared_names_of_the_core():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    declared = {f"kernrec_core.{name}" for name in kernrec_core.__all__}
    for row in page.partition("## What plugins may import")[2].partition("\n## ")[0].splitlines():
        if row.startswith("| `"):
            module, *names = re.findall(r"`([\w.]+)`", row)
            declared |= {f"kernrec_core.{module}", *(f"kernrec_core.{module}.{name}" for name in names)}
    used = {name for name in imports("plugins") if name.startswith("kernrec_core")}
    assert sorted(name for name in used - declared if not name.startswith(PUBLIC_MODULES)) == []


def test_no_plugin_imports_a_private_name():
    assert [name for name in imports("plugins") if name.startswith("kernrec_") and "._" in name] == []


def test_the_core_stays_small():
    assert sum(len(file.read_bytes().splitlines()) for file in (ROOT / "kernrec_core").rglob("*.py")) <= 3500
