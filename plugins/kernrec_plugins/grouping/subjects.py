"""Notice a column that names a subject with several rows, when no groups were given."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.grouping.disagreement import Disagreement

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SUBJECT = (
    "subject|subj|patient|participant|person|individual|speaker|user|customer|donor|animal|household|"
    "respondent|volunteer|mouse|rat"
)
_ID = f"id|identifier|uuid|guid|(pat|p|u|{_SUBJECT})id"
_SERIAL = "no|nr|num|number|code|name|key|ref|hash"
_ID_NAME = re.compile(rf"((.* )?({_ID})|{_SUBJECT})( ({_SERIAL}))?|id .*")
_SUBJECT_WORD = re.compile(rf"\b({_ID}|identification|pat|{_SUBJECT})\b")
_MEASURE_NAME = re.compile(r"\b(age|size|count|score|weight|height|income|days|years)\b")
# These number the kinds or places that new rows will share, and not subjects.
_CODE_NAME = re.compile(
    r"\b(type|kind|category|class|status|model|package|plan|brand|channel|source|method|level|"
    r"area|zone|region|district|city|state|country) id\b"
)
_FEWEST_NAMED_VALUES, _FEWEST_VALUES = 5, 20
_LEAST_ROWS_PER_VALUE = 1.5
# Shares of the disagreement that two rows drawn at random have.
_MOST_WITHIN_A_VALUE, _LEAST_BETWEEN_NEIGHBOURS = 0.1, 0.5
_FEWEST_EXPECTED_DISAGREEMENTS = 15


class Subject(NamedTuple):
    """A column that seems to name subjects, and the sign of it."""

    column: int
    name: str
    sign: str
    #: Whether its values are fractions, like an exact age. Nobody means a model to look rows up by those.
    is_measurement: bool = False

    def groups(self, values: np.ndarray) -> np.ndarray:
        """A number for each row of a table's `values`. A row with a gap is a group of its own."""
        return np.unique(values[:, self.column], return_inverse=True, equal_nan=False)[1]

    @property
    def warning(self) -> str:
        return (
            f"Column {self.name!r} {self.sign}. If several rows come from one subject, scores here are too "
            "high for new subjects. Name the subject's column with --group (in Python, groups=)."
        )


def find_subject(data: Dataset, names: Sequence[str]) -> Subject | None:
    """The column that most looks like a subject; None if none does, or `data` has groups."""
    if data.groups is not None or not isinstance(data.values, np.ndarray):
        return None
    ordered = np.sort(data.values.T)
    distinct = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    repeating = distinct * _LEAST_ROWS_PER_VALUE <= np.count_nonzero(~np.isnan(ordered), axis=1)
    for j in np.flatnonzero(repeating & (distinct >= _FEWEST_NAMED_VALUES)).tolist():
        # Where most rows share one value, it is the code of a category.
        is_named = is_named_like_an_id(names[j]) and not _CODE_NAME.search(_spaced(names[j]))
        if is_named and np.unique(ordered[j], return_counts=True)[1].max() <= len(data.y) / 2:
            return Subject(j, names[j], f"is named like an identifier, and its {distinct[j]:,} values repeat")
    # No subject has a tenth of the rows, as 0 often has in a column of counts.
    tenth = len(data.y) // 10 + 1
    spread = (ordered[:, tenth:] != ordered[:, :-tenth]).all(axis=1)
    many = np.flatnonzero(repeating & spread & (distinct >= _FEWEST_VALUES))
    if len(many) and (fixing := many[_nearly_fix_the_target(data, many)].tolist()):
        j, what = max(fixing, key=lambda j: distinct[j]), "class" if data.numbers is None else "target"
        sign = f"has {distinct[j]:,} repeated values that nearly fix the {what}"
        return Subject(j, names[j], sign, is_measurement=bool((ordered[j] % 1 > 0).any()))
    return None


def is_named_like_an_id(name: str) -> bool:
    """Such as "id", "PatientID" or "subject no", but not "lipid" or "patient_age"."""
    return bool(_ID_NAME.fullmatch(_spaced(name)))


def may_name_subjects(name: str) -> bool:
    """A looser test, for a column that the user dropped: "customer_email" passes, but not "patient_age"."""
    words = _spaced(name)
    return bool(_SUBJECT_WORD.search(words)) and not (_CODE_NAME.search(words) or _MEASURE_NAME.search(words))


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case: PatientID has two."""
    return [word.lower() for word in _WORDS.findall(name)]


def _spaced(name: str) -> str:
    return " ".join(words_of(name))


def _nearly_fix_the_target(data: Dataset, columns: np.ndarray) -> np.ndarray:
    """Whether rows with equal values share their target, although the next number up often does not.

    A measurement that truly predicts the target does so for neighbouring values too.
    """
    shuffled = np.random.RandomState(0).permutation(len(data.y))  # tables often come sorted by class
    values = data.values[np.ix_(shuffled, columns)].T
    order = np.argsort(values)
    ordered, rows, targets = np.take_along_axis(values, order, axis=1), shuffled[order], Disagreement(data)
    equal, rising = ordered[:, 1:] == ordered[:, :-1], ordered[:, 1:] > ordered[:, :-1]
    differ, by_chance = targets.between(rows[:, 1:], rows[:, :-1]), targets.by_chance[rows[:, 1:]]
    expected = (by_chance * equal).sum(axis=1)
    has_evidence = expected >= _FEWEST_EXPECTED_DISAGREEMENTS
    fixed = has_evidence & ((differ * equal).sum(axis=1) <= _MOST_WITHIN_A_VALUE * expected)
    erratic = (differ * rising).sum(axis=1) >= _LEAST_BETWEEN_NEIGHBOURS * (by_chance * rising).sum(axis=1)
    return fixed & (erratic | (data.levels[columns] > 0))
