"""An SVM that could be trained: its kernel and hyperparameters."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.catalog import component, component_class, component_names, source_digest
from kernrec_core.choice import Choice
from kernrec_core.errors import InputError, shown, suggest
from kernrec_core.kernel import Kernel
from kernrec_core.parameters import (
    default_parameters,
    parameters_of,
    require_choice,
    require_number,
    require_positive,
)
from kernrec_core.registry import preset
from kernrec_plugins.preprocessing import SCALINGS
from kernrec_plugins.svm.own_kernels import PRECOMPUTED, FunctionKernel
from kernrec_plugins.svm.tiles import KernelFailure

_MOST_CELLS_MADE_DENSE = 2**24


@dataclass(frozen=True)
class Candidate:
    """An SVM to try: a kernel, C, a scaling of the encoded columns, and whether classes weigh the same.

    An SVR has an `epsilon`. That and its C are in the target's units.
    """

    name: str
    kernel: Kernel
    C: float = 1.0
    scaling: str = "standard"
    balanced: bool = False
    epsilon: float | None = None

    def __post_init__(self) -> None:
        require_positive("C", self.C)
        if self.epsilon is not None:
            require_number("epsilon", self.epsilon, 0)
        require_choice("scaling", self.scaling, SCALINGS)

    @classmethod
    def of(cls, spec: Any, C: float = 1.0) -> "Candidate":
        """From `"rbf"`, `{"rbf": {"width": 2}}`, a kernel, or a function of two sets of rows."""
        if isinstance(spec, Kernel):
            return cls(_name_of(spec), spec, C)
        if callable(spec) and not isinstance(spec, type):
            kernel = FunctionKernel.of(spec)
            # Under an installed kernel's name, it would be taken for that one.
            return cls(kernel.name + " (function)" * (kernel.name in component_names("kernels")), kernel, C)
        if isinstance(spec, str) and spec == PRECOMPUTED:
            raise InputError(
                f"Only KernelSVC and KernelSVR take {PRECOMPUTED!r}. Give a function of two sets of rows."
            )
        choice = Choice.unchecked("kernels", spec)
        return cls(choice.name, choice.build(), C)

    @classmethod
    def from_key(cls, key: Mapping[str, Any]) -> "Candidate":
        """The candidate that `key` stands for, built from the kernel that is installed now."""
        kernel = component("kernels", key["kernel"], **key["params"])
        return cls(key["kernel"], kernel, key["C"], key["scaling"], key["balanced"], key.get("epsilon"))

    def key(self) -> dict[str, Any]:
        """Everything about the candidate that a result depends on."""
        params = {name: _plain(value) for name, value in parameters_of(self.kernel).items()}
        source = source_digest(type(self.kernel))  # a local plugin file may change without a new version
        optional = {"source": source or None, "epsilon": _plain(self.epsilon)}
        return {name: value for name, value in optional.items() if value is not None} | {
            "kernel": self.name,
            "version": self.kernel.version,
            "params": params,
            "C": _plain(self.C),
            "scaling": self.scaling,
            "balanced": self.balanced,
        }

    @cached_property
    def path(self) -> str:
        """Names its regularisation path: the same for candidates that differ only in C."""
        return repr(self.key() | {"C": None})

    @property
    def changed_params(self) -> dict[str, Any]:
        """The kernel's parameters that are not at their defaults."""
        defaults = default_parameters(type(self.kernel))
        params = parameters_of(self.kernel).items()
        return {
            name: _plain(value)
            for name, value in params
            if name not in defaults or isinstance(value, np.ndarray) or value != defaults[name]
        }

    @property
    def settings(self) -> dict[str, Any]:
        """All that sets it apart besides its kernel's name, as arguments of `KernelSVC` or `KernelSVR`."""
        kernel = {name: value for name, value in parameters_of(self.kernel).items() if value is not None}
        own = {"balanced": self.balanced} if self.epsilon is None else {"epsilon": self.epsilon}
        return kernel | {"C": self.C, "scaling": self.scaling} | own

    @cached_property
    def label(self) -> str:
        """The kernel's name, with the parameters that were changed."""
        changed = ", ".join(f"{name}={value}" for name, value in self.changed_params.items())
        return f"{self.name}({changed})" if changed else self.name

    def with_params(self, changes: Mapping[str, Any]) -> "Candidate":
        """The same with other values for some of the kernel's parameters."""
        params = parameters_of(self.kernel)
        if unknown := [name for name in changes if name not in params]:
            raise InputError(
                f"The kernel {self.name} has no parameter {unknown[0]!r}. {suggest(unknown[0], params)}"
            )
        return replace(self, kernel=type(self.kernel)(**params | dict(changes))) if changes else self

    def widened(self, factor: float) -> "Candidate | None":
        """The same with the kernel's width multiplied; None if it has no width to change."""
        if factor == 1:
            return self
        params, width = parameters_of(self.kernel), self.kernel.width_parameter
        if params.get(width or "") is None:
            return None
        return self.with_params({str(width): params[str(width)] * factor})

    def row_weights(
        self, y: np.ndarray, class_weights: np.ndarray | None = None, sample_weight: np.ndarray | None = None
    ) -> np.ndarray | None:
        """What multiplies C in each row; None if nothing does. `balanced` overrides `class_weights`."""
        if self.balanced:
            class_weights = 1 / np.maximum(np.bincount(y), 1)
            class_weights /= class_weights[y].mean()
        if class_weights is None:
            return sample_weight
        return class_weights[y] if sample_weight is None else class_weights[y] * sample_weight

    def fitted_kernel(self, X: np.ndarray) -> Kernel:
        """A copy of the kernel that has learned its scale from `X`."""
        kernel = copy.copy(self.kernel)
        # A NumPy scalar, such as a gamma from `np.logspace`, would turn float32 formulas into float64 ones.
        vars(kernel).update({name: x.item() for name, x in vars(kernel).items() if isinstance(x, np.generic)})
        is_scaled = self.scaling != "none" and isinstance(X, np.ndarray)
        if is_scaled and getattr(kernel, "expects_unscaled", False):
            message = f"The kernel {self.name} is meant for unscaled columns. Set the scaling to 'none'."
            warnings.warn(message, stacklevel=1)
        # A kernel's own `fit` is written for ndarrays.
        takes_rows_as_given = isinstance(X, np.ndarray) or type(kernel).fit is Kernel.fit
        kernel.fit(X if takes_rows_as_given else _dense_for(self.name, X))
        return kernel


def candidates_for(kernels: Any = None, C: float = 1.0) -> list[Candidate]:
    """The candidates of a preset's name or a list of kernels."""
    specs = preset("kernels", kernels)
    if any(map(_is_for_grid_search, specs)):
        raise InputError(
            f"kernels cannot be {shown(kernels)}: no estimator or parameter grid is needed. Leave it out, or "
            "name kernels, as in ['rbf', {'rbf': {'gamma': 0.1}}]. Values of C go in C=[1, 10]."
        )
    candidates = [Candidate.of(spec, C) for spec in specs]
    names = [candidate.name for candidate in candidates]
    for place, candidate in enumerate(candidates):  # lambdas, and partials of one function, share a name
        if isinstance(candidate.kernel, FunctionKernel) and names.count(candidate.name) > 1:
            candidates[place] = replace(candidate, name=f"{candidate.name} {place + 1}")
    labels = [candidate.label for candidate in candidates]
    if not labels:
        raise InputError("The list of kernels is empty. Name at least one, or leave the list out.")
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"The kernel {repeated[0]} is listed twice. List each once.")
    return candidates


def _is_for_grid_search(spec: Any) -> bool:
    is_grid = isinstance(spec, Mapping) and not spec.keys().isdisjoint({"C", "gamma", "kernel"})
    return is_grid or hasattr(spec, "predict")


def _dense_for(name: str, X: Any) -> np.ndarray:
    if len(X) * X.shape[1] > _MOST_CELLS_MADE_DENSE:
        raise KernelFailure(
            f"The kernel {name} needs dense rows, and {len(X):,} rows of {X.shape[1]:,} filled columns "
            "are too many. Choose another kernel, or reduce the columns first."
        )
    return X.toarray()


def _name_of(kernel: Kernel) -> str:
    """The name that a kernel's class is installed under, or else the class's own."""
    for name in component_names("kernels"):
        if component_class("kernels", name) is type(kernel):
            return name
    return type(kernel).__name__


def _plain(value: Any) -> Any:
    """Python's own types, and 2 for 2.0, so that equal parameters give equal keys."""
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
