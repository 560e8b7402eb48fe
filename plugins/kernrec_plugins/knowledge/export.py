"""Join knowledge bases, and write them in their smallest form."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kernrec_core.errors import InputError
from kernrec_core.files import replacing
from kernrec_plugins.knowledge.base import file_of, merged
from kernrec_plugins.knowledge.records import Batch, Contents, Listing, batches_of
from kernrec_plugins.knowledge.sqlite import Store, contents_of, reading


def export_program(arguments: list[str] | None = None) -> None:
    """What `python -m kernrec_core.knowledge.export` runs."""
    parser = argparse.ArgumentParser(
        prog="python -m kernrec_core.knowledge.export",
        description="Join knowledge bases into one compact file, without unfinished or superseded results.",
    )
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a knowledge base, or an --out folder")
    parser.add_argument("target", type=Path, metavar="TARGET", help="the file to write")
    given = parser.parse_args(arguments)
    try:
        contents = export([file_of(source) for source in given.sources], given.target)
    except InputError as refusal:
        parser.exit(2, f"{refusal}\n")
    for listing in contents.listings.values():
        print(f"{listing.name}: {len(listing.settings)} of {len(contents.datasets)} data sets")
    print(f"Wrote {given.target} ({given.target.stat().st_size / 1e6:.2f} MB).")


def export(sources: list[Path], target: Path) -> Contents:
    """Write only finished, listed results. The bytes do not depend on the order in which work ended."""
    if any(target.exists() and target.samefile(source) for source in sources):
        raise InputError(f"{target} is one of the sources. Export to another file.")
    contents = merged(sources)
    listings = [
        listing._replace(settings={d.name: listing.settings[d.name] for d in contents.finished(listing)})
        for listing in contents.listings.values()
    ]
    with replacing(target) as scratch:
        scratch.unlink(missing_ok=True)
        with closing(Store(scratch, Contents())) as store:
            store.set_catalogue(contents.datasets.values(), listings)
            with reading(sources[0]):
                store.add(b for listing in listings for b in _repacked(contents, listing, store.contents))
            store.compact()
    return contents_of(target)


def _repacked(contents: Contents, listing: Listing, written: Contents) -> Iterator[Batch]:
    for name, setting in listing.settings.items():
        place = contents.datasets[name].digest, setting
        found = {result.key: result for batch in contents.batches[place] for result in batch.results()}
        present = written.stored(*place)
        yield from batches_of(*place, (found[key] for key in listing.keys if key not in present))
