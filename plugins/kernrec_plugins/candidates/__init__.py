"""The kinds of model that a search tries: exact SVMs, the learned kernel and a linear model."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.candidates.exact_svms import BASELINE, ExactSVMs
    from kernrec_plugins.candidates.kind import CandidateKind
    from kernrec_plugins.candidates.learned import LearnedKernel
    from kernrec_plugins.candidates.limits import Limits
    from kernrec_plugins.candidates.linear import LinearModel
    from kernrec_plugins.candidates.prior import prior_of
    from kernrec_plugins.candidates.shortlist import USUAL_CS
    from kernrec_plugins.candidates.space import Space
    from kernrec_plugins.candidates.svm_losses import EpsilonSVMs, HingeSVMs
else:
    __getattr__ = import_on_use(__name__)
