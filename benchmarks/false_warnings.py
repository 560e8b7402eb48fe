"""How many ordinary tables draw a warning of a leak, of near copies, of replicates or of their order.

python benchmarks/false_warnings.py DATA_DIR [--task regression]

Tables are read as `kernrec fit` reads them, without the columns that their manifest drops. Every warning is
listed, so that a reader can tell the true from the false. The share counts them all as false. A table
whose order looks like a time is fitted and assessed, as only that decides on the warning.
"""

import argparse
import logging
import time
from pathlib import Path

from corpus import entries, print_row

from kernrec_core import read_table
from kernrec_plugins.assessment import Design
from kernrec_plugins.auto import FitSettings
from kernrec_plugins.fit.assessed import fit_assessed
from kernrec_plugins.preprocessing import set_text_aside, training_data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--task", choices=["classification", "regression"], default="classification")
    args = parser.parse_args()
    logging.disable(logging.WARNING)

    tables, warned, slowest = entries(args.data_dir), 0, 0.0
    print_row("table", "rows", "warnings", header=True)
    for entry in tables.values():
        table = read_table(entry.path, entry.target, entry.drop, task=args.task)
        columns, _, data = training_data(set_text_aside(table.X)[0], table.y, args.task == "regression")
        start = time.process_time()
        design = Design(table.y, data.y).screened(data, columns, table.suspect_columns)
        slowest = max(slowest, time.process_time() - start)
        warnings = [*design.warnings, *(text for text in table.warnings if "replicates" in text)]
        if design.order and (
            found := fit_assessed(table.X, table.y, FitSettings(task=args.task), repeats=1).assessment
        ):
            warnings += [text.partition(". ")[2] for text in found.caveats if "--time" in text]
        if warnings:
            warned += 1
            print_row(entry.name, len(table.y), "; ".join(text.split(",")[0][:90] for text in warnings))
    print(f"\n{warned} of {len(tables)} tables ({warned / len(tables):.1%}) drew a warning.")
    print(f"The slowest check took {slowest:.2f} s.")


if __name__ == "__main__":
    main()
