"""The top level of a recipe."""

from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, ValidationError, ValidationInfo

from kernrec_core.catalog import component_class
from kernrec_core.choice import name_and_settings
from kernrec_core.recipes.choices import Choice, OneOf
from kernrec_core.recipes.fields import AnyNumberOf, InputFile, RecipePath, Seed, Several, Whole
from kernrec_core.recipes.section import Section, refusal
from kernrec_core.threads import job_count


def _read_step(entry: Any, info: ValidationInfo) -> tuple[str, Section]:
    name, settings = name_and_settings(entry, "`- evaluate: {folds: 5}`")
    step_class = cast(type[Section], component_class("steps", name))
    try:
        return name, step_class.model_validate(settings, context=info.context)
    except ValidationError as error:
        raise refusal(((name, *found["loc"]), found["msg"]) for found in error.errors()) from None


def _write_step(named: tuple[str, Section]) -> dict[str, Any]:
    return {named[0]: named[1].model_dump(mode="json", by_alias=True)}


def _read_data(value: Any, info: ValidationInfo) -> Section | None:
    source = cast(type[Section], component_class("sources", "table"))
    return None if value is None else source.model_validate(value, context=info.context)


def _jobs(jobs: int) -> int:
    job_count(jobs)
    return jobs


def _existing_folder(path: Path) -> Path:
    if not path.is_dir():
        raise ValueError(f"{path} is not a folder. Check the path: it leads to {path.absolute()}.")
    return path


class Plugins(Section):
    """The key that is read first, because the others may name what it brings."""

    plugins: AnyNumberOf[InputFile] = Field(default_factory=list)
    """Python files to load as plugins. They are the only code that a recipe can run."""


class Recipe(Plugins):
    """Some data, and the steps to take. Paths start at the recipe's folder."""

    data: Annotated[Any, PlainValidator(_read_data)] = None
    """The table that steps such as `recommend`, `evaluate` and `fit` work on."""
    data_dir: Annotated[RecipePath, AfterValidator(_existing_folder)] | None = None
    """A folder of data sets with a manifest. `--data-dir` overrides it."""
    out: RecipePath = Field(cast(Path, "out"), validate_default=True)
    """The folder in which long steps keep their results. `--out` overrides it."""
    seed: Seed = 0
    """Seeds the folds and every sample."""
    jobs: Annotated[Whole, AfterValidator(_jobs)] | None = None
    """How many cores to use; -2 is all but one. Default: all."""
    executor: Annotated[Choice, OneOf("executors")] | None = None
    """Where `knowledge` and `study` do their work. Default: local processes."""
    steps: Several[Annotated[Any, PlainValidator(_read_step), PlainSerializer(_write_step)]]
    """The steps, in order: each a name, or a name with its settings."""
