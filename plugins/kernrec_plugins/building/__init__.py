"""Measure data sets, and fill a knowledge base with the results."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.building.manifest import MANIFEST, read_manifests
    from kernrec_plugins.building.measurables import Experiment
    from kernrec_plugins.building.settings import ExperimentSettings
    from kernrec_plugins.building.step import KnowledgeStep
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_steps() -> Components:
    return {"knowledge": f"{__name__}.step:KnowledgeStep"}
