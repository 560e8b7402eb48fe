"""What a reader of one file format provides. Types, target and checks are then common to all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

Verbatim = Callable[[Sequence[str]], Collection[int]]
"""Given the column names, the positions of the columns that must come back as text, as written."""


@dataclass
class Cells:
    """A file's columns, before any is chosen or judged.

    names: empty text for a column that has no name.
    columns: each a float64 array with NaN if missing, or `Text`, which may still turn out to hold numbers.
    place: where a row, counted from 0, stands in the file, such as "line 12".
    declared: positions of text that the file says is text, so that "?" and "1" are categories.
    dates: positions of float columns that count days since 1970.
    sparse: whether names are `x` and an index, and a column that the file never mentions holds zeros.
    decimal: the decimal mark, if the format or the numbers already read show it.
    usual_decimal: the mark that is usual in such files.
    labels: positions of the columns that the file says are the labels of a multi-label table.
    target: the position of the column that the file says is the class.
    unusable: by position, why a column is no feature.
    """

    names: list[str]
    columns: Sequence[Any]
    place: Callable[[int], str]
    declared: Collection[int] = ()
    dates: Collection[int] = ()
    sparse: bool = False
    decimal: str | None = None
    usual_decimal: str = "."
    labels: Sequence[int] = ()
    target: int | None = None
    unusable: dict[int, str] = field(default_factory=dict)


class Reader(ABC):
    """A file format. The plugin `tables` calls it, with its `TableFile` (the file) and its `ReadOptions`."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """A file with one of these endings is offered to this reader first."""
    fallback: ClassVar[bool] = False
    """Whether to ask this reader only after all the others."""

    @abstractmethod
    def recognises(self, source: Any) -> bool:
        """Whether the content is in this format. It should look at the opening only."""

    @abstractmethod
    def read(self, source: Any, options: Any, verbatim: Verbatim) -> Cells:
        """The file's cells. Guesses go to `source.notes`, and a fault raises `InputError`."""
