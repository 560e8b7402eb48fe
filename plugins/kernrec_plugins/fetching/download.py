"""Bring a catalogue's files into a folder."""

import logging
from pathlib import Path
from typing import NamedTuple

import pooch
import requests

from kernrec_core.errors import InputError
from kernrec_core.progress import progress
from kernrec_plugins.fetching.catalogue import Catalogue

_PATIENCE_SECONDS = 30


class Fetched(NamedTuple):
    """The complete data sets, how many files were new, and why others did not arrive."""

    datasets: list[str]
    downloaded: int
    failures: dict[str, str]


def download_all(catalogue: Catalogue, folder: Path, mirror: str) -> Fetched:
    """Fetch what is absent or damaged. pooch gives a file its name only once it has passed its checksum."""
    pooch.get_logger().setLevel(logging.WARNING)
    present = {
        file.name
        for file in catalogue.downloads
        if (folder / file.name).is_file() and pooch.file_hash(folder / file.name) == file.sha256
    }
    wanted = [file for file in catalogue.downloads if file.name not in present]
    failures: dict[str, str] = {}
    datasets = catalogue.write_manifest(folder, present)
    downloader = pooch.HTTPDownloader(timeout=_PATIENCE_SECONDS)
    with progress("Downloading", len(catalogue.downloads), done=len(present)) as advance:
        for file in wanted:
            try:
                pooch.retrieve(mirror + file.address, file.sha256, file.name, folder, downloader=downloader)
            except (requests.ConnectionError, requests.Timeout) as error:
                failures[file.name] = f"{mirror} does not answer ({type(error).__name__}). Check the network."
                break  # every other file would wait as long
            except requests.HTTPError as error:
                failures[file.name] = f"The server refused it: {error}"
            except requests.RequestException as error:
                failures[file.name] = f"The transfer failed ({type(error).__name__})."
            except ValueError:
                failures[file.name] = "Its checksum differs from the published file's, so it was not kept."
            except OSError as error:
                raise InputError(f"Cannot write {folder / file.name}: {error}. Free some space.") from error
            else:
                present.add(file.name)
                datasets = catalogue.write_manifest(folder, present)
            advance()
    return Fetched(datasets, sum(file.name in present for file in wanted), failures)
