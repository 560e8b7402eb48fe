"""AutoSVC against a grid search: outer cross-validation, with each data set's family out of the knowledge.

python benchmarks/autosvc.py DATA_DIR [--out DIR] [--part judged|design] [--released PYTHON] [--plot FILE]

Families are split in two by a hash of their names. AutoSVC's design and constants were chosen on the
"design" half, so figures come from the "judged" half. Finished data sets are kept in DIR, and skipped.
--released names the Python of an installation of the last release, which then runs beside this one.
"""

import argparse
import json
import logging
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from autosvc_methods import BASELINE, HEADLINE, OTHERS, auc_of, released
from corpus import Entry, entries, geometric_mean, print_row
from released import warm_up
from scipy.stats import wilcoxon
from threadpoolctl import threadpool_limits

from kernrec_core.data.dataset import stratified_sample
from kernrec_core.files import replacing
from kernrec_core.knowledge import Knowledge
from kernrec_plugins.grouping.stratified import held_out_rows, stratified_folds

MOST_ROWS, OUTER_FOLDS = 1500, 3
EVERY_METHOD_ON = 4  # every fourth data set, as the other searches take long too
LABEL_OFFSETS = {
    "AutoSVC": (-8, 0),
    "grid search": (6, 4),
    "random search": (-6, -11),
}

Record = dict[str, Any]


def measure(entry: Entry, methods: dict[str, Any], whole: Knowledge) -> Record:
    """Each method's mean AUC, accuracy and seconds over the outer folds."""
    X, labels = entry.read()
    y = np.unique(labels, return_inverse=True)[1]
    rows = stratified_sample(y, MOST_ROWS, seed=1)
    X, y = X.iloc[rows], y[rows]
    knowledge, results, majority = whole.without_families([entry.family]), {}, []
    for held in held_out_rows(stratified_folds(y, 1, OUTER_FOLDS, seed=1)):
        train, test = X[~held], X[held]
        majority.append(np.mean(y[held] == np.bincount(y[~held]).argmax()))
        # The first to fit a table finds the caches cold, so the methods take turns at that.
        for name, method in list(methods.items())[:: -1 if len(majority) % 2 else 1]:
            try:
                fitted = method(train, y[~held], knowledge)
            except ValueError:
                if name != "halving search":  # it refuses tables with under ten rows a class
                    raise
                fitted = methods[BASELINE](train, y[~held], knowledge)
            accuracy = np.mean(fitted.for_accuracy.predict(test) == y[held])
            results.setdefault(name, []).append(
                [auc_of(fitted.for_auc, test, y[held]), accuracy, fitted.seconds]
            )
    means = {name: np.mean(folds, axis=0).tolist() for name, folds in results.items()}
    return {
        "family": entry.family,
        "rows": len(y),
        "classes": int(y.max() + 1),
        "majority": np.mean(majority),
    } | means


def against_baseline(
    records: list[Record], method: str, peer: str = BASELINE
) -> tuple[np.ndarray, np.ndarray, float]:
    """The gains in AUC and accuracy on each data set, and how many times faster the method is."""
    own, baseline = (np.array([record[name] for record in records]) for name in (method, peer))
    return *(own - baseline).T[:2], geometric_mean(baseline[:, 2] / own[:, 2])


def print_methods(records: list[Record], methods: list[str]) -> None:
    print(f"\n{len(records)} data sets of {len({record['family'] for record in records})} families\n")
    print_row("method", "AUC", "gain", "accuracy", "gain", "seconds", "speed-up", header=True)
    print_row("commonest class", "0.5000", "", f"{np.mean([r['majority'] for r in records]):.4f}", "", "", "")
    for method in methods:
        auc, accuracy, seconds = np.array([record[method] for record in records]).T
        auc_gain, accuracy_gain, speed_up = against_baseline(records, method)
        scores = (
            f"{auc.mean():.4f}",
            f"{auc_gain.mean():+.4f}",
            f"{accuracy.mean():.4f}",
            f"{accuracy_gain.mean():+.4f}",
        )
        print_row(method, *scores, f"{geometric_mean(seconds):.3f}", f"{speed_up:.1f}x")


def print_tests(records: list[Record], peer: str) -> None:
    print(f"\nAutoSVC against the {peer}\n")
    print_row("data sets", "measure", "gain", "standard error", "wins", "losses", "Wilcoxon p", header=True)
    families = {record["family"] for record in records}
    groups = {
        "all": [[record] for record in records],
        "two classes": [[record] for record in records if record["classes"] == 2],
        "more classes": [[record] for record in records if record["classes"] > 2],
        "over 500 rows": [[record] for record in records if record["rows"] > 500],
        "one mean a family": [[record for record in records if record["family"] == f] for f in families],
    }
    for group, units in groups.items():
        for place, score in enumerate(("AUC", "accuracy")):
            gains = np.array([against_baseline(unit, "AutoSVC", peer)[place].mean() for unit in units]).round(
                12
            )
            if len(gains) > 1 and gains.any():
                error = gains.std(ddof=1) / np.sqrt(len(gains))
                outcome = (gains > 0).sum(), (gains < 0).sum(), f"{wilcoxon(gains).pvalue:.1g}"
                print_row(f"{group} ({len(gains)})", score, f"{gains.mean():+.4f}", f"{error:.4f}", *outcome)


def plot(records: list[Record], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes, budgets = figure.subplots(), []
    for method in [*HEADLINE, *OTHERS]:
        gains = against_baseline(records, method)[0]
        point = geometric_mean(record[method][2] for record in records), gains.mean()
        colour = (
            "#0b62a4"
            if method.startswith("AutoSVC")
            else "#c25a00"
            if "SVC" in method or "search" in method
            else "#666666"
        )
        axes.errorbar(*point, gains.std(ddof=1) / np.sqrt(len(gains)), fmt="o", color=colour, elinewidth=0.5)
        offset = LABEL_OFFSETS.get(method, (6, -11))
        label, side = method.replace("AutoSVC, ", ""), "right" if offset[0] < 0 else "left"
        axes.annotate(
            label, point, xytext=offset, textcoords="offset points", color=colour, fontsize=9, ha=side
        )
        budgets += [point] if method.startswith("AutoSVC,") else []
    axes.plot(*zip(*budgets, strict=True), color="#0b62a4", linewidth=0.8, label="AutoSVC with a budget")
    axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
    axes.set(
        xscale="log", xlabel="CPU seconds to fit (geometric mean)", ylabel="test AUC over the grid search"
    )
    axes.set_title(f"Quality against time on {len(records)} data sets (bars: standard error)", fontsize=11)
    axes.margins(x=0.15)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "autosvc")
    parser.add_argument("--part", choices=["design", "judged"], default="judged")
    parser.add_argument("--knowledge", type=Path, help="default: the shipped base")
    parser.add_argument("--released")
    parser.add_argument("--headline", action="store_true", help="skip the other searches and the budgets")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--shard", default="0/1", help="such as 1/2: measure only this share")
    parser.add_argument("--report-only", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    corpus, (shard, shards) = entries(args.data_dir), map(int, args.shard.split("/"))
    part = [e for e in corpus.values() if zlib.crc32(e.family.encode()) % 2 == (args.part == "judged")]
    knowledge = Knowledge.of(args.knowledge)
    warm_up()
    headline = HEADLINE | ({"release": released(args.released)} if args.released else {})

    records = []
    for position, entry in enumerate(part):
        path = args.out / f"{entry.name}.json"
        if not path.exists() and not args.report_only and position % shards == shard:
            record = measure(
                entry, headline | ({} if args.headline or position % EVERY_METHOD_ON else OTHERS), knowledge
            )
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(record))
        records += [json.loads(path.read_text())] if path.exists() else []
    print_methods(records, list(headline))
    for peer in headline.keys() & {BASELINE, "release"}:
        print_tests(records, peer)
    complete = [record for record in records if OTHERS.keys() <= record.keys()]
    if complete:
        print_methods(complete, [*HEADLINE, *OTHERS])
    if args.plot:
        plot(complete, args.plot)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
