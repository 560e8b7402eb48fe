"""The report of the `multilabel` step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.metrics import multilabel_measures
from kernrec_core.recipes.step import Run
from kernrec_plugins.multilabel.fitting import LabelPredictions
from kernrec_plugins.multilabel.settings import ABOUT_BASELINE, BASELINE, HEADINGS, OF_RANKINGS, OF_SETS
from kernrec_plugins.reports import Report

COSTS = {
    "fit_seconds": "fit s",
    "predict_seconds": "predict s",
    "tune_seconds": "tuning s",
    "support_vectors": "support vectors",
    "columns": "columns kept",
}


def write_report(
    path: Path,
    run: Run,
    how: str,
    results: dict[str, dict[str, Any]],
    predicted: dict[str, LabelPredictions],
    truth: np.ndarray,
    warnings: list[str],
) -> None:
    """Every measure of every method, beside the baseline."""
    report, names = Report(f"Multi-label learners on {run.data_name}", how), list(results)
    learners = range(len(names) - 1)

    def table(measures: Sequence[str], caption: str) -> None:
        rows = [[name, *(results[name][measure] for measure in measures)] for name in names]
        report.table(["learner", *(HEADINGS[measure] for measure in measures)], rows, caption=caption)

    report.notes([*run.table.warnings, *warnings])
    report.heading("Predicted sets")
    report.text(ABOUT_BASELINE)
    caption = "Lower is better for Hamming loss, and higher for the rest. Accuracy is the Jaccard index."
    table(OF_SETS, caption)
    for measure, better in (("hamming_loss", "Shorter"), ("micro_f1", "Longer")):
        values = [results[name][measure] for name in names]
        report.bars(names, values, axis=HEADINGS[measure], marked=learners, caption=f"{better} is better.")
    report.heading("Rankings")
    table(OF_RANKINGS, "Higher is better for average precision only. Full and empty sets are left out.")
    report.heading("F1 of each label")
    by_label = [
        [label, int(truth[:, j].sum()), *(_f1(truth, predicted[name], j) for name in names)]
        for j, label in enumerate(run.table.label_names)
    ]
    report.table(["label", "rows", *names], by_label)
    report.heading("Cost")
    costs = [key for key in COSTS if any(results[name].get(key) for name in names)]
    learned = [(name, found) for name, found in results.items() if name != BASELINE]
    rows = [[name, *(_cost(of, key) for key in costs), described(of["params"])] for name, of in learned]
    caption = "CPU seconds on one thread. With folds: the mean, and the parameters chosen most often."
    report.table(["learner", *(COSTS[key] for key in costs), "parameters"], rows, caption=caption)
    report.data(run.data_json, run.table.notes)
    report.versions()
    report.save(path)


def described(params: dict[str, Any]) -> str:
    """Parameters on one line, as a recipe writes them."""
    return str(params).replace("'", "")[1:-1] or "defaults"


def _f1(truth: np.ndarray, predicted: LabelPredictions, label: int) -> float:
    return multilabel_measures(truth[:, [label]], predicted.sets[:, [label]])["micro_f1"]


def _cost(found: dict[str, Any], key: str) -> float | None:
    return found.get(key) if key.endswith("seconds") or key not in found else round(found[key])
