"""Every sign that a table's rows are not independent."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.grouping.copies import Copies, find_copies
from kernrec_plugins.grouping.subjects import Subject, find_subject


class Dependence(NamedTuple):
    """The copies of rows, and the column that looks like a subject, if there are any."""

    copies: Copies | None
    subject: Subject | None

    @property
    def warnings(self) -> list[str]:
        return [sign.warning for sign in (self.subject, self.copies) if sign]

    def among(self, rows: np.ndarray) -> "Dependence":
        """The same for some of the table's rows, so that a fit on them need not search again."""
        if self.copies is None:
            return self
        groups = np.unique(self.copies.groups[rows], return_inverse=True)[1]
        return self._replace(copies=replace(self.copies, groups=groups) if groups.any() else None)


def find_dependence(data: Dataset, names: Sequence[str]) -> Dependence:
    """Subjects are sought among distinct rows, because copies make every column look like one."""
    copies = find_copies(data)
    distinct = data.take(np.unique(copies.groups, return_index=True)[1]) if copies else data
    return Dependence(copies, find_subject(distinct, names))
