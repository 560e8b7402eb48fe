"""A rehearsal of `evaluate`, with ridge regression in the place of each SVM."""

from collections.abc import Iterable, Iterator

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel, squared_distances
from kernrec_plugins.declarations import declared
from kernrec_plugins.grouping import held_out_rows, stratified_folds, usable_folds
from kernrec_plugins.meta_features.ridge import FOLDS, RIDGE, RidgeFamily, RidgeFit, RidgeFolds
from kernrec_plugins.preprocessing import target_deviation

FOLDS_KEPT = 40
# What each kernel has beside the AUC of each fold.
_TRAITS = ("value_cost", "support", "inside", "error", "minority", "leverage")

_LEAST_RIDGE = 0.4
# Single precision halves the time, but blurs ties in AUC, which decide the ranks on small tables.
_MOST_ROWS_IN_DOUBLES = 500


@declared(frozen=True)
class Rehearsal(RidgeFamily):
    """Fold-by-fold landmarkers of the paper's eleven kernels, from which `recommend` makes its forecast.

    With each kernel, ridge regression on the class indicators is cross-validated in closed form, so no SVM
    is solved. `<kernel>_fold_<i>` is its AUC on each of 40 folds, and `<kernel>_loss` how far their mean
    trails `best_auc`. The rest foretell an SVM's cost, and where it would part from the regression:
    `value_cost` of one kernel value; the shares of rows with a margin below 0.8 (`support`) and below 1
    (`inside`); the leave-one-out `error`; the share of rows not given to the largest class, over the true
    share (`minority`); and the mean `leverage`. The ridge is 2 sqrt(sampled rows / rows), and at least 0.4.

    For a numeric target, the regression is on that number, in units of its deviation, with a quarter of the
    ridge. 1 / (1 + RMSE) takes the place of AUC. `support` and `inside` are the shares of residuals above 0.1
    and 0.05, `error` is the mean squared one, and `minority` is the deviation of the predictions.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> Rehearsal().extract(data)["linear_fold_0"]
    1.0
    """

    max_rows: int = 800

    def _measures(self, data: Dataset, sample: Dataset, kernels: dict[str, Kernel]) -> dict[str, float]:
        X, y = sample.encoded, sample.y
        auc, traits = np.full((len(kernels), FOLDS_KEPT), 0.5), np.ones((len(kernels), len(_TRAITS)))
        traits[:, 0] = [kernel.cost(X.shape[1]) for kernel in kernels.values()]
        if (usable := usable_folds(y, FOLDS)) >= 2:
            fold_of = stratified_folds(y, -(-FOLDS_KEPT // usable), FOLDS, self.random_state)
            ridge, numbers = max(RIDGE * (len(y) / len(data.y)) ** 0.5, _LEAST_RIDGE), None
            if data.numbers is not None and sample.numbers is not None:
                numbers = (sample.numbers - np.median(data.numbers)) / target_deviation(data.numbers)
                ridge /= 4
            folds = RidgeFolds(y, held_out_rows(fold_of)[:FOLDS_KEPT], numbers)
            for k, gram in enumerate(_grams(kernels.values(), X)):
                fit = folds.fit(gram, ridge)
                if numbers is None:
                    auc[k], traits[k, 1:] = folds.auc(_as_votes(fit.held_out)), _class_traits(fit, y)
                else:
                    auc[k], traits[k, 1:] = 1 / (1 + folds.rmse(fit.held_out)), _number_traits(fit, numbers)

        shares, means = data.class_counts / len(data.y), auc.mean(axis=1)
        values = {
            "rows": len(data.y),
            "sampled_rows": len(y),
            "columns": X.shape[1],
            "classes": len(shares),
            "balance": shares @ np.log(shares) / -np.log(len(shares)),
            "numeric_share": len(sample.encoder.numeric) / max(X.shape[1], 1),
            "best_auc": means.max(),
        }
        for name, own, by_fold in zip(kernels, traits, auc, strict=True):
            values[f"{name}_loss"] = means.max() - by_fold.mean()
            values |= {f"{name}_{trait}": value for trait, value in zip(_TRAITS, own, strict=True)}
            values |= {f"{name}_fold_{fold}": value for fold, value in enumerate(by_fold)}
        # A binary fraction compresses well in a knowledge base.
        return {name: round(float(value) * 2**16) / 2**16 for name, value in values.items()}


def _grams(kernels: Iterable[Kernel], X: np.ndarray) -> Iterator[np.ndarray]:
    precision = np.float64 if len(X) <= _MOST_ROWS_IN_DOUBLES else np.float32
    squared, dots = squared_distances(X, X).astype(precision), (X @ X.T).astype(precision)
    for kernel in kernels:
        if isinstance(kernel, DistanceKernel):
            yield kernel.of_squared_distance(squared)
        elif isinstance(kernel, DotProductKernel):
            yield kernel.of_dot_product(dots)
        else:
            yield kernel(X, X).astype(precision)


def _as_votes(scores: np.ndarray) -> np.ndarray:
    """As one-against-one SVMs score a class: by the classes it beats, and then by how much."""
    lead = scores.shape[-1] * scores - scores.sum(axis=-1, keepdims=True)
    return scores.argsort().argsort() + lead / (3 * (abs(lead) + 1)) if scores.shape[-1] > 2 else scores


def _class_traits(fit: RidgeFit, y: np.ndarray) -> list[float]:
    is_own, largest = np.eye(y.max() + 1, dtype=bool)[y], np.bincount(y).argmax()
    margins = fit.fitted[is_own] - np.where(is_own, -np.inf, fit.fitted).max(axis=1)
    predicted = fit.left_out.argmax(axis=1)
    minority = np.mean(predicted != largest) / np.mean(y != largest)
    return [np.mean(margins < 0.8), np.mean(margins < 1), np.mean(predicted != y), minority, fit.leverage]


def _number_traits(fit: RidgeFit, numbers: np.ndarray) -> list[float]:
    residuals, left_out = abs(numbers - fit.fitted[:, 0]), fit.left_out[:, 0]
    error = min(np.mean((numbers - left_out) ** 2), 1)
    return [np.mean(residuals > 0.1), np.mean(residuals > 0.05), error, min(left_out.std(), 1), fit.leverage]
