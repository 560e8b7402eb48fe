"""Bring a catalogue's files into a folder."""

from hashlib import sha256
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError as TransferError

from kernrec_core.files import replacing
from kernrec_core.progress import progress
from kernrec_plugins.fetching.catalogue import Catalogue

_PATIENCE_SECONDS = 30
# It also waits for as long as a server's Retry-After says.
_RETRY = Retry(
    3, connect=1, status_forcelist=(429, 500, 502, 503, 504), backoff_factor=0.5, raise_on_status=False
)


class Fetched(NamedTuple):
    """The complete data sets, how many files were new, and why others did not arrive."""

    datasets: list[str]
    downloaded: int
    failures: dict[str, str]


def download_all(catalogue: Catalogue, folder: Path, mirror: str) -> Fetched:
    """Fetch what is absent or damaged. A file is written only once it has passed its checksum."""
    present = {
        file.name
        for file in catalogue.downloads
        if (path := folder / file.name).is_file() and sha256(path.read_bytes()).hexdigest() == file.sha256
    }
    wanted = [file for file in catalogue.downloads if file.name not in present]
    failures: dict[str, str] = {}
    datasets = catalogue.write_manifest(folder, present)
    with (
        requests.Session() as session,
        progress("Downloading", len(catalogue.downloads), len(present)) as advance,
    ):
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        for file in wanted:
            try:
                content = _content(session, mirror + file.address, file.size + 1)
            except (requests.ConnectionError, requests.Timeout) as error:
                failures[file.name] = f"{mirror} does not answer ({type(error).__name__}). Check the network."
                break  # every other file would wait as long
            except requests.HTTPError as error:
                failures[file.name] = f"The server refused it: {error}"
                if error.response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
                    break
            except (requests.RequestException, TransferError) as error:
                failures[file.name] = f"The transfer failed ({type(error).__name__})."
            else:
                if sha256(content).hexdigest() == file.sha256:
                    with replacing(folder / file.name) as scratch:
                        scratch.write_bytes(content)
                    present.add(file.name)
                    datasets = catalogue.write_manifest(folder, present)
                else:
                    failures[file.name] = "Its checksum differs from the published one, so it was not kept."
            advance()
    return Fetched(datasets, sum(file.name in present for file in wanted), failures)


def _content(session: requests.Session, url: str, most_bytes: int) -> bytes:
    """The session retries only until a reply begins, so a transfer that breaks off is repeated here."""
    retry = _RETRY
    while True:
        with session.get(url, stream=True, timeout=_PATIENCE_SECONDS) as reply:
            reply.raise_for_status()
            try:
                return reply.raw.read(most_bytes, decode_content=True)
            except TransferError as error:
                retry = retry.increment("GET", url, error=error)  # which raises after the last try
