"""From what a user passes to `fit`, to the scaled rows that a kernel sees."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.preprocessing.date_parts import DATE_PARTS, date_part_columns
    from kernrec_plugins.preprocessing.derived import DerivedColumns, origins_of, set_text_aside, with_derived
    from kernrec_plugins.preprocessing.metric_learning import class_residuals, learn_metric
    from kernrec_plugins.preprocessing.new_labels import known_labels
    from kernrec_plugins.preprocessing.ranges import FACTS, ranges_of, warn_of_strange_values, without_ranges
    from kernrec_plugins.preprocessing.records import values_of_records
    from kernrec_plugins.preprocessing.regression_target import (
        numeric_target,
        strata_of,
        target_deviation,
        without_wild_values,
    )
    from kernrec_plugins.preprocessing.scaling import LEARNED_FROM_CLASSES, MOST_KNOTS, Scaling, encoder_for
    from kernrec_plugins.preprocessing.text import TextScores
    from kernrec_plugins.preprocessing.training import dense_data, training_data, with_model_encoder
    from kernrec_plugins.preprocessing.weights import checked_sample_weight, weighted_rows, weights_of_classes
else:
    __getattr__ = import_on_use(__name__)


#: See `scaling.py`.
SCALINGS = ("standard", "rank", "range", "relevance", "whitened", "learned_weights", "learned_map", "none")
