"""Run a recipe for a command, and print what it finds as it goes."""

from typing import Any

from kernrec_core.cli.screen import Screen
from kernrec_core.recipes.runner import Draft, prepared


def run_steps(draft: Draft, screen: Screen, dry_run: bool = False) -> list[dict[str, Any]]:
    """Each step's object for `--json`. A dry run only says what the steps would do."""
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
