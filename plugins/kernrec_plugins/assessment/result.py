"""`Assessment`: what is said of any model, whether it predicts a class or a number."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from kernrec_core.terminal import ShownTable, counted, grid, log_warnings
from kernrec_plugins.assessment.predictions import Predictions

CROSS_VALIDATION, HELD_OUT_ROWS, LABELLED_ROWS = "nested cross-validation", "held-out rows", "labelled rows"
LATER_ROWS = "later rows"
FIGURES_HEADER = "measure", "model", "baseline", "meaning"
#: A few labelled rows given to `predict` are no evidence against a model.
FEWEST_TO_ASSESS = 10
#: In standard errors. Several things are checked for each file, so the bar is above the usual 1.96.
BEYOND_CHANCE = 3

_NOT_IN_JSON = "predictions", "claim", "importance", "suspect_columns"


class Headline(NamedTuple):
    """The one figure by which two assessments are compared, with its 95% interval."""

    name: str
    shown: str
    brief: str  # a clause that gives it with the other main figures
    value: float
    worst: float
    best: float
    negligible: float  # a difference that is not worth a warning
    is_error: bool = False  # so that lower is better

    def behind(self, other: "Headline") -> float:
        """How much worse this is."""
        return self.value - other.value if self.is_error else other.value - self.value

    def is_clearly_behind(self, other: "Headline") -> bool:
        """By more than chance, and by enough to matter."""
        noise = math.hypot(self.best - self.value, other.worst - other.value)
        return self.behind(other) > max(noise, other.negligible)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assessment(ABC):
    """How a model did on rows that had no part in making it. A notebook shows it as a table.

    Attributes
    ----------
    method : {"nested cross-validation", "held-out rows", "later rows", "labelled rows"}
    rows, folds : int
        How many rows were tested, and by how many models.
    repeats : float
        How often each of those rows was tested, on average. A row counts once in every figure.
    groups : int or None
        How many groups those rows form, if rows were kept together.
    beats_baseline : bool
        Whether the model's lead over a constant answer exceeds the noise of the test.
    periods : list of dict
        If rows were tested forward in time: the span, the rows and the main figures of each period.
    requested : dict
        The metric that `scoring` named, if it is none of the usual ones.
    importance : dict or None
        If it was asked for: how far the score falls when each column is shuffled, the largest fall first.
    suspect_columns : list of str
        The columns that a warning names as flattering the figures.
    caveats : list of str
        Why the figures may not hold for new rows.
    notes : list of str
        Where the method had to give way.
    """

    #: The keys of the JSON that hold the headline and its interval.
    _headline_keys: ClassVar[tuple[str, str]]

    method: str
    rows: int
    folds: int
    groups: int | None
    beats_baseline: bool
    repeats: float = 1.0
    periods: list[dict[str, Any]] = field(default_factory=list)
    requested: dict[str, float] = field(default_factory=dict)
    importance: dict[str, float] | None = None
    suspect_columns: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The column whose subjects had rows on both sides of the splits, if that may flatter the figures.
    subject: str | None = None
    #: The rows behind the figures, for curves. A model file does not keep them.
    predictions: Predictions | None = None
    #: What was measured when the model was fitted, if this is a later test of it.
    claim: "Assessment | None" = None

    @classmethod
    def measure(cls, held: Predictions, method: str = LABELLED_ROWS, **given: Any) -> Self:
        """Work the figures out from the rows. `given` sets the fields that the rows cannot."""
        rows, groups = len(np.unique(held.rows)), int(held.groups.max()) + 1
        figures = cls._figures(held, method)
        notes = [*given.pop("notes", ()), *figures.pop("notes", ())]
        return cls(
            method=method,
            rows=rows,
            folds=int(held.folds.max()) + 1,
            groups=groups if groups < rows else None,
            repeats=len(held.y) / rows,
            predictions=held,
            notes=notes,
            **figures,
            **given,
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The assessment whose `json` this is."""
        given = {key.name: stored[key.name] for key in fields(cls) if key.name in stored}
        given.update({key: tuple(v) for key, v in given.items() if key.endswith("_interval") and v})
        return cls(**given)

    def json(self) -> dict[str, Any]:
        """The `assessment` object of the commands' `--json`."""
        own = {key.name: getattr(self, key.name) for key in fields(self) if key.name not in _NOT_IN_JSON}
        own = {key: list(value) if isinstance(value, tuple) else value for key, value in own.items()}
        if self.claim:
            own["claimed"] = {key: self.claim.json()[key] for key in self._headline_keys}
        return own | {"verdict": self.verdict}

    @property
    def verdict(self) -> str:
        """The result in a few plain sentences."""
        return " ".join([*self.caveats, *self.sentences])

    @property
    def sentences(self) -> list[str]:
        """The conclusion, the figures behind it, and how they were measured."""
        here, claimed = self.headline, self.claim and self.claim.headline
        beside = []
        if here and claimed:
            beside = [f"The fit claimed an {here.name} of {claimed.shown}, and these rows give {here.shown}."]
        return [*self._findings(), *beside, self._method()]

    @property
    def warnings(self) -> list[str]:
        """Where the model fails, each with what to try."""
        here, claimed = self.headline, self.claim and self.claim.headline
        if not (here and claimed and here.is_clearly_behind(claimed)) or self.is_small_file:
            return self._failings()
        return [
            f"The model does worse here than the fit claimed, by more than chance: its {here.name} is "
            f"{here.shown}, not {claimed.shown}. These rows may be later ones or of other subjects, or a "
            "column may have given the answer away in training. Expect the worse figure, and fit again on "
            "rows like these, with --time or --group if they apply.",
            *self._failings(),
        ]

    def warn(self) -> None:
        """Log the warnings."""
        log_warnings(self.warnings)

    def terminal_view(self) -> list[Any]:
        """The verdict, and the figures beside their baselines."""
        tables = [*self.tables, *self.period_tables]
        return [*self.caveats, *self.sentences, *self.notes, *(grid(*table) for table in tables)]

    @property
    def period_tables(self) -> list[ShownTable]:
        """One, if several periods were tested."""
        if len(self.periods) < 2:
            return []
        header = [key.replace("_", " ") for key in self.periods[0]]
        header = [re.sub("auc|rmse|mae", lambda found: found[0].upper(), name) for name in header]
        rows = [
            [amount(v) if "rmse" in period and isinstance(v, float) else v for v in period.values()]
            for period in self.periods
        ]
        return [ShownTable(header, rows, "Score by period")]

    @property
    def units(self) -> str:
        """What was held out."""
        return "groups" if self.groups else "rows"

    @property
    def the_model(self) -> str:
        """How a favourable conclusion opens."""
        return "On subjects that it has seen, the model" if self.subject else "The model"

    @property
    def is_small_file(self) -> bool:
        """Whether these are labelled rows that are too few to find fault with a model."""
        return self.method == LABELLED_ROWS and self.rows < FEWEST_TO_ASSESS

    @property
    @abstractmethod
    def headline(self) -> Headline | None:
        """The AUC or the RMSE; None where it is undefined."""

    @property
    @abstractmethod
    def tables(self) -> list[ShownTable]:
        """The first has the figures beside their baselines."""

    @classmethod
    @abstractmethod
    def _figures(cls, held: Predictions, method: str) -> dict[str, Any]: ...

    @abstractmethod
    def _findings(self) -> list[str]: ...

    @abstractmethod
    def _failings(self) -> list[str]: ...

    def _method(self) -> str:
        rows = counted(self.rows, "row") + (f" in {counted(self.groups, 'group')}" if self.groups else "")
        if self.method == LABELLED_ROWS:
            return (
                f"Measured on the file's labels ({rows}): a fair test only if the model never saw those rows."
            )
        if self.method == LATER_ROWS:
            others = " of other groups" if self.groups else ""
            return (
                f"Measured forward in time on {rows}, in {counted(self.folds, 'step')}: the whole fit, "
                f"tuning included, saw only earlier rows{others}."
            )
        if self.method == HELD_OUT_ROWS:
            return f"Measured on {rows}, held out of the whole fit, tuning included."
        how = f"the whole fit, tuning included, was repeated without the {self.units} that it was tested on."
        if self.repeats == 1:
            return f"Measured on {rows} by {self.folds}-fold {self.method}: {how}"
        return (
            f"Measured on {rows} by {self.method} with {self.folds} splits: {how} A row was tested "
            f"{self.repeats:.3g} times on average and counts once, so counts of rows are rounded means."
        )

    def __repr__(self) -> str:
        return "\n  ".join([f"Assessment({self.method})", *self.caveats, *self.sentences, *self.notes])

    def _repr_html_(self) -> str:
        from kernrec_plugins.reports import escaped, html_table

        texts = "".join(f"<p>{escaped(text)}</p>" for text in [self.verdict, *self.notes])
        return texts + "".join(html_table(*table) for table in [*self.tables, *self.period_tables])


def amount(value: float) -> str:
    """To four digits, whatever the target's unit."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def percent(share: float) -> str:
    """With one decimal, and never rounded up to 100% or down to 0%."""
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"
