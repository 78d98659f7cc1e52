import csv
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from teaching import teacher_server
from tiny import write_tiny_encoder

from handful import Classifier
from handful.actions.example import example_table
from handful.bench.workbench import chromium
from handful.cli.app import main
from handful.core.grams import GramCounter
from handful.core.tokenizer import TextTokenizer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Give each test its own cache, state and data folders, apart from the user's."""
    folder = tmp_path_factory.mktemp("cache") / "handful"
    monkeypatch.setenv("HANDFUL_CACHE", str(folder))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder.with_name("state")))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder.with_name("data")))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder.with_name("data")))
    return folder


@dataclass
class Ended:
    """A finished command's exit status, standard output and standard error."""

    status: int
    out: str
    err: str


@pytest.fixture
def handful(capsys, tmp_path, monkeypatch):
    """A function that runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def run(handful):
    """A function like `handful`, which also fails the test unless the command succeeds."""

    def checked(*arguments):
        ended = handful(*arguments)
        assert ended.status == 0, ended.err
        return ended

    return checked


@pytest.fixture
def python(tmp_path):
    """A function that runs Python in a new process. Keywords become environment variables."""

    def run(*arguments, stdin="", cwd=tmp_path, **variables):
        ended = subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env={**os.environ, **variables},
        )
        return Ended(ended.returncode, ended.stdout, ended.stderr)

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return str(write_tiny_encoder(tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The variables that run Python on the contents of a built wheel, with PyTorch out of reach."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=EXAMPLES.parent, check=True, capture_output=True)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "site", "zip")
    (folder / "site" / "torch.py").write_text("raise ImportError")
    return {"PYTHONPATH": str(folder / "site"), "ORT_DISABLE_TELEMETRY": "1"}


def _tickets(name):
    with (EXAMPLES / name).open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["label"]]
    return [f"{row['subject']}\n{row['body']}" for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def tickets():
    """The texts and labels of the demo's thirty examples."""
    return _tickets("tickets.csv")


@pytest.fixture(scope="session")
def other_tickets():
    """The texts and true labels of the demo's unlabelled rows."""
    return _tickets("tickets-answers.csv")


@pytest.fixture(scope="session")
def ticket_model(tickets, other_tickets, tmp_path_factory):
    """The folder of a model of the demo's examples, with the default encoder. Do not change it."""
    folder = tmp_path_factory.mktemp("tickets") / "model"
    Classifier().fit(*tickets, unlabelled=other_tickets[0]).save(folder)
    return folder


@pytest.fixture
def texts_read(monkeypatch):
    """A list of every text that is tokenised for an encoder, and not merely to count n-grams."""
    read, tokenise = [], TextTokenizer.__call__

    def recording(tokenizer, texts):
        if not isinstance(sys._getframe(1).f_locals.get("self"), GramCounter):
            read.extend(texts)
        return tokenise(tokenizer, texts)

    monkeypatch.setattr(TextTokenizer, "__call__", recording)
    return read


@pytest.fixture
def page():
    """A tab of headless Chromium."""
    with chromium() as browser:
        yield browser.new_context().new_page()


def pytest_collection_modifyitems(items):
    """Put the slowest files first, so that neither process is left with one at the end."""
    slowest = ("test_tuned", "test_flow", "test_one_state", "test_package", "test_spark")
    items.sort(key=lambda item: item.path.stem not in slowest)


@pytest.fixture
def teacher():
    with teacher_server() as server:
        yield server


@pytest.fixture(scope="session")
def review_model(tmp_path_factory):
    """The folder of a model with tones, from the example's reviews. Do not change it."""
    folder, rows = tmp_path_factory.mktemp("reviews") / "model", example_table().rows[:60]
    texts, cells = ([row.cells[at] for row in rows] for at in (1, 2))
    tones = [dict(re.findall(r"(\w[^;]*) \((\w+)\)", cell)) for cell in cells]
    Classifier(tones=True).fit(texts, tones).save(folder)
    return folder
