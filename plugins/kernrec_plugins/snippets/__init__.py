"""Code to paste: one SVM and its preprocessing, for scikit-learn, LIBSVM or R."""

from typing import TYPE_CHECKING, Literal

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.snippets.languages import code_for, has_code, require_code
    from kernrec_plugins.snippets.spelt_out import SpeltOut
else:
    __getattr__ = import_on_use(__name__)


Language = Literal["sklearn", "libsvm", "r"]
