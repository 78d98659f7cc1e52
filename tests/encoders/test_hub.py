"""Downloading an encoder, from a hub on loopback."""

import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import HfApi, constants

from handful import HandfulError, HandfulWarning
from handful.encoders.hub import REQUIRED_FILES, locate

COMMIT = "a" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        files, name = self.server.files, self.path.partition(f"/resolve/{COMMIT}/")[2]
        if name:
            content = name.encode()
        elif "/tree/" in self.path:
            listing = [{"type": "file", "path": f, "size": len(f), "oid": oid(f)} for f in files]
            content = json.dumps(listing).encode()
        else:
            content = json.dumps({"id": "someone/tiny", "sha": COMMIT}).encode()
        self.send_response(400 if name in self.server.failing else 200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", oid(name))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def oid(name):
    return hashlib.sha1(name.encode()).hexdigest()


def use_port(port, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{port}")
    template = constants.ENDPOINT + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    # This function is bound to the address that the client had when it was imported.
    monkeypatch.setattr("huggingface_hub.model_info", HfApi().model_info)


@pytest.fixture(params=["refused", "unanswered"])
def disconnect(request, monkeypatch):
    """Return a function after which the hub refuses connections, or never answers them."""
    monkeypatch.setattr("handful.encoders.hub._TIMEOUT_SECONDS", 0.05)
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        if request.param == "unanswered":
            dead_end.listen()
        yield lambda: use_port(dead_end.getsockname()[1], monkeypatch)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.failing, server.asked = [*REQUIRED_FILES], set(), []
        use_port(server.server_port, monkeypatch)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["someone/tiny", f"someone/tiny@{COMMIT}"])
@pytest.mark.parametrize("failing", ["1_Pooling/config.json", "modules.json", "model.safetensors"])
def test_a_download_that_lost_one_file_fetches_that_file_next_time(hub, name, failing):
    hub.files += ["modules.json", "1_Pooling/config.json"]
    hub.files.sort(key=failing.__eq__)  # so that the others are under way when it fails
    hub.failing = {failing}
    with pytest.raises(HandfulError, match="Could not download"):
        locate(name)
    hub.failing = set()
    folder = locate(name).folder
    assert [(folder / file).read_text() for file in hub.files] == hub.files


@pytest.mark.parametrize("name", ["someone/tiny", f"someone/tiny@{COMMIT}"])
def test_an_encoder_without_a_list_of_modules_needs_the_hub_once(hub, name, caplog):
    caplog.set_level("INFO", "handful")
    folder = locate(name).folder
    hub.asked.clear()
    assert (locate(name).folder, hub.asked) == (folder, [])
    assert caplog.text.count("Downloading the encoder") == 1


def cached_by_another_library(files):
    """Put these files in the hub's cache, without the list that `snapshot_download` saves."""
    home = Path(constants.HF_HUB_CACHE) / "models--someone--tiny"
    folder = home / "snapshots" / COMMIT
    folder.mkdir(parents=True)
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text(COMMIT)
    for file in files:
        (folder / file).write_text(file)
    return folder


@pytest.mark.parametrize("is_half_done", [False, True])
def test_without_a_connection_a_download_fails_at_once(hub, disconnect, is_half_done):
    hub.files.append("modules.json")
    if is_half_done:
        (locate(f"someone/tiny@{COMMIT}").folder / "modules.json").resolve().unlink()
    disconnect()
    start = time.monotonic()
    with pytest.raises(HandfulError, match=r"Could not download.*To work offline"):
        locate(f"someone/tiny@{COMMIT}")
    assert time.monotonic() - start < 5


def test_what_transformers_cached_is_completed_from_the_hub(hub):
    hub.files.append("modules.json")
    cached_by_another_library(REQUIRED_FILES)
    assert (locate("someone/tiny").folder / "modules.json").exists()


def test_what_transformers_cached_serves_without_a_connection(hub, disconnect):
    folder = cached_by_another_library(REQUIRED_FILES)
    disconnect()
    with pytest.warns(HandfulWarning, match="Only part of someone/tiny is cached"):
        assert locate("someone/tiny").folder == folder


def test_a_whole_encoder_that_another_library_cached_needs_no_hub(hub):
    folder = cached_by_another_library([*REQUIRED_FILES, "modules.json"])
    assert (locate("someone/tiny").folder, hub.asked) == (folder, [])
