"""Turn a design's cells into tasks, run those that are not stored yet, and score the answers."""

import hashlib
import operator
from collections.abc import Callable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.catalog import component_class
from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor
from kernrec_core.parameters import parameter_names
from kernrec_core.recipes.choices import Choice
from kernrec_plugins.knowledge.keys import component_key
from kernrec_plugins.knowledge.resumable import count_pending, run_resumably
from kernrec_plugins.study import validation
from kernrec_plugins.study.comparators.base import Examples
from kernrec_plugins.study.corpus import Corpus
from kernrec_plugins.study.design import ALL, Cell, Design
from kernrec_plugins.study.scoring import Answers, Judge

FEWEST_DATASETS = 3

#: A key that holds all that the result depends on, and a function followed by its arguments.
_Task = tuple[dict[str, Any], tuple[Any, ...]]


class StudyRun:
    """A design on a corpus. Answers are stored in `path`; scores are cheap, so they never are."""

    def __init__(self, design: Design, corpus: Corpus, seed: int, path: Path) -> None:
        self.design, self.corpus, self.seed, self.path = design, corpus, seed, path
        require_enough([known.family for known in corpus.datasets], design)
        self.cells = list(design.cells())
        #: Filled by `run`.
        self.answers: dict[Cell, Answers] = {}
        self.judges = {beta: Judge(corpus, beta, design.alpha) for beta in design.betas}
        self.fold_of = {
            "jackknife": np.arange(len(corpus.datasets)),
            "families": validation.deal_families(
                [d.family for d in corpus.datasets], design.family_folds, seed
            ),
        }
        builders = design.builders
        self._validated = [
            c for c in self.cells if c.method.comparator not in builders and not c.method.is_oracle
        ]

    def pending(self) -> tuple[int, int]:
        """How many answers `run` would compute, and how many it needs in all."""
        keys = [self._answer(cell, None)[0] for cell in self._validated]
        return count_pending(keys, self.path), len({repr(key) for key in keys})

    def run(self, executor: Executor) -> dict[Cell, Answers]:
        def results(tasks: Mapping[Cell, _Task], title: str) -> dict[Cell, dict[str, np.ndarray]]:
            found = run_resumably(operator.call, list(tasks.values()), self.path, executor, title, _culprit)
            return dict(zip(tasks, found, strict=True))

        # Cells that differ only in learner or classifier have equal keys here, and so share one task.
        selecting = {cell: self._selection(cell) for cell in self._validated if cell.method.selector}
        selected = {cell: found["selected"] for cell, found in results(selecting, "Selecting").items()}
        answering = {cell: self._answer(cell, selected.get(cell)) for cell in self._validated}
        stored = results(answering, "Validating")
        self.answers = {cell: self._scored(cell, stored.get(cell)) for cell in self.cells}
        return self.answers

    def _scored(self, cell: Cell, stored: Mapping[str, np.ndarray] | None) -> Answers:
        judge = self.judges[cell.beta]
        if stored is None:
            return judge.of_oracle() if cell.method.is_oracle else judge.of_builder(cell.method.name)
        return judge.of_picks(**stored) if cell.method.comparator else judge.of_sets(**stored)

    def _selection(self, cell: Cell) -> _Task:
        selector = self._build(cell.method.selector)
        return self._task(cell, [cell.method.selector], validation.select, selector)

    def _answer(self, cell: Cell, selected: np.ndarray | None) -> _Task:
        method = cell.method
        if method.comparator:
            return self._task(cell, [method.comparator], validation.pick, self._build(method.comparator))
        base = {"base": self._build(method.classifier)} if method.classifier else {}
        choices = [method.selector, method.learner, method.classifier]
        key, call = self._task(cell, choices, validation.recommend, self._build(method.learner, **base))
        return key, (*call, selected)

    def _task(
        self, cell: Cell, choices: list[Choice | None], function: Callable[..., Any], first: Any
    ) -> _Task:
        truth, fold_of = self.judges[cell.beta].truth, self.fold_of[cell.validation]
        examples = Examples(self.corpus.kernels.labels, self._features(cell), truth.applicable, truth.best)
        key = {
            "task": function.__name__,
            "components": [component_key(c.kind, c.name, self._build(c)) for c in choices if c],
            "kernels": examples.kernels,
            "arrays": _digest(examples.features, examples.applicable, examples.best, fold_of),
            "versions": _versions(),
        }
        return key, (function, first, examples, fold_of)

    def _features(self, cell: Cell) -> np.ndarray:
        chosen = cell.method.meta_features
        if not chosen:
            families = self._build(cell.method.comparator).meta_features
        else:
            families = [family.label for family in self.design.meta_features] if chosen == ALL else [chosen]
        nothing = np.empty((len(self.corpus.datasets), 0))
        return np.hstack([nothing, *(self.corpus.features[family] for family in families)])

    def _build(self, choice: Any, **more: Any) -> Any:
        """With the recipe's seed, unless the recipe gives this component its own."""
        seeded = "random_state" in parameter_names(component_class(choice.kind, choice.name))
        return choice.build(**more, **({"random_state": self.seed} if seeded else {}))


def require_enough(families: list[str], design: Design) -> None:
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
