"""The hooks through which plugins hand over components.

Every hook returns a mapping from a component's name to its class. A `"module:Class"` string may
stand for the class, which is then imported only when somebody uses it.
"""

from collections.abc import Mapping

import pluggy

HOOK_VERSION = 1

Components = Mapping[str, type | str]

hookspec = pluggy.HookspecMarker("kernrec")
hookimpl = pluggy.HookimplMarker("kernrec")


@hookspec
def kernrec_kernels() -> Components:  # type: ignore[empty-body]
    """Subclasses of `kernrec_core.Kernel`."""


@hookspec
def kernrec_meta_features() -> Components:  # type: ignore[empty-body]
    """Subclasses of `kernrec_core.MetaFeatureFamily`."""


@hookspec
def kernrec_learners() -> Components:  # type: ignore[empty-body]
    """Scikit-learn estimators that fit and predict 0/1 label matrices, and score by `decision_function`."""


@hookspec
def kernrec_selectors() -> Components:  # type: ignore[empty-body]
    """Scikit-learn feature selectors that are fitted on a 0/1 label matrix."""


@hookspec
def kernrec_classifiers() -> Components:  # type: ignore[empty-body]
    """Provisional. Scikit-learn classifiers that serve as the base of a multi-label transformation."""


@hookspec
def kernrec_readers() -> Components:  # type: ignore[empty-body]
    """Provisional. Readers of file formats."""


@hookspec
def kernrec_steps() -> Components:  # type: ignore[empty-body]
    """Provisional. The steps that a recipe can take."""


@hookspec
def kernrec_executors() -> Components:  # type: ignore[empty-body]
    """Provisional. Ways to run many independent tasks."""


@hookspec
def kernrec_comparators() -> Components:  # type: ignore[empty-body]
    """Provisional. Other ways to choose a kernel, which a study compares the recommender with."""


@hookspec
def kernrec_commands() -> Components:  # type: ignore[empty-body]
    """Provisional. Commands of `kernrec`, each as "module:function", with a signature that typer reads."""


@hookspec
def kernrec_sources() -> Components:  # type: ignore[empty-body]
    """Provisional. Under the name "table", the class that checks and reads a recipe's `data`."""
