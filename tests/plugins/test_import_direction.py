import ast
from pathlib import Path

import kernrec_core

ROOT = Path(__file__).parents[2]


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
