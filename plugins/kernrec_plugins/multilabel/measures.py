"""The measures that a comparison shows."""

#: Each key of `multilabel_measures`, and its heading.
HEADINGS = {
    "hamming_loss": "Hamming loss",
    "accuracy": "accuracy",
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "subset_accuracy": "subset accuracy",
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "ranking_loss": "ranking loss",
    "one_error": "one-error",
    "coverage": "coverage",
    "average_precision": "average precision",
}
OF_RANKINGS = ("ranking_loss", "one_error", "coverage", "average_precision")
OF_SETS = tuple(name for name in HEADINGS if name not in OF_RANKINGS)
LOSSES = ("hamming_loss", "ranking_loss", "one_error", "coverage")
BASELINE = "baseline"
ABOUT_BASELINE = "The baseline ranks labels by their training frequency, and predicts those of most rows."


def sign(measure: str) -> int:
    """Times this, a lower value is always better."""
    return 1 if measure in LOSSES else -1
