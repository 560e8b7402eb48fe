"""Choose the assessment that suits the target."""

from collections.abc import Mapping
from typing import Any

from kernrec_plugins.assessment.classes import ClassAssessment
from kernrec_plugins.assessment.numbers import NumberAssessment
from kernrec_plugins.assessment.predictions import Predictions
from kernrec_plugins.assessment.result import LABELLED_ROWS, Assessment


def assessment_of(held: Predictions, method: str = LABELLED_ROWS, **given: Any) -> Assessment:
    """Work the figures out from the rows. `given` sets the fields that the rows cannot."""
    return (ClassAssessment if held.classes else NumberAssessment).measure(held, method, **given)


def stored_assessment(stored: Mapping[str, Any]) -> Assessment:
    """The assessment whose `json` this is. Its labels are text."""
    return (NumberAssessment if "rmse" in stored else ClassAssessment).from_json(stored)
