"""`handful bench loop`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared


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
    shared.show(list(costs), loop_table, as_json)
