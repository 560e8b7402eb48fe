"""The plan of a fit: which kinds of model are tried, on how many rows, and on which splits.

A table's size changes only how much is spent on each kind, never which kinds take part. The numbers are
limits, so a plan also suits a part of its table.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from kernrec_core.errors import InputError
from kernrec_plugins.candidates import USUAL_CS
from kernrec_plugins.learned_kernel import Effort

# More folds only train on more rows, which the smallest tables need.
_FEW_ROWS, _FOLDS_OF_FEW_ROWS, _FOLDS = 300, 5, 3
# With more rows, or subjects, than these, one held-out part is large enough to choose on.
_MOST_INDEPENDENT_ROWS_IN_FOLDS, _MOST_ROWS_IN_FOLDS = 1500, 20_000
_HELD_OUT_SHARE, _AMPLE_HELD_OUT, _AMPLE_OUTSIDE_LARGEST_CLASS = 0.2, 5000, 500
# An exact SVM's time grows faster than the square of its rows.
_FIRST_ROWS, _SVM_ROWS_THEN = 2000, 6000
_FIRST_ROWS_BESIDE_LEARNED = 1000  # against a learned kernel on all rows of a large table, it seldom leads
_SVM_ROWS_IN_BLEND, _SVM_ROWS_ALONE = 20_000, 50_000
# The time for exact SVMs, in plain regularisation paths. Other kinds of model make up for a short list.
_PATHS, _PATHS_ALONE, _PATHS_WITH_BUDGET = 2.0, 4.0, 40.0
_ROWS_PER_COEFFICIENT, _MOST_LINEAR_CELLS = 30, 2**25
_MOST_MEMBERS = 4
# In standard errors. The learned kernel's other folds take several times as long as all else.
_LEAD_IF_CHEAP, _LEAD_IF_COSTLY = -0.5, 1.25
_LEAD_OF_REGRESSION = -1.0
# A few large errors make a regression's standard error wide.
_LEAD_OF_LARGE_SVC, _LEAD_OF_LARGE_SVR = 1.0, 0.0
# The learned kernel's metrics take their usual steps once for each such part of a budget, up to a limit.
_SECONDS_FOR_METRICS, _MOST_METRIC_STEPS = 1.0, 5
_BYTES_FOR_DECISIONS = 2**30


class Shape(NamedTuple):
    """All that a plan knows of a table."""

    rows: int
    groups: int | None
    columns: int  # as they are encoded
    classes: int
    outside_largest_class: int  # rows
    is_sparse: bool
    is_regression: bool = False  # its classes are then ranges of the target
    has_long_tail: bool = False


class Allowance(NamedTuple):
    """The most rows that a kind of model gets: to show its promise, to be compared, and to be fitted."""

    first_rows: int
    rows: int
    final_rows: int
    #: The lead over the other kinds, in standard errors, that earns it a second round.
    least_lead: float
    #: Whether its first round has every split. That pays if the splits share their work.
    all_splits_first: bool = False


@dataclass(frozen=True)
class Plan:
    """`held_out_share` is None if the rows are split into `folds`. `ruled_out` gives each reason."""

    shape: Shape
    kinds: dict[str, Allowance]
    folds: int
    held_out_share: float | None
    svm_paths: float
    most_members: int
    learned_effort: Effort
    ruled_out: dict[str, str] = field(default_factory=dict)
    #: Whether the learned kernel is fitted on only one of the target and its logarithm.
    one_scale: bool = False


def make_plan(
    shape: Shape,
    method: str = "auto",
    narrowed_by: tuple[str, ...] = (),
    folds: int | None = None,
    budget: float | None = None,
    max_bytes: float = 2**30,
) -> Plan:
    """`narrowed_by` names those of the options kernels, C and scaling that narrow the search."""
    ruled_out, rows, has_budget = _ruled_out(shape, method, narrowed_by), shape.rows, bool(budget)
    is_large = (shape.groups or rows) > _MOST_INDEPENDENT_ROWS_IN_FOLDS or rows > _MOST_ROWS_IN_FOLDS
    # SVMs are compared on a sample, so their folds are cheap at any size.
    holds_out = is_large and folds is None and "learned" not in ruled_out
    linear_rows = rows if shape.is_sparse else max(_MOST_LINEAR_CELLS // shape.columns, _FIRST_ROWS)
    kinds = {
        "learned": Allowance(rows, rows, rows, _LEAD_IF_CHEAP if has_budget else _LEAD_IF_COSTLY),
        "linear": Allowance(
            max(_FIRST_ROWS, _ROWS_PER_COEFFICIENT * shape.columns),
            linear_rows,
            linear_rows,
            0.0 if is_large else _LEAD_IF_CHEAP,
        ),
    }
    if has_budget and not is_large:  # on one small split, the best of a long list of SVMs leads by chance
        kinds["linear"] = kinds["linear"]._replace(least_lead=-math.inf)
    if shape.is_regression:
        kinds["learned"] = kinds["learned"]._replace(least_lead=_LEAD_OF_REGRESSION)
    if shape.has_long_tail:
        kinds |= {f"{name}_log": kinds[name] for name in ("learned", "linear") if name not in ruled_out}
    most_members = _MOST_MEMBERS
    if "svm" not in ruled_out:
        most = _svm_rows_in_memory(shape, max_bytes)
        copies = 1 + shape.is_regression  # an SVR has two coefficients for each row
        is_asked_for = method == "svm" or {"C", "scaling"} & set(narrowed_by)
        final = rows if is_asked_for else (_SVM_ROWS_ALONE if narrowed_by else _SVM_ROWS_IN_BLEND) // copies
        if is_large:  # even with a budget: a sample's SVMs are compared on few rows, and win by chance
            lead = _LEAD_OF_LARGE_SVR if shape.is_regression else _LEAD_OF_LARGE_SVC
        else:
            lead = _LEAD_IF_CHEAP if has_budget else 0.0
        first = _FIRST_ROWS_BESIDE_LEARNED if holds_out else _FIRST_ROWS // copies
        kinds["svm"] = Allowance(min(first, most), min(_SVM_ROWS_THEN // copies, most), final, lead, True)
        # Averaging would gain little, and multiply a long wait.
        most_members = 1 if min(rows, final) > _SVM_ROWS_IN_BLEND else _MOST_MEMBERS
    folds = folds or (_FOLDS_OF_FEW_ROWS if rows < _FEW_ROWS else _FOLDS)
    # On few rows, more steps for the metrics gain nothing.
    seconds_for_a_fit = budget / (1 if holds_out else folds + 1) if budget and is_large else 0
    learned = Effort(
        # On few rows of classes, exact SVMs do nearly the same as the smooth half, in less time.
        all_terms=is_large or has_budget or shape.is_regression or "svm" in ruled_out,
        gives_up=not (has_budget or shape.is_regression),
        steps=min(max(seconds_for_a_fit / _SECONDS_FOR_METRICS, 1), _MOST_METRIC_STEPS),
    )
    usual_paths = _PATHS_ALONE if "learned" in ruled_out else _PATHS
    return Plan(
        shape,
        {name: allowance for name, allowance in kinds.items() if name not in ruled_out},
        folds,
        _held_out_share(shape) if holds_out else None,
        _PATHS_WITH_BUDGET if has_budget and not holds_out else usual_paths,
        most_members,
        learned,
        ruled_out,
        is_large and not has_budget and "learned_log" in kinds,
    )


def _ruled_out(shape: Shape, method: str, narrowed_by: tuple[str, ...]) -> dict[str, str]:
    if method == "learned":
        if settings := [name for name in narrowed_by if name != "kernels"]:
            raise InputError(
                f"{settings[0]} is a setting of exact SVMs, and method='learned' chooses its own. "
                f"Leave {settings[0]} out, or use method='svm'."
            )
        if shape.is_sparse:
            raise InputError(
                "method='learned' needs dense columns, and this table is wide and sparse. Leave method out, "
                "or reduce the columns first, for example with TruncatedSVD."
            )
        return dict.fromkeys(["svm", "linear"], "method is 'learned'")
    if method == "svm":
        return dict.fromkeys(["learned", "linear"], "method is 'svm'")
    if narrowed_by:
        reason = f"setting {' and '.join(narrowed_by)} narrows the search to exact SVMs"
        return dict.fromkeys(["learned", "linear"], reason)
    return {"learned": "it needs dense columns, and the table is sparse"} if shape.is_sparse else {}


def _held_out_share(shape: Shape) -> float:
    """A fifth, until there are enough rows, and enough outside the largest class, to choose on."""
    ample = _AMPLE_HELD_OUT / shape.rows + 0.01, _AMPLE_OUTSIDE_LARGEST_CLASS / shape.outside_largest_class
    return min(_HELD_OUT_SHARE, max(ample))


def _svm_rows_in_memory(shape: Shape, max_bytes: float) -> int:
    """Validation holds two Gram matrices, and a value for each row, C and pair of classes."""
    row_bytes = 8 * len(USUAL_CS) * math.comb(shape.classes, 2)
    needed = min(shape.rows, 2 * shape.classes)
    if needed * row_bytes > max(max_bytes, _BYTES_FOR_DECISIONS):
        raise InputError(
            f"A search among {shape.classes} classes needs a memory_mb of "
            f"{math.ceil(needed * row_bytes / 2**20)} or more for its exact SVMs. Raise it, merge rare "
            "classes, or use method='learned'."
        )
    rows = max(max_bytes / row_bytes, needed)
    return int(min(rows, math.sqrt(max_bytes / (20 if shape.is_regression else 8))))
