"""A text column as a few numbers: the scores of a ridge regression on TF-IDF of its words and word pairs.

A training row gets the scores of a fit that saw neither it nor its group. The models that follow therefore
trust the text only as far as it holds for new rows, and they weigh it against the other columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.data.frames import text_of

_FOLDS, _TERMS_NAMED = 5, 10
_PENALTIES = (4.0, 1.0, 0.25, 0.06)
_MOST_TERMS = 2**18


@dataclass(frozen=True, eq=False)
class TextScores:
    """It scores the text in one `column`. `terms` are sorted, and `coef` is (terms, scores)."""

    column: int
    terms: Sequence[str]
    idf: np.ndarray
    coef: np.ndarray

    @classmethod
    def learn(
        cls, column: int, cells: Any, data: Dataset, seed: int
    ) -> tuple["TextScores", np.ndarray] | None:
        """With the rows' own scores. None if there are no words to learn from."""
        from sklearn.linear_model import ridge_regression

        texts = _texts(cells)
        vectorizer = _vectorizer(max_features=_MOST_TERMS)
        try:
            X = vectorizer.fit_transform(texts)
        except ValueError:  # an empty vocabulary
            return None
        targets, fold_of = _targets(data), _folds(data, seed)
        weights = np.ones(len(texts)) if data.weights is None else data.weights / data.weights.mean()
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        weighted, scores = X.multiply(roots).tocsr(), np.zeros(targets.shape)

        def fitted(fold: int, penalty: float) -> tuple[float, float, np.ndarray]:
            train, test = fold_of != fold, fold_of == fold
            found = ridge_regression(
                weighted[train], (roots * targets)[train], penalty, solver="lsqr", tol=1e-3
            )
            coef = found.reshape(targets.shape[1], -1).T
            return float(weights[test] @ np.square(X[test] @ coef - targets[test]).sum(axis=1)), penalty, coef

        best = fitted(0, _PENALTIES[0])
        for penalty in _PENALTIES[1:]:
            if (tried := fitted(0, penalty))[0] >= best[0]:
                break
            best = tried
        coefs = [best[2], *(fitted(fold, best[1])[2] for fold in range(1, fold_of.max() + 1))]
        for fold, coef in enumerate(coefs):
            scores[fold_of == fold] = X[fold_of == fold] @ coef
        terms, mean = vectorizer.get_feature_names_out().tolist(), np.array(coefs, np.float32).mean(axis=0)
        return cls(column, terms, vectorizer.idf_, mean), _masked(scores, texts)

    def __call__(self, cells: Any) -> np.ndarray:
        """(rows, scores), from a pandas Series. A row without text has missing scores."""
        if not len(texts := _texts(cells)):
            return np.empty((0, self.coef.shape[1]))
        return _masked(self._fitted.transform(texts) @ self.coef, texts)

    def weightiest_terms(self) -> list[list[str]]:
        """Those that raise each score most. For a lone score, those that lower it come first."""
        coef = np.hstack([-self.coef, self.coef]) if self.coef.shape[1] == 1 else self.coef
        # A term is in about exp(-idf) of the rows, and its spread grows with the root of that.
        effects = coef.T * self.idf * np.exp(-self.idf / 2)
        return [
            [self.terms[k] for k in np.argsort(-each, kind="stable")[:_TERMS_NAMED] if each[k] > 0]
            for each in effects
        ]

    @cached_property
    def _fitted(self) -> Any:
        vectorizer = _vectorizer(vocabulary=self.terms)
        vectorizer.idf_ = self.idf
        return vectorizer


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        ngram_range=(1, 2), token_pattern=r"\w+(?:'\w+)?", sublinear_tf=True, dtype=np.float32, **options
    )


def _texts(cells: Any) -> list[str]:
    return ["" if absent else text_of(cell) for cell, absent in zip(cells, cells.isna(), strict=True)]


def _masked(scores: np.ndarray, texts: list[str]) -> np.ndarray:
    return np.where(np.array([not text.strip() for text in texts])[:, None], np.nan, scores)


def _targets(data: Dataset) -> np.ndarray:
    """A number, the second of two classes, or each class. A fold's own mean would give its rows away."""
    if data.numbers is None:
        targets = np.eye(len(data.class_counts))[data.y][:, int(len(data.class_counts) == 2) :]
    else:
        targets = data.numbers[:, None] / (np.abs(data.numbers).max() or 1.0)
    targets = targets - np.average(targets, axis=0, weights=data.weights)
    return (targets / (targets.std() or 1.0)).astype(np.float32)


def _folds(data: Dataset, seed: int) -> np.ndarray:
    """The classes deal out their groups in turn."""
    groups = np.arange(len(data.y)) if data.groups is None or not np.ptp(data.groups) else data.groups
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    turns = np.lexsort((np.random.RandomState(seed).permutation(len(first)), data.y[first]))
    return np.argsort(turns)[group] % _FOLDS
