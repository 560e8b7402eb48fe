"""The one way to weigh candidates, by their held-out predictions.

The weights w, which sum to 1, minimise the mean of the members' own losses and the loss of their average,
plus T sum(w log w). The average's loss favours members that err in different rows. The last term spreads
the weight over members that the validation cannot tell apart, so T is about the noise of a loss.
"""

from collections.abc import Sequence

import numpy as np

from kernrec_plugins.validation import Trial, best_of_each_path

_TEMPERATURE = 1.5  # times the noise
_SHARE_OF_AVERAGE = 0.5
_LEAST_WEIGHT = 0.1
_MOST_CONSIDERED = 8


def blend(trials: Sequence[Trial], most: int) -> dict[Trial, float]:
    """At most so many of the trials, which share their rows, with their weights. The winner comes first."""
    best = best_of_each_path(trials)[:_MOST_CONSIDERED]
    held_out = best[0].held_out
    roots = np.sqrt(held_out.shares / 2)[:, None]
    errors = np.array([(roots * held_out.target.errors(trial.predictions)).ravel() for trial in best])
    products, losses = errors @ errors.T, np.array([1 - trial.score for trial in best])
    losses[0] = losses.min()  # the user's metric may have picked the winner
    noise = (losses[0] + held_out.target.negligible_loss) / np.sqrt(held_out.independent_rows)
    kept = np.arange(len(best))
    while True:
        weights = _weights(products[kept][:, kept], losses[kept], _TEMPERATURE * noise)
        order = 1 + np.argsort(-weights[1:], kind="stable")[: most - 1]
        order = np.append(0, order[weights[order] >= _LEAST_WEIGHT * weights.max() * 2])
        if len(order) == len(kept):
            return {best[kept[place]]: float(weights[place]) for place in order}
        kept = kept[order]


def _weights(products: np.ndarray, losses: np.ndarray, temperature: float) -> np.ndarray:
    """By mirror descent, with a step that the curvature allows."""
    own = products.diagonal()
    linear, quadratic = losses - _SHARE_OF_AVERAGE * own, 2 * _SHARE_OF_AVERAGE * products
    curvature = _SHARE_OF_AVERAGE * (own + own[:, None] - 2 * products).max() / 2
    logs, weights = np.zeros(len(losses)), np.full(len(losses), 1 / len(losses))
    for _ in range(100):
        logs = (curvature * logs - linear - quadratic @ weights) / (curvature + temperature)
        before, weights = weights, np.exp(logs - logs.max())
        weights /= weights.sum()
        if abs(weights - before).max() < 1e-3:
            break
    return weights
