"""Algorithm 1: each candidate's scores in every fold of a repeated cross-validation."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.evaluation.protocol import Measurement, Protocol
from kernrec_plugins.evaluation.shared_folds import SharedFolds
from kernrec_plugins.preprocessing import Scaling, target_deviation
from kernrec_plugins.svm import (
    METRICS,
    BinarySVMs,
    Calibration,
    Candidate,
    KernelFailure,
    brier_scores,
    fit_svm,
    fit_svr,
    list_held_out,
    ovr_scores,
    split_metrics,
    work_cost,
)

# Arrays of (Cs, splits), by name.
Scores = dict[str, np.ndarray]


def measure(
    data: Dataset,
    candidates: Sequence[Candidate],
    protocol: Protocol,
    n_jobs: int = 1,
    times: np.ndarray | None = None,
) -> Iterator[Measurement]:
    """Each candidate's measurement, as it finishes. Those that differ only in C share a warm start.

    In a regression, C, epsilon and the errors are in deviations of the target.
    """
    if data.numbers is not None:
        if protocol.solver != "smo" or protocol.calibrated:
            raise InputError("A regression takes neither `solver: libsvm` nor `calibrated`. Leave them out.")
        data = replace(data, numbers=data.numbers / target_deviation(data.numbers))
    validation = SharedFolds.of(data, protocol, n_jobs, times)
    for path in paths_along_C(candidates):
        try:
            with one_blas_thread():
                measurements = _measure_path(validation, path)
        except KernelFailure as failure:
            measurements = [Measurement(candidate, failure=str(failure)) for candidate in path]
        yield from measurements


def paths_along_C(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The candidates in groups that differ only in C, which ascends."""
    paths: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        paths.setdefault(repr(candidate.key() | {"C": None}), []).append(candidate)
    return [sorted(path, key=lambda candidate: candidate.C) for path in paths.values()]


def _measure_path(validation: SharedFolds, path: list[Candidate]) -> list[Measurement]:
    protocol = validation.protocol
    scores = (_scores_of_probabilities if protocol.calibrated else _scores_of_decisions)(validation, path)
    capped, work = scores.pop("capped").sum(axis=1), scores["work"]
    if not protocol.calibrated:
        del scores["work"]
    if protocol.cost == "cpu":
        splits = range(len(validation.held_out))
        scores["cost"] = np.array([[_seconds(validation, c, split) for split in splits] for c in path])
    else:
        trained, tests = (~validation.held_out).sum(axis=1), np.diff(validation.test_starts)
        value_cost = path[0].kernel.cost(validation.encoded(path[0].scaling).shape[1])
        scores["cost"] = work_cost(value_cost, trained, tests, scores["support_vectors"], work)
    return [
        Measurement(candidate, {name: scores[name][k].astype(np.float32) for name in scores}, int(capped[k]))
        for k, candidate in enumerate(path)
    ]


def _scores_of_decisions(validation: SharedFolds, path: list[Candidate]) -> Scores:
    def summarise(svms: BinarySVMs, held_out: np.ndarray) -> Scores:
        (rows, starts), classes = list_held_out(held_out), len(validation.starts) - 1
        counts = {"support_vectors": svms.support_vectors, "work": svms.work, "capped": svms.capped}
        if validation.numbers is not None:
            return error_scores(svms.decisions[..., 0] - validation.numbers[rows], starts) | counts
        metrics = [split_metrics(validation.y[rows], ovr_scores(d, classes), starts) for d in svms.decisions]
        return dict(zip(METRICS, np.stack(metrics, axis=1), strict=True)) | counts

    parts = validation.train(path, summarise)
    return {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}


def error_scores(errors: np.ndarray, starts: np.ndarray) -> Scores:
    """Each split's RMSE and MAE. The last axis of `errors` holds the splits in turn, from their `starts`."""
    squared, absolute = (
        np.add.reduceat(e, starts[:-1], -1) / np.diff(starts) for e in (errors**2, abs(errors))
    )
    return {"rmse": np.sqrt(squared), "mae": absolute}


def _scores_of_probabilities(validation: SharedFolds, path: list[Candidate]) -> Scores:
    counts = validation.out_of_fold(path)._asdict()
    y, starts = validation.y[validation.test_rows], validation.test_starts
    rows_by_repeat, metrics = validation.test_rows.reshape(validation.protocol.repeats, -1), []
    for all_decisions in counts.pop("decisions"):
        repeats = np.split(all_decisions, len(rows_by_repeat))
        probabilities = np.concatenate(
            [
                Calibration.learn(decisions[rows.argsort()], validation.starts)(decisions)
                for decisions, rows in zip(repeats, rows_by_repeat, strict=True)
            ]
        )
        brier = np.add.reduceat(brier_scores(y, probabilities), starts[:-1]) / np.diff(starts)
        metrics.append([*split_metrics(y, probabilities, starts), brier])
    return dict(zip((*METRICS, "brier"), np.stack(metrics, axis=1), strict=True)) | counts


def _seconds(validation: SharedFolds, candidate: Candidate, split: int) -> float:
    """The processor time of a fit and a prediction that share nothing with any other."""
    encoded, held = validation.encoded(candidate.scaling), validation.held_out[split]
    X, y, tests = encoded[~held], validation.y[~held], encoded[validation.tested[split]]
    start = time.thread_time()
    scaling, X = Scaling.learn(candidate.scaling, X, validation.numeric, y)
    kernel, weights = candidate.fitted_kernel(X), candidate.row_weights(y)
    if validation.numbers is None:
        svm, _ = fit_svm(kernel, X, y, candidate.C, weights, solver=validation.protocol.solver)
    else:
        svm, _ = fit_svr(kernel, X, validation.numbers[~held], candidate.C, candidate.epsilon or 0.0)
    svm.pairwise(scaling(tests))
    return max(time.thread_time() - start, 1e-6)  # some clocks tick too slowly to see a small fit
