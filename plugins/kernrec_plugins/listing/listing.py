"""What the `plugins` command shows."""

import logging
import sys
from pathlib import Path
from typing import Any

from kernrec_core import catalog
from kernrec_core.cli.screen import screen_for
from kernrec_core.errors import InputError
from kernrec_core.progress import progress
from kernrec_core.terminal import counted, grid
from kernrec_plugins.listing.description import as_written, describe

Entries = dict[str, dict[str, Any]]

_CHECKS = {
    "kernels": "check_kernel",
    "meta_features": "check_meta_features",
    "learners": "check_learner",
    "selectors": "check_selector",
}


def list_plugins(files: list[Path], check: bool, as_json: bool) -> None:
    """List what is installed, or else what `files` offer. With `check`, exit with 1 if anything is wrong."""
    with screen_for(as_json) as screen:
        hidden = set(_everything()) if files else set()
        with catalog.plugin_files(files):
            wanted = [pair for pair in _everything() if pair not in hidden]
            listing: dict[str, Entries] = {kind: {} for kind in catalog.KINDS}
            with progress("Checking" if check else "Loading", len(wanted)) as advance:
                for kind, name in wanted:
                    listing[kind][name] = _entry(kind, name, check)
                    advance()
        for kind, entries in listing.items():
            if entries:
                screen.show([_table(kind, entries, check and kind in _CHECKS)])
        screen.answer(listing)
        if check:
            found = [entry for entries in listing.values() for entry in entries.values()]
            faults = sum("fault" in entry for entry in found) + (
                0 if files else len(catalog.plugin_problems())
            )
            checked = counted(sum("passed" in entry for entry in found), "component")
            screen.show([f"Checked {checked}: {counted(faults, 'fault')}."])
            if faults:
                sys.exit(1)


def _everything() -> list[tuple[str, str]]:
    return [(kind, name) for kind in catalog.KINDS for name in catalog.component_names(kind)]


def _entry(kind: str, name: str, check: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    try:
        entry = describe(kind, name)
        if check and kind in _CHECKS:
            from kernrec_core import testing

            entry["passed"] = False
            getattr(testing, _CHECKS[kind])(catalog.component(kind, name))
            entry["passed"] = True
    except (InputError, AssertionError) as error:
        entry["fault"] = str(error)
        logging.getLogger("kernrec").warning("%s: %s", name, error)
    return entry


def _table(kind: str, entries: Entries, checked: bool) -> Any:
    rows = []
    for name, entry in entries.items():
        package = " ".join(filter(None, [entry.get("package", "cannot be loaded"), entry.get("version")]))
        parameters = ", ".join(as_written(entry.get("parameters", {})))
        verdict = ["passed" if entry.get("passed") else "FAILED"] if checked else []
        rows.append([name, package, *verdict, parameters])
    return grid([kind, "package", *(["check"] if checked else []), "parameters"], rows)
