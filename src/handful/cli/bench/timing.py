"""The commands of `handful bench` that measure time and memory."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.core.errors import HandfulError, require_extra
from handful.learning.options import FitOptions
from handful.tables.reader import Reader


def speed(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    methods: shared.Methods = None,
    shots: shared.Shots = 5,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    precision: options.Precision = "auto",
    changes: options.Changes = None,
) -> None:
    """Fit time, memory, throughput, latency and cold start, beside the peers that are installed."""
    from handful.bench.contenders import STUDENTS
    from handful.bench.peers import installed_peers
    from handful.bench.speed import run_speed, speed_table
    from handful.bench.store import Store
    from handful.bench.tasks import find_tasks

    settings = options.parse_changes(changes)
    names = methods or ["instant", *STUDENTS, *installed_peers(encoder)]
    fittings = [FitOptions(name, encoder, settings, precision=precision) for name in names]
    timings = run_speed(find_tasks(folder, tasks or ()), fittings, shots, Store(results))
    shared.show(timings, speed_table, as_json)


def deployed(
    folder: options.ModelFolder,
    texts: Annotated[Path, Argument(metavar="TEXTS", help="Each is sent once.")],
    clients: Annotated[int, Option(min=1, max=256, help="Concurrent clients.")] = 32,
    spark: Annotated[bool, Option("--spark", help="Also run it on local Spark.")] = False,
    as_json: options.Json = False,
    text_columns: options.TextColumns = None,
) -> None:
    """A load test of the server, on loopback, beside one batch."""
    from handful.bench.deployed import deployed_table, run_deployed

    sent = Reader(text_columns or ()).texts(texts).texts
    shared.show(run_deployed(folder, sent, clients, spark), deployed_table, as_json)


def loop(
    data: Annotated[Path, Argument(metavar="DATA", help="10,000 labelled rows or more.")],
    baseline: Annotated[
        Path | None, Option(metavar="DIR", help="The source of another release, to time beside.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """The time of a second run, of a new label, and of a cold start."""
    from handful.bench.loop import loop_table, run_loop
    from handful.bench.tasks import labelled_rows

    costs = run_loop(labelled_rows(data), baseline and baseline.resolve())
    shared.show(costs, loop_table, as_json)


def workbench(
    data: Annotated[Path, Argument(metavar="DATA", help="Labelled rows, with or without tones.")],
    rows: Annotated[int, Option(min=200, help="The size of the sheet.")] = 10_000,
    label_column: Annotated[str, Option(help="The column of true labels.")] = "",
    empty: Annotated[str, Option(help="The label of the rows that have none.")] = "",
    encoder: options.Encoder = "default",
) -> None:
    """Time the workbench in Chromium: the first row, the next, new predictions and findings."""
    from handful.bench.tables import markdown
    from handful.bench.whole_sheets import read_sheets
    from handful.bench.workbench import grown, time_workbench

    sheet = grown(next(read_sheets([data], "test", label_column, empty)), rows)
    figures = [[name, f"{value:,.2f}"] for name, value in time_workbench(sheet, encoder).items()]
    labels = {label for answer in sheet.answers for label in answer.labels}
    print(markdown([f"{len(sheet.texts):,} rows × {len(labels)} labels", ""], figures))


def scale(
    rows: Annotated[int, Option(min=10, help="Rows to predict, and then a tenth.")] = 200_000,
    labels: Annotated[int, Option(min=2, help="Labels to fit.")] = 1000,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """How time and memory grow with rows and labels."""
    from handful.bench.scale import run_scale, scale_table
    from handful.bench.store import Store
    from handful.encoders.hub import lasting_name

    encoder = lasting_name(encoder)  # The timed commands run in another folder.
    shared.show(run_scale(encoder, rows, labels, Store(results)), scale_table, as_json)


def project(
    rows: Annotated[int, Option(min=100, help="Rows in all.")] = 100_000,
    batches: Annotated[int, Option(min=1, max=100, help="Imports that bring them.")] = 12,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """How long a large project takes to grow and to open, and its memory."""
    if sys.platform != "linux":
        raise HandfulError("A running server's peak memory is read from /proc. Run this on Linux.")
    require_extra("app", "This benchmark", "fastapi", "uvicorn")
    from handful.bench.project import run_project
    from handful.bench.scale import scale_table
    from handful.encoders.hub import lasting_name

    encoder = lasting_name(encoder)  # The timed commands run in another folder.
    shared.show(run_project(encoder, rows, batches), scale_table, as_json)
