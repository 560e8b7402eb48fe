"""What a model predicts. The search sees it only through this class."""

from dataclasses import dataclass, replace

import numpy as np

from kernrec_plugins.learned_kernel import LogisticLoss


@dataclass(frozen=True, eq=False)
class Classes:
    """`y` holds each row's index in `labels`. A prediction is a probability for each class."""

    labels: np.ndarray
    y: np.ndarray

    @property
    def loss(self) -> LogisticLoss:
        """What the learned kernel and the linear model minimise."""
        return LogisticLoss(len(self.labels))

    def take(self, rows: np.ndarray) -> "Classes":
        return replace(self, y=self.y[rows])

    def counts(self, weights: np.ndarray | None) -> np.ndarray:
        """Each row's target as the loss takes it, under weights that are brought to a mean of 1."""
        rows = len(self.y)
        weights = np.ones(rows) if weights is None or not rows else weights / weights.mean()
        return self.loss.counts(self.y, weights, np.arange(rows), rows)

    def errors(self, predictions: np.ndarray) -> np.ndarray:
        """A vector for each row. Half its squared length is the row's Brier score."""
        errors = predictions.astype(np.float64)
        errors[np.arange(len(errors)), self.y] -= 1
        return errors

    def metrics(self, predictions: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
        """AUC, accuracy and balanced accuracy."""
        from kernrec_plugins.svm import class_metrics

        return class_metrics(self.y, predictions, weights)


Target = Classes
