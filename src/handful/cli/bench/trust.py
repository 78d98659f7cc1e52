"""`handful bench trust`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.bench import shared
from handful.learning.options import FitOptions


def trust(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    experiments: Annotated[
        list[str] | None,
        Option("--only", help="An experiment, such as count or discover. Repeatable."),
    ] = None,
    labelled: Annotated[
        Path | None,
        Option(metavar="DIR", help="For some: DIR/TASK/*.jsonl gives the pool's labels."),
    ] = None,
    shots: Annotated[int, Option(help="Examples a label.")] = 5,
    draws: Annotated[int, Option(min=1, help="At most this many draws of each task.")] = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
) -> None:
    """Abstaining, finding wrong labels, choosing rows, grouping, counting and calibrating."""
    from handful.bench.store import Store
    from handful.bench.tasks import find_tasks
    from handful.bench.trust.running import EXPERIMENTS, run_trust, trust_table

    found = find_tasks(folder, tasks or ())
    names = shared.only("--only", experiments, EXPERIMENTS) if experiments else []
    fitting, store = FitOptions(method, encoder), Store(results)
    outcomes = run_trust(found, names, fitting, shots, split, labelled, store, draws)
    shared.show(list(outcomes), trust_table, as_json)
