"""From the decision values of pairs of classes to class scores, and from those to AUC and accuracy."""

import numpy as np

from kernrec_core.compilation import compiled

METRICS = ("auc", "accuracy", "balanced_accuracy")


@compiled
def ovr_scores(pairwise: np.ndarray, classes: int) -> np.ndarray:
    """A score per class as in scikit-learn's SVC: votes, with summed decision values to break ties."""
    scores, votes = np.empty((len(pairwise), classes)), np.empty(classes)
    for row in range(len(pairwise)):
        if classes == 2:
            scores[row, 0], scores[row, 1] = pairwise[row, 0], -pairwise[row, 0]
            continue
        for a in range(classes):
            scores[row, a] = votes[a] = 0.0
        pair = 0
        for a in range(classes - 1):
            for b in range(a + 1, classes):
                value = pairwise[row, pair]
                votes[a if value >= 0 else b] += 1
                scores[row, a] += value
                scores[row, b] -= value
                pair += 1
        for a in range(classes):
            scores[row, a] = votes[a] + scores[row, a] / (3 * (abs(scores[row, a]) + 1))
    return scores


def weighted_auc(y: np.ndarray, scores: np.ndarray) -> float:
    """One-against-rest AUC, weighted by class size over the classes present."""
    return class_metrics(y, scores, None)["auc"]


def class_metrics(y: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
    """Each of `METRICS`, from a score or a probability for each class."""
    values = split_metrics(y, scores, np.array([0, len(y)]), weights)[:, 0].tolist()
    return dict(zip(METRICS, values, strict=True))


def split_metrics(
    y: np.ndarray, scores: np.ndarray, starts: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """(METRICS, splits), where rows starts[s] to starts[s + 1] of the other arrays are split s."""
    sizes, weights = np.diff(starts), np.ones(len(y)) if weights is None else weights.astype(np.float64)
    # NumPy sorts with vector instructions, so all splits are padded to one length and sorted at once.
    padded = np.full((len(sizes), scores.shape[1], sizes.max()), np.inf)
    padded.transpose(0, 2, 1)[np.arange(sizes.max()) < sizes[:, None]] = scores
    return _metrics(np.ascontiguousarray(y, dtype=np.int64), weights, padded, padded.argsort(), starts)


@compiled
def _metrics(
    y: np.ndarray, row_weights: np.ndarray, scores: np.ndarray, order: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    splits, classes, _ = scores.shape
    metrics = np.empty((3, splits))
    for split in range(splits):
        labels, weights = y[starts[split] : starts[split + 1]], row_weights[starts[split] : starts[split + 1]]
        members, hits, total = np.zeros(classes), np.zeros(classes), 0.0
        for row in range(len(labels)):
            predicted = 0
            for c in range(1, classes):
                predicted = c if scores[split, c, row] > scores[split, predicted, row] else predicted
            members[labels[row]] += weights[row]
            hits[labels[row]] += weights[row] * (predicted == labels[row])
            total += weights[row]
        auc = correct = recall = present = 0.0
        for c in range(classes):
            if members[c]:
                won, others = _pairs_won(labels, weights, c, scores[split, c], order[split, c])
                auc += won / others if others else members[c] / 2
                correct += hits[c]
                recall += hits[c] / members[c]
                present += 1
        metrics[0, split], metrics[1, split] = auc / total, correct / total
        metrics[2, split] = recall / present
    return metrics


@compiled
def _pairs_won(
    labels: np.ndarray, weights: np.ndarray, c: int, scores: np.ndarray, order: np.ndarray
) -> tuple[float, float]:
    """The weight of the (member of c, other row) pairs that the member wins, and that of the other rows.

    A tie counts half.
    """
    won = others_below = tied_members = tied_others = 0.0
    for rank in range(len(labels)):
        row = order[rank]
        tied_members += weights[row] * (labels[row] == c)
        tied_others += weights[row] * (labels[row] != c)
        if rank + 1 == len(labels) or scores[order[rank + 1]] != scores[row]:
            won += tied_members * (others_below + tied_others / 2)
            others_below += tied_others
            tied_members = tied_others = 0.0
    return won, others_below
