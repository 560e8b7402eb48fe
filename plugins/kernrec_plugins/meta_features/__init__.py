"""Built-in meta-feature families: numbers that describe a data set."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.meta_features.rehearsal import FOLDS_KEPT
    from kernrec_plugins.meta_features.sampling import SampledFamily, mean_of
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_meta_features() -> Components:
    return {
        "statistical": f"{__name__}.statistical:Statistical",
        "complexity": f"{__name__}.complexity:Complexity",
        "landmarking": f"{__name__}.landmarking:Landmarking",
        "model_based": f"{__name__}.model_based:ModelBased",
        "structural": f"{__name__}.structural:Structural",
        "kernel_landmarking": f"{__name__}.kernel_landmarking:KernelLandmarking",
        "rehearsal": f"{__name__}.rehearsal:Rehearsal",
        "sketch": f"{__name__}.sketch:Sketch",
    }
