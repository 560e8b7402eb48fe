"""Cross-validate kernels on a table, and find the applicable ones."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.evaluation.applicable import applicable_kernels, arr, arr_against, skill
    from kernrec_plugins.evaluation.command import Beta, Code
    from kernrec_plugins.evaluation.measurement import measure
    from kernrec_plugins.evaluation.protocol import Protocol
    from kernrec_plugins.evaluation.settings import EPSILON, USUAL_ROWS, CrossValidation, SampleSize
    from kernrec_plugins.evaluation.shared_folds import SharedFolds
    from kernrec_plugins.evaluation.task import is_regression
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_steps() -> Components:
    return {"evaluate": f"{__name__}.step:Evaluate"}


@hookimpl
def kernrec_commands() -> Components:
    return {"evaluate": f"{__name__}.command:evaluate"}
