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
    return float(split_metrics(y, scores, np.array([0, len(y)]))[0, 0])


def class_metrics(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
    """Each of `METRICS`. AUC is one against the rest, weighted by class size."""
    if weights is None:
        values = split_metrics(y, probabilities, np.array([0, len(y)]))[:, 0].tolist()
        return dict(zip(METRICS, values, strict=True))
    totals, hits = np.bincount(y, weights), np.bincount(y, weights * (probabilities.argmax(axis=1) == y))
    present = np.flatnonzero(totals)
    areas = [_area(probabilities[:, c], weights * (y == c), weights * (y != c)) for c in present]
    values = [
        np.average(areas, weights=totals[present]),
        hits.sum() / totals.sum(),
        np.mean(hits[present] / totals[present]),
    ]
    return dict(zip(METRICS, map(float, values), strict=True))


def _area(scores: np.ndarray, members: np.ndarray, others: np.ndarray) -> float:
    rank = np.unique(scores, return_inverse=True)[1]
    members, others = np.bincount(rank, members), np.bincount(rank, others)
    pairs = members.sum() * others.sum()
    return float(members @ (others.cumsum() - others / 2) / pairs) if pairs else 0.5


def split_metrics(y: np.ndarray, scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(METRICS, splits), where rows starts[s] to starts[s + 1] of `y` and `scores` are split s."""
    sizes = np.diff(starts)
    # NumPy sorts with vector instructions, so all splits are padded to one length and sorted at once.
    padded = np.full((len(sizes), scores.shape[1], sizes.max()), np.inf)
    padded.transpose(0, 2, 1)[np.arange(sizes.max()) < sizes[:, None]] = scores
    return _metrics(np.ascontiguousarray(y, dtype=np.int64), padded, padded.argsort(), starts)


@compiled
def _metrics(y: np.ndarray, scores: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    splits, classes, _ = scores.shape
    metrics, members, hits = np.empty((3, splits)), np.empty(classes), np.empty(classes)
    for split in range(splits):
        labels = y[starts[split] : starts[split + 1]]
        for c in range(classes):
            members[c] = hits[c] = 0.0
        for row in range(len(labels)):
            predicted = 0
            for c in range(1, classes):
                predicted = c if scores[split, c, row] > scores[split, predicted, row] else predicted
            members[labels[row]] += 1
            hits[labels[row]] += predicted == labels[row]
        auc = correct = recall = present = 0.0
        for c in range(classes):
            if members[c]:
                others = len(labels) - members[c]
                auc += _pairs_won(labels, c, scores[split, c], order[split, c]) / others if others else 0.5
                correct += hits[c]
                recall += hits[c] / members[c]
                present += 1
        metrics[0, split], metrics[1, split] = auc / len(labels), correct / len(labels)
        metrics[2, split] = recall / present
    return metrics


@compiled
def _pairs_won(labels: np.ndarray, c: int, scores: np.ndarray, order: np.ndarray) -> float:
    """How many (member of c, other row) pairs the member scores higher in; a tie counts half."""
    won = others_below = tied_members = tied_others = 0.0
    for rank in range(len(labels)):
        row = order[rank]
        tied_members += labels[row] == c
        tied_others += labels[row] != c
        if rank + 1 == len(labels) or scores[order[rank + 1]] != scores[row]:
            won += tied_members * (others_below + tied_others / 2)
            others_below += tied_others
            tied_members = tied_others = 0.0
    return won
