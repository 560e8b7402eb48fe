"""The public names of the measures of recommendations and multi-label predictions."""

from kernrec_plugins.measures import *  # noqa: F403
from kernrec_plugins.measures import __all__ as __all__
