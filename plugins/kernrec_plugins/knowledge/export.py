"""The program behind `python -m kernrec_core.knowledge.export`."""

import argparse
from pathlib import Path

from kernrec_core.errors import InputError
from kernrec_plugins.knowledge.base import file_of
from kernrec_plugins.knowledge.merging import export


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m kernrec_core.knowledge.export",
        description="Join knowledge bases into one compact file, without unfinished or superseded results.",
    )
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a knowledge base, or a run's --out folder"
    )
    parser.add_argument("target", type=Path, metavar="TARGET", help="the file to write")
    given = parser.parse_args(arguments)
    try:
        contents = export([file_of(source) for source in given.sources], given.target)
    except InputError as refusal:
        parser.exit(2, f"{refusal}\n")
    for listing in contents.listings.values():
        print(f"{listing.name}: {len(listing.settings)} of {len(contents.datasets)} data sets")
    print(f"Wrote {given.target} ({given.target.stat().st_size / 1e6:.2f} MB).")
