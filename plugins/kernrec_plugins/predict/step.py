"""The `predict` step."""

import logging
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from kernrec_core.errors import InputError, shown
from kernrec_core.recipes.fields import (
    AnyNumberOf,
    Flag,
    InputFile,
    OutputFile,
    OutputTable,
    RecipePath,
    Share,
    Text,
    as_list,
)
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, plain
from kernrec_plugins.reports import captured_warnings

if TYPE_CHECKING:
    from kernrec_core.data.columns import Columns
    from kernrec_plugins.predict.labelling import Labelling
    from kernrec_plugins.tables import NewRows


def _from_flags(value: Any) -> Any:
    """`CLASS=P`, or a list of such, as a mapping. A class may hold "=" itself, as in <=50K."""
    if not isinstance(value, str | list):
        return value
    pairs = [str(entry).rpartition("=") for entry in as_list(value)]
    for label, _, share in pairs:
        if not label:
            raise ValueError(f"{shown(share)} names no class. Write CLASS=P, as in ill=0.2.")
    if len({label for label, _, _ in pairs}) < len(pairs):
        raise ValueError("A class has two thresholds. Give each class one.")
    return {label: share for label, _, share in pairs}


class Predict(Step):
    """Label rows with a saved model. Columns are matched by name, and the target may be there or not."""

    needs_data = False
    writes = ("output", "report")

    model: RecipePath
    """A model that `fit` saved."""
    data: InputFile | None = None
    """The rows to label. Default: the recipe's `data`."""
    output: OutputTable | None = None
    """Write the labels to this CSV or xlsx file. Default: print them, one to a line."""
    probabilities: Flag = False
    """Add each class's probability."""
    id: AnyNumberOf[Text] = Field(default_factory=list)
    """Columns to copy into the output, before the labels."""
    threshold: Annotated[dict[Text, Share], BeforeValidator(_from_flags)] = Field(default_factory=dict)
    """For some classes, the probability from which a row gets that class. Default: the likeliest class."""
    zero_based: Flag | None = None
    """Whether a LIBSVM file numbers its columns from 0. Needed only if the file does not show it."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        if not (self.data or run.data.path) and self.id:
            raise InputError(f"`id` copies columns of a file, and {run.data_name} is none. Leave it out.")

    def plan(self, run: Run) -> list[str]:
        return [f"Label the rows of {self.data or run.data_name} with {self.model}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.models import load_model
        from kernrec_plugins.predict.labelling import label_rows
        from kernrec_plugins.tables import require_room

        model, _ = load_model(self.model)
        with captured_warnings() as warnings:
            new = self._rows(run, model.columns)
            if self.output:
                require_room(self.output, new.X.shape[0])
            done = label_rows(model, new, self.threshold)
        for note in done.new.notes:
            logging.getLogger("kernrec").info(note)
        found: dict[str, Any] = {"predictions": done.labels}
        found |= {"ids": done.new.ids} if self.id else {}
        found |= {"classes": done.classes, "probabilities": done.probabilities} if self.probabilities else {}
        if done.assessment:
            found |= {"accuracy": done.assessment.accuracy, "assessment": done.assessment.json()}
            if done.is_judged:
                done.assessment.warn()
        view = self._written(done) if self.output else self._printed(done)
        if self.report:
            from kernrec_plugins.predict.report import predict_report

            title = f"{self.model.name} on {self.data.name if self.data else run.data_name}"
            predict_report(title, model, done, self.threshold, warnings).save(self.report)
            logging.getLogger("kernrec").info(f"Wrote {self.report}")
        return Outcome(found, view)

    def _rows(self, run: Run, columns: "Columns") -> "NewRows":
        from kernrec_plugins.tables import NewRows, read_like

        if not (self.data or run.data.path):  # a data set from scikit-learn or OpenML
            return NewRows(run.table.X, run.table.y, run.table.groups, run.table.target, {}, [])
        options = {} if self.data else run.data.read_options()
        options.pop("labels", None)
        return read_like(
            self.data or run.data.path, columns, ids=self.id, zero_based=self.zero_based, **options
        )

    def _written(self, done: "Labelling") -> list[Any]:
        from kernrec_plugins.assessment import terminal_view
        from kernrec_plugins.tables import write_csv, write_xlsx

        assert self.output
        if self.output.suffix.lower() == ".xlsx":
            write_xlsx(self.output, *done.table(self.probabilities, float))
        else:
            write_csv(self.output, *done.table(self.probabilities))
        view = terminal_view(done.assessment) if done.assessment and done.is_judged else []
        return [*view, f"Wrote {counted(len(done.labels), 'prediction')} to {self.output}"]

    def _printed(self, done: "Labelling") -> list[Any]:
        """Standard output holds only the predictions, so that it can be piped."""
        from kernrec_plugins.tables import csv_text

        if done.assessment and done.is_judged:
            logging.getLogger("kernrec").info(done.assessment.verdict)
        if self.probabilities or self.id:
            return [csv_text(*done.table(self.probabilities)).removesuffix("\n")]
        return ["\n".join(map(plain, done.labels))]
