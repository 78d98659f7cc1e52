"""`handful bench draw`"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli.console import say
from handful.cli.next_step import plain_command
from handful.core.errors import quoted


def draw(
    data: Annotated[Path, Argument(metavar="DATA", help="A file with many labelled rows.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The task's folder, such as suite/mine.")],
    seed: Annotated[int, Option(min=0, help="The same seed gives the same task.")] = 0,
) -> None:
    """Split labelled rows into a task: draws of examples, a pool, and sets to score on."""
    from handful.bench.drawing import draw_task
    from handful.bench.tasks import labelled_rows

    rows = labelled_rows(data)
    shots, command = draw_task(rows, folder, seed), plain_command("bench", "suite", folder)
    if 5 not in shots:
        rarest = min(Counter(rows.labels).items(), key=lambda each: each[1])[0]
        say(f"Some labels, such as {quoted(str(rarest))}, have too few texts for five shots.")
        command += " --shots 1"
    say(f"Wrote {folder}. Measure it with: {command}")
