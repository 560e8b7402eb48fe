"""Calibrated label ranking."""

from dataclasses import KW_ONLY
from itertools import combinations
from typing import Any, Literal

import numpy as np

from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.transformations.base import Transformation
from kernrec_plugins.learners.transformations.base_models import class_probabilities


@estimator
class CalibratedLabelRanking(Transformation):
    """Calibrated label ranking: a model for each pair of labels, and a vote.

    A calibration label is added, which lies below a row's relevant labels and above its others. Each
    pair's model is trained on the rows that separate the pair; a pair that no row separates is a draw.
    With q labels, score_k = (votes for k - votes for the calibration label) / (q + 1).

    Parameters
    ----------
    voting : {"hard", "soft"}, default="hard"
        "hard" gives each model one vote and breaks ties by probabilities; "soft" sums probabilities.
    ties : {"draw", "mulan"}, default="draw"
        "mulan" counts as Mulan does: a label that ties with the calibration label is chosen, a model at
        exactly 1/2 votes for its first label, a pair that no row separates casts no vote, and
        probabilities break no ties.

    Attributes
    ----------
    pairs_ : list of tuple
        The pairs of labels. The calibration label comes last.
    estimators_ : list
        A model for each pair.

    References
    ----------
    Fürnkranz, Hüllermeier, Loza Mencía and Brinker, Machine Learning 73(2), 2008.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> CalibratedLabelRanking("c45").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    _: KW_ONLY
    voting: Literal["hard", "soft"] = "hard"
    ties: Literal["draw", "mulan"] = "draw"

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        trainer, calibration = self._trainer(X, self._features.levels), Y.shape[1]
        self.pairs_ = list(combinations(range(calibration + 1), 2))
        self.estimators_, separated = [], []
        for first, second in self.pairs_:
            separates = True if second == calibration else Y[:, first] != Y[:, second]
            self.estimators_.append(trainer.fit(np.where(separates, Y[:, first], -1)))
            separated.append(np.any(separates))
        self._separated = np.array(separated)

    def _scores(self, X: Any) -> np.ndarray:
        contenders = len(self.classes_) + 1
        # Each model hands +1/2 to its winner and -1/2 to its loser, which leaves differences of votes alone.
        lead = np.column_stack([class_probabilities(model, X)[:, 1] for model in self.estimators_]) - 0.5
        draw, head_start = np.zeros(len(self.pairs_)), 0.0
        if self.ties == "mulan":
            lead = np.where(lead >= 0, 0.5, -0.5) if self.voting == "hard" else lead
            lead, draw = lead * self._separated, np.where(self._separated, 0.0, -0.5)
            head_start = 0.5 if self.voting == "hard" else 1e-9  # a tie then scores above 0
        elif self.voting == "hard":
            # Summed leads differ by at most `contenders`, and votes by at least 1/2: this only breaks ties.
            lead = np.sign(lead) / 2 + lead / (4 * contenders)
        votes = np.zeros((contenders, X.shape[0]))
        first, second = np.transpose(self.pairs_)
        np.add.at(votes, first, (draw + lead).T)
        np.add.at(votes, second, (draw - lead).T)
        # Rounding keeps the order of summation from deciding an exact draw.
        return np.round((votes[:-1] - votes[-1] + head_start).T / contenders, 12)
