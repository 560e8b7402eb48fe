"""Does the AUC that `kernrec fit` claims hold on new rows, and on new subjects?

python benchmarks/assessment.py ordinary DATA_DIR [--out DIR]
python benchmarks/assessment.py grouped GROUPED_DIR [--out DIR] [--splits 4]

The command is given half of a table, and its saved model is tested on the other half. The table's family is
left out of the knowledge. Finished splits are kept in DIR, and skipped.
"""

import argparse
import csv
import json
import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from corpus import entries, print_row
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from kernrec_core import read_table
from kernrec_core.data.dataset import stratified_sample
from kernrec_core.files import replacing
from kernrec_core.knowledge import Knowledge
from kernrec_plugins.assessment import Answers, Predictions, assessment_of
from kernrec_plugins.assessment.auc import auc_of
from kernrec_plugins.auto import FitSettings
from kernrec_plugins.fit.assessed import fit_assessed

FEWEST_ROWS, MOST_TRAINING_ROWS, MOST_TEST_ROWS = 100, 1000, 5000

Record = dict[str, Any]


def measure(
    X: Any, y: np.ndarray, groups: Any, train: np.ndarray, test: np.ndarray, knowledge: Any = None
) -> Record:
    known, unseen = (None, None) if groups is None else (groups[train], groups[test])
    result = fit_assessed(X.iloc[train], y[train], FitSettings(knowledge=knowledge), known)
    model, y = result.fitted.model, y[test]
    probabilities = model.predictions(model.columns.values(X.iloc[test], quiet=True))
    # The test's own AUC is scikit-learn's. A class that training lacked gets a probability of 0.
    scores = dict(zip(model.classes.tolist(), probabilities.T, strict=True))
    labels, sizes = np.unique(y, return_counts=True)
    aucs = [roc_auc_score(y == label, scores.get(label, np.zeros(len(y)))) for label in labels]
    answers = Answers(np.arange(len(y)), model.classes, probabilities)
    held = assessment_of(Predictions.gather(y, [answers], unseen))
    assert result.assessment and held.predictions
    return {
        "rows": len(train),
        "claimed": result.assessment.auc,
        "interval": result.assessment.auc_interval,
        "winner": result.fitted.trials[0]["auc"],
        "test": np.average(aucs, weights=sizes),
        "test_variance": held.predictions.variance(auc_of(held.predictions).influence),
    }


def cached(path: Path, work: Callable[..., Record | None], *arguments: Any) -> Record | None:
    if not path.exists():
        record = work(*arguments)
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(record))
    return json.loads(path.read_text())


def summary(records: list[Record]) -> list[str]:
    claimed, winner, test, variance = (
        np.array([record[key] for record in records])
        for key in ("claimed", "winner", "test", "test_variance")
    )
    low, high = np.array([record["interval"] for record in records]).T
    errors, reach = claimed - test, np.where(test < claimed, claimed - low, high - claimed)
    return [
        f"{claimed.mean():.3f}",
        f"{test.mean():.3f}",
        f"{errors.mean():+.4f} ({errors.std(ddof=1) / len(errors) ** 0.5:.4f})",
        f"{abs(errors).mean():.3f}",
        f"{np.mean(abs(errors) <= reach + 1e-9):.0%}",
        f"{np.mean(errors**2 <= reach**2 + 1.96**2 * variance + 1e-12):.0%}",
        f"{(winner - test).mean():+.4f}",
    ]


HEADER = "claimed", "test", "error (s.e.)", "absolute", "covered", "with the test's noise", "winner's error"


def ordinary(folder: Path, out: Path) -> None:
    """One table of each family in the half on which no constant was chosen, and each half in turn."""
    judged = {e.family: e for e in entries(folder).values() if zlib.crc32(e.family.encode()) % 2}
    whole, records = Knowledge.of(None), {}

    def half(entry: Any, which: int) -> Record | None:
        table = read_table(entry.path, target=entry.target, drop=entry.drop, guess=False)
        y = np.unique(table.y, return_inverse=True)[1]
        if len(y) < FEWEST_ROWS or (which and len(y) > 2 * MOST_TRAINING_ROWS):
            return None
        first = stratified_sample(y, min(len(y) // 2, MOST_TRAINING_ROWS), seed=1, least=1)
        rest = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(y)), first))[:MOST_TEST_ROWS]
        train, test = (rest, first) if which else (first, rest)
        return measure(table.X, table.y, None, np.sort(train), test, whole.without_families([entry.family]))

    for entry in judged.values():
        found = [cached(out / f"{entry.name}-{which}.json", half, entry, which) for which in (0, 1)]
        if found[0]:
            records[entry.name] = [record for record in found if record]
    print_row("training rows", "tables", *HEADER, header=True)
    for name, sizes in {
        "all": range(10**6),
        "under 300": range(300),
        "300 or more": range(300, 10**6),
    }.items():
        chosen = [halves for halves in records.values() if halves[0]["rows"] in sizes]
        print_row(name, len(chosen), *summary([record for halves in chosen for record in halves]))


def grouped(folder: Path, out: Path, splits: int) -> None:
    """Half of the subjects, drawn afresh for each split: with their labels, and with a coin's."""

    def by_subject(table: Any, seed: int, coin: bool) -> Record:
        random, subjects = np.random.default_rng(seed), np.unique(table.groups, return_inverse=True)[1]
        train = (random.permutation(subjects.max() + 1) % 2 == 0)[subjects]
        y = random.choice(["heads", "tails"], subjects.max() + 1)[subjects] if coin else table.y
        return measure(table.X, y, subjects, np.flatnonzero(train), np.flatnonzero(~train))

    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as lines:
        tables = {
            row["name"]: read_table(
                folder / row["file"], row["target"], row["drop"].split(";"), group=row["group"]
            )
            for row in csv.DictReader(lines)
        }
    print_row("table", *HEADER, header=True)
    for coin, repeats in ((False, splits), (True, 2)):
        every: list[Any] = []
        for name, table in tables.items():
            found: Any = [
                cached(out / f"{name}-{s}-{coin}.json", by_subject, table, s, coin) for s in range(repeats)
            ]
            every += found
            if not coin:
                print_row(name, *summary(found))
        print_row("all, with random labels" if coin else "all", *summary(every))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["ordinary", "grouped"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "assessment")
    parser.add_argument("--splits", type=int, default=4)
    args = parser.parse_args()
    logging.getLogger("kernrec").setLevel(logging.ERROR)
    if args.kind == "ordinary":
        ordinary(args.folder, args.out / args.kind)
    else:
        grouped(args.folder, args.out / args.kind, args.splits)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
