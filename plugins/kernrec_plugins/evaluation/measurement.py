"""Algorithm 1: each candidate's scores in every fold of a repeated cross-validation."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.evaluation.shared_folds import Scores, SharedFolds
from kernrec_plugins.preprocessing import Scaling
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


@dataclass(frozen=True)
class Measurement:
    """One candidate's scores, each with a float32 value per fold; or the reason why there are none."""

    candidate: Candidate
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    capped: int = 0  # folds in which the solver stopped short of the optimum
    failure: str | None = None


def measure(
    data: Dataset, candidates: Sequence[Candidate], protocol: Protocol, n_jobs: int = 1
) -> Iterator[Measurement]:
    """Each candidate's measurement on the protocol's folds, as it finishes."""
    yield from measure_on(SharedFolds.of(data, protocol, n_jobs), candidates)


def measure_on(validation: SharedFolds, candidates: Sequence[Candidate]) -> Iterator[Measurement]:
    """Candidates that differ only in C share a warm start, from the smallest C upwards."""
    paths: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        paths.setdefault(candidate.path, []).append(candidate)
    for path in paths.values():
        path.sort(key=lambda candidate: candidate.C)
        try:
            with one_blas_thread():
                measurements = _measure_path(validation, path)
        except KernelFailure as failure:
            measurements = [Measurement(candidate, failure=str(failure)) for candidate in path]
        yield from measurements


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
        if validation.numbers is not None:
            return error_scores(svms.decisions[..., 0] - validation.numbers[rows], starts)
        metrics = [split_metrics(validation.y[rows], ovr_scores(d, classes), starts) for d in svms.decisions]
        return dict(zip(METRICS, np.stack(metrics, axis=1), strict=True))

    return validation.train(path, summarise)


def error_scores(errors: np.ndarray, starts: np.ndarray) -> Scores:
    """Each split's RMSE and MAE. The last axis of `errors` holds the splits in turn, from their `starts`."""
    sums, sizes = partial(np.add.reduceat, indices=starts[:-1], axis=-1), np.diff(starts)
    return {"rmse": np.sqrt(sums(errors**2) / sizes), "mae": sums(abs(errors)) / sizes}


def _scores_of_probabilities(validation: SharedFolds, path: list[Candidate]) -> Scores:
    counts = validation.out_of_fold(path)._asdict()
    y, starts = validation.y[validation.test_rows], validation.test_starts
    rows_by_repeat, metrics = validation.test_rows.reshape(validation.protocol.repeats, -1), []
    for all_decisions in counts.pop("decisions"):
        repeats = zip(np.split(all_decisions, len(rows_by_repeat)), rows_by_repeat, strict=True)
        by_repeat = [Calibration.learn(own[rows.argsort()], validation.starts)(own) for own, rows in repeats]
        probabilities = np.concatenate(by_repeat)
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
