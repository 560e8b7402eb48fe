"""How well a classifier does on rows that had no part in making it.

Only `estimators.py` imports scikit-learn, and only `report.py` and `figures.py` draw.
"""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.assessment.importance import Tested, column_importance
    from kernrec_plugins.assessment.predictions import Answers
    from kernrec_plugins.assessment.report import add_assessment, add_importance
    from kernrec_plugins.assessment.resampling import Design, muted, run_splits, usual_folds
    from kernrec_plugins.assessment.result import Assessment
    from kernrec_plugins.assessment.view import terminal_view
else:
    __getattr__ = import_on_use(__name__)
