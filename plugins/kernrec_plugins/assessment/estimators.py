"""`assess`: test any scikit-learn classifier on rows that had no part in fitting or tuning it."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.data.labels import encode_labels
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_whole
from kernrec_core.threads import job_count
from kernrec_plugins import grouping
from kernrec_plugins.assessment.predictions import Answers
from kernrec_plugins.assessment.resampling import Design, muted, run_splits, usual_folds
from kernrec_plugins.assessment.result import Assessment
from kernrec_plugins.grouping import Split
from kernrec_plugins.preprocessing import checked_sample_weight, training_data
from kernrec_plugins.svm import TableClassifier


def assess(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    cv: Any = None,
    n_jobs: int | None = 1,
    random_state: Any = 0,
) -> Assessment:
    """Measure how well a classifier does on rows that had no part in fitting or tuning it.

    Copies of the estimator are fitted without the rows that they are tested on, so any search inside it is
    repeated: that is nested cross-validation. Copied rows, as after oversampling, stay in one fold.
    A warning is logged if a class is never found, or the model is no better than the baseline.

    Parameters
    ----------
    estimator : classifier
        Such as `AutoSVC()`, a pipeline or a `GridSearchCV`. It is left as it is.
    X : array, sparse matrix or DataFrame
        Whatever the estimator takes.
    y : array of shape (rows,)
    groups : array of shape (rows,), optional
        Each row's subject. A subject's rows stay in one fold. An estimator that takes groups gets them.
    sample_weight : array of shape (rows,), optional
        Passed to `fit`, and used in every figure but the confusion matrix, which counts rows.
    cv : int, splitter or list of splits, optional
        Default: 3 to 10 folds, the most for the smallest tables. Beyond 3,000 rows, a fifth of them (at
        most 10,000) are held out once. A row that is tested several times, as by `RepeatedKFold`, counts
        once, with the mean of its results.
    n_jobs : int or None, default=1
        Threads for the folds; None or -1 for all cores.
    random_state : int, RandomState or None, default=0
        Draws the folds.

    Returns
    -------
    Assessment
        With `auc`, `auc_interval`, `accuracy`, `baseline_accuracy`, `balanced_accuracy`, `log_loss`,
        `recall`, `confusion`, and the `verdict` in words.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> result = assess(GaussianNB(), *load_iris(return_X_y=True))
    >>> result.accuracy > 0.9, round(result.baseline_accuracy, 2)
    (True, 0.33)
    """
    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise InputError(f"assess needs a scikit-learn classifier, such as AutoSVC(), not {estimator!r}.")
    warn_of_other_order(X, y=y, groups=groups, sample_weight=sample_weight)
    classes, codes = encode_labels(y)
    (X,), labels = indexable(X), classes[codes]
    if (rows := X.shape[0] if hasattr(X, "shape") else len(X)) != len(codes):
        raise InputError(f"X has {rows:,} rows and y has {len(codes):,}. Give one class for each row.")
    groups, weights = (
        grouping.encode_groups(groups, rows),
        checked_sample_weight(sample_weight, codes, classes),
    )
    estimator, is_routed = _taking_weights(estimator, weights)
    with config_context(enable_metadata_routing=is_routed):
        params = _fit_params(estimator, groups, weights)
    design = _design(estimator, X, codes, groups, weights)
    for warning in design.warnings:
        logging.getLogger("kernrec").warning("%s", warning)

    # scikit-learn keeps its configuration for each thread, so the other threads need this one's.
    config = get_config() | {"enable_metadata_routing": is_routed}
    copy = _copier(estimator, X, labels, weights, groups)

    def answer(split: Split) -> Answers:
        train, test = (_safe_indexing(X, part) for part in split)
        if get_tags(estimator).input_tags.pairwise:
            train, test = (_safe_indexing(part, split.train, axis=1) for part in (train, test))
        given = {name: values[split.train] for name, values in params.items()}
        with config_context(**config):
            if groups is not None and np.ptp(groups[split.train]) == 0:
                given.pop(_route(estimator, "groups") or "", None)  # one of two sites can only split its rows
            return _answers(copy().fit(train, labels[split.train], **given), test, split.test)

    splits = _splits(design, cv, random_state, X, groups)
    if weights is not None:  # a row of no weight is as good as absent
        splits = [Split(train, test[weights[test] > 0]) for train, test in splits if weights[test].any()]
    result = design.assessment(labels, run_splits(answer, splits, job_count(n_jobs)))
    result.warn()
    return result


def _copier(estimator: Any, *table: Any) -> Callable[[], Any]:
    """`AutoSVC` plans by a table's size, and its copies must follow the plan of the whole table."""
    if not (copier := getattr(estimator, "_copier_for_parts_of", None)):
        return partial(clone, estimator)
    with muted():  # `_design` has said what there is to say about the table
        return copier(*table)


def _design(estimator: Any, X: Any, y: np.ndarray, groups: Any, weights: Any) -> Design:
    is_ours = isinstance(estimator, TableClassifier)
    try:
        with nullcontext() if is_ours else muted():  # advice on our encoding is no use to other estimators
            columns, _, data = training_data(X, y)
    except (InputError, TypeError):
        if is_ours:
            raise
        return Design(y, groups, weights, notes=["X is not a plain table, so it was not checked for copies."])
    return Design.screened(replace(data, groups=groups, weights=weights), columns.names)


def _splits(design: Design, cv: Any, random_state: Any, X: Any, groups: Any) -> list[Split]:
    if cv is None or isinstance(cv, Integral):
        seed = (
            random_state if isinstance(random_state, int) else check_random_state(random_state).randint(2**31)
        )
        folds = usual_folds(design, np.prod(getattr(X, "shape", ())[1:], dtype=int)) if cv is None else cv
        if folds is None:
            return design.held_out(seed)
        require_whole("cv", folds, 2)
        return design.cross_validation(int(folds), seed)
    rows = np.arange(len(design.y))
    splits = [Split(rows[train], rows[test]) for train, test in check_cv(cv).split(X, design.y, groups)]
    if not (splits := [split for split in splits if len(split.test)]):
        raise InputError("cv tests no row. Use a splitter such as StratifiedKFold.")
    units = rows if design.groups is None else design.groups
    if any(np.isin(units[split.test], units[split.train]).any() for split in splits):
        raise InputError(
            "cv puts a group's rows, or copies of one row, on both sides of a split, which would flatter the "
            "model. Give a number of folds, or groups and a splitter such as StratifiedGroupKFold."
        )
    return splits


def _taking_weights(estimator: Any, weights: np.ndarray | None) -> tuple[Any, bool]:
    """The estimator, and whether to fit it with metadata routing.

    Some, such as `TunedThresholdClassifierCV`, pass weights on only to the parts that have requested them.
    """
    is_routed = get_config()["enable_metadata_routing"]
    if weights is None or is_routed or _route(estimator, "sample_weight"):
        return estimator, is_routed
    with config_context(enable_metadata_routing=True):
        for part in _parts(requesting := clone(estimator)):
            if has_fit_parameter(part, "sample_weight"):
                part.set_fit_request(sample_weight=is_classifier(part))  # as in a pipeline without routing
            elif is_classifier(part) and not any(map(is_classifier, _parts(part)[1:])):
                return estimator, False  # it would ignore them in silence
            if hasattr(part, "set_score_request"):
                part.set_score_request(sample_weight=True)
            scorer: Any = get_scorer(getattr(part, "scoring", None)) if hasattr(part, "refit") else None
            if hasattr(scorer, "set_score_request"):
                part.scoring = scorer.set_score_request(sample_weight=True)
    return requesting, True


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *(part for part in estimator.get_params().values() if isinstance(part, BaseEstimator))]


def _fit_params(estimator: Any, groups: np.ndarray | None, weights: np.ndarray | None) -> dict[str, Any]:
    params = {}
    if groups is not None and (name := _route(estimator, "groups")):
        params[name] = groups
    if weights is not None:
        if not (name := _route(estimator, "sample_weight")):
            raise InputError(
                f"{type(estimator).__name__}, or a classifier in it, takes no sample_weight. Leave the "
                "weights out, or choose one that takes them."
            )
        params[name] = weights
    return params


def _route(estimator: Any, name: str) -> str | None:
    """The keyword under which `fit` takes this metadata, if it does."""
    is_routed = get_config()["enable_metadata_routing"]
    if (
        name == "sample_weight"
        and not is_routed
        and isinstance(estimator, StackingClassifier | VotingClassifier)
    ):
        members = [member for _, member in estimator.estimators if member != "drop"]
        return name if all(_route(member, name) == name for member in members) else None
    if has_fit_parameter(estimator, name):
        return name
    if is_routed:
        return name if get_routing_for_object(estimator).consumes("fit", [name]) else None
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return (inner := _route(last, name)) and f"{step}__{inner}"
    if hasattr(estimator, "return_train_score"):  # a search, such as GridSearchCV
        return name if name == "groups" else _route(estimator.estimator, name)
    return None


def _answers(model: Any, X: Any, rows: np.ndarray) -> Answers:
    classes, predicted = model.classes_, np.ravel(model.predict(X))
    if hasattr(model, "predict_proba"):
        return Answers(rows, classes, np.asarray(model.predict_proba(X)), predicted)
    if not hasattr(model, "decision_function"):
        return Answers(rows, classes, predicted[:, None] == classes, predicted, are_probabilities=False)
    scores = model.decision_function(X)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    by_pairs = len(classes) > 2 and "ovo" in [v for v in model.get_params().values() if isinstance(v, str)]
    if by_pairs or scores.shape[1] != len(classes):
        raise InputError("The AUC needs a decision value for each class. Set decision_function_shape='ovr'.")
    return Answers(rows, classes, scores, predicted, are_probabilities=False)
