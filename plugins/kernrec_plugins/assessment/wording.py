"""An assessment in plain words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kernrec_core.errors import listed
from kernrec_core.terminal import counted

if TYPE_CHECKING:
    from kernrec_plugins.assessment.result import Assessment

CROSS_VALIDATION, HELD_OUT_ROWS, LABELLED_ROWS = "nested cross-validation", "held-out rows", "labelled rows"

_MOST_NAMED = 5
_PROMISING_AUC = 0.8
_FEWEST_TO_JUDGE = 10  # rows outside the commonest class
_HARDLY_FOUND = 0.1  # a recall below this is as good as none


def verdict(result: "Assessment") -> list[str]:
    """The caveats, the conclusion, the figures behind it, and how they were measured."""
    sentences = [
        *result.caveats,
        _conclusion(result),
        f"It labels {percent(result.accuracy)} of rows correctly; always answering "
        f"{_quoted(commonest_class(result))} would get {percent(result.baseline_accuracy)}.",
    ]
    if result.auc is not None and result.auc_interval:
        low, high = result.auc_interval
        sentences.append(
            f"Its AUC is {result.auc:.3f} (95% interval {low:.3f} to {high:.3f}; chance is 0.5)."
        )
    weakest = weakest_class(result)
    if len(result.recall) > 1 and result.recall[weakest] < 1:
        sentences.append(f"It does worst on {_quoted(weakest)}, finding {_found(result, [weakest])}.")
    return [*sentences, _method(result)]


def warnings(result: "Assessment") -> list[str]:
    """Where the model fails, each with what to try."""
    found, judged = [], result.auc is not None and not _is_small_file(result)
    if judged and _is_undecided(result):
        units = _units(result)
        found.append(
            f"There are too few {units} to show that the model is better than the baseline: its AUC's "
            f"interval reaches down to chance. Add {units}, above all of the rarer classes."
        )
    elif judged and _is_chance(result):
        found.append(
            "The model is no better than the baseline, as far as this test can tell: its AUC's interval "
            "reaches down to chance. Check the target, and add rows or more telling columns."
        )
    elif judged and not result.beats_baseline:
        found.append(
            "The model's accuracy is no better than the baseline of always answering "
            f"{_quoted(commonest_class(result))}{_within_noise(result)}. Judge it by each class's recall, or "
            "use its probabilities to rank rows (predict --probabilities)."
        )
    # One row proves nothing, and a class that the model never saw has its own note.
    held, sizes = result.predictions, result.confusion.sum(axis=1)
    if held is not None:
        sizes = sizes * ~np.isin(np.arange(len(sizes)), held.y[held.unknown])
    recalls = {
        label: result.recall.get(label, 1) for label, n in zip(result.classes, sizes, strict=True) if n > 1
    }
    never = [label for label, recall in recalls.items() if recall == 0]
    hardly = [label for label, recall in recalls.items() if 0 < recall < _HARDLY_FOUND]
    for how, labels in (("never", never), ("hardly ever", hardly)):
        if labels:
            found.append(
                f"The model {how} finds {_named(labels)}: {_found(result, labels)}. {_remedy(result, labels)}"
            )
    return found


def unknown_classes(labels: Sequence[Any], rows: int, method: str) -> list[str]:
    """A note on rows whose class their model had not seen, if there are any."""
    if not labels:
        return []
    missed = f"which counts as {counted(rows, 'missed row')} and is left out of the log loss"
    if method == LABELLED_ROWS:
        return [f"The model was fitted without {_named(labels)}, {missed}."]
    return [
        f"Testing {_named(labels)} left no row to learn it from, {missed}. Add rows, or merge rare classes."
    ]


def subject_caveat(column: str, by_subject: "Assessment | None") -> str:
    """On a column that looks like a subject, with the figures for unseen subjects if they were measured."""
    caveat = (
        f"These figures may be far too good, as {column!r} seems to name subjects with several rows each."
    )
    if by_subject and by_subject.auc is not None:
        weakest = weakest_class(by_subject)
        caveat += (
            f" On unseen subjects the AUC is {by_subject.auc:.3f}, the accuracy is "
            f"{percent(by_subject.accuracy)}, and the model finds {_found(by_subject, [weakest])} of "
            f"{_quoted(weakest)}."
        )
    return f"{caveat} To fit and assess for new subjects, give that column as --group."


def commonest_class(result: "Assessment") -> Any:
    """The baseline's answer."""
    sizes = result.predictions.class_weights if result.predictions else result.confusion.sum(axis=1)
    return result.classes[sizes.argmax()]


def weakest_class(result: "Assessment") -> Any:
    """The class of lowest recall; among equals, the one with the most rows."""
    sizes = dict(zip(result.classes, result.confusion.sum(axis=1), strict=True))
    return min(result.recall, key=lambda label: (result.recall[label], -sizes[label]))


def percent(share: float) -> str:
    """With one decimal, and never rounded up to 100% or down to 0%."""
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"


def _conclusion(result: "Assessment") -> str:
    if result.auc is None:
        return "These rows are all of one class, so they cannot show whether the model tells classes apart."
    if _is_undecided(result) or (
        _is_small_file(result) and (_is_chance(result) or not result.beats_baseline)
    ):
        return f"These {_units(result)} are too few to show whether the model is better than guessing."
    if _is_chance(result):
        return "This test cannot tell the model from guessing."
    if not result.beats_baseline:
        return (
            "The model ranks rows better than chance, but its accuracy is no better than the baseline's"
            f"{_within_noise(result)}."
        )
    model = "On subjects that it has seen, the model" if result.caveats else "The model"
    good = f"{model} is clearly better than guessing"
    missed = [label for label, recall in result.recall.items() if recall == 0]
    return f"{good}, but never finds {_named(missed)}." if missed else f"{good}."


def _method(result: "Assessment") -> str:
    rows = counted(result.rows, "row") + (f" in {counted(result.groups, 'group')}" if result.groups else "")
    if result.method == LABELLED_ROWS:
        return f"Measured on the file's labels ({rows}): a fair test only if the model never saw those rows."
    if result.method == HELD_OUT_ROWS:
        return f"Measured on {rows}, held out of the whole fit, tuning included."
    if result.repeats > 1:
        return (
            f"Measured on {rows} by {result.method} with {result.folds} splits: the whole fit, tuning "
            f"included, was repeated without the {_units(result)} that it was tested on. A row was tested "
            f"{result.repeats:.3g} times on average and counts once, so counts of rows are rounded means."
        )
    return (
        f"Measured on {rows} by {result.folds}-fold {result.method}: the whole fit, tuning included, was "
        f"repeated without the {_units(result)} that it was tested on."
    )


def _remedy(result: "Assessment", labels: Sequence[Any]) -> str:
    sizes = dict(zip(result.classes, result.confusion.sum(axis=1).tolist(), strict=True))
    label = max(labels, key=lambda label: sizes[label])
    if len(result.recall) == 1:
        return "Check that these rows resemble those that it was fitted on."
    # A class's share is the threshold at which its misses and its false alarms weigh the same.
    threshold = f"{label}={sizes[label] / result.rows:.2g}"
    return (
        "To find more, at the price of false alarms, weigh the classes equally (fit --class-weight balanced) "
        f"or lower the threshold (predict --threshold {repr(threshold) if ' ' in threshold else threshold})."
    )


def _is_chance(result: "Assessment") -> bool:
    return result.auc_interval is not None and result.auc_interval[0] <= 0.5


def _is_undecided(result: "Assessment") -> bool:
    """A high AUC, whose interval is too wide to rule out chance."""
    return _is_chance(result) and (result.auc or 0) >= _PROMISING_AUC


def _units(result: "Assessment") -> str:
    return "groups" if result.groups else "rows"


def _is_small_file(result: "Assessment") -> bool:
    """A few labelled rows given to `predict` are no evidence against a model."""
    others = result.rows - result.confusion.sum(axis=1).max()
    return result.method == LABELLED_ROWS and others < _FEWEST_TO_JUDGE


def _within_noise(result: "Assessment") -> str:
    return ", within the noise" if result.accuracy > result.baseline_accuracy else ""


def _found(result: "Assessment", labels: Sequence[Any]) -> str:
    codes = [result.classes.index(label) for label in labels]
    return f"{result.confusion[codes, codes].sum():,} of {counted(int(result.confusion[codes].sum()), 'row')}"


def _named(labels: Sequence[Any]) -> str:
    return f"the {'class' if len(labels) == 1 else 'classes'} {listed(list(map(str, labels)), _MOST_NAMED)}"


def _quoted(label: Any) -> str:
    return repr(str(label))
