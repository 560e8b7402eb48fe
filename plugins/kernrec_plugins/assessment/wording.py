"""A classifier's assessment in plain words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernrec_core.terminal import counted
from kernrec_plugins.assessment.class_scores import ClassScores, named_classes
from kernrec_plugins.assessment.curves import Curve
from kernrec_plugins.assessment.result import BEYOND_CHANCE, FEWEST_TO_JUDGE, LABELLED_ROWS, percent

_PROMISING_AUC = 0.8
_HARDLY_FOUND = 0.1  # a recall below this is as good as none
_LEAST_GAIN = 0.1  # of a threshold worth trying: its recall less its share of false alarms
# Probabilities that miss a share by less than this, or by less than this part of it, are good enough.
_NEGLIGIBLE_SHARE, _NEGLIGIBLE_PART = 0.02, 0.25


def findings(result: ClassScores) -> list[str]:
    """The conclusion, and the figures behind it."""
    sentences = [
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
    if (label := result.positive) is not None:
        recall, precision = (
            percent(shares[label]) if label in shares else "undefined"
            for shares in (result.recall, result.precision)
        )
        sentences.append(
            f"For the positive class {_quoted(label)}, its recall is {recall} ({_found(result, [label])}) "
            f"and its precision {precision}."
        )
    elif len(result.recall) > 1 and result.recall[weakest] < 1:
        sentences.append(f"It does worst on {_quoted(weakest)}, finding {_found(result, [weakest])}.")
    return sentences


def failings(result: ClassScores) -> list[str]:
    """Where the model fails, each with what to try."""
    found, judged = [], result.auc is not None and not result.is_small_file
    if judged and _is_undecided(result):
        units = result.units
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
                f"The model {how} finds {named_classes(labels)}: {_found(result, labels)}. "
                + _remedy(result, labels)
            )
    return found + _miscalibration(result)


def brief(result: ClassScores) -> str:
    """The main figures as a clause."""
    weakest = weakest_class(result)
    return (
        f"the AUC is {result.auc:.3f}, the accuracy is {percent(result.accuracy)}, and the model finds "
        f"{_found(result, [weakest])} of {_quoted(weakest)}"
    )


def commonest_class(result: ClassScores) -> Any:
    """The baseline's answer."""
    return result.classes[result.class_shares.argmax()]


def weakest_class(result: ClassScores) -> Any:
    """The class of lowest recall; among equals, the one with the most rows."""
    sizes = dict(zip(result.classes, result.confusion.sum(axis=1), strict=True))
    return min(result.recall, key=lambda label: (result.recall[label], -sizes[label]))


def _conclusion(result: ClassScores) -> str:
    if result.auc is None:
        return "These rows are all of one class, so they cannot show whether the model tells classes apart."
    if _is_undecided(result) or (result.is_small_file and (_is_chance(result) or not result.beats_baseline)):
        return f"These {result.units} are too few to show whether the model is better than guessing."
    if _is_chance(result):
        return "This test cannot tell the model from guessing."
    if not result.beats_baseline:
        return (
            "The model ranks rows better than chance, but its accuracy is no better than the baseline's"
            f"{_within_noise(result)}."
        )
    good = f"{result.the_model} is clearly better than guessing"
    missed = [label for label, recall in result.recall.items() if recall == 0]
    return f"{good}, but never finds {named_classes(missed)}." if missed else f"{good}."


def _remedy(result: ClassScores, labels: Sequence[Any]) -> str:
    """A threshold is advised only if it picks out the class on the tested rows."""
    code = max(map(result.classes.index, labels), key=lambda code: result.class_shares[code])
    label, held = result.classes[code], result.predictions
    if len(result.recall) == 1 or held is None:
        return "Check that these rows resemble those that it was fitted on."
    if not held.are_probabilities:
        return "To find more, at the cost of false alarms, weigh the classes equally."
    curve = Curve.of(held, code)
    # At a class's share, its misses and its false alarms weigh the same. The model may expect another share.
    for share in (result.class_shares[code], result.mean_probability[label]):
        (at,) = curve.at(np.array([threshold := float(f"{share:.2g}")]))
        found, alarms = curve.sensitivity[at], 1 - curve.specificity[at]
        noise = (alarms * (1 - alarms) / result.confusion[code].sum()) ** 0.5
        if found - alarms > max(_LEAST_GAIN, 1.64 * noise):
            flag = f"{label}={threshold:g}"
            return (
                "To find more, weigh the classes equally (fit --class-weight balanced) or lower the "
                f"threshold: predict --threshold {repr(flag) if ' ' in flag else flag} finds "
                f"{percent(found)} of them, and calls {percent(alarms)} of the other rows so too."
            )
    return "Its probabilities hardly single them out either, so add such rows, or more telling columns."


def _miscalibration(result: ClassScores) -> list[str]:
    """Where a file's labels belie the probabilities: in a class's share, or in the share of mistakes."""
    held, claim = result.predictions, result.claim
    if held is None or result.method != LABELLED_ROWS or result.rows < 2 * FEWEST_TO_JUDGE:
        return []
    if isinstance(claim, ClassScores) and claim.mean_probability:
        expected = (claim.mean_probability[label] for label in claim.classes)
        if any(map(_differ, expected, claim.class_shares)):  # class weights shift probabilities on purpose
            return []

    def is_off(said: np.ndarray, came_true: np.ndarray) -> bool:
        gap, noise = held.mean(came_true - said)
        noise = max(noise, (held.shares**2 @ (said * (1 - said))) ** 0.5)  # as the probabilities have it
        return abs(gap) > BEYOND_CHANCE * noise and _differ(held.shares @ said, held.shares @ came_true)

    remedy = "Do not read them as risks for such rows; fit again on rows like these."
    for code in np.argsort(result.class_shares, kind="stable"):
        if is_off(held.scores[:, code], held.y == code) and held.scores[:, code].any():
            label = result.classes[code]
            return [
                f"The probabilities are off: {percent(result.class_shares[code])} of these rows are "
                f"{_quoted(label)}, where the model expects {percent(result.mean_probability[label])}. "
                + remedy
            ]
    doubt, wrong = 1 - held.scores.max(axis=1), held.scores.argmax(axis=1) != held.y
    if is_off(doubt, wrong) and held.shares @ (wrong - doubt) > 0:
        return [
            f"The probabilities are too sure: the likeliest class is wrong in {percent(held.shares @ wrong)} "
            f"of these rows, where the model expects {percent(held.shares @ doubt)}. {remedy}"
        ]
    return []


def _differ(expected: float, found: float) -> bool:
    smallest = min(expected, found, 1 - expected, 1 - found)
    return bool(abs(expected - found) > max(_NEGLIGIBLE_SHARE, _NEGLIGIBLE_PART * smallest))


def _is_chance(result: ClassScores) -> bool:
    return result.auc_interval is not None and result.auc_interval[0] <= 0.5


def _is_undecided(result: ClassScores) -> bool:
    """A high AUC, whose interval is too wide to rule out chance."""
    return _is_chance(result) and (result.auc or 0) >= _PROMISING_AUC


def _within_noise(result: ClassScores) -> str:
    return ", within the noise" if result.accuracy > result.baseline_accuracy else ""


def _found(result: ClassScores, labels: Sequence[Any]) -> str:
    codes = [result.classes.index(label) for label in labels]
    return f"{result.confusion[codes, codes].sum():,} of {counted(int(result.confusion[codes].sum()), 'row')}"


def _quoted(label: Any) -> str:
    return repr(str(label))
