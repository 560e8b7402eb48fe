"""What a model predicts. The search sees it only through these two classes."""

from dataclasses import dataclass, replace

import numpy as np

from kernrec_plugins.learned_kernel import LogisticLoss, SquaredLoss

_LEAST_SKEW = 0.5


@dataclass(frozen=True, eq=False)
class Classes:
    """`y` holds each row's index in `labels`. A prediction is a probability for each class."""

    labels: np.ndarray
    y: np.ndarray
    positive: object = None  # the label that a scorer such as f1 speaks of, if the user chose one

    #: A loss so small that no difference below it matters.
    negligible_loss = 0.005
    score_name = "1 - Brier score (a measure of the probabilities; 1 is perfect)"

    @property
    def loss(self) -> LogisticLoss:
        """What the learned kernel and the linear model minimise."""
        return LogisticLoss(len(self.labels))

    def take(self, rows: np.ndarray) -> "Classes":
        return replace(self, y=self.y[rows])

    def errors(self, predictions: np.ndarray) -> np.ndarray:
        """A vector for each row. Half its squared length is the row's Brier score."""
        errors = predictions.astype(np.float64)
        errors[np.arange(len(errors)), self.y] -= 1
        return errors

    def metrics(self, predictions: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
        """AUC, accuracy and balanced accuracy."""
        from kernrec_plugins.svm import class_metrics

        return class_metrics(self.y, predictions, weights)


@dataclass(frozen=True, eq=False)
class Numbers:
    """A prediction is one number. `loss_of_logs` is a second loss to try, for a target with a long tail."""

    y: np.ndarray
    loss: SquaredLoss
    loss_of_logs: SquaredLoss | None = None

    negligible_loss = 1e-5
    score_name = "R²"

    @classmethod
    def of(cls, y: np.ndarray) -> "Numbers":
        """Predictions may reach half the range beyond these targets, but not across zero."""
        least, most = float(y.min()), float(y.max())
        low, high = least - (most - least) / 2, most + (most - least) / 2
        bounds = max(low, 0.0) if least >= 0 else low, min(high, 0.0) if most <= 0 else high
        loss = SquaredLoss.of(y, *bounds)
        if least < 0 or np.mean(((y - loss.centre) / loss.scale) ** 3) < _LEAST_SKEW:
            return cls(y, loss)
        # Zeros need an offset, and a few tiny values would otherwise make a long tail of their own.
        offset = max(float(np.quantile(y[y > 0], 0.1)) - 2 * least, 0.0)
        return cls(y, loss, SquaredLoss.of(y, *bounds, offset))

    def take(self, rows: np.ndarray) -> "Numbers":
        return replace(self, y=self.y[rows])

    def errors(self, predictions: np.ndarray) -> np.ndarray:
        """A vector for each row. Half its squared length, on average, is 1 - R²."""
        return (predictions - self.y[:, None]) * (2**0.5 / self.loss.scale)

    def metrics(self, predictions: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
        """The root mean squared error, and the mean absolute one."""
        errors = predictions[:, 0] - self.y
        squared, absolute = (float(np.average(part, weights=weights)) for part in (errors**2, abs(errors)))
        return {"rmse": squared**0.5, "mae": absolute}


Target = Classes | Numbers


def counts_of(target: Target, loss: LogisticLoss | SquaredLoss, weights: np.ndarray | None) -> np.ndarray:
    """Each row's target as the loss takes it, under weights that are brought to a mean of 1."""
    rows = len(target.y)
    weights = np.ones(rows) if weights is None or not rows else weights / weights.mean()
    return loss.counts(target.y, weights, np.arange(rows), rows)
