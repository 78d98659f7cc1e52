"""`handful bench suite`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.bench import shared
from handful.core.atomic import make_folder
from handful.learning.options import FitOptions


def suite(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    methods: shared.Methods = None,
    shots: Annotated[
        list[int] | None,
        Option(help="Examples a label: 5 by default, 0 for names alone. Repeatable."),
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
    split: shared.Split = "test",
    rows: Annotated[int | None, Option(min=1, help="Score a sample of this many rows.")] = None,
    results: shared.Results = shared.RESULTS,
    pictures: shared.Pictures = None,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    background: options.Background = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    changes: options.Changes = None,
) -> None:
    """Accuracy on each task, as mean and spread over the draws."""
    from handful.bench.store import Store
    from handful.bench.suite import Plan, draw_shots, run_suite, suite_table
    from handful.bench.tasks import find_tasks, labelled_rows

    asked = options.parse_changes(changes)
    fittings = [
        FitOptions(m, encoder, asked, preset=preset, device=device, precision=precision)
        for m in methods or ["instant"]
    ]
    found = find_tasks(folder, tasks or ())
    plan = Plan(
        found,
        fittings,
        shots or [5],
        pools or ["none"],
        draws,
        split,
        lopsided,
        labelled_rows(background) if background else None,
        rows,
    )
    if pictures:
        make_folder(pictures)
    outcomes = list(run_suite(plan, Store(results)))
    shared.show(outcomes, suite_table, as_json)
    if pictures:
        draw_shots(outcomes, pictures / "shots.png")
