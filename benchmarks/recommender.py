"""Choose the default recommender, and say how well it does on data sets it has not seen.

    python benchmarks/recommender.py nested [--knowledge PATH]     the grid, under nested validation
    python benchmarks/recommender.py default [--knowledge PATH]    the default, leaving one out at a time

Families are dealt into six folds. For each outer fold, a combination is chosen on the other five, each
predicted by a model fitted on the remaining four. A combination's merit is the mean of its hit rate,
precision and top-pick hit rate over the three betas. The default is the one of highest merit on all folds.
"""

import argparse
from functools import cache
from itertools import combinations

import numpy as np
from corpus import print_row
from threadpoolctl import threadpool_limits

from kernrec_core import registry
from kernrec_core.knowledge import Knowledge
from kernrec_core.metrics import recommendation_measures
from kernrec_plugins.recommendation.experience import EXPERIMENT, Experience
from kernrec_plugins.recommendation.pipeline import Pipeline
from kernrec_plugins.recommendation.settings import chosen_families, chosen_pipeline

BETAS = (0.01, 0.10, 0.15)
FOLDS = 6
VIEWS = [  # meta-features and selector
    (["paper"], None),
    (["paper"], {"relief": {"k": 30}}),
    (["kernel_landmarking"], None),
    (["statistical", "kernel_landmarking"], None),
    (["paper", "kernel_landmarking"], None),
    (["paper", "kernel_landmarking"], {"ig": {"k": 30, "strategy": "per_label"}}),
]
LEARNERS = [
    {"rf_pct": {"min_samples_leaf": 3, "max_features": 0.33}},
    *({name: {"base": "random_forest"}} for name in ("br", "lp")),
    {"br": {"base": "random_forest", "base_params": {"n_estimators": 200, "max_features": 0.25}}},
    *({name: {"base": "random_forest", "base_params": {"n_estimators": 20}}} for name in ("clr", "ilc")),
    {"mlknn": {"k": 10}},
    "rank_cvmz",
]
GRID = [(*view, learner) for view in VIEWS for learner in LEARNERS]
MEASURES = ("top_hit_rate", "hit_rate", "precision", "set_size", "auc_regret")


class Corpus:
    """Predictions are (sets, scores) stacked: an array of shape (2, data sets, kernels)."""

    def __init__(self, knowledge, beta):
        self.knowledge, self.beta = knowledge, beta
        self.truth = Experience.of(knowledge, [], beta).applicable
        self.auc = knowledge.results(EXPERIMENT).means("auc")
        self.family = np.unique([known.family for known in knowledge.datasets], return_inverse=True)[1]
        self.fold = np.random.RandomState(0).permutation(self.family.max() + 1)[self.family] % FOLDS

    def predictor(self, meta_features, pipeline):
        """A function from the rows to hold out, to predictions for them."""
        features = self.knowledge.meta_features(chosen_families(self.knowledge, meta_features)).values

        @cache
        def predict(held_out):
            known = np.delete(np.arange(len(features)), held_out)
            return np.array(
                pipeline.fit(features[known], self.truth[known]).predict(features[list(held_out)])
            )

        return predict

    def constant(self, size):
        """Always the kernels that are applicable most often. Hindsight makes this baseline a hard one."""
        shares = self.truth.mean(axis=0)
        chosen = np.isin(np.arange(len(shares)), np.argsort(-shares, kind="stable")[:size])
        return np.repeat(np.array([chosen, shares])[:, None], len(self.truth), axis=1)

    def each_out(self, predict, groups):
        predictions = np.empty((2, *self.truth.shape))
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            predictions[:, rows] = predict(tuple(rows))
        return predictions

    def inner_merits(self, predict):
        """(outer folds, data sets), NaN in the outer fold. One fit without two folds serves both."""
        predictions = np.zeros((FOLDS, 2, *self.truth.shape))
        for first, second in combinations(range(FOLDS), 2):
            rows = np.flatnonzero(np.isin(self.fold, (first, second)))
            predictions[first][:, rows] += predict(tuple(rows)) * (self.fold[rows] == second)[:, None]
            predictions[second][:, rows] += predict(tuple(rows)) * (self.fold[rows] == first)[:, None]
        return [np.where(self.fold == k, np.nan, self.merit(inner)) for k, inner in enumerate(predictions)]

    def measures(self, predictions):
        return recommendation_measures(self.truth, *predictions, auc=self.auc)

    def merit(self, predictions):
        measures = self.measures(predictions)
        return sum(measures[name] for name in MEASURES[:3]) / 3

    def print_table(self, methods):
        """The standard error of the gain treats each family as one observation."""
        constants = {f"best constant, {size} of 11": self.constant(size) for size in (1, 2)}
        baseline = self.measures(next(iter(constants.values())))["top_hit_rate"]
        for name, predictions in (methods | constants).items():
            measures = self.measures(predictions)
            gain = measures["top_hit_rate"] - baseline
            error = np.linalg.norm(np.bincount(self.family, gain - gain.mean())) / len(gain)
            top, hit, precision, size, regret = (measures[measure].mean() for measure in MEASURES)
            cells = [f"{top:.1%}", f"{100 * gain.mean():+.1f} ± {100 * error:.1f}" if gain.any() else ""]
            print_row(
                self.beta, name, *cells, f"{hit:.1%}", f"{precision:.1%}", f"{size:.2f}", f"{regret:.4f}"
            )


def print_header(title):
    print(f"\n{title}\n")
    names = ("top pick", "gain", "hit rate", "precision", "set size", "AUC regret")
    print_row("beta", "method", *names, header=True)


def nested(corpora):
    outer, inner = [], []  # by combination, then by beta
    for meta_features, selector, learner in GRID:
        predictors = [(c, c.predictor(meta_features, Pipeline.of(learner, selector))) for c in corpora]
        outer.append([corpus.each_out(predict, corpus.fold) for corpus, predict in predictors])
        inner.append([corpus.inner_merits(predict) for corpus, predict in predictors])
    outer, inner = np.array(outer), np.nanmean(inner, axis=(1, 3))

    merits = [np.mean([c.merit(p) for c, p in zip(corpora, by_beta, strict=True)]) for by_beta in outer]
    print_row("meta-features", "selector", "learner", "merit", "outer folds that chose it", header=True)
    for position in np.argsort(merits)[::-1]:
        print_row(*GRID[position], f"{merits[position]:.3f}", np.sum(inner.argmax(axis=0) == position))

    print_header("Nested, families held out")
    allowed = {"whole grid": np.ones(len(GRID), dtype=bool)}
    allowed["the paper's meta-features only"] = np.array([families == ["paper"] for families, *_ in GRID])
    for b, corpus in enumerate(corpora):
        methods = {}
        for name, mask in allowed.items():
            choice = np.where(mask[:, None], inner, -np.inf).argmax(axis=0)[corpus.fold]
            methods[name] = outer[choice, b, :, np.arange(len(choice))].transpose(1, 0, 2)
        corpus.print_table(methods)


def default(corpora):
    meta_features = registry.default("recommender")["meta_features"]
    predictors = [(corpus, corpus.predictor(meta_features, chosen_pipeline())) for corpus in corpora]
    family = corpora[0].family
    for title, groups in {
        "One family out": family,
        "One data set out (jackknife)": np.arange(len(family)),
    }.items():
        print_header(title)
        for corpus, predict in predictors:
            corpus.print_table({"default": corpus.each_out(predict, groups)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["nested", "default"])
    parser.add_argument("--knowledge")
    parser.add_argument("--betas", nargs="+", type=float, default=BETAS)
    arguments = parser.parse_args()
    base = Knowledge.of(arguments.knowledge)
    base = base.complete(EXPERIMENT, chosen_families(base, ["paper", "kernel_landmarking"]))
    print(f"{len(base.datasets)} data sets in {len({known.family for known in base.datasets})} families\n")
    with threadpool_limits(1):
        {"nested": nested, "default": default}[arguments.what]([Corpus(base, b) for b in arguments.betas])
