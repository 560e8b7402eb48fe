"""An assessment as tables, for the terminal and for notebooks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.terminal import grid
from kernrec_plugins.assessment import wording
from kernrec_plugins.assessment.result import Assessment

_MOST_CLASSES_IN_MATRIX, _MOST_CLASSES_LISTED = 6, 12


class Table(NamedTuple):
    header: Sequence[str]
    rows: list[list[Any]]
    title: str | None = None


def terminal_view(result: Assessment) -> list[Any]:
    """The verdict, the figures beside their baselines, and each class's results."""
    return [*wording.verdict(result), *result.notes, grid(*figure_table(result)), grid(*class_table(result))]


def notebook_view(result: Assessment) -> str:
    """The same as HTML."""
    from kernrec_plugins.reports import escaped

    def html(table: Table) -> str:
        head = "".join(f"<th>{escaped(name)}</th>" for name in table.header)
        body = "".join(f"<tr>{''.join(f'<td>{escaped(v)}</td>' for v in row)}</tr>" for row in table.rows)
        caption = f"<caption>{escaped(table.title)}</caption>" if table.title else ""
        return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"

    texts = "".join(f"<p>{escaped(text)}</p>" for text in [result.verdict, *result.notes])
    return texts + html(figure_table(result)) + html(class_table(result))


def figure_table(result: Assessment) -> Table:
    """The baseline ignores the columns: it answers the commonest class, with the classes' shares."""
    sizes = result.predictions.class_weights if result.predictions else result.confusion.sum(axis=1)
    shares = sizes[sizes > 0] / sizes.sum()
    rows: list[list[Any]] = [
        *([name, value, None, "the metric you asked for"] for name, value in result.requested.items()),
        ["AUC", result.auc, 0.5, "how often a row of a class outranks one of another"],
        ["accuracy", result.accuracy, result.baseline_accuracy, "the share of rows labelled correctly"],
        ["balanced accuracy", result.balanced_accuracy, 1 / len(shares), "the mean of the classes' recalls"],
        ["log loss", result.log_loss, 0.0 - shares @ np.log(shares), "error of the probabilities; 0 is best"],
    ]
    return Table(["measure", "model", "baseline", "meaning"], [row for row in rows if row[1] is not None])


def class_table(result: Assessment) -> Table:
    """The confusion matrix with each class's recall. Of many classes, the weakest and their mistakes."""
    codes = {label: code for code, label in enumerate(result.classes)}
    counts = {label: result.confusion[codes[label]].tolist() for label in result.recall}
    if len(codes) <= _MOST_CLASSES_IN_MATRIX:
        rows = [[str(label), sum(row), result.recall[label], *row] for label, row in counts.items()]
        return Table(["true class", "rows", "recall", *(f"called {label}" for label in codes)], rows)
    rows = []
    for label in sorted(counts, key=lambda label: result.recall[label])[:_MOST_CLASSES_LISTED]:
        wrong = [0 if code == codes[label] else count for code, count in enumerate(counts[label])]
        mistake = f"{result.classes[np.argmax(wrong)]} ({max(wrong):,})" if any(wrong) else None
        rows.append([str(label), sum(counts[label]), result.recall[label], mistake])
    title = f"The {len(rows)} weakest of {len(counts)} classes" if len(rows) < len(counts) else None
    return Table(["true class", "rows", "recall", "most often mistaken for"], rows, title)
