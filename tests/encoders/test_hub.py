"""Downloading an encoder, from a hub on loopback."""

import hashlib
import json
import threading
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


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.failing, server.asked = [*REQUIRED_FILES], set(), []
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        template = constants.ENDPOINT + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        # This function is bound to the address that the client had when it was imported.
        monkeypatch.setattr("huggingface_hub.model_info", HfApi().model_info)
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
