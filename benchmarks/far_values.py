"""How often the warning on far values is a false alarm, and how often it notices another unit.

    python benchmarks/far_values.py FOLDER...

Each real table with numbers is split at random, five times. Its unseen rows are checked as they are, and with
one column of measurements (over 20 different values) multiplied by a factor.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from corpus import entries, print_row

from kernrec_core.data.columns import Columns
from kernrec_plugins.preprocessing.ranges import far_values, ranges_of

SPLITS, FACTORS = 5, (2.54, 1 / 2.54, 10, 0.1, 1000, 0.001)


def trials(values, y, random):
    """For each case: whether any column drew the warning or, if one was rescaled, whether that one did."""
    order = random.permutation(len(values))
    fitted, new = values[order[: len(order) // 2]], values[order[len(order) // 2 :]]
    ranges = ranges_of(fitted)
    yield "half the rows, fitted on the other half", far_values(ranges, new)
    yield "one row", far_values(ranges, new[:1])
    yield "ten rows", far_values(ranges, new[:10])
    labels = y[order[len(order) // 2 :]]
    yield "the rows of one class", far_values(ranges, new[labels == labels[0]])
    if len(values) >= 2300:
        yield "2,000 rows or more, fitted on 300", far_values(ranges_of(fitted[:300]), values[order[300:]])
    if len(measured := np.flatnonzero((np.diff(np.sort(new, axis=0), axis=0) > 0).sum(axis=0) >= 20)):
        j = random.choice(measured)
        for factor in FACTORS:
            rescaled = new.copy()
            rescaled[:, j] *= factor
            yield f"one column times {factor:.3g}", j in far_values(ranges, rescaled)


def main(tables):
    alarms, random = defaultdict(lambda: defaultdict(list)), np.random.default_rng(0)
    for name, values, y in tables:
        for _ in range(SPLITS):
            for case, alarm in trials(values, y, random):
                alarms[case][name].append(bool(alarm))
    print_row("new rows", "tables", "splits with a warning", header=True)
    for case, by_table in alarms.items():
        print_row(case, len(by_table), f"{np.mean([np.mean(found) for found in by_table.values()]):.1%}")
    return alarms


def numeric_tables(folders):
    for folder in folders:
        for name, entry in entries(folder).items():
            X, y = entry.read()
            columns, values = Columns.learn(X)
            if len(y) >= 50 and (columns.levels == 0).any():
                yield name, values[:, columns.levels == 0], y


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    main(numeric_tables(parser.parse_args().folders))
