"""How well a classifier does on rows that had no part in making it.

Only `estimators.py` imports scikit-learn, and only `report.py` and `figures.py` draw.
"""

from kernrec_plugins.assessment.result import Assessment

__all__ = ["Assessment"]
