"""`kernrec --help`. Finding the plugins takes as long as importing typer, so this does without typer."""

import ast
from importlib.util import find_spec

from kernrec_core.discovery.inventory import discover

_HEAD = """Usage: kernrec [OPTIONS] COMMAND [ARGS]...

  Find the SVM kernels that suit a table, and get the fitted model.

Options:
  --version   Print the version.
  -h, --help  Show this message and exit.

Commands:"""


def overview() -> str | None:
    """None if another package offers commands: only importing those can tell whether they work."""
    offers = {name: claims[0] for name, claims in discover().offers["commands"].items()}
    if not all(offer.built_in for offer in offers.values()):
        return None
    targets = {name: str(offer.target) for name, offer in offers.items()}
    targets["run"] = "kernrec_core.cli.commands:run"
    width = max(map(len, targets))
    lines = (f"  {name:{width}}  {_summary(*at.split(':'))}" for name, at in targets.items())
    return "\n".join([_HEAD, *lines])


def _summary(module: str, function: str) -> str:
    source = ast.parse(find_spec(module).loader.get_source(module))  # type: ignore[union-attr]
    [found] = [node for node in source.body if isinstance(node, ast.FunctionDef) and node.name == function]
    return str(ast.get_docstring(found)).partition("\n")[0]
