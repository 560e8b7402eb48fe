"""Write the pages that come from the code. A test fails when they are out of date.

python3 scripts/dev.py python scripts/generate_docs.py
"""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import typer
from recipe_schema import recipe_schema

from kernrec_core import hookspecs, registry
from kernrec_core.catalog import KINDS, component_class, component_names, offer
from kernrec_core.cli.commands import app
from kernrec_core.recipes.recipe import Recipe
from kernrec_core.recipes.section import Section
from kernrec_plugins.listing.listing import as_written, describe
from kernrec_plugins.tables.options import ReadOptions

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "<!-- scripts/generate_docs.py writes everything below this line. -->"
TERM = re.compile(r"(?m)^([a-z]\w*|[A-Z])( \(\w+\))?(, \w+( \(\w+\))?)*: ")
TABLE_FLAGS = {"target", "group", "time", "drop", *ReadOptions.__dataclass_fields__}


def table(headers: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in line) + " |" for line in lines
    )


def built_in(kind: str) -> list[str]:
    return [name for name in component_names(kind) if offer(kind, name).built_in]


def flag_table(parameters: Iterable[Any]) -> str:
    def spelling(parameter: Any) -> str:
        names = [name for name in parameter.opts + parameter.secondary_opts if name.startswith("-")]
        return f"`{' '.join(filter(None, [', '.join(names), parameter.metavar]))}`"

    return table(["argument", "meaning"], ([spelling(parameter), parameter.help] for parameter in parameters))


def commands() -> Iterator[str]:
    group = typer.main.get_command(app)
    found = {name: group.get_command(None, name) for name in group.list_commands(None)}
    for name, command in found.items():
        yield f"## kernrec {name}"
        reads = any(parameter.name in TABLE_FLAGS for parameter in command.params)
        yield command.help + (" It also takes the [flags for reading](#flags-for-reading)." if reads else "")
        yield flag_table(parameter for parameter in command.params if parameter.name not in TABLE_FLAGS)
    yield "## Flags for reading"
    yield "Each overrides a guess; see [Reading tables](reading-tables.md)."
    yield flag_table(parameter for parameter in found["recommend"].params if parameter.name in TABLE_FLAGS)


def as_markdown(docstring: str) -> str:
    """Keep examples and indented formulas as they are laid out, and make `name: meaning` lines a list."""
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        if headed := re.match(r"(\w+)(:|\n-+)\n", paragraph):
            paragraphs += [] if headed[1] == "Parameters" else [f"{headed[1]}:"]
            paragraph = re.sub(r"(?m)^([\w, ]+) : ", r"\1: ", textwrap.dedent(paragraph[headed.end() :]))
        if paragraph.startswith((">>>", " ")):
            paragraphs.append(f"```text\n{textwrap.dedent(paragraph)}\n```")
        else:
            paragraph = re.sub(r"`[^`]*`|([*<])", lambda m: f"\\{m[1]}" if m[1] else m[0], paragraph)
            paragraphs.append(TERM.sub(r"- \g<0>", paragraph) if TERM.match(paragraph) else paragraph)
    return "\n\n".join(paragraphs)


def components() -> Iterator[str]:
    for kind in KINDS:
        if kind == "steps":
            continue
        yield f"## {kind}"
        yield getattr(hookspecs, f"kernrec_{kind}").__doc__
        if presets := registry.presets(kind):
            yield table(
                ["preset", kind],
                ([f"`{name}`", ", ".join(map(str, names))] for name, names in presets.items()),
            )
        for name in built_in(kind):
            found = describe(kind, name)
            yield f"### {name}"
            yield as_markdown(found["description"])
            facts = [f"`{parameter}`" for parameter in as_written(found["parameters"])]
            sentences = [f"Defaults: {', '.join(facts)}." if facts else "No parameters."]
            if kind == "kernels":
                definite = component_class(kind, name).positive_definite
                sentences.append("Positive definite." if definite else "Not positive definite in general.")
            yield " ".join(sentences)


def sections_in(annotation: Any) -> list[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [annotation]
    return [section for argument in get_args(annotation) for section in sections_in(argument)]


def keys_of(section: type[Section], heading: str, level: int) -> Iterator[str]:
    def default(field: Any) -> str:
        value = None if field.is_required() else field.get_default(call_default_factory=True)
        if isinstance(value, Section) or value in (None, [], ()):
            return "required" if field.is_required() else ""
        return f"`{json.dumps(value, default=str)}`".replace('"', "")

    fields = {field.alias or name: field for name, field in section.model_fields.items()}
    yield f"{'#' * level} {heading}"
    yield as_markdown(inspect.cleandoc(section.__doc__ or ""))
    yield table(
        ["key", "default", "meaning"],
        ([f"`{k}`", default(f), f.description or ""] for k, f in fields.items()),
    )
    for key, field in fields.items():
        is_data = section is Recipe and key == "data"
        annotation = component_class("sources", "table") if is_data else field.annotation
        for inner in dict.fromkeys(sections_in(annotation)):
            yield from keys_of(inner, key if section is Recipe else f"{heading}.{key}", 3)


def recipe_keys() -> Iterator[str]:
    yield from keys_of(Recipe, "Top-level keys", 2)
    for name in built_in("steps"):
        yield from keys_of(component_class("steps", name), name, 2)


def pages() -> dict[Path, str]:
    """What each file should hold. A Markdown page keeps its own introduction."""
    wanted = {DOCS / "recipe.schema.json": json.dumps(recipe_schema(), indent=1, sort_keys=True) + "\n"}
    for name, parts in {"cli": commands(), "components": components(), "recipes": recipe_keys()}.items():
        path = DOCS / f"{name}.md"
        introduction = path.read_text(encoding="utf-8").partition(GENERATED)[0]
        wanted[path] = introduction + "\n\n".join([GENERATED, *filter(None, parts)]) + "\n"
    return wanted


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
