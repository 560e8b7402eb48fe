"""Join knowledge bases, and write one in its smallest form."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from kernrec_core.errors import InputError
from kernrec_core.files import replacing
from kernrec_plugins.knowledge import sqlite
from kernrec_plugins.knowledge.records import Batch, Contents, Listing, batches_of
from kernrec_plugins.knowledge.store import Store


def merged(paths: Iterable[Path]) -> Contents:
    """All of these files. Where names meet, the later file wins; equal experiments pool their data sets."""
    whole = Contents()
    for contents in map(sqlite.read, paths):
        whole.datasets |= contents.datasets
        for place, listing in contents.listings.items():
            earlier = whole.listings.get(place, listing)
            pooled = earlier.settings if earlier.keys == listing.keys else {}
            whole.enter(listing._replace(settings=pooled | listing.settings))
        for batches in contents.batches.values():
            for batch in batches:
                whole.add(batch)
    return whole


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
            try:
                store.add(b for listing in listings for b in _repacked(contents, listing, store.contents))
            except ValueError as error:
                raise error if isinstance(error, InputError) else sqlite.damaged(sources[0], error) from error
            store.compact()
    return sqlite.read(target)


def _repacked(contents: Contents, listing: Listing, written: Contents) -> Iterator[Batch]:
    for name, setting in listing.settings.items():
        place = contents.datasets[name].digest, setting
        found = {result.key: result for batch in contents.batches[place] for result in batch.results()}
        present = written.stored(*place)
        yield from batches_of(*place, (found[key] for key in listing.keys if key not in present))
