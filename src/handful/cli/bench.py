"""`handful bench`. The benchmarks are imported on demand, to keep other commands quick to start."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from handful.cli import options
from handful.methods.request import Request

app = Typer(no_args_is_help=True, help="Measure Handful beside its peers.")

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder of tasks.")]
Tasks = Annotated[list[str] | None, Option("--task", help="Only this task. Repeatable.")]
Methods = Annotated[
    list[str] | None,
    Option("--method", help="One of Handful's, or the peer logistic or setfit. Repeatable."),
]
Results = Annotated[Path, Option(help="Where results are kept, so that a later run resumes.")]
RESULTS = Path("bench-results")


@app.command()
def suite(
    folder: Folder,
    tasks: Tasks = None,
    methods: Methods = None,
    shots: Annotated[
        list[int] | None, Option(help="Examples a label: 5 by default. Repeatable.")
    ] = None,
    pools: Annotated[
        list[str] | None,
        Option("--pool", help="Unlabelled texts: none (default), plain or off-topic. Repeatable."),
    ] = None,
    lopsided: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Make label shares fall as 1/rank. DIR/TASK/*.jsonl gives the pool's labels.",
        ),
    ] = None,
    draws: Annotated[int, Option(min=1, help="At most this many draws of each task.")] = 3,
    split: Annotated[str, Option(help="test to report, dev to choose settings.")] = "test",
    results: Results = RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    changes: options.Changes = None,
) -> None:
    """Accuracy on each task, as mean and spread over the draws."""
    from handful.bench.store import Store
    from handful.bench.suite import Plan, run_suite, suite_table
    from handful.bench.tasks import find_tasks

    asked = options.parsed_changes(changes)
    requests = [Request(name, encoder, asked) for name in methods or ["instant"]]
    found = find_tasks(folder, tasks or ())
    plan = Plan(found, requests, shots or [5], pools or ["none"], draws, split, lopsided)
    show(list(run_suite(plan, Store(results))), suite_table, as_json)


@app.command()
def speed(
    folder: Folder,
    tasks: Tasks = None,
    methods: Methods = None,
    shots: Annotated[int, Option(help="Examples a label.")] = 5,
    results: Results = RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    changes: options.Changes = None,
) -> None:
    """Fit time, memory, throughput and cold start, beside the peers that are installed."""
    from handful.bench.peers import installed_peers
    from handful.bench.speed import run_speed, speed_table
    from handful.bench.store import Store
    from handful.bench.tasks import find_tasks

    asked = options.parsed_changes(changes)
    names = methods or ["instant", *installed_peers()]
    requests = [Request(name, encoder, asked) for name in names]
    timings = run_speed(find_tasks(folder, tasks or ()), requests, shots, Store(results))
    show(list(timings), speed_table, as_json)


def show(records: Sequence[Any], table: Callable[[Sequence[Any]], str], as_json: bool) -> None:
    print(json.dumps([asdict(r) for r in records], indent=2) if as_json else table(records))
