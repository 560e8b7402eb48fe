"""Landmarking: how well three simple learners do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.classifiers import SortedTable, fit_c45, fit_ib1, fit_naive_bayes
from kernrec_plugins.declarations import declared
from kernrec_plugins.meta_features.sampling import SampledFamily

_LANDMARKERS: dict[str, Callable[..., Any]] = {"naive_bayes": fit_naive_bayes, "ib1": fit_ib1, "c45": fit_c45}
_FOLDS = 10
_MAX_WIDTH = 300


@declared(frozen=True)
class Landmarking(SampledFamily):
    """The accuracy of naive Bayes, IB1 and C4.5 in a stratified 10-fold cross-validation.

    These are the three landmarkers of Zhang and Song (2015). Columns are sampled down to about 300.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> Landmarking().extract(data)["ib1"]
    1.0
    """

    def extract(self, data: Dataset) -> dict[str, float]:
        sample = self.sample(data, _MAX_WIDTH)
        values, y = sample.values.copy(), sample.y
        values[:, sample.levels == 0] /= sample.encoder.magnitude  # exact, and no range can overflow
        table = SortedTable(values, sample.levels)
        fold = np.argsort(np.argsort(y, kind="stable")) % _FOLDS  # deals out each class's shuffled rows
        accuracy = {}
        for name, fit in _LANDMARKERS.items():
            right = 0
            for held_out in (fold == number for number in np.unique(fold)):
                model = fit(table, np.where(held_out, -1, y), len(sample.class_counts))
                predicted = model.probabilities(values[held_out]).argmax(axis=1)
                right += int(np.sum(predicted == y[held_out]))
            accuracy[name] = right / len(y)
        return accuracy
