"""From an SVM's decision values to probabilities, or to a mean."""

from kernrec_plugins.svm.calibration.coupling import Calibration, MeanCorrection, brier_scores, prior_shifted
