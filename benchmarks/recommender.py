"""How well the default recommender does on data sets that it has not seen, and how well anything could.

    python benchmarks/recommender.py nested [--knowledge PATH]   whole families held out
    python benchmarks/recommender.py regression                  the same for numeric targets
    python benchmarks/recommender.py ceiling DATA_DIR            one `evaluate` predicts another
    python benchmarks/recommender.py fresh DIR...                tables that are in no knowledge base

`nested` deals the families into ten folds. For each, the forecast's settings are chosen on the other nine,
each of which is predicted by a model fitted on the remaining eight. The choice is the setting that is
furthest above both a hit rate of 90% and a precision of 70%. Other methods have no settings to choose.

`regression` keeps the settings that were chosen for classes. The families that `regression.py` sets
aside were not looked at until the method was fixed, and are also reported alone.
"""

import argparse
import zlib
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np
from corpus import entries, print_row
from threadpoolctl import threadpool_limits

from kernrec_core import Dataset, evaluate, recommend, registry
from kernrec_core.knowledge import Knowledge
from kernrec_core.metrics import recommendation_measures
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.experience import EXPERIMENT, Experience
from kernrec_plugins.recommendation.forecast import Forecast, likeliest_hit
from kernrec_plugins.recommendation.pipeline import never_empty
from kernrec_plugins.recommendation.settings import chosen_families, chosen_pipeline
from kernrec_plugins.study.validation import deal_families

FOLDS = 10
MODELS = list(product([0, 0.1, 0.3], [0, 0.06]))  # interactions and cost_noise
PRECISION_WEIGHTS = [0.25, 0.5, 0.7, 1, 1.5]
MEASURES = ("hit_rate", "precision", "top_hit_rate")


def print_methods(beta, truth, families, methods):
    """Each method is (sets, scores). The standard errors treat each family as one observation."""
    family = np.unique(families, return_inverse=True)[1]
    for name, answers in methods.items():
        measures, cells = recommendation_measures(truth, *answers), []
        for values in map(measures.get, MEASURES):
            error = np.linalg.norm(np.bincount(family, values - values.mean())) / len(values)
            cells.append(f"{values.mean():.1%} ± {100 * error:.1f}")
        print_row(beta, name, *cells, f"{measures['set_size'].mean():.2f}")


def constants(truth):
    """Always the kernels that are applicable most often. Hindsight makes this baseline a hard one."""
    shares = np.tile(truth.mean(axis=0), (len(truth), 1))
    places = np.argsort(-shares, kind="stable").argsort()
    return {f"best constant, {size} of 11": (places < size, shares) for size in (1, 2)}


def held_out_chances(known, beta, held, model):
    examples = (array[~held] for array in (known.features, known.rows, known.cost, known.applicable))
    forecast = Forecast(known.names, known.kernels, beta, *model).fit(*examples)
    return forecast.chances(known.features, known.rows)


def best_setting(truth, chances_by_model):
    def margin(setting):
        chances = chances_by_model[setting[0]]
        measures = recommendation_measures(truth, likeliest_hit(chances, setting[1]), chances)
        return min(measures["hit_rate"].mean() - 0.9, measures["precision"].mean() - 0.7)

    return max(product(MODELS, PRECISION_WEIGHTS), key=margin)


def nested_forecast(known, beta, fold):
    # chances[model][k] predicts fold k without it, and each other fold without both that and fold k.
    chances = {model: np.empty((FOLDS, *known.applicable.shape)) for model in MODELS}
    pairs = [*combinations(range(FOLDS), 2), *((k, k) for k in range(FOLDS))]
    for model, (first, second) in product(MODELS, pairs):
        found = held_out_chances(known, beta, np.isin(fold, (first, second)), model)
        chances[model][first, fold == second] = found[fold == second]
        chances[model][second, fold == first] = found[fold == first]
    sets, scores, chosen = np.empty_like(known.applicable), np.empty(known.applicable.shape), Counter()
    for k in range(FOLDS):
        model, precision_weight = best_setting(
            known.applicable[fold != k], {m: c[k, fold != k] for m, c in chances.items()}
        )
        scores[fold == k] = chances[model][k, fold == k]
        sets[fold == k] = likeliest_hit(scores[fold == k], precision_weight)
        chosen[*model, precision_weight] += 1
    overall = best_setting(known.applicable, {m: c[fold, np.arange(len(fold))] for m, c in chances.items()})
    return (sets, scores), f"beta = {beta}: the folds chose {dict(chosen)}, and all data sets {overall}."


def forests(knowledge, meta_features, beta, fold):
    known = Experience.of(knowledge, chosen_families(knowledge, meta_features), beta)
    sets, scores = np.empty_like(known.applicable), np.empty(known.applicable.shape)
    for held in (fold == k for k in range(FOLDS)):
        pipeline = chosen_pipeline().fit(known.features[~held], known.applicable[~held])
        sets[held], scores[held] = pipeline.predict(known.features[held])
    return never_empty(sets, scores), scores


def nested(arguments):
    knowledge, notes = Knowledge.of(arguments.knowledge), []
    knowledge = knowledge.complete(EXPERIMENT, knowledge.families_of_meta_features)
    families = [known.family for known in knowledge.datasets]
    fold = deal_families(families, FOLDS, arguments.seed)
    for beta in arguments.betas:
        known = Experience.of(knowledge, registry.default("forecast"), beta)
        answers, note = nested_forecast(known, beta, fold)
        methods = {"forecast, nested": answers}
        for meta_features in (["statistical", "kernel_landmarking"], ["paper"]):
            methods[f"forests on {', '.join(meta_features)}"] = forests(knowledge, meta_features, beta, fold)
        print_methods(beta, known.applicable, families, methods | constants(known.applicable))
        notes.append(note)
    print("", *notes, sep="\n")


def regression(arguments):
    knowledge = Knowledge.of(arguments.knowledge, "regression")
    families = np.array([known.family for known in knowledge.datasets])
    fold = deal_families(families.tolist(), FOLDS, arguments.seed)
    is_set_aside = np.array([zlib.crc32(family.encode()) % 3 == 0 for family in families])
    for beta in arguments.betas:
        known = Experience.of(knowledge, registry.default("forecast"), beta)
        chances = np.empty(known.applicable.shape)
        for held in (fold == k for k in range(FOLDS)):
            chances[held] = held_out_chances(known, beta, held, ())[held]
        for part, rows in (("all", np.ones_like(is_set_aside)), ("set aside", is_set_aside)):
            truth, own = known.applicable[rows], chances[rows]
            pair = max(combinations(range(11), 2), key=lambda pair: truth[:, pair].any(axis=1).sum())
            always = np.tile(np.isin(range(11), pair), (len(truth), 1))
            methods = {"forecast": (likeliest_hit(own, Forecast.precision_weight), own)} | constants(truth)
            methods["the constant pair that hits most"] = always, always * truth.mean(axis=0)
            named = {f"{name}; {len(truth)} tables, {part}": found for name, found in methods.items()}
            print_methods(beta, truth, families[rows], named)


def verdict(evaluation, kernels):
    return np.isin(kernels, evaluation.applicable)


def ceiling(arguments):
    known, files = shipped.load(0.01)[0], entries(arguments.folders[0])
    small = [i for i, dataset in enumerate(known.datasets) if dataset.rows <= arguments.max_rows]
    again = [evaluate(*files[known.datasets[i].name].read(), random_state=1, n_jobs=1) for i in small]
    answers = np.array([verdict(e, known.kernels) for e in again]), np.array([e.arr for e in again])
    methods = {f"`evaluate` with another seed, {len(small)} data sets": answers}
    print_methods(0.01, known.applicable[small], [known.datasets[i].family for i in small], methods)


def fresh(arguments):
    """Each table gives a sample of a fifth of `max_rows`, and one of `max_rows`."""
    kernels, truth, families, answers = (
        registry.preset("kernels", "paper"),
        [],
        [],
        {"forecast": [], "forests": []},
    )
    for entry in (entry for folder in arguments.folders for entry in entries(folder).values()):
        X, y = entry.read()
        for size in (arguments.max_rows // 5, arguments.max_rows):
            rows = Dataset.of(X, y).sample_rows(size, seed=size)
            sample = X.iloc[rows], np.asarray(y)[rows]
            truth.append(verdict(evaluate(*sample, n_jobs=1), kernels))
            families.append(entry.family)
            for name, selector in (("forecast", None), ("forests", "none")):
                found = recommend(*sample, selector=selector)
                answers[name].append(
                    [np.isin(kernels, found.recommended), [found.scores[k] for k in kernels]]
                )
    methods = {f"{name}, {len(truth)} samples": np.swapaxes(found, 0, 1) for name, found in answers.items()}
    print_methods(0.01, np.array(truth), families, methods | constants(np.array(truth)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["nested", "regression", "ceiling", "fresh"])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--knowledge")
    parser.add_argument("--betas", nargs="+", type=float, default=shipped.BETAS)
    parser.add_argument("--seed", type=int, default=0, help="deals the families")
    parser.add_argument("--max-rows", type=int, default=1000)
    given = parser.parse_args()
    print_row("beta", "method", "hit rate", "precision", "top pick", "set size", header=True)
    with threadpool_limits(1):
        {"nested": nested, "regression": regression, "ceiling": ceiling, "fresh": fresh}[given.what](given)
