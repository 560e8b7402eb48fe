"""The `recommend` step."""

import textwrap
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from kernrec_core.catalog import component_names
from kernrec_core.recipes.choices import Choice, ManyOf, OneOf
from kernrec_core.recipes.fields import OutputFile, RecipePath, Several, Share, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import grid, log, log_warnings
from kernrec_plugins.snippets import Language

if TYPE_CHECKING:
    from kernrec_plugins.recommendation.recommend import Recommendation

_RANKING = ["kernel", "recommended", "score"]
_SIMILAR = ["data set", "distance", "rows", "columns", "classes", "applicable there"]
_SIMILAR_TITLE = "The most similar known data sets"


class Recommend(Step):
    """Name the kernels that suit the table, from what is known about other data sets. Trains no SVM."""

    writes = ("report",)

    beta: Share = 0.01
    """The share of AUC worth giving up for ten times the speed."""
    kernels: Annotated[list[Choice], ManyOf("kernels")] | None = None
    """Recommend among these kernels and presets. Default: all that the knowledge base has measured."""
    code: Language | None = None
    """Also give code for the first kernel: `sklearn`, or `libsvm` or `r`, which have only four kernels."""
    knowledge: RecipePath | None = None
    """A knowledge base, or the output folder of the recipe that built it. Default: the shipped base."""
    meta_features: Several[Text] | None = None
    """Families and presets of meta-features in that base. Default: as in `registry.yaml`."""
    selector: Annotated[Choice, OneOf("selectors", none=True)] | None = None
    """The selector of meta-features, or `none`. Default: as in `registry.yaml`."""
    learner: Annotated[Choice, OneOf("learners")] | None = None
    """The multi-label learner. Default: as in `registry.yaml`."""
    classifier: Annotated[Choice, OneOf("classifiers")] | None = None
    """The base classifier of a transformation such as `br`, which is the learner unless one is named."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        super().check(run)
        self._usable_kernels(run)
        if self.classifier:
            from kernrec_plugins.recommendation.settings import chosen_pipeline

            chosen_pipeline(self.selector, self.learner, self.classifier)
        if (self.knowledge or self.meta_features) and not run.builds_knowledge:
            from kernrec_plugins.knowledge import Knowledge
            from kernrec_plugins.recommendation.experience import EXPERIMENT
            from kernrec_plugins.recommendation.settings import chosen_families

            base = Knowledge.of(self.knowledge, run.table.task)
            base.complete(EXPERIMENT, chosen_families(base, self.meta_features))

    def plan(self, run: Run) -> list[str]:
        source = self.knowledge or "the shipped knowledge base"
        return [f"Recommend kernels for {len(run.table.y):,} rows from {source}, at beta = {self.beta:g}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.recommendation.recommend import recommend
        from kernrec_plugins.snippets import SpeltOut, code_for
        from kernrec_plugins.svm import Candidate

        choices = {name: value for name, value in self if name not in ("code", "report")}
        choices |= {"task": run.table.task, "kernels": (usable := self._usable_kernels(run))}
        if usable and usable != self.kernels:
            names = ", ".join(choice.label for choice in usable)
            log.info(f"Chose among {names}, which --code {self.code} can write.")
        if "selector" in self.model_fields_set:
            choices["selector"] = self.selector or "none"
        result = recommend(run.table.X, run.table.y, **choices)
        log_warnings(result.warnings)
        first = result.settings
        if self.code or first["kernel"] in component_names("kernels"):
            svm = SpeltOut(Candidate.from_key(first), run.table)
            assumed = svm.assumptions()
        else:  # a knowledge base may outlive the plugin of a kernel
            assumed = f"The advice assumes C = {first['C']:g} and the scaling {first['scaling']!r}."
        title = f"Predicted from known data sets (beta = {result.beta:g})"
        view: list[Any] = [
            grid(_RANKING, _ranking_rows(result), title, bold=range(len(result.recommended))),
            grid(*_similar(result), _SIMILAR_TITLE),
            *textwrap.wrap(assumed, 100, break_on_hyphens=False),
            "",
            f"Recommended: {', '.join(result.recommended)}",
        ]
        if self.report:
            _write_report(self.report, run, result, title, assumed)
            view.append(f"Wrote {self.report}")
        similar = [known._asdict() for known in result.similar]
        found = {"data": run.data_json, **vars(result), "similar": similar}
        if self.code:
            found["code"] = code_for(svm, self.code, run.data)
            view += ["", found["code"].rstrip()]
        return Outcome(found, view)

    def _usable_kernels(self, run: Run) -> list[Choice] | None:
        """`kernels`, less those that `code` cannot write. None stands for all that are known."""
        if not self.code:
            return self.kernels
        from kernrec_plugins.snippets import has_code, require_code
        from kernrec_plugins.svm import Candidate

        choices = self.kernels or ManyOf("kernels").read("paper")
        candidates = [Candidate.of(choice.spec) for choice in choices]
        require_code(candidates, self.code, run.table)
        usable = list(compress(choices, (has_code(c, self.code, run.table) for c in candidates)))
        return self.kernels if usable == choices else usable


def _ranking_rows(result: "Recommendation") -> list[list[Any]]:
    others = [kernel for kernel in result.scores if kernel not in result.recommended]
    return [[k, k in result.recommended, result.scores[k]] for k in [*result.recommended, *others]]


def _similar(result: "Recommendation") -> tuple[list[str], list[list[Any]]]:
    """Headers and rows."""
    shown = [header != "classes" or result.task == "classification" for header in _SIMILAR]
    rows = ([*facts, ", ".join(applicable)] for *facts, applicable in result.similar)
    return list(compress(_SIMILAR, shown)), [list(compress(row, shown)) for row in rows]


def _write_report(path: Path, run: Run, result: "Recommendation", title: str, assumed: str) -> None:
    from kernrec_plugins.reports import Report

    report = Report(f"Kernels recommended for {run.data_name}", title)
    report.notes([*run.table.warnings, *result.warnings])
    report.heading("Ranking")
    report.text(
        f"Recommended: {', '.join(result.recommended)}. This is a prediction from the table's meta-features; "
        "no SVM was trained. `kernrec evaluate` measures the kernels, and `kernrec fit` gives a tuned model."
    )
    report.text(assumed)
    kernels, _, scores = zip(*_ranking_rows(result), strict=True)
    report.bars(kernels, scores, axis="score", marked=range(len(result.recommended)))
    report.heading(_SIMILAR_TITLE)
    report.table(*_similar(result))
    report.data(run.data_json, run.table.notes)
    report.versions()
    report.save(path)
