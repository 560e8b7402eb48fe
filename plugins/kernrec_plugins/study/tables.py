"""A study's CSV files. They hold no timing and no path, so that equal studies give equal bytes."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_plugins.study.design import PARTS, Cell
from kernrec_plugins.study.scoring import HEADLINE, MEASURES
from kernrec_plugins.study.significance import KERNEL_MEASURES, kernel_tests, method_tests
from kernrec_plugins.study.study_run import StudyRun
from kernrec_plugins.tables import write_table

_CELL = ("beta", "validation", "method", "meta_features", *PARTS)
_DATASET = ("dataset", "family")
SUMMARY = (*_CELL, "datasets", *MEASURES, "seeds", *(f"{name}_sd" for name in HEADLINE))

_Row = Sequence[Any]


def write_tables(out: Path, study: StudyRun) -> None:
    """`summary.csv` is written last, so the others are never older than it."""
    files = {
        "kernels": (("beta", *_DATASET, "kernel", "auc", "cost", "arr", "applicable"), _kernels(study)),
        "answers": ((*_CELL, *_DATASET, "recommended", *MEASURES, "seed"), _answers(study)),
        "tests": ((*_CELL, "against", "measure", "difference", "wins", "losses", "p"), _tests(study)),
        "summary": (SUMMARY, summary(study)),
    }
    for name, (header, rows) in files.items():
        write_table(out / f"{name}.csv", header, (map(_written, row) for row in rows))


def summary(study: StudyRun) -> Iterator[_Row]:
    """One row for each cell, under the header `SUMMARY`."""
    for cell, found in study.answers.items():
        answered = max(len(found.known(measure)) for measure in MEASURES)
        spreads = [study.spread(cell, name) for name in HEADLINE]
        yield *_described(cell), answered, *map(found.mean, MEASURES), len(study.seeds), *spreads


def _kernels(study: StudyRun) -> Iterator[_Row]:
    scores = study.corpus.kernels
    for beta, scorer in study.scorers.items():
        tables = scores.auc, scores.cost, scorer.arr, scorer.applicable.astype(int)
        for known, *rows in zip(study.corpus.datasets, *tables, strict=True):
            for values in zip(scores.labels, *rows, strict=True):
                yield beta, known.name, known.family, *values


def _answers(study: StudyRun) -> Iterator[_Row]:
    labels = study.corpus.kernels.labels
    for cell, (position, seed) in product(study.cells, enumerate(study.seeds)):
        described, (measures, sets, scores) = _described(cell), study.by_seed[cell][position]
        for row, known in enumerate(study.corpus.datasets):
            ranked = []
            if sets is not None and scores is not None:
                ranked = [labels[k] for k in np.argsort(-scores[row], kind="stable") if sets[row, k]]
            values = [measures[name][row] if name in measures else np.nan for name in MEASURES]
            yield *described, known.name, known.family, ";".join(ranked), *values, seed


def _tests(study: StudyRun) -> Iterator[_Row]:
    design = study.design
    pairs = dict.fromkeys([*design.against_comparators, *design.against_built_in, *design.against_lead])
    for beta, validation, (method, rival) in product(design.betas, design.validations, pairs):
        cell = Cell(beta, validation, method)
        for measure, difference in method_tests(study, cell, rival).items():
            yield *_described(cell), rival.beside(method), measure, *difference
    for beta in design.betas:
        for (kernel, other), differences in kernel_tests(study, beta).items():
            for measure, difference in zip(KERNEL_MEASURES, differences, strict=True):
                yield beta, "", kernel, "", *[""] * len(PARTS), other, measure, *difference


def _described(cell: Cell) -> _Row:
    method = cell.method
    return cell.beta, cell.validation, method.name, method.meta_features, *map(method.part, PARTS)


def _written(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return "" if value != value else f"{value + 0.0:.6g}"  # adding 0.0 turns -0.0 into 0.0
