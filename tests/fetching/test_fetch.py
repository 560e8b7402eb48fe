"""Against a server on loopback."""

import gzip
import hashlib
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kernrec_core import Dataset, read_table
from kernrec_core.knowledge import Knowledge
from kernrec_plugins.building.manifest import read_manifests
from kernrec_plugins.fetching.catalogue import Catalogue, Download

FILES = {f"/{name}.csv": f"x,y\n{name},0\n".encode() * 50 for name in "abc"}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            running.asked.append(self.path)
            if (content := running.files.get(self.path)) is None:
                self.send_error(404)
                return
            mishap = running.mishaps.pop(0) if running.mishaps else None
            if mishap == "hang up":
                return
            self.send_response(429 if mishap == "busy" else 200)
            self.send_header("Retry-After", "1")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content[:20] if self.path in running.cut or mishap else content)
                running.sent.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.cut, running.asked = dict(FILES), set(), []
        running.mishaps, running.sent = [], []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def fetch(server, cli, tmp_path, monkeypatch):
    downloads = [
        Download(at[1:], at, hashlib.sha256(file).hexdigest(), len(file)) for at, file in FILES.items()
    ]
    rows = [{"name": file.name[0], "file": file.name, "target": "y"} for file in downloads]
    monkeypatch.setattr(Catalogue, "of", lambda _: Catalogue(downloads, rows, ["lost"]))
    return lambda *flags, mirror=server.url: cli("fetch", "paper", tmp_path, "--mirror", mirror, *flags)


def test_files_arrive_with_a_manifest_and_only_once(fetch, server, tmp_path):
    first = fetch("--json").json
    assert (first["datasets"], first["downloaded"], first["unavailable"]) == (["a", "b", "c"], 3, ["lost"])
    assert [entry.file.read_bytes() for entry in read_manifests(tmp_path)] == list(FILES.values())
    assert "cannot be supplied" in fetch().out
    assert len(server.asked) == 3


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda server: server.files.update({"/b.csv": b"other"}), "checksum differs"),
        (lambda server: server.cut.add("/b.csv"), "transfer failed"),
        (lambda server: server.files.pop("/b.csv"), "404"),
    ],
)
def test_a_bad_file_is_named_and_not_kept_and_the_next_run_resumes(fetch, server, tmp_path, spoil, reason):
    spoil(server)
    failed = fetch()
    assert (failed.code, "b.csv" in failed.err, reason in failed.err) == (2, True, True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "c.csv", "manifest.csv"]
    assert [entry.name for entry in read_manifests(tmp_path)] == ["a", "c"]
    server.files, server.cut, server.asked = FILES, set(), []
    assert fetch("--json").json["datasets"] == ["a", "b", "c"]
    assert server.asked == ["/b.csv"]


def test_files_get_the_usual_permissions(fetch, tmp_path):
    fetch()
    (tmp_path / "mine").touch()
    assert (tmp_path / "a.csv").stat().st_mode == (tmp_path / "mine").stat().st_mode


@pytest.mark.parametrize(("mishap", "least_seconds"), [("hang up", 0), ("break off", 0), ("busy", 1)])
def test_a_file_is_asked_for_again_after_any_wait_that_is_wanted(fetch, server, mishap, least_seconds):
    server.mishaps, started = [mishap], time.monotonic()
    assert fetch("--json").json["downloaded"] == 3
    assert server.asked == ["/a.csv", *FILES]
    assert time.monotonic() - started >= least_seconds


def test_a_reply_longer_than_listed_is_not_read_to_its_end(fetch, server):
    server.files["/a.csv"] = bytes(2**26)
    assert "a.csv: Its checksum differs" in fetch().err
    assert "/a.csv" not in server.sent


def test_a_damaged_file_is_fetched_again(fetch, tmp_path):
    fetch()
    (tmp_path / "a.csv").write_text("x")
    assert fetch("--json").json["downloaded"] == 1
    assert (tmp_path / "a.csv").read_bytes() == FILES["/a.csv"]


@pytest.mark.parametrize("name", ["manifest.csv", "a.csv"])
def test_a_users_own_file_is_not_replaced(fetch, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert (fetch().code, (tmp_path / name).read_text()) == (2, "mine")


def test_a_server_that_does_not_answer_is_named_once(fetch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failed = fetch(mirror=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (failed.code, failed.err.count("does not answer")) == (2, 1)


def test_the_catalogues_cover_the_papers():
    paper, multilabel = Catalogue.of("paper"), Catalogue.of("multilabel")
    assert (len(paper.rows), len(paper.unavailable)) == (107, 18)
    assert (len(multilabel.downloads), len(multilabel.rows), multilabel.unavailable) == (24, 16, [])


def test_fetched_data_sets_are_those_that_the_knowledge_base_measured(server, cli, shared, tmp_path):
    for file in Catalogue.of("paper").downloads:
        if not file.name.endswith(".xz"):  # its copy here is compressed otherwise
            server.files[file.address] = gzip.decompress((shared / f"data/paper/{file.name}.gz").read_bytes())
    assert "mozilla4" in cli("fetch", "paper", tmp_path, "--mirror", server.url).err
    entries, known = read_manifests(tmp_path), {d.name: d.digest for d in Knowledge.of(None).datasets}
    assert len(entries) == 106
    for entry in entries[::12]:
        table = read_table(entry.file, entry.target, entry.drop, guess=False)
        assert Dataset.of(table.X, table.y).digest == known[entry.name]
