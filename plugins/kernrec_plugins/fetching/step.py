"""The `fetch` step."""

from typing import Literal

from pydantic import field_validator

from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import RecipePath, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted
from kernrec_plugins.fetching.catalogue import ORIGIN, Catalogue


class Fetch(Step):
    """Download a collection of data sets, check each file, and write a manifest. A later run resumes."""

    needs_data = False

    collection: Literal["paper", "multilabel"]
    """Zhang and Song's data sets, or eight multi-label benchmarks from Mulan."""
    folder: RecipePath
    """Where to put the files and their `manifest.csv`."""
    mirror: Text = ORIGIN
    """The start of each address."""

    @field_validator("mirror")
    @classmethod
    def _is_address(cls, mirror: str) -> str:
        if not mirror.startswith(("http://", "https://")):
            raise ValueError(f"{mirror!r} is no web address. Start it with https:// or http://.")
        return mirror.rstrip("/")

    def check(self, run: Run) -> None:
        Catalogue.of(self.collection).require_own(self.folder)

    def plan(self, run: Run) -> list[str]:
        downloads = Catalogue.of(self.collection).downloads
        megabytes = sum(download.size for download in downloads) / 1e6
        files = f"{counted(len(downloads), 'file')} ({megabytes:.0f} MB)"
        return [f"Bring {files} from {self.mirror} to {self.folder}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.fetching.download import download_all

        catalogue = Catalogue.of(self.collection)
        fetched = download_all(catalogue, self.folder, self.mirror)
        datasets = counted(len(fetched.datasets), "data set")
        holds = f"{self.folder} holds {datasets}, listed in its manifest.csv."
        if fetched.failures:
            reasons = [f"{name}: {reason}" for name, reason in fetched.failures.items()]
            again = "Run the command again to fetch the rest, or give another --mirror."
            raise InputError("\n".join(["The download is incomplete.", *reasons, f"{holds} {again}"]))
        view = [f"Downloaded {counted(fetched.downloaded, 'file')}. {holds}"]
        if unavailable := catalogue.unavailable:
            view.append(
                f"{counted(len(unavailable), 'data set')} of the paper cannot be supplied, as no public "
                f"file is known to match: {', '.join(unavailable)}."
            )
        found = {"datasets": fetched.datasets, "downloaded": fetched.downloaded, "unavailable": unavailable}
        return Outcome({"folder": self.folder, **found}, view)
