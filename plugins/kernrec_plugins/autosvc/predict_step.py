"""The `predict` step."""

import logging
from typing import Any

from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import Flag, InputFile, OutputCsv, RecipePath
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, plain


class Predict(Step):
    """Label rows with a saved model. Columns are matched by name, and the target may be there or not."""

    needs_data = False
    writes = ("output",)

    model: RecipePath
    """A model that `fit` saved."""
    data: InputFile | None = None
    """The rows to label. Default: the recipe's `data`."""
    output: OutputCsv | None = None
    """Write the labels to this CSV file. Default: print them, one to a line."""
    probabilities: Flag = False
    """Add each class's probability."""

    def check(self, run: Run) -> None:
        if not self.data:
            run.data  # noqa: B018 (raises if there is none)

    def plan(self, run: Run) -> list[str]:
        return [f"Label the rows of {self.data or run.data_name} with {self.model}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.autosvc.model_file import load_model
        from kernrec_plugins.tables.new_rows import respelt
        from kernrec_plugins.tables.spreadsheet import csv_text, write_csv

        model, layout = load_model(self.model)
        X, y = self._rows(run, layout, list(model.columns.names))
        probabilities = model.probabilities(model.columns.values(X))
        classes = [str(label) for label in model.classes.tolist()]
        labels = [classes[code] for code in probabilities.argmax(axis=1).tolist()]
        found: dict[str, Any] = {"predictions": labels}
        known = {} if y is None else {row: label for row, label in enumerate(y) if label is not None}
        if known:
            truth = zip(known, respelt(known.values(), classes), strict=True)
            found["accuracy"] = accuracy = sum(labels[row] == label for row, label in truth) / len(known)
            logging.getLogger("kernrec").info(
                f"Predictions match the file's labels in {accuracy:.1%} of {counted(len(known), 'row')}."
            )

        header, rows = [layout["target"] or "prediction"], [[label] for label in labels]
        if self.probabilities:
            found |= {"classes": classes, "probabilities": probabilities}
            header += [f"p({label})" for label in classes]
            rows = [[*row, *(f"{p:.6g}" for p in ps)] for row, ps in zip(rows, probabilities, strict=True)]
        if self.output:
            write_csv(self.output, header, rows)
            return Outcome(found, [f"Wrote {counted(len(rows), 'prediction')} to {self.output}"])
        lines = csv_text(header, rows).splitlines() if self.probabilities else labels
        return Outcome(found, ["\n".join(map(plain, lines))])

    def _rows(self, run: Run, layout: dict[str, Any], names: list[str]) -> tuple[Any, Any]:
        from kernrec_plugins.tables.new_rows import read_like

        if self.data:
            new = read_like(self.data, layout)
        elif run.data.path:
            options = {k: v for k, v in run.data.read_options().items() if k not in ("target", "drop")}
            if not layout["target"] and (target := run.data.target) and target not in names:
                layout = layout | {"target": target, "names": [*names, target]}  # Python's y has no name
            new = read_like(run.data.path, layout, **options)
        else:  # a data set from scikit-learn or OpenML
            if absent := [name for name in names if name not in run.table.X]:
                raise InputError(f"{run.data_name} lacks the column {absent[0]!r}, which the model needs.")
            return run.table.X[names], run.table.y
        for note in new.notes:
            logging.getLogger("kernrec").info(note)
        return new.X, new.y
