"""`handful bench draw`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli.console import say


def draw(
    data: Annotated[Path, Argument(metavar="DATA", help="A file with many labelled rows.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The task's folder, such as suite/mine.")],
    seed: Annotated[int, Option(min=0, help="The same seed gives the same task.")] = 0,
) -> None:
    """Split labelled rows into a task: draws of examples, a pool, and sets to score on."""
    from handful.bench.drawing import draw_task
    from handful.bench.tasks import labelled_rows

    draw_task(labelled_rows(data), folder, seed)
    say(f"Wrote {folder}. Measure it with: handful bench suite {folder}")
