"""Rows that are not independent: a subject's repeated measurements, and copies of one row."""

from kernrec_plugins.grouping.codes import encode_groups, with_groups
from kernrec_plugins.grouping.copies import Copies, find_copies
from kernrec_plugins.grouping.dependence import find_dependence
from kernrec_plugins.grouping.folds import count_folds, grouped_folds, held_out_split

__all__ = [
    "Copies",
    "count_folds",
    "encode_groups",
    "find_copies",
    "find_dependence",
    "grouped_folds",
    "held_out_split",
    "with_groups",
]
