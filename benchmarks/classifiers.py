"""The five base classifiers beside Weka's and scikit-learn's, on the same ten folds of real data sets.

    python benchmarks/classifiers.py FOLDER [--sets 50] [--each] [--weka /usr/share/java/weka.jar]

FOLDER holds data sets and a manifest.csv. The first set of each family with 100 to 1,000 rows and at most
70 features is used, in the manifest's order. Needs a JDK and Weka.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from corpus import entries, print_row
from sklearn.ensemble import RandomForestClassifier

from kernrec_core import component
from kernrec_core.data.dataset import Dataset
from kernrec_plugins.grouping.stratified import stratified_folds

# In the order of WekaFolds.java.
WEKA = {"c45": "J48", "ripper": "JRip", "naive_bayes": "NaiveBayes", "ib1": "IBk, k = 1"}
PEERS = WEKA | {"random_forest": "scikit-learn"}
N_TREES = 30


class Run(NamedTuple):
    size: float
    seconds: float
    predictions: np.ndarray


def chosen_sets(folder: Path, count: int) -> dict[str, Dataset]:
    sets, families = {}, set()
    for entry in entries(folder).values():
        if len(sets) < count and entry.family not in families:
            data = Dataset.of(*entry.read())
            if 100 <= len(data.y) <= 1000 and len(data.levels) <= 70:
                sets[entry.name] = data
                families.add(entry.family)
    return sets


def folds_of(data: Dataset) -> np.ndarray:
    return stratified_folds(data.y, 1, 10, 0)[0]


def as_arff(data: Dataset) -> str:
    levels = [*data.levels, len(data.class_counts), 0]
    kinds = ["{" + ",".join(map(str, range(n))) + "}" if n else "numeric" for n in levels]
    rows = np.column_stack([data.values, data.y, folds_of(data)])
    lines = ["@relation r", *(f"@attribute a{j} {kind}" for j, kind in enumerate(kinds)), "@data"]
    lines += [",".join("?" if np.isnan(value) else f"{value:.17g}" for value in row) for row in rows]
    return "\n".join(lines)


def weka_runs(sets: dict[str, Dataset], jar: Path) -> Iterator[Run]:
    """For each set, a run of each of `WEKA`, all from one Java process."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.arff") for number in range(len(sets))]
        for file, data in zip(files, sets.values(), strict=True):
            file.write_text(as_arff(data))
        command = ["java", "-XX:+UseSerialGC", "-cp", jar, Path(__file__).with_name("WekaFolds.java"), *files]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    for size, seconds, *predictions in map(str.split, output.splitlines()):
        yield Run(float(size), float(seconds), np.array(predictions, dtype=int))


def our_run(name: str, data: Dataset) -> Run:
    estimator = component(
        "classifiers", name, **({"n_estimators": N_TREES} if name == "random_forest" else {})
    )
    folds, predictions, sizes = folds_of(data), np.empty_like(data.y), []
    start = time.process_time()
    table = estimator.prepare(data.values, data.levels)
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        model = estimator.fit_prepared(table, np.where(held_out, -1, data.y), len(data.class_counts), fold)
        predictions[held_out] = model.probabilities(data.values[held_out]).argmax(axis=1)
        sizes.append(len(model.nodes) if name == "c45" else len(model.rules) if name == "ripper" else 0)
    return Run(float(np.mean(sizes)), time.process_time() - start, predictions)


def sklearn_run(data: Dataset) -> Run:
    """Its forest gets numbers as they are, NaN included, and an indicator for each category."""
    columns = zip(data.values.T, data.levels, strict=True)
    X = np.column_stack([column[:, None] == np.arange(n) if n else column for column, n in columns])
    folds, predictions, start = folds_of(data), np.empty_like(data.y), time.process_time()
    for fold in range(folds.max() + 1):
        forest = RandomForestClassifier(N_TREES, random_state=fold).fit(
            X[folds != fold], data.y[folds != fold]
        )
        predictions[folds == fold] = forest.predict(X[folds == fold])
    return Run(0.0, time.process_time() - start, predictions)


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    print_row(*header, header=True)
    for row in rows:
        print_row(*row)
    print()


def compare(sets: dict[str, Dataset], jar: Path, each: bool) -> None:
    from_weka = list(weka_runs(sets, jar))
    theirs = {name: from_weka[at :: len(WEKA)] for at, name in enumerate(WEKA)}
    theirs["random_forest"] = [sklearn_run(data) for data in sets.values()]
    summary = []
    for name, peer in PEERS.items():
        our_run(name, next(iter(sets.values())))  # loads the compiled code
        figures = []
        for data, other in zip(sets.values(), theirs[name], strict=True):
            ours = our_run(name, data)
            pairs = [
                (ours.predictions, data.y),
                (other.predictions, data.y),
                (ours.predictions, other.predictions),
            ]
            shares = [100 * np.mean(a == b) for a, b in pairs]
            figures.append([*shares, ours.size, other.size, ours.seconds, other.seconds])
        table = np.array(figures)
        mean, leads = table.mean(axis=0), table[:, 0] - table[:, 1]
        summary.append(
            [
                f"`{name}`",
                peer,
                f"{mean[0]:.2f} / {mean[1]:.2f}",
                f"{leads.mean():+.2f} ± {leads.std(ddof=1) / np.sqrt(len(leads)):.2f}",
                f"{mean[2]:.1f}",
                f"{mean[3]:.1f} / {mean[4]:.1f}" if mean[3] else "",
                f"{mean[6] / mean[5]:.0f}x",
            ]
        )
        if each:
            rows = [[label, *row[:5].round(2)] for label, row in zip(sets, table, strict=True)]
            print_table(["set", name, peer, "same %", "size", "peer's size"], rows)
    majority = np.mean([100 * data.class_counts.max() / len(data.y) for data in sets.values()])
    print(f"{len(sets)} data sets. Always answering the commonest class scores {majority:.2f}%.\n")
    header = ["classifier", "peer", "accuracy %, ours / peer", "difference ± s.e.", "same prediction %"]
    print_table([*header, "size, ours / peer", "speed"], summary)


def overhead() -> None:
    """Milliseconds to fit 124 noisy rows and predict one, as a jackknife does."""
    random = np.random.default_rng(0)
    estimators = {f"`{name}`": component("classifiers", name) for name in WEKA}
    estimators["`random_forest`, 10 trees"] = component("classifiers", "random_forest", n_estimators=10)
    estimators["scikit-learn's forest, 10 trees"] = RandomForestClassifier(10)
    rows = [[label] for label in estimators]
    for n_columns in (10, 100):
        X = random.normal(size=(125, n_columns))
        y = (X[1:, 0] + X[1:, 1] * X[1:, 2] + random.normal(size=124) > 0).astype(np.int64)
        for row, estimator in zip(rows, estimators.values(), strict=True):
            start = time.process_time()
            for _ in range(50):
                estimator.fit(X[1:], y).predict(X[:1])
            row.append(f"{(time.process_time() - start) * 20:.2f}")
            if not hasattr(estimator, "prepare"):
                row.append("")
                continue
            table, start = estimator.prepare(X[1:]), time.process_time()
            for seed in range(200):
                estimator.fit_prepared(table, y, 2, seed).probabilities(X[:1])
            row.append(f"{(time.process_time() - start) * 5:.2f}")
    print_table(
        ["ms per model", "10 columns: `fit`", "`fit_prepared`", "100 columns: `fit`", "`fit_prepared`"], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", type=int, default=50, help="how many data sets")
    parser.add_argument("--each", action="store_true", help="also print every data set's figures")
    parser.add_argument("--weka", type=Path, default=Path("/usr/share/java/weka.jar"))
    arguments = parser.parse_args()
    compare(chosen_sets(arguments.folder, arguments.sets), arguments.weka, arguments.each)
    overhead()
