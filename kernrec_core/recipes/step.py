"""What the author of a recipe step works with: `Step`, the `Run` that it is part of, and its `Outcome`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from kernrec_core.errors import InputError
from kernrec_core.recipes.recipe import Recipe
from kernrec_core.recipes.section import Section
from kernrec_core.terminal import log
from kernrec_core.threads import job_count

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True)
class Outcome:
    """What a step found: an object for `--json`, and what the terminal shows. Strings are shown literally."""

    json: dict[str, Any]
    view: Sequence["RenderableType"] = ()


class Run:
    """What all steps of one run share. `on_read` is called once a step has had the table read."""

    def __init__(self, recipe: Recipe, on_read: Callable[["Run"], None] | None = None) -> None:
        self._recipe = recipe
        self._on_read = on_read
        self.seed = recipe.seed
        self.executor = recipe.executor
        self.data_dir = recipe.data_dir
        self.out = recipe.out

    @cached_property
    def jobs(self) -> int:
        """How many cores to use."""
        return job_count(self._recipe.jobs)

    @property
    def data(self) -> Any:
        """The recipe's `data`, not yet read. Its class comes from the hook `kernrec_sources`."""
        if self._recipe.data is None:
            raise InputError("This step needs a table. Add `data: FILE` at the top of the recipe.")
        return self._recipe.data

    @property
    def data_name(self) -> str:
        """What titles call the table."""
        return self.data.name

    @cached_property
    def table(self) -> Any:
        """The recipe's table, read once."""
        self.table = table = self.data.read()
        for note in table.notes:
            log.info(note)
        if self._on_read:
            self._on_read(self)
        return table

    @cached_property
    def data_json(self) -> dict[str, Any]:
        """How the table was read: the `data` object of `--json`."""
        return self.table.summary()

    @property
    def builds_knowledge(self) -> bool:
        """Whether some step may write a knowledge base, which then cannot be checked beforehand."""
        return any(name in ("knowledge", "study") for name, _ in self._recipe.steps)

    def resolved(self) -> dict[str, Any]:
        """The whole recipe with its defaults filled in, ready for JSON."""
        return self._recipe.model_dump(mode="json", by_alias=True)


class Step(Section):
    """One entry of a recipe's `steps`. Its fields are the keys that it takes."""

    #: Whether the step works on the recipe's table.
    needs_data: ClassVar[bool] = True
    #: The keys that name files to write. None of them may replace a file that the step or its recipe reads.
    writes: ClassVar[tuple[str, ...]] = ()

    @property
    def outputs(self) -> dict[str, Path]:
        """The files that the step will write, by key."""
        return {key: path for key in self.writes if (path := getattr(self, key))}

    def check(self, run: Run) -> None:
        """Raise `InputError` if the step cannot work. Every step is checked before the first one runs."""
        if self.needs_data:
            run.table  # noqa: B018 (raises if there is none, or if it cannot be read)

    def plan(self, run: Run) -> list[str]:
        """The work that `run` would do, a line each, for `--dry-run`. Writes nothing."""
        return (self.__doc__ or "").strip().splitlines()[:1]

    def run(self, run: Run) -> Outcome:
        """Do the work."""
        raise NotImplementedError
