"""The loaders, on small files of the public ones' form, served from this machine."""

import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from handful.bench.sources.wikipedia import wiki_n


@pytest.fixture
def site(monkeypatch):
    """A local server of `site.files`, which also serves `site.pages` as Wikipedia's API does."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            body = server.files.get(address.path)
            if address.path == "/api.php":
                (title,) = parse_qs(address.query)["titles"]
                server.asked.append(title)
                if title in server.pages:
                    body = json.dumps({"query": {"pages": [server.pages[title]]}}).encode()
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.pages, server.asked = {}, {}, []
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as packed:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            packed.addfile(member, io.BytesIO(text))
    return content.getvalue()


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["ag_news", "dbpedia14", "yahoo"])
def test_zhangs_archives_give_joined_texts_and_class_names(name, handful, site, tmp_path):
    site.files["/a.tgz"] = archive(
        {
            "a_csv/train.csv": b'"2","A ""title""","One\\nline",""\n',
            "a_csv/classes.txt": b"World\nSports\n",
            "a_csv/test.csv": b'"1","T","x"\n"2","U","y"\n',
        }
    )
    handful("bench", "fetch", name, "data", "--from", f"{site.address}/a.tgz")
    assert rows(tmp_path / "data" / name / "train.jsonl") == [
        {"text": 'A "title". One line', "label": "Sports"}
    ]
    assert len(rows(tmp_path / "data" / name / "test.jsonl")) == 2


def test_newsgroups_lose_the_headers_that_give_the_label_away(handful, tmp_path):
    post = b"Newsgroups: sci.med\nSubject: Caf\xe9\n\nBody\n"
    (tmp_path / "a.tgz").write_bytes(archive({"20news-bydate-test/sci.med/1": post}))
    handful("bench", "fetch", "20newsgroups", ".", "--from", "a.tgz")
    assert rows(tmp_path / "20newsgroups" / "test.jsonl") == [
        {"text": "Café\n\nBody", "label": "sci.med"}
    ]


@pytest.mark.parametrize(
    "content", [None, b"<html>", archive({"classes.txt": b"a", "train.csv": b"1,x"})]
)
def test_a_bad_download_leaves_no_file(content, handful, site, tmp_path):
    site.files["/a"] = content
    assert handful("bench", "fetch", "yahoo", "data", "--from", f"{site.address}/a").status == 2
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_baos_archive_gives_names_and_character_spans(handful, tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as packed:
        packed.writestr("data/huffpost.json", '{"text": ["a", "b"], "label": 40}\n')
        relation = {"text": ["aa", "b", "c", "dd"], "label": 51, "head": [2, 3], "tail": [0, 0]}
        packed.writestr("data/fewrel.json", json.dumps(relation))
    for name in ("huffpost", "fewrel"):
        handful("bench", "fetch", name, ".", "--from", "data.zip")
    assert rows(tmp_path / "huffpost" / "all.jsonl") == [{"text": "a b", "label": "EDUCATION"}]
    assert rows(tmp_path / "fewrel" / "all.jsonl") == [
        {"text": "aa b c dd", "label": "composer", "head": [5, 9], "tail": [0, 2]}
    ]


def test_wiki_n_is_the_union_of_the_tops():
    assert wiki_n([["a", "b", "x"], ["b", "c", "y"], ["d", "a", "z"]], 2) == ["a", "b", "d", "c"]


def test_wiki_n_is_built_and_resumes(handful, site, tmp_path):
    site.files = {
        "/enwiki-2020.titles": "Ash\nBé\nCod\nDew\n".encode(),
        "/enwiki-2020-pr-3.txt": b"1e-3\n2e-9\n0\n0\n",
        "/enwiki-2020-h.txt": b"1\n7.5\n2\n3\n",
        "/enwiki-2020-pv.txt": b"1\n2\n3\n400\n",
    }
    site.pages = {"Ash": {"extract": "A tree"}}
    sources = ["--rankings", site.address, "--api", f"{site.address}/api.php"]
    command = ["bench", "wiki", 1, ".", *sources]
    assert handful(*command).status == 2
    site.pages |= {"Bé": {"extract": "A letter"}, "Dew": {"missing": True}}
    assert "lacks: Dew" in handful(*command).err
    assert [row["label"] for row in rows(tmp_path / "wiki1.jsonl")] == ["Ash", "Bé"]
    assert site.asked.count("Ash") == 1
