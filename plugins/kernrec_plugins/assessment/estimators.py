"""`assess`: test any scikit-learn model on rows that had no part in fitting or tuning it."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.data.labels import encode_labels, label_array
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_whole
from kernrec_core.terminal import log_warnings
from kernrec_core.threads import job_count
from kernrec_plugins.assessment.importance import Tested, column_importance
from kernrec_plugins.assessment.numbers import LEVEL
from kernrec_plugins.assessment.predictions import Answers, positive_class
from kernrec_plugins.assessment.resampling import Design, Test, Tests, run_splits, usual_folds
from kernrec_plugins.assessment.result import Assessment
from kernrec_plugins.classifiers import draw_seed
from kernrec_plugins.grouping import Split, encode_groups, encode_times, with_groups
from kernrec_plugins.preprocessing import (
    checked_sample_weight,
    numeric_target,
    set_text_aside,
    strata_of,
    training_data,
)
from kernrec_plugins.reports import muted
from kernrec_plugins.svm import TableEstimator


def assess(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    cv: Any = None,
    repeats: int | None = None,
    positive: Any = None,
    importance: bool = False,
    n_jobs: int | None = 1,
    random_state: Any = 0,
) -> Assessment:
    """Measure how well a classifier or a regressor does on rows that had no part in fitting or tuning it.

    Copies of the estimator are fitted without the rows that they are tested on, so any search inside it is
    repeated: that is nested cross-validation. Copied rows, as after oversampling, stay in one fold.
    A warning is logged if a class is never found, if the model is no better than the baseline, or if a
    column seems to give the answer away.

    Parameters
    ----------
    estimator : classifier or regressor
        Such as `AutoSVC()`, `AutoSVR()`, a pipeline or a `GridSearchCV`. It is left as it is.
    X : array, sparse matrix or DataFrame
        Whatever the estimator takes.
    y : array of shape (rows,)
    groups : array of shape (rows,), optional
        Each row's subject. A subject's rows stay in one fold. An estimator that takes groups gets them.
    time : array of shape (rows,) or str, optional
        Each row's date or number, or the column of X that holds it. Copies are then fitted on earlier rows
        and tested on later ones. An estimator that takes a time gets it.
    sample_weight : array of shape (rows,), optional
        Passed to `fit`, and used in every figure but the confusion matrix, which counts rows.
    cv : int, splitter or list of splits, optional
        Default: 3 to 10 folds, the most for the smallest tables. Beyond 3,000 rows, a fifth of them (at
        most 10,000) are held out once. A row that is tested several times, as by `RepeatedKFold`, counts
        once, with the mean of its results.
    repeats : int, optional
        How often to draw the folds. Default: once, but up to five times for a table of at most 300 rows whose
        result is uncertain, unless `cv` is given.
    positive : class, optional
        The class whose precision and recall the verdict gives.
    importance : bool, default=False
        Also measure how far the score falls when each column of the tested rows is shuffled.
    n_jobs : int or None, default=1
        Threads for the folds; None or -1 for all cores.
    random_state : int, RandomState or None, default=0
        Draws the folds.

    Returns
    -------
    Assessment
        With the `verdict` in words, `suspect_columns` and `importance`. For classes it has `auc`,
        `auc_interval`, `accuracy`, `baseline_accuracy`, `balanced_accuracy`, `log_loss`, `recall`,
        `precision` and `confusion`. For a number it has `rmse`, `mae`, `r2`, `r2_interval`, `baseline_rmse`
        and, for `AutoSVR`, the `coverage` of its 90% intervals.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> result = assess(GaussianNB(), *load_iris(return_X_y=True))
    >>> result.accuracy > 0.9, round(result.baseline_accuracy, 2)
    (True, 0.33)
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "__sklearn_tags__") and _predicts(estimator)):
        raise InputError(
            f"assess needs a scikit-learn classifier or regressor, such as AutoSVC(), not {estimator!r}."
        )
    warn_of_other_order(X, y=y, groups=groups, time=time, sample_weight=sample_weight)
    if is_classifier(estimator):
        classes, codes = encode_labels(y)
        labels = classes[codes]
    else:
        labels = numeric_target(y)
        classes, codes = np.arange(0), strata_of(labels)
    (X,), positive = indexable(X), positive_class(positive, classes.tolist())
    if (rows := X.shape[0] if hasattr(X, "shape") else len(X)) != len(codes):
        raise InputError(f"X has {rows:,} rows and y has {len(codes):,}. Give one target for each row.")
    if repeats is not None:
        require_whole("repeats", repeats, 1)
    times = encode_times(time, X, rows)
    if times is not None and ((repeats or 1) > 1 or not isinstance(cv, Integral | None)):
        raise InputError("time decides the splits. Leave out repeats, and give cv only as a number of steps.")
    X, names = _shufflable(estimator, X) if importance else (X, [])
    given = label_array(groups).ravel()
    groups, weights = encode_groups(groups, rows), checked_sample_weight(sample_weight, codes, classes)
    # Our fits ignore a column that holds the groups, and know a numeric one by its values.
    given_groups = given if given.dtype.kind in "iuf" else groups
    estimator, is_routed = _taking_weights(estimator, weights)
    with config_context(enable_metadata_routing=is_routed):
        params = _fit_params(estimator, given_groups, times, weights)
    design = _screened(Design(labels, codes, groups, weights, times), estimator, X, given_groups)
    log_warnings([*design.dependence.warnings, *design.warnings])

    # scikit-learn keeps its configuration for each thread, so the other threads need this one's.
    config = get_config() | {"enable_metadata_routing": is_routed}
    copy = partial(clone, estimator)
    # `AutoSVC` plans by a table's size, and its copies must follow the plan of the whole table.
    if copier := getattr(estimator, "_copier_for_parts_of", None):
        with muted():  # the screening has said what there is to say about the table
            copy = copier(X, labels, weights, given_groups)

    def answer(split: Split) -> Test:
        train, test = (_safe_indexing(X, part) for part in split)
        if get_tags(estimator).input_tags.pairwise:
            train, test = (_safe_indexing(part, split.train, axis=1) for part in (train, test))
        metadata = {name: values[split.train] for name, values in params.items()}
        with config_context(**config):
            if groups is not None and np.ptp(groups[split.train]) == 0:
                # A fit on one of two sites has no groups to keep apart.
                metadata.pop(_route(estimator, "groups") or "", None)
            model = copy().fit(train, labels[split.train], **metadata)
            answers = _answers(model, test, split.test)
        # The folds' models are kept only if they are needed, as they may be large.
        return answers, Tested(test, answers.classes, partial(_scores, model if importance else None))

    def test(splits: list[Split]) -> Tests:
        if weights is not None:  # a row of no weight is as good as absent
            splits = [Split(train, test[weights[test] > 0]) for train, test in splits if weights[test].any()]
        return run_splits(answer, splits, job_count(n_jobs))

    seed = draw_seed(random_state)
    if cv is None:
        folds = usual_folds(design, np.prod(getattr(X, "shape", ())[1:], dtype=int))
        tests, notes = design.repeated(test, folds, seed, repeats)
    elif isinstance(cv, Integral):
        require_whole("cv", cv, 2)
        tests, notes = design.repeated(test, int(cv), seed, repeats or 1)
    elif repeats is None:
        tests, notes = test(_given_splits(design, cv, X, groups)), []
    else:
        raise InputError("repeats needs cv to be a number of folds. Leave it out, or use RepeatedKFold.")
    result = design.assessment(tests, notes, positive)
    if isinstance(cv, Integral | None):
        result = design.checked_by_time(result, test, seed)
    if importance and result.predictions:
        with muted(), config_context(**config):
            found = column_importance(result.predictions, [tested for _, tested in tests], names, seed)
        result = replace(result, importance=found.json() if found else None)
    result.warn()
    return result


def _predicts(estimator: Any) -> bool:
    return is_classifier(estimator) or is_regressor(estimator)


def _shufflable(estimator: Any, X: Any) -> tuple[Any, list[str]]:
    """X in a form whose columns can be shuffled, and their names."""
    X = np.asarray(X) if isinstance(X, list) else X
    is_known = isinstance(X, np.ndarray) or hasattr(X, "iloc") or hasattr(X, "tocsr")
    if not is_known or X.ndim != 2 or get_tags(estimator).input_tags.pairwise:
        raise InputError(
            "importance shuffles the columns of X, which must be features in a pandas frame, an array or a "
            "sparse matrix. Convert X, or leave importance out."
        )
    return X, [str(name) for name in getattr(X, "columns", (f"x{j}" for j in range(X.shape[1])))]


def _screened(design: Design, estimator: Any, X: Any, groups: Any) -> Design:
    is_ours = isinstance(estimator, TableEstimator)
    try:
        with nullcontext() if is_ours else muted():  # advice on our encoding is no use to other estimators
            table = set_text_aside(X, getattr(estimator, "text", None))[0] if is_ours else X
            columns, _, data = training_data(table, design.y, is_regressor(estimator))
    except (InputError, TypeError):
        if is_ours:
            raise
        design = replace(design, notes=["X is not a plain table, so it was not checked for copies or leaks."])
    else:
        takes_groups = is_ours and has_fit_parameter(estimator, "groups")
        design = design.screened(with_groups(data, columns.names, groups) if takes_groups else data, columns)
    parts = _parts(estimator)
    if any(isinstance(part, FrozenEstimator) or str(getattr(part, "cv", "")) == "prefit" for part in parts):
        frozen = (
            "Part of the estimator is frozen or already fitted, and was not refitted for each fold. If it "
            "has seen these rows, the figures are far too good. Assess the unfitted estimator, or other rows."
        )
        design = replace(design, warnings=[*design.warnings, frozen], caveats=[*design.caveats, frozen])
    return design


def _given_splits(design: Design, cv: Any, X: Any, groups: Any) -> list[Split]:
    rows = np.arange(len(design.y))
    splits = [Split(rows[train], rows[test]) for train, test in check_cv(cv).split(X, design.strata, groups)]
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
                part.set_fit_request(sample_weight=_predicts(part))  # as in a pipeline without routing
            elif _predicts(part) and not any(map(_predicts, _parts(part)[1:])):
                return estimator, False  # it would ignore them in silence
            if hasattr(part, "set_score_request"):
                part.set_score_request(sample_weight=True)
            scorer: Any = get_scorer(getattr(part, "scoring", None)) if hasattr(part, "refit") else None
            if hasattr(scorer, "set_score_request"):
                part.scoring = scorer.set_score_request(sample_weight=True)
    return requesting, True


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *(part for part in estimator.get_params().values() if isinstance(part, BaseEstimator))]


def _fit_params(estimator: Any, groups: Any, times: Any, weights: np.ndarray | None) -> dict[str, Any]:
    params = {}
    for key, values in ("groups", groups), ("time", times):
        if values is not None and (name := _route(estimator, key)):
            params[name] = values
    if weights is not None:
        if not (name := _route(estimator, "sample_weight")):
            raise InputError(
                f"{type(estimator).__name__}, or a model in it, takes no sample_weight. Leave the "
                "weights out, or choose one that takes them."
            )
        params[name] = weights
    return params


def _route(estimator: Any, name: str) -> str | None:
    """The keyword under which `fit` takes this metadata, if it does."""
    is_routed = get_config()["enable_metadata_routing"]
    ensembles = StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
    if name == "sample_weight" and not is_routed and isinstance(estimator, ensembles):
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


def _scores(model: Any, X: Any) -> np.ndarray:
    """A column for each class, or one for a number."""
    if is_regressor(model):
        return np.reshape(model.predict(X), (-1, 1))
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return np.ravel(model.predict(X))[:, None] == model.classes_
    scores, classes = model.decision_function(X), len(model.classes_)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    by_pairs = classes > 2 and "ovo" in [v for v in model.get_params().values() if isinstance(v, str)]
    if by_pairs or scores.shape[1] != classes:
        raise InputError("The AUC needs a decision value for each class. Set decision_function_shape='ovr'.")
    return scores


def _answers(model: Any, X: Any, rows: np.ndarray) -> Answers:
    scores = _scores(model, X)
    if not is_regressor(model):
        predicted = np.ravel(model.predict(X))
        return Answers(rows, model.classes_, scores, predicted, hasattr(model, "predict_proba"))
    if isinstance(model, TableEstimator) and getattr(getattr(model, "_model", None), "intervals", None):
        scores = np.column_stack([scores, model.predict_interval(X, LEVEL)])
    return Answers(rows, (), scores)
