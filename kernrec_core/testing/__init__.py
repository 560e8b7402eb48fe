"""Contract checks for the four stable kinds of component, for a plugin's own tests.

Each takes an unfitted instance, tries it on ordinary and degenerate data, and raises an `AssertionError`
that lists every rule it breaks. `kernrec plugins --check` runs them on all that is installed.

Examples
--------
>>> from kernrec_core import component
>>> check_kernel(component("kernels", "rbf", width=0.5))
"""

from kernrec_core.testing.estimators import check_learner, check_selector
from kernrec_core.testing.kernels import check_kernel
from kernrec_core.testing.meta_features import check_meta_features

__all__ = ["check_kernel", "check_learner", "check_meta_features", "check_selector"]
