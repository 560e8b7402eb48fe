"""The HTML report of a fit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kernrec_core.recipes.step import Run
from kernrec_core.terminal import counted
from kernrec_plugins.assessment import Importance, add_assessment, add_importance
from kernrec_plugins.fit import view
from kernrec_plugins.fit.assessed import Assessed
from kernrec_plugins.reports import Report


def write_report(
    path: Path, run: Run, result: Assessed, record: Mapping[str, Any], importance: Importance | None
) -> None:
    """How good the model is comes first, and how it was chosen last."""
    data, assessment, names = record["data"], result.assessment, result.fitted.model.columns.names
    size = f"{counted(data['rows'], 'row')} and {counted(len(names), 'column')}"
    methods = list(dict.fromkeys(member.method for member in result.fitted.model.members))
    method = "a blend of models" if methods[1:] else methods[0]
    title = f"{method[0].upper()}{method[1:]} for {run.data_name}"
    report = Report(title, f"It predicts {data['target']}, and was fitted on {size}.")
    said = assessment.warnings if assessment else []
    report.notes(warning for warning in record["warnings"] if warning not in said)
    if assessment and assessment.predictions:
        add_assessment(report, assessment)
        add_importance(report, importance)
        for sentence in view.words(record):
            report.text(sentence)
    else:
        report.notes(["The model was not assessed, so this page cannot say how well it does on new rows."])

    report.data(data, run.table.notes)
    report.heading("The model")
    for line in [*record["plan"].splitlines(), record["explanation"]]:
        report.text(line.removeprefix("- "))
    report.notes(record["notes"])
    with report.folded("Settings and versions"):
        report.facts({name: str(value) for name, value in record["parameters"].items() if value is not None})
        report.versions()
    if (table := view.candidates(record)).rows:
        report.heading("Candidates")
        caption = f"{table.title}. {view.CANDIDATES_CAUTION}"
        report.table(table.header, table.rows, marked=table.bold, caption=caption)
    report.save(path)
