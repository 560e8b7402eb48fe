"""How well a model does on rows that had no part in making it.

`result.py` has what every assessment shares, `classes.py` and `numbers.py` what differs, and `by_task.py`
chooses between them. Only `estimators.py` imports scikit-learn, and only `report.py` and `figures.py` draw.
"""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.assessment.by_task import assessment_of, stored_assessment
    from kernrec_plugins.assessment.importance import Importance, Tested, column_importance
    from kernrec_plugins.assessment.numbers import LEVEL
    from kernrec_plugins.assessment.predictions import Answers, Predictions, positive_class
    from kernrec_plugins.assessment.report import add_assessment, add_importance
    from kernrec_plugins.assessment.resampling import Design, Test, Tester, Tests, run_splits, usual_folds
    from kernrec_plugins.assessment.result import Assessment, amount
else:
    __getattr__ = import_on_use(__name__)
