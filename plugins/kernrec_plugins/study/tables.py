"""A study's CSV files. They hold no timing and no path, so that equal studies give equal bytes."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_plugins.study.design import PARTS, Cell
from kernrec_plugins.study.scoring import MEASURES, Answers
from kernrec_plugins.study.significance import comparisons
from kernrec_plugins.study.study_run import StudyRun
from kernrec_plugins.tables.spreadsheet import write_csv

_CELL = ("beta", "validation", "method", "meta_features", *PARTS)
_DATASET = ("dataset", "family")
SUMMARY = (*_CELL, "datasets", *MEASURES)

_Row = Sequence[Any]


def write_tables(out: Path, study: StudyRun) -> None:
    """`summary.csv` is written last, so the others are never older than it."""
    files = {
        "kernels": (("beta", *_DATASET, "kernel", "auc", "cost", "arr", "applicable"), _kernels(study)),
        "answers": ((*_CELL, *_DATASET, "recommended", *MEASURES), _answers(study)),
        "tests": ((*_CELL, "against", "measure", "difference", "wins", "losses", "p"), _tests(study)),
        "summary": (SUMMARY, summary(study.answers)),
    }
    for name, (header, rows) in files.items():
        write_csv(out / f"{name}.csv", header, (map(_written, row) for row in rows))


def summary(answers: Mapping[Cell, Answers]) -> Iterator[_Row]:
    """One row for each cell, under the header `SUMMARY`."""
    for cell, found in answers.items():
        answered = max(len(found.known(measure)) for measure in MEASURES)
        yield *_described(cell), answered, *map(found.mean, MEASURES)


def _kernels(study: StudyRun) -> Iterator[_Row]:
    scores = study.corpus.kernels
    for beta, judge in study.judges.items():
        tables = scores.auc, scores.cost, judge.truth.arr, judge.truth.applicable.astype(int)
        for known, *rows in zip(study.corpus.datasets, *tables, strict=True):
            for values in zip(scores.labels, *rows, strict=True):
                yield beta, known.name, known.family, *values


def _answers(study: StudyRun) -> Iterator[_Row]:
    labels = study.corpus.kernels.labels
    for cell, (measures, sets, scores) in study.answers.items():
        described = _described(cell)
        for row, known in enumerate(study.corpus.datasets):
            ranked = []
            if sets is not None and scores is not None:
                ranked = [labels[k] for k in np.argsort(-scores[row], kind="stable") if sets[row, k]]
            values = [measures[name][row] if name in measures else np.nan for name in MEASURES]
            yield *described, known.name, known.family, ";".join(ranked), *values


def _tests(study: StudyRun) -> Iterator[_Row]:
    for cell, rival, measure, difference in comparisons(study.design, study.answers):
        yield *_described(cell), rival.name, measure, *difference


def _described(cell: Cell) -> _Row:
    method = cell.method
    return cell.beta, cell.validation, method.name, method.meta_features, *map(method.part, PARTS)


def _written(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return "" if value != value else f"{value + 0.0:.6g}"  # adding 0.0 turns -0.0 into 0.0
