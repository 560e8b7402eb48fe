"""Check a recipe whole, then plan or run its steps."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from kernrec_core.catalog import plugin_files
from kernrec_core.errors import InputError
from kernrec_core.files import same_file
from kernrec_core.recipes.recipe import Plugins, Recipe
from kernrec_core.recipes.section import Location, Section
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.recipes.yaml_reader import read_yaml

S = TypeVar("S", bound=Section)
PathLike = str | os.PathLike[str]

_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Draft:
    """A recipe as written, not yet checked, and what is needed to say where a fault lies."""

    content: Mapping[str, Any]
    file: Path | None = None
    lines: Mapping[Location, int] = field(default_factory=dict)
    #: The flags from which keys came, by key.
    flags: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> "Draft":
        content, lines = read_yaml(file)
        if not isinstance(content, dict):
            raise InputError(
                f"{file} is {'empty' if content is None else 'not a recipe'}. A recipe is YAML with keys "
                "such as `data` and `steps`. For a table, use `kernrec recommend`."
            )
        return cls(content, file, lines)

    def with_folders(self, data_dir: PathLike | None, out: PathLike | None) -> "Draft":
        """Override the recipe's folders. Unlike its own paths, these start at the current folder."""
        pairs = {"data_dir": data_dir, "out": out}
        given = {key: Path(path).expanduser().absolute() for key, path in pairs.items() if path is not None}
        flags = {key: f"--{key.replace('_', '-')}" for key in given}
        return Draft({**self.content, **given}, self.file, self.lines, {**self.flags, **flags})

    def blame(self, at: Location, text: str) -> str:
        """`text`, led by the flag, or by the file, line and key, that it is about."""
        for key in reversed(at[:1] if self.file else at):
            if key in self.flags:
                return f"{self.flags[str(key)]}: {text}"
        if self.file is None and self.flags:
            return text
        keys = ".".join(key for key in at if isinstance(key, str))
        # A lone entry stands for a list of one, so a position may be missing from the file.
        found: Location = ()
        for key in at:
            found = (*found, key) if (*found, key) in self.lines else found
        place = [str(self.file or ""), f"line {self.lines[found]}" if found else "", keys]
        return f"{', '.join(part for part in place if part)}: {text}".removeprefix(": ")


@contextmanager
def prepared(
    draft: Draft, on_read: Callable[[Run], None] | None = None
) -> Iterator[tuple[Run, list[tuple[str, Step]]]]:
    """Load the recipe's plugins for the length of the block, and check everything that can be checked."""
    with ExitStack() as stack:
        files = _validated(Plugins, {"plugins": draft.content.get("plugins")}, draft).plugins
        with _blaming(draft, ("plugins",)):
            stack.enter_context(plugin_files(files))
        recipe = _validated(Recipe, draft.content, draft)
        run = Run(recipe, on_read)
        inputs = [("recipe", draft.file), ("table", recipe.data and recipe.data.path)]
        inputs += [("plugin", file) for file in files]
        for position, (name, step) in enumerate(recipe.steps):
            with _blaming(draft, ("steps", position, name)):
                _refuse_overwriting(step, inputs)
                step.check(run)
        yield run, recipe.steps


def run_recipe(
    recipe: PathLike | Mapping[str, Any], data_dir: PathLike | None = None, out: PathLike | None = None
) -> list[Outcome]:
    """Run a recipe file, or a mapping with the same keys, and return what each step found."""
    draft = Draft(recipe) if isinstance(recipe, Mapping) else Draft.read(Path(recipe))
    with prepared(draft.with_folders(data_dir, out)) as (run, steps):
        return [step.run(run) for _, step in steps]


def _refuse_overwriting(step: Step, inputs: list[tuple[str, Any]]) -> None:
    for key, output in step.outputs.items():
        for what, other in [*inputs, *step]:
            if what != key and isinstance(other, Path) and same_file(output, other):
                raise InputError(f"The {key} would overwrite the {what} {other}. Give it another name.")


def _validated(model: type[S], content: Mapping[str, Any], draft: Draft) -> S:
    try:
        return model.model_validate(content, context={"folder": draft.file.parent if draft.file else Path()})
    except ValidationError as error:
        problems = [draft.blame(found["loc"], found["msg"]) for found in error.errors()]
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"And {len(problems) - _MOST_PROBLEMS} more."]
        raise InputError("\n".join(problems)) from None


@contextmanager
def _blaming(draft: Draft, at: Location) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(draft.blame(at, str(error))) from error
