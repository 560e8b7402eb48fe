"""A study's report: the counterparts of the paper's Figures 2 to 7 and Table 6, and how it was made."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from kernrec_core.terminal import ShownTable, counted
from kernrec_plugins.reports import Report
from kernrec_plugins.study.design import MULTI_LABEL, PARTS, VALIDATIONS, Cell, Method
from kernrec_plugins.study.panels import Panels
from kernrec_plugins.study.scoring import MEASURES
from kernrec_plugins.study.significance import TESTED, Difference, method_tests
from kernrec_plugins.study.study_run import StudyRun
from kernrec_plugins.study.summaries import over_seeds, own_tables, pairs_table

_FEW_DATASETS = 30
_TABULATED = tuple(name for name in MEASURES if not name.startswith("sampled_"))
_SENSITIVITY = {
    "learner": "Multi-label learners (the paper's Figure 6)",
    "selector": "Feature selectors (the paper's Figure 7)",
    "classifier": "Base classifiers",
}
_GLOSSARY = {
    "beta": "The share of AUC that a saving in cost by the logarithm's base is worth.",
    "ARR": "A kernel's AUC over each other kernel's, discounted for its cost, and averaged.",
    "applicable": "Not significantly worse in ARR than the best (Friedman, then Holm).",
    "hit rate": "The share of data sets whose recommended set holds an applicable kernel.",
    "precision": "The share of the recommended kernels that are applicable.",
    "top pick best": "The top pick has the highest ARR of all kernels.",
    "oracle": "The best value that any one kernel has, for each measure and data set.",
    "AUC regret": "The highest AUC of any kernel, minus the top pick's.",
    "sampled": "Measured on SimpleMKL's sample and folds, against the same kernels.",
}


class StudyReport:
    """Writes the page, section by section."""

    def __init__(self, study: StudyRun) -> None:
        self.study, self.answers = study, study.answers
        self.design, self.corpus = study.design, study.corpus
        #: Each recommender's tests, by the comparator's name and the measure.
        self.tests: dict[Cell, dict[str, dict[str, Difference]]] = {}
        pairs = self.design.against_comparators
        for beta, validation, (method, rival) in product(self.design.betas, self.design.validations, pairs):
            cell = Cell(beta, validation, method)
            self.tests.setdefault(cell, {})[rival.name] = method_tests(study, cell, rival)
        families = counted(len({known.family for known in self.corpus.datasets}), "family", "families")
        size = f"{len(self.corpus.datasets):,} data sets in {families}, {len(self.design.kernels)} kernels."
        source = "After Zhang and Song, PLoS ONE 10(4), 2015."
        self.page = Report("Kernel recommendation study", f"{size} {source}")
        self.panels = Panels(self.page, study)

    def write(self, path: Path, notes: Sequence[str], recipe: Mapping[str, Any]) -> None:
        if len(self.corpus.datasets) < _FEW_DATASETS:
            self.page.notes(["With so few data sets, the differences below are mostly chance."])
        self.page.notes(notes)
        self._own()
        self._summary()
        self._hits()
        self._performance()
        self._significance()
        self._sensitivity()
        self._applicability()
        self._provenance(recipe)
        self.page.save(path)

    def _own(self) -> None:
        first, *others = (list(own_tables(self.study, beta)) for beta in self.design.betas)
        if first:
            self.page.heading("Your components")
            self.page.text(
                f"A star marks a gain that is significant at {self.design.alpha:g}, by Wilcoxon's one-sided "
                "signed-rank test over the data sets. Nothing is corrected for the number of tests."
            )
            self._text_tables(first)
            if others:
                with self.page.folded("At the other betas"):
                    self._text_tables(chain(*others))

    def _text_tables(self, tables: Iterable[ShownTable]) -> None:
        for header, rows, title, _ in tables:
            self.page.table(header, rows, caption=f"{title}.")

    def _summary(self) -> None:
        page, design, lead = self.page, self.design, self.design.lead
        page.heading("Summary")
        parts = {part: lead.part(part) for part in PARTS if getattr(lead, part)}
        page.text(
            f"The recommender, {MULTI_LABEL}, names a set of kernels. The comparators name one kernel, or "
            "build one. A larger set hits more often by itself, so compare methods by their top pick."
        )
        page.facts({"meta-features": lead.meta_features} | parts)
        for validation in sorted(design.validations):
            self._scores(design.betas[0], validation, [lead, *design.rivals_of(lead)])
        if design.builders:
            page.text("A comparator that builds its own kernel has only a sampled ARR.")
        if len(self.study.seeds) > 1:
            self._text_tables([over_seeds(self.study)])
        for beta in design.betas:
            self._verdict(Cell(beta, design.strictest, lead))
        with page.folded("What the measures mean"):
            page.facts(_GLOSSARY)
        with page.folded("Every family of meta-features, beta and validation"):
            for beta, validation in product(design.betas, design.validations):
                self._scores(beta, validation, [*design.recommenders, *design.rivals])

    def _scores(self, beta: float, validation: str, methods: Sequence[Method]) -> None:
        measures = [*_TABULATED, *(["sampled_arr"] if self.corpus.sampled else [])]
        answers = [self.answers[Cell(beta, validation, method)] for method in methods]
        self.page.table(
            ["method", *(MEASURES[name] for name in measures)],
            [[self.panels.label(m), *map(a.mean, measures)] for m, a in zip(methods, answers, strict=True)],
            marked=[methods.index(self.design.lead)],
            caption=f"Means over the data sets. Beta = {beta:g}, {VALIDATIONS[validation]}.",
        )

    def _verdict(self, cell: Cell) -> None:
        if tests := self.tests.get(cell, {}).get("best_constant"):
            ours, gain = self.answers[cell].mean("top_hit_rate"), tests["top_hit_rate"]
            # When two kernels nearly tie, each training fold prefers the one that its test fold does not.
            shares = self.study.scorers[cell.beta].applicable.mean(axis=0)
            commonest = self.corpus.kernels.labels[shares.argmax()]
            self.page.text(
                f"At beta = {cell.beta:g} ({VALIDATIONS[cell.validation]}) the top pick is applicable to "
                f"{ours:.0%} of the data sets, and the best constant answer to {ours - gain.mean:.0%}. The "
                f"recommender is {'' if gain.p < self.design.alpha else 'not '}significantly better "
                f"(p = {gain.p:.2g}). With hindsight, {commonest} alone reaches {shares.max():.0%}."
            )

    def _hits(self) -> None:
        self.page.heading("Hits and precision")
        self.panels.methods(
            "hit_rate",
            "Hit rate (the paper's Figure 2). The number beside each row is its mean set size. "
            "Here and below, lines span one standard error each way.",
        )
        self.panels.methods("precision", "Precision (the paper's Figure 3).")
        self.panels.methods(
            "top_hit_rate", "How often the top pick is applicable: one kernel against one kernel."
        )

    def _performance(self) -> None:
        self.page.heading("SVM performance")
        self.panels.methods("top_arr", "ARR of the SVM with the top pick (the paper's Figure 4).")
        if self.corpus.sampled:
            self.panels.methods(
                "sampled_arr", "The same beside SimpleMKL, with every SVM run on its sample and folds."
            )
        self.panels.against_best(
            "ARR of the top pick against that of the best kernel (the paper's Figure 5). A point is a "
            f"data set; {VALIDATIONS[self.design.strictest]}. Triangles lie beyond the axes. SimpleMKL "
            "is measured on its sample."
        )

    def _significance(self) -> None:
        if not self.tests:
            return
        self.page.heading("Significance")
        self.page.text(
            "The paper's Table 6. Each entry is the recommender's mean minus the comparator's, and the "
            "p-value of Wilcoxon's one-sided signed-rank test that the recommender is better. A star marks "
            f"what is significant at {self.design.alpha:g}. The oracle is not tested. Nothing is corrected "
            "for the number of tests, and data sets of one family count as independent, so small p-values "
            "overstate the evidence. The test counts ranks, so a few large losses can pull a mean below "
            "zero beside a small p-value. A comparator that builds its own kernel is compared in ARR alone, "
            "on its sample. Exact values are in tests.csv."
        )
        self._tests("top_arr", self.design.strictest)
        for validation, measure in product(self.design.validations, TESTED):
            if (measure, validation) != ("top_arr", self.design.strictest):
                with self.page.folded(f"Tests of {MEASURES[measure]}, {VALIDATIONS[validation]}"):
                    self._tests(measure, validation)

    def _tests(self, measure: str, validation: str) -> None:
        def shown(tests: dict[str, Difference]) -> str:
            test = tests.get(measure) or (tests["sampled_arr"] if measure == "top_arr" else None)
            return test.shown(self.design.alpha) if test else "-"

        cells = [cell for cell in self.tests if cell.validation == validation]
        names = {cell: [f"{cell.beta:g}", self.panels.variety(cell.method)] for cell in cells}
        self.page.table(
            ["beta", "recommender", *self.tests[cells[0]]],
            [[*names[cell], *map(shown, self.tests[cell].values())] for cell in cells],
            marked=[row for row, cell in enumerate(cells) if cell.method == self.design.lead],
            caption=f"Difference in {MEASURES[measure]} (p-value); {VALIDATIONS[validation]}.",
        )

    def _sensitivity(self) -> None:
        variants = {part: found for part in _SENSITIVITY if (found := self.design.variants(part))}
        if variants:
            self.page.heading("Sensitivity")
            self.page.text(
                "One part of the recommender changes at a time. The first row is the recipe's own choice."
            )
        for part, found in variants.items():
            features = " and ".join(method.meta_features for method in next(iter(found.values())))
            self.panels.variants(found, f"{_SENSITIVITY[part]}. Averaged over the meta-features: {features}.")
        if pairs := self.design.against_lead:
            with self.page.folded("Tests of each recommender that differs from the lead in one part"):
                betas = self.design.betas
                self._text_tables(pairs_table(self.study, pairs, beta, "It minus the lead") for beta in betas)

    def _applicability(self) -> None:
        scores, scorers = self.corpus.kernels, self.study.scorers
        self.page.heading("Applicable kernels")
        shares = np.array([scorer.applicable.mean(axis=0) for scorer in scorers.values()])
        # pandas leaves out a kernel's failures, and gives NaN if it has nothing else.
        auc, costs = pd.DataFrame(scores.auc).mean(), pd.DataFrame(scores.cost)
        cost = np.exp(np.log(costs.div(costs.min(axis=1), axis=0)).mean())
        rows = list(zip(scores.labels, auc, cost, *shares, strict=True))
        self.page.table(
            ["kernel", "mean AUC", "cost over cheapest", *(f"beta = {beta:g}" for beta in scorers)],
            [*rows, ["kernels per data set", None, None, *shares.sum(axis=1)]],
            marked=[len(rows)],
            caption="For each beta, the share of data sets where it is applicable. Cost is a geometric mean.",
        )
        self.panels.applicability(
            "Which kernels apply to which data set, ordered by the best kernel at the first beta."
        )

    def _provenance(self, recipe: Mapping[str, Any]) -> None:
        self.page.heading("How this was made")
        facts = {"Kernels": _protocol(self.corpus.kernels.protocols)}
        if self.corpus.sampled and self.corpus.sampled.protocols:
            facts["Sampled runs"] = _protocol(self.corpus.sampled.protocols)
        seeds = ", ".join(map(str, self.study.seeds))
        facts["Study's seeds"] = f"{seeds}, for the folds of families and for every estimator"
        self.page.facts(facts)
        self.page.text(
            "single_label and ali_ksm rest on descriptions of those methods, not on their sources, and "
            "the base kernels of SimpleMKL are kernrec's choice."
        )
        self.page.versions()
        with self.page.folded("The resolved recipe"):
            text = yaml.safe_dump(recipe, sort_keys=False, default_flow_style=None, allow_unicode=True)
            self.page.code(text)


def _protocol(protocols: Sequence[Mapping[str, Any]]) -> str:
    def values(key: str) -> str:
        return " or ".join(sorted({str(each[key]) for each in protocols if each[key] is not None}))

    rows = f"larger data sets sampled to {values('max_rows')} rows" if values("max_rows") else "every row"
    return (
        f"{values('repeats')} x {values('folds')} folds with seed {values('seed')}, {rows}; "
        f"cost: {values('cost')}; solver: {values('solver')}, version {values('solver_version')}"
    )
