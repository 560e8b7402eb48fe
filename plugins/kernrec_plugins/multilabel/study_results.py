"""The tables and the report of a comparison on several benchmarks."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from kernrec_plugins.multilabel.report import COSTS, described
from kernrec_plugins.multilabel.settings import ABOUT_BASELINE, BASELINE, HEADINGS, OF_SETS, sign
from kernrec_plugins.reports import Report
from kernrec_plugins.tables import write_table

# Xu's six measures, which are the means over rows.
_BY_ROW = OF_SETS[:6]
_RELATIVE = {
    "fit_seconds": "fit time",
    "predict_seconds": "predict time",
    "support_vectors": "support vectors",
}


class StudyResults:
    """`found[benchmark][method]` is a summary. The baseline is the last method."""

    def __init__(self, found: dict[str, dict[str, dict[str, Any]]]) -> None:
        self.found, self._first = found, next(iter(found.values()))
        self.methods = list(self._first)

    def values(self, key: str) -> np.ndarray:
        """A (benchmarks, methods) array, with NaN for a method that has no such figure."""
        return np.array([[of[name].get(key, np.nan) for name in self.methods] for of in self.found.values()])

    def overview(self) -> dict[str, tuple[list[str], list[list[Any]]]]:
        """The header and rows of the tables that sum up all benchmarks, by title."""
        means = np.transpose([self.values(measure).mean(axis=0) for measure in _BY_ROW]).tolist()
        # The baseline is not ranked, and rounding keeps the order of a sum from breaking a tie.
        losses = [sign(measure) * self.values(measure)[:, :-1].round(12) for measure in _BY_ROW]
        ranks = [*rankdata(losses, axis=2).mean(axis=(0, 1)).tolist(), None]
        quality = [[name, *row, rank] for name, row, rank in zip(self.methods, means, ranks, strict=True)]
        with np.errstate(divide="ignore", invalid="ignore"):  # a machine may have no support vector
            ratios = [(values / values[:, :1]).mean(axis=0) for values in map(self.values, _RELATIVE)]
        cost = [[name, *row] for name, row in zip(self.methods, np.transpose(ratios).tolist(), strict=True)]
        return {
            "Means over the benchmarks": (["learner", *(HEADINGS[m] for m in _BY_ROW), "mean rank"], quality),
            f"Mean ratios to {self.methods[0]}": (["learner", *_RELATIVE.values()], cost[:-1]),
        }

    def write_csv(self, path: Path) -> None:
        """A row for each benchmark and method."""
        keys = [*HEADINGS, *COSTS]
        rows = (
            [data, name, *map(row.get, keys), json.dumps(row.get("params", {}))]
            for data, name, row in self.cells()
        )
        write_table(path, ["data", "learner", *keys, "params"], rows)

    def write_report(self, path: Path, notes: list[str], recipe: dict[str, Any]) -> None:
        """The overview, and then each figure on each benchmark."""
        subtitle = f"Tuned on training rows and tested on: {', '.join(self.found)}"
        report = Report("Multi-label learners compared", subtitle)
        report.notes(notes)
        report.heading("Overview")
        report.text(f"{ABOUT_BASELINE} The mean rank is over these six measures, and 1 is best.")
        for title, (header, rows) in self.overview().items():
            report.table(header, rows, caption=f"{title}.")
        report.heading("Quality")
        for measure, heading in HEADINGS.items():
            with report.folded(f"{heading} ({'lower' if sign(measure) > 0 else 'higher'} is better)"):
                self._table(report, self.methods, measure)
        report.heading("Cost")
        report.text("Times are CPU seconds on one thread.")
        for key, heading in COSTS.items():
            if having := [name for name, summary in self._first.items() if key in summary]:
                with report.folded(heading):
                    self._table(report, having, key)
        report.heading("Settings")
        with report.folded("Chosen parameters"):
            learned = [cell for cell in self.cells() if cell[1] != BASELINE]
            chosen = [[data, name, described(summary["params"])] for data, name, summary in learned]
            report.table(["benchmark", "learner", "parameters"], chosen)
        with report.folded("Recipe"):
            report.code(json.dumps(recipe, indent=2))
        report.versions()
        report.save(path)

    def _table(self, report: Report, methods: list[str], key: str) -> None:
        rows = [[data, *(of[name][key] for name in methods)] for data, of in self.found.items()]
        report.table(["benchmark", *methods], rows)

    def cells(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Each benchmark and method, with its summary."""
        return ((data, name, row) for data, of in self.found.items() for name, row in of.items())
