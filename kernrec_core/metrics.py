"""The public names of the measures of recommendations and multi-label predictions."""

from kernrec_plugins.measures.label_sets import *  # noqa: F403
from kernrec_plugins.measures.label_sets import __all__ as __all__
