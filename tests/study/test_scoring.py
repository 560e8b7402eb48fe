"""Folds, leakage, measures and tests. Expected values are worked out by hand."""

import numpy as np
import pytest

from kernrec_core import component
from kernrec_plugins.recommendation.pipeline import Pipeline
from kernrec_plugins.study import validation
from kernrec_plugins.study.comparators.base import Examples
from kernrec_plugins.study.corpus import Corpus, Scores
from kernrec_plugins.study.design import StudyDesign
from kernrec_plugins.study.scoring import HEADLINE, AnswerScorer
from kernrec_plugins.study.significance import Difference

FOLD_OF = np.arange(30) % 3


def examples(seed=0):
    random = np.random.RandomState(seed)
    features = random.rand(30, 6)
    applicable = features[:, :3] + 0.3 * random.rand(30, 3) > 0.6
    return Examples(("a", "b", "c"), features, applicable, applicable.argmax(axis=1))


def recommended(known):
    selected = validation.select(component("selectors", "relief", k=2), known, FOLD_OF)["selected"]
    return validation.recommend(component("learners", "mlknn"), known, FOLD_OF, selected)["scores"]


def picked(known):
    return validation.pick(component("comparators", "single_label"), known, FOLD_OF)["scores"]


def test_families_stay_whole_in_folds_of_equal_size():
    families = list("aaaabbbccdefghi")
    fold_of = validation.deal_families(families, 3, seed=0)
    assert len(set(zip(families, fold_of, strict=True))) == len(set(families))
    assert np.bincount(fold_of).tolist() == [5, 5, 5]
    assert validation.deal_families(list("aab"), 10, seed=0).tolist() == [0, 0, 1]


def test_shared_selections_give_what_the_whole_pipeline_gives():
    known, held = examples(), FOLD_OF == 1
    pipeline = Pipeline.of("mlknn", {"relief": {"k": 2}}).fit(known.features[~held], known.applicable[~held])
    np.testing.assert_array_equal(recommended(known)[held], pipeline.predict(known.features[held])[1])


@pytest.mark.parametrize("answer", [recommended, picked])
def test_an_answer_does_not_depend_on_the_labels_of_its_own_fold(answer):
    known, other, held = examples(), examples(1), FOLD_OF == 0
    before = answer(known)
    known.applicable[held], known.best[held] = other.applicable[held], other.best[held]
    after = answer(known)
    np.testing.assert_array_equal(before[held], after[held])
    assert not np.array_equal(before[~held], after[~held])


@pytest.fixture
def scorer():
    """One data set. At beta = 0.1, ten times the cost divides a ratio by 1.1, and a tenth by 0.9."""

    def scores(labels, auc, cost):
        return Scores(labels, [np.tile(auc, (50, 1))], [np.tile(cost, (50, 1))])

    kernels = scores(("a", "b", "failed"), [0.8, 0.4, np.nan], [1.0, 10.0, np.nan])
    sampled = scores(("a", "b", "failed", "mkl"), [0.6, 0.6, np.nan, 0.9], [1.0, 1.0, np.nan, 10.0])
    return AnswerScorer(Corpus([], {}, kernels, sampled), beta=0.1, alpha=0.05)


A, B = (1 + 2 / 0.9) / 2, (0.5 / 1.1 + 1) / 2


def test_a_set_is_scored_with_its_top_pick(scorer):
    found = scorer.of_sets(np.array([[True, True, False]]), np.array([[0.1, 0.2, 0.9]]))
    expected = {"hit_rate": 1, "precision": 0.5, "set_size": 2, "top_hit_rate": 0, "top_is_best": 0}
    expected |= {"top_arr": B, "set_arr": (A + B) / 2, "auc_regret": 0.4, "sampled_arr": 1}
    assert {name: found.mean(name) for name in expected} == pytest.approx(expected)


def test_a_tie_is_scored_as_a_fair_draw_and_the_oracle_bounds_it(scorer):
    draw, oracle = scorer.of_picks(np.zeros((1, 3))), scorer.of_oracle()
    names = ("hit_rate", "set_size", "top_arr", "auc_regret")
    assert list(map(draw.mean, names)) == pytest.approx([1 / 3, 1, (A + B) / 3, (0.4 + 0.3) / 3])
    assert list(map(oracle.mean, names)) == pytest.approx([1, 1, A, 0])


def test_by_the_papers_rule_only_the_best_kernel_hits():
    auc = np.tile(
        [[0.9, 0.8], [0.8, 0.89]], (25, 1)
    )  # each wins half the folds; the first has the higher mean
    scorer = AnswerScorer(
        Corpus([], {}, Scores(("a", "b"), [auc], [np.ones_like(auc)])), beta=0.1, alpha=0.05
    )
    lenient, strict = (scorer.of_picks(np.array([[0, 1.0]]), only_best) for only_best in (False, True))
    assert [lenient.mean(name) for name in HEADLINE] == [1, 1, 1]
    assert [strict.mean(name) for name in HEADLINE] == [0, 0, 1]


def test_a_star_marks_what_is_significant():
    assert Difference(0.25, 9, 1, 0.003).shown(alpha=0.05) == "+0.250 (.003)*"
    assert Difference(0.25, 6, 4, 0.2).shown(alpha=0.05) == "+0.250 (.200)"


def test_unranked_meta_features_keep_their_distances():
    known = Examples(("a", "b"), np.array([[0.0, 0], [100, 1], [200, 2]]), None, np.array([0, 1, 1]))
    nearest, new = component("comparators", "single_label", k=1), np.array([[40.0, 1]])
    assert [nearest.rank(known._replace(ranked=ranked), new).argmax() for ranked in (True, False)] == [1, 0]


def test_a_built_kernel_is_scored_against_the_kernels_alone(scorer):
    found = scorer.of_builder("mkl")
    assert (found.mean("sampled_arr"), found.mean("sampled_auc_regret")) == pytest.approx((1.5 / 1.1, -0.3))


def test_wilcoxon_is_one_sided_and_skips_ties_and_missing_values():
    ours, theirs = np.array([1, 2, 3, 4, 5, 7, np.nan]), np.array([0, 0, 0, 0, 0, 7, 0])
    assert Difference.of(ours, theirs) == pytest.approx((2.5, 5, 0, 1 / 2**5))
    assert Difference.of(theirs, ours).p == Difference.of(ours, ours).p == 1


def test_sensitivity_varies_one_part_and_gives_no_base_to_a_learner_without_one():
    design = StudyDesign(classifiers="c45", sensitivity={"learners": ["mlknn", "clr"], "classifiers": "ib1"})
    methods = [method for part in ("learner", "classifier") for [method] in design.variants(part).values()]
    described = [(method.part("learner"), method.part("classifier")) for method in methods]
    assert described == [("clr", "c45"), ("mlknn", "none"), ("clr", "c45"), ("clr", "ib1")]
