"""What a user wants a model to be good at, and which SVMs may be tried for it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernrec_plugins.autosvc.scoring import Scorer
from kernrec_plugins.autosvc.shortlist import Suggestion
from kernrec_plugins.autosvc.splits import Splits
from kernrec_plugins.svm.candidate import Candidate


@dataclass(frozen=True)
class Space:
    """The kernels to choose from, and the values of C and the scaling if the user has set them."""

    kernels: Sequence[Candidate]
    Cs: Sequence[float] = ()  # ascending
    scaling: str | None = None

    @property
    def is_free(self) -> bool:
        """Whether the search chooses both C and the scaling."""
        return not self.Cs and self.scaling is None

    @property
    def only_svm(self) -> Candidate | None:
        """The one SVM that is left, if the user has set everything that a search would vary."""
        if len(self.kernels) != 1 or len(self.Cs) != 1:
            return None
        [kernel] = self.kernels
        if kernel.changed_params or (self.scaling and kernel.widened(2) is None):
            return replace(kernel, C=self.Cs[0], scaling=self.scaling or "standard")
        return None

    def within(self, suggestions: Iterable[Suggestion], unit_of_C: float = 1.0) -> Iterator[Suggestion]:
        """The suggestions with the user's settings in place of their own, without those that then repeat."""
        if self.is_free and unit_of_C == 1:
            yield from suggestions
            return
        seen = set()
        for suggestion in suggestions:
            first = suggestion.path[0]
            # Balancing changes C for each class, so it is not tried on a C that the user has set.
            first = replace(
                first, scaling=self.scaling or first.scaling, balanced=first.balanced and not self.Cs
            )
            if self.is_free or (first.label, first.scaling, first.balanced) not in seen:
                seen.add((first.label, first.scaling, first.balanced))
                Cs = self.Cs or [candidate.C * unit_of_C for candidate in suggestion.path]
                yield replace(suggestion, path=[replace(first, C=C) for C in Cs])


@dataclass(frozen=True)
class Goal:
    """How candidates are trained and judged."""

    space: Space
    scorer: Scorer | None
    class_weights: np.ndarray | None  # None if all weigh the same
    class_totals: np.ndarray  # of the whole table, which a sample may not mirror
    folds: int | None  # None: as suits the number of rows
    splits: Splits | None  # of the rows of X; they take the place of folds
    positions: np.ndarray  # of the table's rows in X, which also holds those of weight 0

    @property
    def scoring(self) -> str | None:
        """The name of the metric that the user asked for."""
        return None if self.scorer is None else self.scorer.name

    def favour(self, sample_totals: np.ndarray) -> np.ndarray:
        """What a row of each class counts for in a sample, given oversampling and the user's weights."""
        absent = self.class_totals * sample_totals.sum() / self.class_totals.sum()
        favour = self.class_totals / np.where(sample_totals > 0, sample_totals, absent)
        return favour if self.class_weights is None else favour * self.class_weights

    def training_weights(self, sample_totals: np.ndarray) -> np.ndarray | None:
        """The class weights for an SVM on a sample. A class that is oversampled is not favoured twice.

        Their mean over the rows is 1, so that the usual values of C suit. With a C of the user's, it is
        as in `SVC`.
        """
        if self.class_weights is None:
            return None
        weights = self.favour(sample_totals)
        mean = np.average(self.class_weights, weights=self.class_totals) if self.space.Cs else 1.0
        return weights * mean / np.average(weights, weights=sample_totals)
