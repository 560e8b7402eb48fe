"""Turn a design's cells into tasks, run those that are not stored yet, and score the answers."""

import hashlib
import operator
from collections.abc import Callable, Mapping
from functools import cache
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor
from kernrec_core.recipes.choices import Choice
from kernrec_plugins.knowledge import component_key, count_pending, run_resumably
from kernrec_plugins.recommendation import never_empty
from kernrec_plugins.study import validation
from kernrec_plugins.study.comparators.base import Examples
from kernrec_plugins.study.comparators.pickers import Baseline
from kernrec_plugins.study.corpus import Corpus
from kernrec_plugins.study.design import ALL, Cell, StudyDesign
from kernrec_plugins.study.scoring import AnswerScorer, ScoredAnswers

FEWEST_DATASETS = 3

#: A key that holds all that the result depends on, and a function followed by its arguments.
_Task = tuple[dict[str, Any], tuple[Any, ...]]


class StudyRun:
    """A design on a corpus. Answers are stored in `path`; scores are cheap, so they never are."""

    def __init__(self, design: StudyDesign, corpus: Corpus, seed: int, path: Path) -> None:
        self.design, self.corpus, self.seeds, self.path = design, corpus, design.seeds or [seed], path
        families = [known.family for known in corpus.datasets]
        require_enough(families, design)
        self.cells = [Cell(*each) for each in product(design.betas, design.validations, design.methods)]
        #: Filled by `run`: each cell's answers under each seed, and their mean.
        self.by_seed: dict[Cell, list[ScoredAnswers]] = {}
        self.answers: dict[Cell, ScoredAnswers] = {}
        self.scorers = {b: AnswerScorer(corpus, design.per_decade(b), design.alpha) for b in design.betas}
        self._dealt = {s: validation.deal_families(families, design.family_folds, s) for s in self.seeds}
        builders = design.builders
        learning = [c for c in self.cells if c.method.comparator not in builders and not c.method.is_oracle]
        self._seeded = list(product(learning, self.seeds))

    def pending(self) -> tuple[int, int]:
        """How many answers `run` would compute, and how many it needs in all."""
        keys = [self._answer(cell, seed, None)[0] for cell, seed in self._seeded]
        return count_pending(keys, self.path), len({repr(key) for key in keys})

    def run(self, executor: Executor) -> None:
        def results(tasks: Mapping[tuple[Cell, int], _Task], title: str) -> dict[tuple[Cell, int], Any]:
            names = [_culprit(key) for key, _ in tasks.values()]
            found = run_resumably(operator.call, list(tasks.values()), self.path, executor, title, names)
            return dict(zip(tasks, found, strict=True))

        # Cells that differ only in learner or classifier have equal keys here, and so share one task.
        selecting = {(c, seed): self._selection(c, seed) for c, seed in self._seeded if c.method.selector}
        selected = {pair: found["selected"] for pair, found in results(selecting, "Selecting").items()}
        answering = {pair: self._answer(*pair, selected.get(pair)) for pair in self._seeded}
        stored = results(answering, "Validating")
        for cell in self.cells:
            self.by_seed[cell] = [self._scored(cell, stored.get((cell, seed))) for seed in self.seeds]
            self.answers[cell] = ScoredAnswers.averaged(self.by_seed[cell])

    def spread(self, cell: Cell, measure: str) -> float:
        """The standard deviation of a measure's mean over the seeds; NaN if there is only one."""
        means = [answers.mean(measure) for answers in self.by_seed[cell]]
        return float(np.std(means, ddof=1).round(12)) if len(means) > 1 else np.nan

    def _scored(self, cell: Cell, stored: Mapping[str, np.ndarray] | None) -> ScoredAnswers:
        scorer, comparator = self.scorers[cell.beta], cell.method.comparator
        if stored is None:
            return scorer.of_oracle() if cell.method.is_oracle else scorer.of_builder(cell.method.name)
        if comparator:
            strict = self.design.single_label_hit == "best" and not isinstance(comparator.build(), Baseline)
            return scorer.of_picks(stored["scores"], only_best=strict)
        sets = never_empty(**stored) if self.design.fill_empty else stored["sets"]
        return scorer.of_sets(sets, stored["scores"])

    def _selection(self, cell: Cell, seed: int) -> _Task:
        selector = cell.method.selector
        assert selector
        return self._task(cell, seed, [selector], validation.select, selector.build(random_state=seed))

    def _answer(self, cell: Cell, seed: int, selected: np.ndarray | None) -> _Task:
        method = cell.method
        if method.comparator:
            picker = method.comparator.build(random_state=seed)
            return self._task(cell, seed, [method.comparator], validation.pick, picker)
        assert method.learner
        base = {"base": method.classifier.build(random_state=seed)} if method.classifier else {}
        learner = method.learner.build(random_state=seed, **base)
        choices = [method.selector, method.learner, method.classifier]
        key, call = self._task(cell, seed, choices, validation.recommend, learner)
        return key, (*call, selected)

    def _task(
        self, cell: Cell, seed: int, choices: list[Choice | None], function: Callable[..., Any], first: Any
    ) -> _Task:
        examples = self._examples(cell)
        fold_of = self._dealt[seed] if cell.validation == "families" else np.arange(len(examples.best))
        key = {
            "task": function.__name__,
            "components": [component_key(c.kind, c.name, c.build(random_state=seed)) for c in choices if c],
            "kernels": examples.kernels,
            "ranked": examples.ranked,
            "arrays": _digest(examples.features, examples.applicable, examples.best, fold_of),
            "versions": _versions(),
        }
        return key, (function, first, examples, fold_of)

    def _examples(self, cell: Cell) -> Examples:
        chosen, comparator = cell.method.meta_features, cell.method.comparator
        scorer = self.scorers[cell.beta]
        families = [family.label for family in self.design.meta_features] if chosen == ALL else [chosen]
        kernels = self.corpus.kernels.labels
        if comparator:
            families = families if chosen else comparator.build().meta_features
            # It knows a kernel that it needs by its plain name, whatever parameters the recipe gives that.
            plain = {label: name for name, label in self.design.needed_kernels(comparator).items()}
            kernels = tuple(plain.get(label, label) for label in kernels)
        features = np.hstack([np.empty((len(scorer.best), 0)), *(self.corpus.features[f] for f in families)])
        ranked = self.design.meta_feature_scaling == "rank"
        return Examples(kernels, features, scorer.applicable, scorer.best, ranked)


def require_enough(families: list[str], design: StudyDesign) -> None:
    """Refuse data sets, given by their families, that leave nothing to learn from once some are held out."""
    if len(families) < FEWEST_DATASETS:
        raise InputError(
            f"A study needs at least {FEWEST_DATASETS} usable data sets, and has {len(families)}. "
            "Add more to the manifest. For one table, use `kernrec evaluate`."
        )
    if "families" in design.validations and len(set(families)) < 2:
        raise InputError(
            f"Every data set is of the family {families[0]!r}, so no family can be held out. "
            "Give them different families in the manifest, or set `validations: jackknife`."
        )


def _culprit(key: Mapping[str, Any]) -> str:
    """The components of a task, such as `relief, clr, c45`. A component's key starts with its name."""
    return ", ".join(next(iter(component.values())) for component in key["components"])


def _digest(*arrays: np.ndarray) -> str:
    content = hashlib.sha256()
    for array in arrays:
        content.update(repr((array.shape, array.dtype.str)).encode() + array.tobytes())
    return content.hexdigest()[:32]


@cache
def _versions() -> list[str]:
    """Estimators carry no version of their own, so a new release of either package computes them again."""
    return [metadata.version(package) for package in ("kernrec", "scikit-learn")]
