"""The base class of meta-feature families."""

from abc import ABC, abstractmethod
from typing import ClassVar

from kernrec_core.data.dataset import Dataset


class MetaFeatureFamily(ABC):
    """A group of numbers that describe a data set.

    Parameters are the constructor's arguments, stored under their own names (a dataclass does this).
    Raise `version` whenever the values change, so that stored ones are computed again.

    Examples
    --------
    >>> class Size(MetaFeatureFamily):
    ...     def extract(self, data):
    ...         return {"rows": float(len(data.y))}
    >>> Size().extract(Dataset.of([[0], [1]], ["a", "b"]))
    {'rows': 2.0}
    """

    version: ClassVar[int] = 1

    @abstractmethod
    def extract(self, data: Dataset) -> dict[str, float]:
        """The same names in the same order for every data set, each with a finite, repeatable value."""
