"""The splits on which every candidate is tried, and how its held-out predictions are scored."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.validation.objective import BUILT_IN, Objective, Scorer
    from kernrec_plugins.validation.shared import LEAST_PER_CLASS, Validation
    from kernrec_plugins.validation.splits import Splits, splits_of_cv, warn_of_split_groups
    from kernrec_plugins.validation.target import Classes, Numbers, Target, counts_of
    from kernrec_plugins.validation.trial import HeldOut, Trial, best_of, best_of_each_path, on_common_rows
else:
    __getattr__ = import_on_use(__name__)
