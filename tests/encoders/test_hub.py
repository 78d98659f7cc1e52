"""Downloading an encoder, from a hub on loopback."""

import hashlib
import json
import shutil
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import HfApi, constants

from handful import HandfulError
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


def leave_as_transformers_does(folder):
    """Keep only the files that Transformers reads, and no list of the repository's files."""
    shutil.rmtree(folder.parents[1] / "trees")
    (folder / "modules.json").unlink()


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


def test_what_transformers_cached_is_completed_or_serves_without_a_connection(hub, disconnect):
    hub.files.append("modules.json")
    folder = locate("someone/tiny").folder
    leave_as_transformers_does(folder)
    assert (locate("someone/tiny").folder / "modules.json").exists()
    leave_as_transformers_does(folder)
    disconnect()
    assert locate("someone/tiny").folder == folder


def test_a_whole_encoder_that_another_library_cached_needs_no_hub(hub):
    hub.files.append("modules.json")
    folder = locate("someone/tiny").folder
    shutil.rmtree(folder.parents[1] / "trees")
    hub.asked.clear()
    assert (locate("someone/tiny").folder, hub.asked) == (folder, [])
