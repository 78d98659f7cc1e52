"""`handful bench trust`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.bench import shared
from handful.workflow.options import FitOptions


def trust(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    experiments: Annotated[
        list[str] | None,
        Option("--only", help="abstain, other, mislabelled or suggest. Repeatable."),
    ] = None,
    labelled: Annotated[
        Path | None,
        Option(metavar="DIR", help="For suggest: DIR/TASK/*.jsonl gives the pool's labels."),
    ] = None,
    shots: Annotated[int, Option(help="Examples a label.")] = 5,
    split: Annotated[str, Option(help="test to report, dev to choose settings.")] = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
) -> None:
    """Abstention, the catch-all label, finding wrong labels, and suggested rows."""
    from handful.bench.store import Store
    from handful.bench.tasks import find_tasks
    from handful.bench.trust import EXPERIMENTS, run_trust, trust_table

    found, names = find_tasks(folder, tasks or ()), shared.only("--only", experiments, EXPERIMENTS)
    fitting, store = FitOptions(method, encoder), Store(results)
    outcomes = run_trust(found, names, fitting, shots, split, labelled, store)
    shared.show(list(outcomes), trust_table, as_json)
