"""`handful bench speed`"""

from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.bench import shared
from handful.learning.options import FitOptions


def speed(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    methods: shared.Methods = None,
    shots: Annotated[int, Option(help="Examples a label.")] = 5,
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

    asked = options.parse_changes(changes)
    names = methods or ["instant", *STUDENTS, *installed_peers(encoder)]
    fittings = [FitOptions(name, encoder, asked, precision=precision) for name in names]
    timings = run_speed(find_tasks(folder, tasks or ()), fittings, shots, Store(results))
    shared.show(list(timings), speed_table, as_json)
