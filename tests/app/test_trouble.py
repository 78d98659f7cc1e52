"""What the server says, and what it leaves behind, when the disk is full or the input is bad."""

import errno
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from handful.app import running
from handful.app.application import build_app
from handful.app.state import place_of
from handful.app.uploads import uploads_folder
from handful.core.embedded import embed_uncached
from handful.workbench.workspace import Workspace


@pytest.fixture
def client(tiny_sheet, tiny_encoder, tmp_path):
    with closing(Workspace(tiny_encoder, embed_uncached)) as workspace:
        bench = workspace.open(tmp_path / "a.csv")
        client = TestClient(build_app(workspace, "token", 80), headers={"Host": "127.0.0.1:80"})
        client.params = place_of(bench)
        client.cookies["handful-80"] = "token"
        yield client


@pytest.mark.parametrize("call", ["tempfile.mkdtemp", "os.fsync"])
def test_a_download_onto_a_full_disk_says_so(client, monkeypatch, call):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(call, fail)
    message = client.post("/api/download/labels.csv", json={}).json()["detail"]
    assert "(No space left on device)" in message and "the disk has room" in message
    assert not {"/", "\\"} & {*message}


def test_no_copy_of_a_refused_upload_stays(client):
    def add(content):
        asked = {"name": "😀" * 300 + ".csv", "use": "add"}
        return client.post("/api/upload", params=asked, content=content).status_code

    assert add(b"") == 422
    assert not [*uploads_folder().glob("*/*")]
    assert add(b"text\nbrass lead\n") == 200


def test_too_many_typed_labels_are_refused_at_once(client):
    typed = ", ".join(f"label {at}" for at in range(10_001))
    edit = {"id": "1", "tab": "a", "seen": 0, "kind": "name"}
    message = client.post("/api/change", json=edit | {"typed": typed}).json()["detail"]
    assert message == "That is 10,001 labels, and the limit is 10,000."


def test_a_second_workbench_comes_back_on_the_same_port(monkeypatch):
    with running._listen(0) as first:
        with running._listen(0) as second:
            ports = [each.getsockname()[1] for each in (first, second)]
        monkeypatch.setattr(running, "_USUAL_PORTS", ports)
        with running._listen(None) as again:
            assert again.getsockname()[1] == ports[1]


@pytest.mark.parametrize("name", ["feb.csv", "../feb.csv"])
def test_a_bad_sheet_among_the_uploads_takes_no_project_with_it(client, tiny_encoder, name):
    place = client.post("/api/upload", params={"name": "jan.csv"}, content=b"text\ntin\n").json()
    client.post("/api/import", params=place, json={"tab": "a"})
    (project,) = uploads_folder().glob("*/jan.csv.handful")
    sheet = (project.parent / name).resolve()
    sheet.write_text("")
    with closing(Workspace(tiny_encoder, embed_uncached)) as workspace:
        build_app(workspace, "token", 80)
        assert workspace.open(sheet).preview.problem
    assert project.is_file() and sheet.is_file()
