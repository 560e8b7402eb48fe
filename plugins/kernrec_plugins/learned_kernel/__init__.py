"""A kernel that is learned from the rows, in time that grows in proportion to them; and a linear model."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.learned_kernel.additive import AdditiveFit
    from kernrec_plugins.learned_kernel.bins import Bins, BinTables
    from kernrec_plugins.learned_kernel.fit import Effort, LearnedFit, Tuning, additive_predictions
    from kernrec_plugins.learned_kernel.linear import LinearSolver, best_C
    from kernrec_plugins.learned_kernel.loss import LogisticLoss, Loss, SquaredLoss
    from kernrec_plugins.learned_kernel.model import (
        Coordinates,
        KernelTerm,
        LearnedModel,
        LinearTerm,
        kernel_share,
    )
    from kernrec_plugins.learned_kernel.rows import BinnedTable, SplitTable
    from kernrec_plugins.learned_kernel.stacking import Stacking
else:
    __getattr__ = import_on_use(__name__)
