"""Scores and the logistic loss. Two classes have one score, the first's log odds; more have one each."""

import numpy as np


def score_count(classes: int) -> int:
    return 1 if classes == 2 else classes


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    """(rows, classes)."""
    if scores.shape[1] == 1:
        return -np.logaddexp(0, np.hstack([-scores, scores]))
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def probabilities(scores: np.ndarray) -> np.ndarray:
    """(rows, classes). None is 0."""
    if scores.shape[1] == 1:
        odds = np.exp(scores.clip(-36, 36))
        return np.hstack([odds / (1 + odds), 1 / (1 + odds)])
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -36))
    return odds / odds.sum(axis=1, keepdims=True)


def log_loss(scores: np.ndarray, counts: np.ndarray) -> float:
    """Summed over rows. `counts` is (rows, classes): the weight of each class in each row."""
    return -float((counts * log_probabilities(scores)).sum(dtype=np.float64))


def scores_for(odds: np.ndarray) -> np.ndarray:
    """The scores that make each class as probable as its entry in `odds`."""
    logs = np.log(odds)
    return (logs[:1] - logs[1] if len(logs) == 2 else logs).astype(np.float32)
