"""`handful example`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.actions.example import example_table
from handful.cli.console import say
from handful.cli.next_step import plain_command
from handful.core.errors import HandfulError
from handful.tables.writing import format_of, write_table


def example(
    output: Annotated[Path, Option("--output", "-o", help="The sheet to write.")] = Path(
        "reviews.xlsx"
    ),
) -> None:
    """Write a sheet of made-up hotel reviews, to try Handful on."""
    if output.exists():
        raise HandfulError(f"{output} exists, so it was left alone. Name another file with -o.")
    write_table(example_table(), output, format_of(output))
    say(f"Wrote {output}. Its reviews are made up: model-written and model-labelled.")
    say(f"Next, run: {plain_command('findings', output, '--tones')}")
