"""The `predict` step."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import (
    AnyNumberOf,
    InputFile,
    OutputFile,
    OutputTable,
    RecipePath,
    Share,
    Text,
    as_list,
)
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, log, plain
from kernrec_plugins import assessment, models, tables  # their names load on first use
from kernrec_plugins.reports import captured_warnings

if TYPE_CHECKING:
    from kernrec_plugins.predict.labelling import Labelling


def _from_flags(value: Any) -> Any:
    """`CLASS=P`, or a list of such, as a mapping. A class may hold "=" itself, as in <=50K.

    A lone P is for the positive class, and gets the key "".
    """
    if not isinstance(value, str | list | tuple | float):
        return value
    pairs = [str(entry).rpartition("=") for entry in as_list(value)]
    if len({label for label, _, _ in pairs}) < len(pairs):
        raise ValueError("A class has two thresholds. Give each class one.")
    return {label: share for label, _, share in pairs}


class Predict(Step):
    """Predict rows with a saved model. Columns are matched by name, and the target may be there or not."""

    needs_data = False
    writes = ("output", "report")

    model: RecipePath
    """A model that `fit` saved."""
    data: InputFile | None = None
    """The rows to label. Default: the recipe's `data`."""
    output: OutputTable | None = None
    """Write the predictions to this CSV or xlsx file. Default: print them, one to a line."""
    probabilities: bool = False
    """Add each class's probability."""
    id: AnyNumberOf[Text] = Field(default_factory=list)
    """Columns to copy into the output, before the labels."""
    threshold: Annotated[dict[Text, Share], BeforeValidator(_from_flags)] = Field(default_factory=dict)
    """For some classes, the probability from which a row gets that class. Default: the likeliest class."""
    positive: Text | None = None
    """The class that precision, recall, the curves and a lone threshold speak of. Default: as in `fit`."""
    interval: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For a number, add the columns `lower` and `upper`, to hold this share of true values, such as 0.9."""
    zero_based: bool | None = None
    """Whether a LIBSVM file numbers its columns from 0. Needed only if the file does not show it."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        if not (self.data or run.data.path) and self.id:
            raise InputError(f"`id` copies columns of a file, and {run.data_name} is none. Leave it out.")

    def plan(self, run: Run) -> list[str]:
        return [f"Label the rows of {self.data or run.data_name} with {self.model}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.predict.labelling import label_rows

        model, record = models.load_model(self.model)
        given, thresholds = self._for_model(model, record)
        with captured_warnings() as warnings:
            new = self._rows(run, model)
            if self.output:
                tables.require_room(self.output, new.X.shape[0])
            done = label_rows(model, new, thresholds, self.interval, **given)
        for note in done.new.notes:
            log.info(note)
        found: dict[str, Any] = {"predictions": done.labels, "task": model.task}
        found |= {"ids": done.new.ids} if self.id else {}
        found |= {"classes": done.classes, "probabilities": done.scores} if self.probabilities else {}
        found |= {"lower": done.scores[:, 1], "upper": done.scores[:, 2]} if self.interval else {}
        if done.assessment:
            found["assessment"] = figures = done.assessment.json()
            found |= {"accuracy": figures["accuracy"]} if done.classes else {}
        if done.shown_assessment:
            done.shown_assessment.warn()
        view = self._written(done) if self.output else self._printed(done)
        if self.report:
            from kernrec_plugins.predict.report import predict_report

            title = f"{self.model.name} on {self.data.name if self.data else run.data_name}"
            predict_report(title, model, done, thresholds, warnings).save(self.report)
            log.info(f"Wrote {self.report}")
        return Outcome(found, view)

    def _for_model(
        self, model: "models.Model", record: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float]]:
        """Check the options against the model. Gives what the assessment is told, and the thresholds."""
        classes = model.class_names
        if not classes and (self.probabilities or self.threshold):
            raise InputError(
                f"{self.model} predicts a number, with no probabilities or thresholds. Use --interval 0.9."
            )
        given, thresholds = {}, dict(self.threshold)
        try:
            chosen = self.positive or record.get("parameters", {}).get("positive")
            if record.get("assessment"):
                given["claim"] = assessment.stored_assessment(record["assessment"])
        except (AttributeError, LookupError, TypeError):  # `AutoSVC.save` takes any record
            chosen = self.positive
            log.info("The model's record is not that of `fit`, so its claim is unknown.")
        if (positive := assessment.positive_class(chosen, classes)) is not None:
            given["positive"] = positive
        if "" in thresholds:
            if positive is None or positive in thresholds:
                raise InputError(
                    f"The threshold {thresholds['']:g} names no class. Write CLASS=P, as in ill=0.2, or give "
                    "--positive and no other threshold for that class."
                )
            thresholds[positive] = thresholds.pop("")
        return given, thresholds

    def _rows(self, run: Run, model: "models.Model") -> "tables.NewRows":
        options = {} if self.data else run.data.read_options()
        has_file = self.data or run.data.path  # a data set from scikit-learn or OpenML has none
        if (task := options.get("task") if has_file else run.table.task) not in (None, "auto", model.task):
            raise InputError(
                f"{self.model} is a model for {model.task}, but the data's task is {task}. Change --task."
            )
        if not has_file:
            return tables.NewRows(run.table.X, run.table.y, run.table.groups, run.table.target, {}, [])
        options.pop("labels", None)
        options |= {"task": model.task, "ids": self.id, "zero_based": self.zero_based}
        return tables.read_like(self.data or run.data.path, model.columns, **options)

    def _written(self, done: "Labelling") -> list[Any]:
        assert self.output
        table = done.table(bool(self.probabilities or self.interval), not tables.is_workbook(self.output))
        tables.write_table(self.output, *table)
        view = done.shown_assessment.terminal_view() if done.shown_assessment else []
        return [*view, f"Wrote {counted(len(done.labels), 'prediction')} to {self.output}"]

    def _printed(self, done: "Labelling") -> list[Any]:
        """Standard output holds only the predictions, so that it can be piped."""
        if done.shown_assessment:
            log.info(done.shown_assessment.verdict)
        header, rows = done.table(bool(self.probabilities or self.interval))
        if len(header) > 1:
            return [tables.csv_text(header, rows).removesuffix("\n")]
        return ["\n".join(plain(label) for (label,) in rows)]
