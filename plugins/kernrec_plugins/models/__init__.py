"""A fitted model as plain data, and its file."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.models.intervals import Intervals, with_prediction
    from kernrec_plugins.models.model import LearnedMember, LinearMember, Member, Model, SVMMember, log_odds
    from kernrec_plugins.models.model_file import WEIGHTLESS_CLASSES, all_classes, load_model, save_model
else:
    __getattr__ = import_on_use(__name__)
