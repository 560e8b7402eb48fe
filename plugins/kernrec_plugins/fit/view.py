"""Show the record of a fit, which is the JSON of `kernrec fit`: at once, or later from the model file."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from kernrec_core.terminal import grid
from kernrec_plugins.assessment import Assessment, terminal_view

CANDIDATES = "Candidates, each at its best C (* balanced classes)"
CANDIDATES_CAUTION = (
    "These figures chose the winner, so they are optimistic. Weight is the share in the model."
)

_MOST_SHOWN = 10
_LABELS = {"learned": "learned kernel", "linear": "linear model"}


class Candidates(NamedTuple):
    header: list[str]
    rows: list[list[Any]]
    used: list[int]  # the rows that are in the model


def record_view(record: Mapping[str, Any], members: Sequence[Any] = ()) -> list[Any]:
    """The verdict first, then the model with any view of its `members`, and the candidates last."""
    view = terminal_view(Assessment.from_json(record["assessment"])) if record.get("assessment") else []
    view += [record[key] for key in ("plan", "explanation") if record.get(key)]
    view += members
    if (table := candidates(record)).rows:
        view += [grid(table.header, table.rows, CANDIDATES, bold=table.used), CANDIDATES_CAUTION]
    return view


def candidates(record: Mapping[str, Any]) -> Candidates:
    """The leading finalists at their best C, and the default, with the metric that was asked for first."""
    trials, scoring = record.get("trials", []), record.get("parameters", {}).get("scoring")
    metrics = {"AUC": "auc", "accuracy": "accuracy"}
    if scoring not in (None, "roc_auc", "accuracy"):
        metrics = {scoring: "metric"} | metrics
    best: dict[tuple[Any, ...], dict[str, Any]] = {}
    # Files of format 2 mark neither the finalists nor the method.
    for trial in (trial for trial in trials if trial.get("finalist", trial["rows"] == trials[0]["rows"])):
        params, label = trial["params"], _LABELS.get(trial.get("method"), trial["label"])
        if len(best) < _MOST_SHOWN or trial["default"]:
            best.setdefault((label, params["scaling"], params["balanced"], trial["default"]), trial)
    rows = [
        [
            f"default {label}" if default else label + " *" * balanced,
            f"{trial['params']['C']:.4g}",
            scaling,
            *(trial[key] for key in metrics.values()),
            trial["weight"] or None,
        ]
        for (label, scaling, balanced, default), trial in best.items()
    ]
    used = [place for place, trial in enumerate(best.values()) if trial["weight"]]
    return Candidates(["kernel", "C", "scaling", *metrics, "weight"], rows, used)
