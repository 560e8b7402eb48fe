"""An SVM with every relative setting worked out on a table, in the terms that other libraries use."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.data.encoding import MAX_INDICATORS
from kernrec_core.errors import InputError
from kernrec_core.kernel import DistanceKernel
from kernrec_plugins.preprocessing import Scaling, encoder_for, target_deviation, training_data
from kernrec_plugins.svm import Candidate

#: The kernels that all three libraries have, in the order of LIBSVM's `-t`, with their parameters.
BUILT_IN = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_ROWS_FOR_SCALE, _MOST_CELLS = (2000, 20_000), 2**24
_LINE = 100


def is_built_in(candidate: Candidate) -> bool:
    """Whether LIBSVM has the kernel, and so scikit-learn and e1071."""
    return candidate.name in BUILT_IN and not getattr(candidate.kernel, "printed", False)


class SpeltOut:
    """A candidate on a `Table`. An SVR's C and epsilon are given in deviations of the target."""

    def __init__(self, candidate: Candidate, table: Any) -> None:
        self.candidate, self.table, self.regression = candidate, table, table.task == "regression"
        columns, _, whole = training_data(table.X, table.y, self.regression)
        width = 1 if columns.sparse else len(columns.levels)
        self._data = whole.sample(int(np.clip(_MOST_CELLS // width, *_ROWS_FOR_SCALE)))
        self._encoder = encoder = encoder_for(candidate.scaling, self._data)
        self.is_sparse = not hasattr(table.X, "columns")
        numeric = [] if self.is_sparse else encoder.numeric.tolist()
        self.numbers = [columns.names[j] for j in numeric]
        self.dates = [columns.names[j] for j in numeric if columns.kinds[j] == "days"]
        self.categories = [columns.names[j] for j in np.unique(encoder.indicator_column)]
        self.has_rare_categories = bool(columns.levels.max() > MAX_INDICATORS)

    @cached_property
    def kernel(self) -> Any:
        """Fitted on the table."""
        encoded, numeric = self._encoder.encode(self._data.values), len(self._encoder.numeric)
        _, X = Scaling.learn(self.candidate.scaling, encoded, numeric, self._data.y)
        return self.candidate.fitted_kernel(X)

    @property
    def parameters(self) -> dict[str, str]:
        """By scikit-learn's names, and in the target's units."""
        unit, found = target_deviation(self.table.y) if self.regression else 1.0, {}
        C = self.candidate.C * unit
        if is_built_in(self.candidate):
            for name in BUILT_IN[self.candidate.name]:
                found[name] = getattr(self.kernel, "gamma_" if name == "gamma" else name)
            if self.candidate.name == "linear":  # theirs has no gamma, and a factor on a kernel is one on C
                C *= self.kernel.gamma_
        found["C"] = C
        if self.candidate.epsilon is not None:  # their tolerance is in the target's units too
            found |= {"epsilon": self.candidate.epsilon * unit, "tol": float(f"{unit / 1000:.1g}")}
        return {name: f"{value:.6g}" for name, value in found.items()}

    def assumptions(self) -> str:
        """The settings behind a kernel's name, in a sentence or two."""
        candidate, columns = self.candidate, f"the scaling {self.candidate.scaling!r}"
        if candidate.scaling == "standard" and not self.is_sparse:
            columns = "standardised numbers, medians for gaps, and categories as 0/1 columns"
        elif candidate.scaling == "standard":
            columns = "columns shrunk to [-1, 1]"
        settings = ", ".join(f"{name} = {value}" for name, value in self.parameters.items() if name != "tol")
        if not is_built_in(candidate) and isinstance(candidate.kernel, DistanceKernel):
            typical = self.kernel.scale_
            settings += f", and a width relative to {typical:.4g}, the typical distance between rows"
        return (
            f"The advice assumes {columns}{', with balanced classes' * candidate.balanced}. "
            f"On those columns, {candidate.label} has {settings}. "
            "With other settings, another kernel may do better."
        )

    def shrinks_sparse_columns(self) -> bool:
        """Whether each column is divided by its largest absolute value. If not, all stay as they are."""
        encoder, values = self._encoder, self._data.values
        if not isinstance(values, np.ndarray) and not encoder.mean.any() and not np.isnan(values.data).any():
            if (encoder.deviation == 1).all():
                return False
            if np.allclose(encoder.deviation, abs(values).max(axis=0).toarray().ravel()[encoder.numeric]):
                return True
        raise InputError(
            "--code cannot spell out how this sparse table is scaled. Fill its gaps and scale its values "
            "to [-1, 1], or use KernelSVC."
        )

    def comment(self, *usage: str) -> list[str]:
        """The script's opening lines. Names from the table are quoted, so none can end the comment."""
        kind = "SVR" if self.regression else "SVM"
        lines = [f"An {kind} with the kernel {self.candidate.label!r}.", *usage]
        if self.dates:
            lines.append(f"Give these columns as days since 1970: {', '.join(map(repr, self.dates))}.")
        return [f"# {line}" for line in lines]


def wrapped(start: str, items: Iterable[str], end: str) -> str:
    """A list in any language, broken into lines only between its items."""
    lines = [start]
    for place, item in enumerate(items):
        lines[-1] += "," * bool(place)
        if place and len(lines[-1]) + len(item) > _LINE:
            lines.append(" " * (len(start) - 1))
        lines[-1] += " " * bool(place) + item
    return "\n".join(lines) + end
