"""The `describe` step."""

from typing import Any

from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import RecipePath
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, fact_lines, first_of, grid, log_warnings, plain


class Describe(Step):
    """Show what `fit` said of a saved model: its assessment, notes and parameters."""

    needs_data = False

    model: RecipePath
    """A model that `fit`, `AutoSVC.save` or `AutoSVR.save` wrote."""

    def plan(self, run: Run) -> list[str]:
        return [f"Describe {self.model}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.fit.view import record_view
        from kernrec_plugins.models import load_model

        model, record = load_model(self.model)
        members = [
            {
                "method": m.method,
                "kernel": m.candidate.name,
                "params": m.candidate.settings,
                "gamma": m.gamma,
                "weight": m.weight,
            }
            for m in model.members
        ]
        winner = {key: members[0][key] for key in ("kernel", "params", "gamma")}
        found = {"assessment": None, "plan": None, "notes": [], "parameters": {}, **winner, **record}
        found |= {"classes": model.class_names, "columns": model.columns.names, "task": model.task}
        try:
            log_warnings(found.pop("warnings", []))
            view = [*self._overview(found), *record_view(found, [_members_table(members)])]
        except (AttributeError, LookupError, TypeError) as error:  # `AutoSVC.save` takes any record
            raise InputError(
                f"The record in {self.model} is not as `kernrec fit` writes it ({error!r}). "
                "In Python, the record_ of the loaded model gives it as it is."
            ) from error
        if not found["assessment"]:
            view.append(
                "The file holds no assessment. To get one, run `kernrec predict` on new labelled rows."
            )
        return Outcome(found | {"members": members, "model": self.model}, view)

    def _overview(self, found: dict[str, Any]) -> list[str]:
        data = found.get("data")
        origin = data and f": predicts {data['target']}, from a table of {counted(data['rows'], 'row')}"
        given = {name: value for name, value in found["parameters"].items() if value is not None}
        classes, columns = found["classes"], found["columns"]
        facts = {"task": "regression, which predicts a number"}
        if classes:
            facts = {counted(len(classes), "class", "classes"): first_of(classes)}
        facts[counted(len(columns), "column")] = first_of(columns)
        facts["parameters"] = ", ".join(f"{name}={value}" for name, value in given.items()) or "not kept"
        return [*fact_lines(f"{self.model}{origin or ''}", facts), *map(plain, found["notes"])]


def _members_table(members: list[dict[str, Any]]) -> Any:
    def row(member: dict[str, Any]) -> list[Any]:
        params = member["params"] | ({"gamma": member["gamma"]} if member["gamma"] else {})
        shown = (f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in params.items())
        return [member["method"], member["kernel"], ", ".join(shown), member["weight"]]

    header = ["method", "kernel", "parameters", "weight"]
    return grid(header, map(row, members), "The members that the model averages")
