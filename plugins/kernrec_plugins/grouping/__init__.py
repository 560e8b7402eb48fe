"""What would flatter a score: a subject's repeated measurements, copies of one row, and leaking columns."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.grouping.codes import encode_groups, with_groups
    from kernrec_plugins.grouping.copies import find_copies, joined
    from kernrec_plugins.grouping.dependence import Dependence, find_dependence
    from kernrec_plugins.grouping.folds import (
        Split,
        count_folds,
        grouped_folds,
        held_out_split,
        random_splits,
    )
    from kernrec_plugins.grouping.forward import (
        ROW_ORDER,
        SHARE_IN_PERIODS,
        encode_times,
        find_order,
        forward_splits,
    )
    from kernrec_plugins.grouping.leaks import find_leaks
    from kernrec_plugins.grouping.near_copies import near_copies_warning
    from kernrec_plugins.grouping.stratified import held_out_rows, stratified_folds, usable_folds
    from kernrec_plugins.grouping.subjects import may_name_subjects, words_of
else:
    __getattr__ = import_on_use(__name__)
