"""The rules of docs/architecture.md for folders, files and names."""

import ast
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]


@cache
def modules():
    found = {}
    for base, package in (ROOT, "kernrec_core"), (ROOT / "plugins", "kernrec_plugins"):
        for file in (base / package).rglob("*.py"):
            found[".".join(file.relative_to(base).with_suffix("").parts)] = ast.parse(file.read_bytes())
    return found


def imported(module):
    """The modules that it imports from, even inside functions or only for types."""
    nodes = (node for node in ast.walk(modules()[module]) if isinstance(node, ast.ImportFrom))
    for node in nodes:
        for alias in node.names:
            whole = f"{node.module}.{alias.name}"
            yield whole if whole in modules() else node.module


def test_no_folder_holds_more_than_eighteen_files():
    sizes = Counter(module.rpartition(".")[0] for module in modules())
    assert {folder: size for folder, size in sizes.items() if size > 18} == {}


def test_files_import_each_other_in_no_cycle():
    graph = {module: set(imported(module)) & modules().keys() for module in modules()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_few_imports_reach_inside_another_folder():
    reaching = {
        (module, source)
        for module in modules()
        for source in imported(module)
        if source in modules()
        and module.startswith("kernrec_plugins")
        and source.startswith("kernrec_plugins")
        and source.split(".")[1] != module.split(".")[1]
    }
    assert len(reaching) <= 40, reaching


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for tree in modules().values()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
