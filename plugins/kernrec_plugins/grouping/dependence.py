"""Every sign that a table's rows are not independent."""

from collections.abc import Sequence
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


def find_dependence(data: Dataset, names: Sequence[str]) -> Dependence:
    """Subjects are sought among distinct rows, because copies make every column look like one."""
    copies = find_copies(data)
    distinct = data.take(np.unique(copies.groups, return_index=True)[1]) if copies else data
    return Dependence(copies, find_subject(distinct, names))
