"""Time and peak memory of a large project of made-up rows, through the commands that users run."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np

from handful.bench.scale import WORDS, Cost, measure_command, running_megabytes
from handful.bench.workbench import running_workbench
from handful.core.errors import HandfulError
from handful.tables.table import Table
from handful.tables.writing import write_table

_LABELS, _LABELLED, _TEXT_WORDS, _NOTE_WORDS = 10, 50, 6, 40


def run_project(encoder: str, rows: int, batches: int) -> Iterator[Cost]:
    """Grow a project batch by batch, and then open, classify and export it.

    The vectors are kept in the user's cache.
    """
    with tempfile.TemporaryDirectory() as folder:
        for batch in range(1, batches + 1):
            _write_batch(Path(folder, "month.csv"), batch, rows // batches)
            figures = measure_command(folder, "add", "p.handful", "month.csv", "--id-column", "id")
            if batch in (1, batches):
                yield Cost(f"add, batch {batch}", **figures)
        classify = "classify", "p.handful", "-o", "out.csv", "--encoder", encoder
        measure_command(folder, *classify, "--full-model")  # This fills the vector cache.
        yield from _open_workbench(folder)
        yield Cost("classify, every row", **measure_command(folder, *classify))
        export = "export", "p.handful", "-o", "out.csv"
        yield Cost("export, every row", **measure_command(folder, *export))


def _write_batch(path: Path, batch: int, size: int) -> None:
    random, rows = np.random.default_rng(batch), []
    for at in range(size):
        label = WORDS[random.integers(_LABELS)]
        text = " ".join(random.choice(WORDS[_LABELS:], _TEXT_WORDS))
        notes = " ".join(random.choice(WORDS[_LABELS:], _NOTE_WORDS))
        day = f"2026-{(batch - 1) % 12 + 1:02}-{at % 28 + 1:02}"
        typed_label = label if at < _LABELLED else ""
        rows.append([f"T{batch}-{at}", day, f"{label} {text}", notes, typed_label])
    write_table(Table.of("", ["id", "day", "text", "notes", "label"], rows), path, "csv")


def _open_workbench(folder: str) -> Iterator[Cost]:
    """Start the workbench, and poll its state as the page does, to time each stage of opening."""
    client = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    began = time.perf_counter()
    with running_workbench("p.handful", "--port", 0, cwd=folder) as (process, address):
        client.open(address).close()
        route = f"{address.partition('?')[0]}api/state"
        with client.open(route) as reply:
            news, project = -1, json.load(reply)["first_project"]
        for job, least_revision, least_share_read in (
            ("label, until the page opens", -1, 0),
            ("label, until the first predictions", 0, 0),
            ("label, until every row has one", 0, 1),
        ):
            while True:
                with client.open(f"{route}?project={project}&since={news}") as reply:
                    state = json.load(reply)
                work = state["work"]
                if problem := state["problem"] or work["problem"]:
                    raise HandfulError(problem)
                if work["learned"] >= least_revision and work["share_read"] >= least_share_read:
                    break
                news = state["news"]
            yield Cost(job, time.perf_counter() - began, running_megabytes(process.pid) or 0)
