"""What the checks of all kinds share."""

import copy
import pickle
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from kernrec_core.errors import cause
from kernrec_core.parameters import parameter_names, parameters_of


def require(holds: object, rule: str) -> None:
    """Like `assert`, which `python -O` would remove."""
    if not holds:
        raise AssertionError(rule)


def require_array(values: Any, shape: tuple[int, ...], source: str) -> np.ndarray:
    """`values`, which must be a dense, finite array of this shape."""
    is_array = isinstance(values, np.ndarray)
    require(is_array, f"{source} must give a NumPy array, not a {type(values).__name__}")
    require(values.shape == shape, f"{source} must give the shape {shape}, not {values.shape}")
    require(np.isfinite(values).all(), f"{source} must give finite values, not NaN or infinity")
    return values


def close(first: Any, second: Any, tolerance: float = 1e-6) -> bool:
    """Equal but for rounding, relative to the largest value."""
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return bool(np.abs(first - second).max() <= tolerance * np.abs(first).max() + 1e-12)


def enforce(
    component: Any,
    base: type,
    rules: Iterable[Callable[[Any, Any], None]],
    cases: Mapping[str, Callable[[], Any]],
) -> None:
    """Try each rule on a copy of the component and each case in turn, and report its first failure."""
    name = type(component).__name__
    require(
        not isinstance(component, type), f"Pass an instance, such as {getattr(component, '__name__', '')}()."
    )
    require(isinstance(component, base), f"{name} must be a subclass of {base.__name__}.")
    faults: dict[str, str] = {}
    for rule in (_can_be_rebuilt, _can_be_sent, *rules):
        for case, make in cases.items():
            try:
                rule(copy.deepcopy(component), make())
            except Exception as error:
                fault = f"{error}." if isinstance(error, AssertionError) else f"it raised {cause(error)}"
                general = rule in (_can_be_rebuilt, _can_be_sent)
                faults.setdefault(fault, "In general" if general else f"With {case}")
                break
    listed = "".join(f"\n- {case}: {fault}" for fault, case in faults.items())
    require(not faults, f"{name} breaks its contract:{listed}")


def _can_be_rebuilt(component: Any, _: Any) -> None:
    cls: type = type(component)
    for name in parameter_names(cls):
        require(hasattr(component, name), f"the constructor must store {name!r} under that name")
    cls(**parameters_of(component))


def _can_be_sent(component: Any, _: Any) -> None:
    try:
        pickle.loads(pickle.dumps(component))
    except Exception as error:
        raise AssertionError(f"it must pickle, to reach worker processes ({cause(error)[:-1]})") from error
