"""The `multilabel_study` step."""

import json
from typing import Any

import numpy as np
from pydantic import Field

from kernrec_core.errors import InputError, suggest
from kernrec_core.recipes.fields import AnyNumberOf, Several, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid, log_warnings
from kernrec_plugins.cluster import executor_of
from kernrec_plugins.knowledge import component_key, count_pending, run_resumably
from kernrec_plugins.multilabel.benchmarks import Benchmark, read_manifest
from kernrec_plugins.multilabel.fitting import baseline, fit_and_predict
from kernrec_plugins.multilabel.rows import TrainTest, overlap_warnings
from kernrec_plugins.multilabel.settings import BASELINE, Methods, TunedLearner
from kernrec_plugins.multilabel.study_results import StudyResults

# Raise it whenever a built-in learner's results change, so that stored ones are computed again.
_VERSION = 1


class MultilabelStudy(Step, Methods):
    """Compare multi-label learners on each benchmark of `data_dir`, tuned on its training file alone.

    Writes `multilabel.csv` and `multilabel.html` to `out`. A run that was stopped goes on where it was.
    """

    needs_data = False

    datasets: Several[Text] | None = None
    """Use only these benchmarks of the manifest."""
    notes: AnyNumberOf[Text] = Field(default_factory=list)
    """Text to show beside the results, such as the claims that they test."""

    def check(self, run: Run) -> None:
        self._benchmarks(run)

    def plan(self, run: Run) -> list[str]:
        benchmarks, methods = self._benchmarks(run), self.methods()
        keys = [_key(benchmark, method, run.seed) for benchmark in benchmarks for method in methods]
        pending = count_pending(keys, run.out / "multilabel.sqlite")
        return [
            f"Compare {counted(len(methods), 'method')} on {counted(len(benchmarks), 'benchmark')}: "
            f"{counted(pending, 'run')} to do and {len(keys) - pending:,} stored.",
            f"Write multilabel.csv and multilabel.html to {run.out}.",
        ]

    def run(self, run: Run) -> Outcome:
        methods, read = self.methods(), {benchmark: benchmark.read() for benchmark in self._benchmarks(run)}
        cells = [(_key(b, m, run.seed), (m, *read[b], run.seed)) for b in read for m in methods]
        names = [f"{m.name} on {b.name}" for b in read for m in methods]
        store, executor = run.out / "multilabel.sqlite", executor_of(run)
        stored = iter(run_resumably(_stored_summary, cells, store, executor, "Training learners", names))
        found = {
            benchmark.name: {method.name: json.loads(next(stored)["json"].tobytes()) for method in methods}
            | {BASELINE: baseline(split).summary(truth)}
            for benchmark, (split, truth) in read.items()
        }
        results = StudyResults(found)
        warnings = [text for b, (split, _) in read.items() for text in overlap_warnings(split, b.test.name)]
        for data, name, summary in results.cells():
            warnings += [f"{name} on {data}: {text}" for text in summary.get("warnings", ())]
        log_warnings(warnings)
        results.write_csv(run.out / "multilabel.csv")
        results.write_report(report := run.out / "multilabel.html", [*self.notes, *warnings], run.resolved())
        view = [grid(header, rows, title) for title, (header, rows) in results.overview().items()]
        ending = f"The report is {report}, and multilabel.csv has every figure."
        return Outcome({"datasets": found, "report": report}, [*view, *self.notes, ending])

    def _benchmarks(self, run: Run) -> list[Benchmark]:
        if run.data_dir is None:
            raise InputError("Give --data-dir, a folder such as `kernrec fetch multilabel DIR` writes.")
        listed = {benchmark.name: benchmark for benchmark in read_manifest(run.data_dir)}
        for name in set(self.datasets or ()) - listed.keys():
            raise InputError(f"The manifest has no benchmark {name!r}. {suggest(name, listed)}")
        return [listed[name] for name in self.datasets or listed]


def _stored_summary(method: TunedLearner, split: TrainTest, truth: np.ndarray, seed: int) -> dict[str, Any]:
    """Fit and predict, and give the summary as bytes of JSON, since only arrays can be stored."""
    predicted = fit_and_predict(method, split, seed)
    text = json.dumps(predicted.summary(truth) | {"warnings": predicted.warnings})
    return {"json": np.frombuffer(text.encode(), np.uint8)}


def _key(benchmark: Benchmark, method: TunedLearner, seed: int) -> dict[str, Any]:
    chosen = filter(None, (method.selector, *method.variants))
    parts = [[choice.spec, component_key(choice.kind, choice.name, choice.build())] for choice in chosen]
    settings = [method.tune_for, method.tune_folds, method.scale, seed]
    return {"version": _VERSION, "data": benchmark.key(), "parts": parts, "settings": settings}
