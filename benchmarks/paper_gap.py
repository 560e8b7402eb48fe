"""How much of the distance to Zhang and Song's figures does each suspected cause explain?

    python benchmarks/paper_gap.py DATA_DIR --study OUT

DATA_DIR has the paper's data sets and a manifest. The small ones are labelled again with one thing changed
at a time, and the paper's recommender is judged on each labelling. OUT is where examples/paper.yaml ran:
it gives the two causes that need no new labels, on all of its data sets. Takes a few minutes.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from corpus import entries, print_row

from kernrec_core import Dataset
from kernrec_core.execution.executor import Executor, Task, TaskResult
from kernrec_core.knowledge import Knowledge
from kernrec_core.registry import preset
from kernrec_plugins.evaluation.measurement import measure
from kernrec_plugins.evaluation.protocol import Protocol
from kernrec_plugins.knowledge.resumable import run_resumably
from kernrec_plugins.study.corpus import Corpus, Scores
from kernrec_plugins.study.design import StudyDesign
from kernrec_plugins.study.study_run import StudyRun
from kernrec_plugins.study.tables import SUMMARY, summary
from kernrec_plugins.svm.candidate import Candidate

KERNELS = tuple(preset("kernels", "paper"))
PRINTED = ("sigmoid", "multiquadric", "circular")
UNIT = {
    "linear": ["gamma"],
    "polynomial": ["gamma", "coef0"],
    "rbf": ["gamma"],
    "sigmoid": ["gamma", "coef0"],
    "laplace": ["sigma"],
    "multiquadric": ["c"],
    "rational_quadratic": ["c"],
    "spherical": ["sigma"],
    "spline": [],
    "wave": ["theta"],
    "circular": ["sigma"],
}


class Labelling(NamedTuple):
    unit: bool = False
    printed: bool = False
    cost: str = "work"
    folds_tested: int = 100

    def candidate(self, name: str) -> Candidate:
        printed = {"printed": True} if self.printed and name in PRINTED else {}
        return Candidate.of({name: dict.fromkeys(UNIT[name] if self.unit else (), 1) | printed})


LABELLINGS = {
    "ours": Labelling(),
    "unit kernel parameters": Labelling(unit=True),
    "printed formulas": Labelling(printed=True),
    "measured CPU time": Labelling(cost="cpu"),
    "those three together": Labelling(unit=True, printed=True, cost="cpu"),
    "larger sets: test 30 folds": Labelling(folds_tested=30),
    "larger sets: test 10 folds": Labelling(folds_tested=10),
    "those three, and 10 folds": Labelling(unit=True, printed=True, cost="cpu", folds_tested=10),
}


class InProcess(Executor):
    """Workers could not import this script's functions."""

    def run(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[TaskResult]:
        return (TaskResult(tag, function(*arguments), None, 0.0) for tag, arguments in tasks)


def fold_scores(data: Dataset, candidate: Candidate, protocol: Protocol) -> dict[str, np.ndarray]:
    [measured] = measure(data, [candidate], protocol)
    return measured.scores


def relabel(tables: list[Dataset], labelling: Labelling, store: Path) -> Scores:
    protocol = Protocol(repeats=labelling.folds_tested // 10, cost=labelling.cost)
    tasks = [
        ([data.digest, candidate.key(), protocol.key()], (data, candidate, protocol))
        for data in tables
        for candidate in map(labelling.candidate, KERNELS)
    ]
    found = run_resumably(fold_scores, tasks, store, InProcess())
    by_table = [found[start : start + len(KERNELS)] for start in range(0, len(found), len(KERNELS))]

    def stacked(kernels: list[dict[str, np.ndarray]], score: str) -> np.ndarray:
        return np.column_stack(np.broadcast_arrays(*(scores.get(score, np.nan) for scores in kernels)))

    return Scores(KERNELS, *([stacked(kernels, score) for kernels in by_table] for score in ("auc", "cost")))


def compare_labellings(folder: Path, max_rows: int, store: Path) -> None:
    knowledge, files = Knowledge.of(None).collection("paper"), entries(folder)
    knowledge = knowledge.only(d.name for d in knowledge.datasets if d.rows <= max_rows and d.name in files)
    tables = [Dataset.of(*files[known.name].read()) for known in knowledge.datasets]
    design = StudyDesign(validations="jackknife", comparators=["best_constant", "default_rbf", "oracle"])
    features = {family.label: knowledge.meta_features(family.label).values for family in design.meta_features}

    print(f"{len(tables)} data sets, jackknife; means over three betas and six sets of meta-features.\n")
    columns = ["applicable kernels", "set size", "hit rate", "best of six", "precision", "top pick"]
    print_row("labelling", *columns, "best constant", "ARR over RBF", "constant's", "oracle's", header=True)
    for name, labelling in LABELLINGS.items():
        corpus = Corpus(knowledge.datasets, features, relabel(tables, labelling, store))
        study = StudyRun(design, corpus, 0, store)
        study.run(InProcess())
        cells = pd.DataFrame(summary(study), columns=SUMMARY)
        means = cells.groupby("method").mean(numeric_only=True)
        ours, constant, rbf = (
            means.loc[method] for method in ("multi_label", "best_constant", "default_rbf")
        )
        applicable = np.mean([scorer.applicable.sum(axis=1) for scorer in study.scorers.values()])
        best = cells.query("method == 'multi_label'").groupby("beta").hit_rate.max().mean()
        shares = ours.hit_rate, best, ours.precision, ours.top_hit_rate, constant.hit_rate
        gains = (
            f"{method.top_arr / rbf.top_arr - 1:+.1%}" for method in (ours, constant, means.loc["oracle"])
        )
        print_row(name, f"{applicable:.1f}", f"{ours.set_size:.1f}", *(f"{s:.1%}" for s in shares), *gains)


def compare_protocols(out: Path) -> None:
    """What siblings add, and what choosing the best recommender after seeing its score adds."""
    answers = pd.read_csv(
        out / "answers.csv", keep_default_na=False, na_values=[""], dtype={"recommended": str}
    )
    answers = answers[answers.learner.isin(preset("learners", "paper"))]
    print(f"\nHit rates on {answers.dataset.nunique()} data sets, over the paper's learners.\n")
    columns = [
        "recommenders",
        "families held out",
        "jackknife",
        "best afterwards",
        "its set size",
        "best, on unseen families",
    ]
    print_row("beta", *columns, header=True)
    parts = ["meta_features", "selector", "learner", "classifier"]
    for beta, rows in answers.groupby("beta"):
        held_out, jackknife = (
            rows[rows.validation == validation].pivot(
                index=["family", "dataset"], columns=parts, values="hit_rate"
            )
            for validation in ("families", "jackknife")
        )
        rates = (
            held_out.mean().mean(),
            jackknife.mean().mean(),
            jackknife.mean().max(),
            chosen_fairly(jackknife),
        )
        sizes = rows[rows.validation == "jackknife"].groupby(parts).set_size.mean()
        shown = [f"{rate:.1%}" for rate in rates]
        print_row(beta, jackknife.shape[1], *shown[:3], f"{sizes[jackknife.mean().idxmax()]:.1f}", shown[3])


def chosen_fairly(hits: pd.DataFrame, draws: int = 200) -> float:
    """Choose the best column on a random nine tenths of the families, and score it on the rest."""
    random, values = np.random.RandomState(0), hits.to_numpy()
    family = pd.factorize(hits.index.get_level_values("family"))[0]
    scores = []
    for _ in range(draws):
        fold_of = (random.permutation(family.max() + 1) % 10)[family]
        for fold in np.unique(fold_of):
            scores += list(values[fold_of == fold, values[fold_of != fold].mean(axis=0).argmax()])
    return float(np.mean(scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--study", type=Path, help="the output folder of examples/paper.yaml")
    parser.add_argument("--max-rows", type=int, default=350, help="the largest data set to label again")
    parser.add_argument("--store", type=Path, help="a file that keeps results between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.store or Path(scratch, "gap.sqlite")
        compare_labellings(arguments.folder, arguments.max_rows, store)
    if arguments.study:
        compare_protocols(arguments.study)
