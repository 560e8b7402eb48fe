"""The figures against scikit-learn's, and the interval against simulation."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from kernrec_plugins.assessment.auc import auc_of
from kernrec_plugins.assessment.classes import ClassAssessment
from kernrec_plugins.assessment.curves import Curve, reliability
from kernrec_plugins.assessment.importance import Tested as Model
from kernrec_plugins.assessment.importance import column_importance
from kernrec_plugins.assessment.predictions import Answers, Predictions, critical_value


def answers(classes, rows=300, seed=0):
    """Labels, and probabilities that are informative and often tied."""
    random = np.random.default_rng(seed)
    y = random.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    odds = random.integers(1, 5, (rows, classes)) + 2.0 * (y[:, None] == np.arange(classes))
    return y, odds / odds.sum(axis=1, keepdims=True)


def assessed(y, probabilities, classes, groups=None):
    given = Answers(np.arange(len(y)), classes, probabilities)
    return ClassAssessment.measure(Predictions.gather(y, [given], groups))


def two_columns(p):
    return np.column_stack([1 - p, p])


@pytest.mark.parametrize("classes", [2, 5])
def test_figures_equal_scikit_learns(classes):
    y, p = answers(classes)
    w, predicted = np.random.default_rng(1).uniform(0.1, 3, len(y)), p.argmax(axis=1)
    held = Predictions.gather(y, [Answers(np.arange(len(y)), range(classes), p)], weights=w)
    result = ClassAssessment.measure(held, "held-out rows")
    members = y[:, None] == np.arange(classes)
    assert result.auc == pytest.approx(metrics.roc_auc_score(members, p, average="weighted", sample_weight=w))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(y, predicted, sample_weight=w))
    assert result.baseline_accuracy == pytest.approx(w[y == classes - 1].sum() / w.sum())
    assert result.log_loss == pytest.approx(metrics.log_loss(y, p, sample_weight=w))
    recall = metrics.recall_score(y, predicted, average=None, sample_weight=w)
    assert result.recall == pytest.approx(dict(enumerate(recall)))
    assert result.balanced_accuracy == pytest.approx(recall.mean())
    assert result.confusion.tolist() == metrics.confusion_matrix(y, predicted).tolist()

    curve = Curve.of(held, 1)
    false, true, _ = metrics.roc_curve(y == 1, p[:, 1], sample_weight=w, drop_intermediate=False)
    assert np.allclose([1 - curve.specificity, curve.sensitivity], [false, true])
    (at,) = curve.at(np.array([0.25]))
    assert curve.precision[at] == pytest.approx(
        metrics.precision_score(y == 1, p[:, 1] >= 0.25, sample_weight=w)
    )


def test_rows_of_different_folds_are_not_compared():
    y, p = np.array([0, 1, 0, 1]), two_columns(np.array([0.1, 0.2, 0.8, 0.9]))
    folds = [Answers(rows, [0, 1], p[rows]) for rows in np.arange(4).reshape(2, 2)]
    assert auc_of(Predictions.gather(y, folds)).value == 1
    singles = [Answers(rows, [0, 1], p[rows]) for rows in np.arange(4).reshape(4, 1)]
    assert auc_of(Predictions.gather(y, singles)).value == 0.75  # no fold has a pair, so they are pooled


def test_the_variance_is_delongs():
    y, p = answers(2)
    wins = (np.sign(p[y == 1, 1][:, None] - p[y == 0, 1]) + 1) / 2
    delong = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    held = assessed(y, p, [0, 1]).predictions
    assert held.variance(auc_of(held).influence) == pytest.approx(delong, rel=0.01)


def test_the_interval_covers_the_true_auc_only_if_it_knows_the_groups():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    y, truth, covered = (groups < 20).astype(int), stats.norm.cdf(1 / 2**0.5), []
    for _ in range(200):
        score = y + 0.8 * random.normal(size=60)[groups] + 0.6 * random.normal(size=len(y))
        p = two_columns(stats.norm.cdf(score))
        bounds = [assessed(y, p, [0, 1], groups=given).auc_interval for given in (groups, None)]
        covered.append([low <= truth <= high for low, high in bounds])
    with_groups, without = np.mean(covered, axis=0)
    assert 0.92 <= with_groups <= 0.99
    assert without < 0.75


def test_a_perfect_result_on_few_rows_leaves_doubt():
    y = np.arange(20) % 2
    low, high = assessed(y, two_columns(y * 0.8 + 0.1), [0, 1]).auc_interval
    assert 0.7 < low < 0.9
    assert high == pytest.approx(1)


@pytest.mark.parametrize("units", [2, 3, 4, 5, 6, 12, 200])
def test_the_critical_value_is_students(units):
    assert critical_value(units) == pytest.approx(stats.t.ppf(0.975, units - 1), rel=2e-4)


def test_a_class_that_is_never_found_is_named_with_a_remedy():
    y = np.array(["no"] * 180 + ["yes"] * 20)
    result = assessed(y, two_columns(np.where(y == "yes", 0.3, 0.05)), ["no", "yes"])
    assert (result.auc, result.accuracy, result.baseline_accuracy) == (1, 0.9, 0.9)
    baseline, never = result.warnings
    assert "no better than the baseline of always answering 'no'" in baseline
    assert "never finds the class 'yes': 0 of 20 rows" in never
    assert "--threshold yes=0.1" in never
    assert "0 of 20 rows" in result.verdict


def test_a_good_model_draws_no_warning_even_on_a_few_rows():
    y = np.arange(100) % 2
    p = two_columns(y * 0.8 + 0.1)
    assert assessed(y, p, [0, 1]).warnings == assessed(y[:3], p[:3], [0, 1]).warnings == []


def test_a_label_unknown_to_the_model_counts_as_missed():
    result = assessed(["a", "b", "new", "new"], two_columns(np.array([0.2, 0.8, 0.3, 0.3])), ["a", "b"])
    assert (result.accuracy, result.recall) == (0.5, {"a": 1, "b": 1, "new": 0})
    assert result.log_loss == pytest.approx(-np.log(0.8))
    assert "fitted without the class 'new'" in result.notes[0]
    assert not result.warnings


def test_rows_of_one_class_have_no_auc():
    result = assessed(["a", "a"], two_columns(np.array([0.2, 0.8])), ["a", "b"])
    assert (result.auc, result.auc_interval, result.recall) == (None, None, {"a": 0.5})


def test_json_gives_the_same_assessment_back():
    result = assessed(*answers(8), range(8))
    restored = ClassAssessment.from_json(json.loads(json.dumps(result.json(), allow_nan=False)))
    assert restored.json() == result.json()
    assert restored._repr_html_() == result._repr_html_()


def test_a_notebook_shows_labels_as_text():
    html = assessed(["<b>", "x"], np.eye(2), ["<b>", "x"])._repr_html_()
    assert "<td>&lt;b&gt;</td>" in html
    assert "<b>" not in html


def test_true_probabilities_lie_on_the_diagonal():
    random = np.random.default_rng(0)
    p = random.random(20_000)
    y = random.random(len(p)) < p
    bins = reliability(assessed(y, two_columns(p), [False, True]).predictions, p, y)
    assert bins.observed == pytest.approx(np.arange(0.05, 1, 0.1), abs=0.03)


def test_importance_finds_the_column_that_the_model_uses():
    X = np.random.default_rng(0).normal(size=(600, 3))

    def probabilities(values):
        return two_columns(stats.norm.cdf(values[:, 1]))

    folds = np.arange(600).reshape(2, -1)
    held = Predictions.gather(
        X[:, 1] > 0, [Answers(rows, [False, True], probabilities(X[rows])) for rows in folds]
    )
    found = column_importance(held, [Model(X[rows], [False, True], probabilities) for rows in folds], "abc")
    assert found.names[0] == "b"
    assert found.drop == pytest.approx([0.5, 0, 0], abs=0.04)  # from a perfect AUC to chance


def test_measuring_loads_nothing_heavy():
    code = (
        "import sys, kernrec_plugins.assessment.by_task; "
        "print({'sklearn', 'scipy', 'matplotlib', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_no_threshold_is_advised_for_a_class_that_the_probabilities_miss():
    y = np.array(["no"] * 180 + ["yes"] * 20)
    warning = assessed(y, two_columns(np.tile([0.05, 0.15], 100)), ["no", "yes"]).warnings[-1]
    assert "never finds" in warning
    assert "--threshold" not in warning


@pytest.mark.parametrize(
    ("truth", "words"),
    [(lambda p: p, None), (lambda p: p**2, "are off"), (lambda p: 0.25 + p / 2, "too sure")],
)
def test_probabilities_that_the_labels_belie_draw_a_warning(truth, words):
    random = np.random.default_rng(0)
    p = random.random(2000)
    warnings = assessed(random.random(2000) < truth(p), two_columns(p), [False, True]).warnings
    assert [words in warning for warning in warnings] == [True] * bool(words)
