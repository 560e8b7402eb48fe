"""Show the record of a fit, which is the JSON of `kernrec fit`: at once, or later from the model file."""

from collections.abc import Mapping, Sequence
from typing import Any

from kernrec_core.terminal import ShownTable, grid, plain
from kernrec_plugins.assessment import amount, stored_assessment

CANDIDATES_CAUTION = (
    "These figures chose the winner, so they are optimistic. Weight is the share in the model."
)

_MOST_SHOWN, _MOST_COLUMNS, _LEAST_SHARE = 10, 5, 0.05
_LABELS = {"learned": "learned kernel", "linear": "linear model"}
_LABELS |= {f"{method}_log": f"{label} of log" for method, label in _LABELS.items()}


def record_view(record: Mapping[str, Any], members: Sequence[Any] = ()) -> list[Any]:
    """The verdict first, then the model with any view of its `members`, and the candidates last."""
    view = stored_assessment(record["assessment"]).terminal_view() if record.get("assessment") else []
    drops = record.get("importance") or {}
    least = max(_LEAST_SHARE * max(drops.values(), default=0), 0.0005)
    if leading := [f"{name} ({drop:.3f})" for name, drop in drops.items() if drop >= least][:_MOST_COLUMNS]:
        view.append(plain(f"The score falls most when these columns are shuffled: {', '.join(leading)}."))
    view += map(plain, words(record))
    view += [f"\n{record[key]}" for key in ("plan", "explanation") if record.get(key)]
    view += members
    if (table := candidates(record)).rows:
        view += [grid(*table), CANDIDATES_CAUTION]
    return view


def words(record: Mapping[str, Any]) -> list[str]:
    """A sentence for each text column and each of the first classes."""
    return [
        f"In {column!r}, these speak most for {label!r}: {', '.join(terms)}."
        for column, by_class in record.get("words", {}).items()
        for label, terms in list(by_class.items())[:_MOST_COLUMNS]
        if terms
    ]


def candidates(record: Mapping[str, Any]) -> ShownTable:
    """The leading finalists at their best C, and the default, with the metric that was asked for first."""
    trials, scoring = record.get("trials", []), record.get("parameters", {}).get("scoring")
    is_regression = record.get("task") == "regression"
    metrics = {"RMSE": "rmse", "MAE": "mae"} if is_regression else {"AUC": "auc", "accuracy": "accuracy"}
    if scoring not in (None, "roc_auc", "accuracy"):
        metrics = {scoring: "metric"} | metrics
    best: dict[tuple[Any, ...], dict[str, Any]] = {}
    # Files of format 2 mark neither the finalists nor the method.
    for trial in (trial for trial in trials if trial.get("finalist", trial["rows"] == trials[0]["rows"])):
        params, label = trial["params"], _LABELS.get(trial.get("method"), trial["label"])
        if len(best) < _MOST_SHOWN or trial["default"]:
            kind = label, params["scaling"], params.get("balanced", False), trial["default"]
            best.setdefault(kind, trial)
    rows = []
    for (label, scaling, balanced, default), trial in best.items():
        name = f"default {label}" if default else label + " *" * balanced
        scores = [trial[key] for key in metrics.values()]
        scores = [amount(score) if is_regression and score is not None else score for score in scores]
        rows.append([name, f"{trial['params']['C']:.4g}", scaling, *scores, trial["weight"] or None])
    used = [place for place, trial in enumerate(best.values()) if trial["weight"]]
    title = "Candidates, at their best C unless marked default"
    title += " (* balanced classes)" * (not is_regression)
    return ShownTable(["kernel", "C", "scaling", *metrics, "weight"], rows, title, bold=used)
