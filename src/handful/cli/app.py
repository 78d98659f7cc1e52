"""The `handful` command."""

import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from handful.cli import bench, classify, evaluate, fit, predict, pretrain
from handful.cli.console import reporting, say
from handful.errors import HandfulError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (classify.classify, fit.fit, predict.predict, evaluate.evaluate, pretrain.pretrain):
    app.command()(command)
app.add_typer(bench.app, name="bench")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"handful {version('handful')}")
        raise typer.Exit


@app.callback()
def handful(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Label a handful of rows, and it labels the rest."""


def main(arguments: list[str] | None = None) -> None:
    try:
        with reporting():
            try:
                app(arguments, prog_name="handful")
            finally:
                sys.stdout.flush()
    except HandfulError as error:
        say(f"Error: {error}", "red")
        sys.exit(2)
    except BrokenPipeError:
        # The reader has what it wanted. Python would try to flush once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
