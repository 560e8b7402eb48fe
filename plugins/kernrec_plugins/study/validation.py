"""Algorithm 3: answer for each data set with a model that has not seen it. These functions run in workers.

`fold_of` holds each data set's fold, numbered from 0.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kernrec_plugins.recommendation import Pipeline
from kernrec_plugins.study.comparators.base import Examples, Picker


def deal_families(families: Sequence[str], folds: int, seed: int) -> np.ndarray:
    """Each data set's fold. Families stay whole, and go largest first into the fold that is smallest."""
    sizes = Counter(families)
    names = sorted(sizes)
    shuffled = [names[position] for position in np.random.RandomState(seed).permutation(len(names))]
    filled, fold_of = np.zeros(folds, dtype=np.int64), {}
    for family in sorted(shuffled, key=sizes.__getitem__, reverse=True):
        fold_of[family] = filled.argmin()
        filled[fold_of[family]] += sizes[family]
    return np.array([fold_of[family] for family in families])


def select(selector: Any, examples: Examples, fold_of: np.ndarray) -> dict[str, np.ndarray]:
    """The meta-features that each fold keeps, as `Pipeline` would choose them. All learners share these."""
    from sklearn.base import clone

    masks = []
    for held in _held_out(fold_of):
        known = examples.take(~held)
        ranks = known.scaled(known.features)
        masks.append(clone(selector).fit(ranks, known.applicable.astype(np.int64)).get_support())
    return {"selected": np.array(masks)}


def recommend(
    learner: Any, examples: Examples, fold_of: np.ndarray, selected: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Each data set's recommended kernels, which may be none, and every kernel's score."""
    sets, scores = np.empty_like(examples.applicable), np.empty(examples.applicable.shape)
    for fold, held in enumerate(_held_out(fold_of)):
        features = examples.features if selected is None else examples.features[:, selected[fold]]
        pipeline = Pipeline(learner, ranked=examples.ranked).fit(features[~held], examples.applicable[~held])
        sets[held], scores[held] = pipeline.predict(features[held])
    return {"sets": sets, "scores": scores}


def pick(picker: Picker, examples: Examples, fold_of: np.ndarray) -> dict[str, np.ndarray]:
    """A comparator's score for every kernel on each data set."""
    scores = np.empty(examples.applicable.shape)
    for held in _held_out(fold_of):
        scores[held] = picker.rank(examples.take(~held), examples.features[held])
    return {"scores": scores}


def _held_out(fold_of: np.ndarray) -> Iterator[np.ndarray]:
    return (fold_of == fold for fold in range(fold_of.max() + 1))
