"""The one fitting procedure behind `AutoSVC` and `AutoSVR`: plan, candidates, shared validation, blend."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.auto.fitting import fit_model
    from kernrec_plugins.auto.methods import METHODS
    from kernrec_plugins.auto.plan import Plan
    from kernrec_plugins.auto.results import FitResult
    from kernrec_plugins.auto.settings import FitSettings
else:
    __getattr__ = import_on_use(__name__)
