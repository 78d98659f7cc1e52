import csv
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from tiny import write_tiny_encoder

from handful.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

EXAMPLES = Path(__file__).parent.parent / "examples"


@dataclass
class Ended:
    status: int
    out: str
    err: str


@pytest.fixture
def handful(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def python(tmp_path):
    """Runs Python in a process of its own."""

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
    return _tickets("tickets-answers.csv")
