"""Expected values are worked out from the definitions."""

import subprocess
import sys

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose
from sklearn import metrics as theirs

from kernrec_core import InputError, metrics

TRUTH = [[1, 1, 0], [0, 0, 1], [1, 1, 1], [0, 0, 0]]
CHOSEN = [[0, 1, 1], [1, 0, 0], [0, 0, 0], [0, 0, 0]]


def test_recommendation_measures():
    # Row 1 has its best score outside the set, row 2 picks a failed kernel, and row 3 has a NaN score.
    scores = [[9, 2, 1], [3, 1, 2], [nan, -5, -4], [0, 0, 0]]
    arr = [[1.2, 1.0, 0.8], [nan, 0.9, 1.1], [1, 1, 1], [0.7, 1, 1]]
    auc = [[0.9, 0.8, 0.7], [nan, 0.6, 0.9], [1, 1, 1], [0.6, 0.8, nan]]
    expected = {
        "hit_rate": [1, 0, 0, 0],
        "precision": [0.5, 0, 0, 0],
        "set_size": [2, 1, 0, 0],
        "top_hit_rate": [1, 0, 1, 0],
        "top_arr": [1, 0, 1, 0.7],
        "set_arr": [0.9, 0, 0, 0],
        "auc_regret": [0.1, 0.4, 0, 0.2],
    }
    measures = metrics.recommendation_measures(TRUTH, CHOSEN, scores, arr, auc)
    assert list(measures) == list(expected)
    assert_allclose(list(measures.values()), list(expected.values()))


def test_nan_loses_even_to_minus_infinity():
    assert metrics.top_pick([[nan, -np.inf]]).tolist() == [1]


def test_multilabel_measures():
    scores = [[1, 2, 1], [3, nan, 2], [0, 0, 0], [0, 0, 0]]
    assert metrics.multilabel_measures(TRUTH, CHOSEN, scores) == pytest.approx(
        {
            "hamming_loss": 7 / 12,
            "subset_accuracy": 1 / 4,
            "accuracy": (1 / 3 + 1) / 4,
            "f1": (1 / 2 + 1) / 4,
            "precision": (1 / 2 + 1) / 4,
            "recall": (1 / 2 + 1) / 4,
            "ranking_loss": 1 / 2,  # a tie in the first row, a swap in the second, no pairs in the others
            "micro_f1": 2 * 1 / (6 + 3),
            "macro_f1": (0 + 2 / 3 + 0) / 3,
            "one_error": 1 / 2,
            "coverage": (2 + 1) / 2,
            "average_precision": ((1 + 2 / 3) / 2 + 1 / 2) / 2,
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_agreement_with_scikit_learn_under_ties_and_an_absent_label(seed):
    random = np.random.default_rng(seed)
    truth, chosen = random.random((2, 60, 6)) < [0.6, 0.5, 0.3, 0.3, 0.1, 0]
    truth[~truth.any(axis=1), 0] = True
    scores = random.integers(0, 4, truth.shape) + truth
    ours = metrics.multilabel_measures(truth, chosen, scores)
    by_row = {"average": "samples", "zero_division": 0}
    best = [row == row.max() for row in scores]
    assert ours == pytest.approx(
        {
            "hamming_loss": theirs.hamming_loss(truth, chosen),
            "subset_accuracy": theirs.accuracy_score(truth, chosen),
            "accuracy": theirs.jaccard_score(truth, chosen, **by_row),
            "f1": theirs.f1_score(truth, chosen, **by_row),
            "precision": theirs.precision_score(truth, chosen, **by_row),
            "recall": theirs.recall_score(truth, chosen, **by_row),
            "micro_f1": theirs.f1_score(truth, chosen, average="micro"),
            "macro_f1": theirs.f1_score(truth, chosen, average="macro", zero_division=0),
            "ranking_loss": theirs.label_ranking_loss(truth, scores),
            "one_error": np.mean([not row[top].all() for row, top in zip(truth, best, strict=True)]),
            "coverage": theirs.coverage_error(truth, scores) - 1,
            "average_precision": theirs.label_ranking_average_precision_score(truth, scores),
        }
    )


def test_a_single_label_has_no_ranking():
    measures = metrics.multilabel_measures([[1], [0], [0]], [[1], [1], [0]], [[1], [1], [0]])
    assert measures["f1"] == measures["subset_accuracy"] == pytest.approx(2 / 3)
    assert np.isnan(measures["ranking_loss"])


@pytest.mark.parametrize(
    ("measure", "arguments", "message"),
    [
        (metrics.hits, (TRUTH, CHOSEN[:1]), r"truth is \(4, 3\), chosen is \(1, 3\)"),
        (metrics.precision, (TRUTH, np.full((4, 3), 0.3)), "not scores"),
        (metrics.top_hits, (TRUTH, [0, 1, 2, -1]), "from 0 to 2"),
    ],
)
def test_bad_arguments(measure, arguments, message):
    with pytest.raises(InputError, match=message):
        measure(*arguments)


def test_recommendation_measures_need_only_numpy():
    program = (
        "import sys; from kernrec_core.metrics import recommendation_measures as m; m([[1]], [[1]], [[1]]);"
        "print({'sklearn', 'scipy', 'pandas', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
