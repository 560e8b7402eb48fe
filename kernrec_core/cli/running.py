"""Run a recipe for a command, and print what it finds as it goes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kernrec_core.cli.options import Unparsed
from kernrec_core.cli.screen import Screen, screen_for
from kernrec_core.recipes.runner import Draft, prepared
from kernrec_core.recipes.yaml_reader import parse_yaml


def run_file(recipe: Path, data_dir: Path | None, out: Path | None, dry_run: bool, as_json: bool) -> None:
    """Run a recipe file, or say what that would do."""
    with screen_for(as_json) as screen:
        screen.answer({"steps": _run(Draft.read(recipe).with_folders(data_dir, out), screen, dry_run)})


def run_one_step(
    name: str, settings: Mapping[str, Any], recipe: Mapping[str, Any], flags: Mapping[str, str], as_json: bool
) -> None:
    """Run the one-step recipe that a command stands for."""

    def given(keys: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in keys.items():
            if isinstance(value, Unparsed):
                value = parse_yaml(f"[{', '.join(value.parts)}]", flags[key])[0] if value.parts else None
            if value is not None:
                yield key, value

    with screen_for(as_json) as screen:
        content = {**dict(given(recipe)), "steps": [{name: dict(given(settings))}]}
        (result,) = _run(Draft(content, flags=flags), screen)
        del result["step"]
        screen.answer(result)


def _run(draft: Draft, screen: Screen, dry_run: bool = False) -> list[dict[str, Any]]:
    results = []
    with prepared(draft, on_read=lambda run: screen.show(run.data.overview(run.table))) as (run, steps):
        for position, (name, step) in enumerate(steps, start=1):
            if dry_run:
                plan = [*step.plan(run), *(f"Write {path}." for path in step.outputs.values())]
                screen.show([f"{position}. {name}", *(f"   {line}" for line in plan)])
                results.append({"step": name, "plan": plan})
            else:
                outcome = step.run(run)
                screen.show(outcome.view)
                warnings = dict.fromkeys([*outcome.json.get("warnings", ()), *screen.warnings])
                results.append({"step": name, **outcome.json, "warnings": list(warnings)})
                screen.warnings.clear()
    return results
