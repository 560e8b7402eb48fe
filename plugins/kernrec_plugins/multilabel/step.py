"""The `multilabel` step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.progress import progress
from kernrec_core.recipes.fields import InputFile, OutputFile, OutputTable
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid, log_warnings
from kernrec_plugins.cluster import executor_of
from kernrec_plugins.multilabel.fitting import LabelPredictions, baseline, fit_and_predict, pooled
from kernrec_plugins.multilabel.report import write_report
from kernrec_plugins.multilabel.rows import TrainTest, overlap_warnings, split_of
from kernrec_plugins.multilabel.settings import ABOUT_BASELINE, BASELINE, HEADINGS, Folds, Methods
from kernrec_plugins.tables import read_test, require_room, write_table

_SHOWN = ("hamming_loss", "accuracy", "micro_f1", "macro_f1", "ranking_loss")


class Multilabel(Step, Methods):
    """Compare multi-label learners on a test file or by cross-validation. The table needs `labels`."""

    writes = ("output", "report")

    test: InputFile | None = None
    """Rows to test on. If they have no labels, they are only predicted, and the table is cross-validated."""
    zero_based: bool | None = None
    """Whether a LIBSVM test file numbers its columns from 0. Default: as the table does."""
    folds: Folds = 5
    """Folds of the cross-validation."""
    output: OutputTable | None = None
    """Write each learner's labels and scores here, for the test rows or else for the held-out rows."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        if run.table.Y is None:
            raise InputError(
                "The table was read with one class for each row. Give `labels` under `data`: a Mulan XML "
                "file, the number of label columns, their names, or `auto`."
            )

    def plan(self, run: Run) -> list[str]:
        how = f"on {self.test.name}" if self.test else f"by {self.folds}-fold cross-validation"
        return [f"Compare {', '.join(method.name for method in self.methods())} {how}."]

    def run(self, run: Run) -> Outcome:
        table, methods, (X_test, truth) = run.table, self.methods(), self._test_rows(run)
        if self.output:
            require_room(self.output, len(methods) * (table.X if X_test is None else X_test).shape[0])
        whole = split_of(table, X_test)
        warnings: list[str] = []
        if self.test is None or truth is None:
            positions, splits = zip(*whole.folds(self.folds, run.seed), strict=True)
            truth, how = table.Y, f"Cross-validated on {len(splits)} folds"
            if self.test:  # its rows have no labels, so they are only predicted
                splits += (whole,)
        else:
            positions, splits = (np.arange(len(truth)),), (whole,)
            how = f"Tested on {counted(len(truth), 'row')} of {self.test.name}"
            warnings += overlap_warnings(whole, self.test.name)
        by_split, failures = self._predictions(splits, run)
        predicted = {name: pooled(each[: len(positions)], positions) for name, each in by_split.items()}
        results = {name: each.summary(truth) for name, each in predicted.items()}
        warnings += [f"{name} failed: {reason}" for name, reason in failures.items()]
        warnings += [f"{name}: {warning}" for name, each in predicted.items() for warning in each.warnings]
        log_warnings(warnings)
        if self.output:
            of_test_rows = {name: each[-1] for name, each in by_split.items()}
            _write_predictions(self.output, table.label_names, predicted if X_test is None else of_test_rows)
        if self.report:
            write_report(self.report, run, how, results, predicted, truth, warnings)
        rows = [
            [name, *(found[key] for key in _SHOWN), found.get("seconds")] for name, found in results.items()
        ]
        shown = grid(["learner", *(HEADINGS[key] for key in _SHOWN), "seconds"], rows, how)
        json = {
            "data": run.data_json,
            "method": "test" if len(positions) == 1 else "cross-validation",
            "rows": len(truth),
            "baseline": results.pop(BASELINE),
            "learners": results,
            "failures": failures,
        }
        return Outcome(json, [shown, ABOUT_BASELINE, *(f"Wrote {path}" for path in self.outputs.values())])

    def _predictions(
        self, splits: Sequence[TrainTest], run: Run
    ) -> tuple[dict[str, list[LabelPredictions]], dict[str, str]]:
        """Each method's predictions on each split, the baseline's last, and why the others have none."""
        methods, done, failures = self.methods(), {}, {}
        tasks = [((m.name, at), (m, split, run.seed)) for m in methods for at, split in enumerate(splits)]
        with progress("Training learners", len(tasks)) as advance:
            for (name, at), predictions, error, _ in executor_of(run).run(fit_and_predict, tasks):
                done[name, at] = predictions
                if error is not None:
                    failures[name] = error
                advance()
        if len(failures) == len(methods):
            raise InputError("\n".join(f"{name} failed: {reason}" for name, reason in failures.items()))
        names = [method.name for method in methods if method.name not in failures]
        found = {name: [done[name, at] for at in range(len(splits))] for name in names}
        return found | {BASELINE: list(map(baseline, splits))}, failures

    def _test_rows(self, run: Run) -> tuple[Any, np.ndarray | None]:
        if self.test is None:
            return None, None
        X, Y = read_test(self.test, run.table, zero_based=self.zero_based, **run.data.overrides())
        if Y is None and self.output is None:
            raise InputError(f"{self.test} has no labels to test with. To label its rows, give -o FILE.")
        return X, Y


def _write_predictions(path: Path, labels: list[str], predicted: dict[str, LabelPredictions]) -> None:
    header = ["learner", "row", *labels, *(f"score_{label}" for label in labels)]
    rows = (
        [name, row, *chosen.tolist(), *scores.tolist()]
        for name, each in predicted.items()
        if name != BASELINE
        for row, (chosen, scores) in enumerate(zip(each.sets, each.scores, strict=True), start=1)
    )
    write_table(path, header, rows)
