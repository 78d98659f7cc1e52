"""The `handful` command."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from handful.cli.command import Command, Group
from handful.cli.console import say, show_messages
from handful.cli.groups import expand_groups
from handful.core.errors import HandfulError
from handful.core.privacy import as_private_as_inputs

# Each is the name of a module here, and of the function in it.
_COMMANDS = {
    "Start here": ["label", "classify", "add", "findings", "example"],
    "Work on the labels": ["discover", "suggest", "codebook", "agree", "undo", "project", "export"],
    "Count with intervals": ["audit", "count"],
    "Keep a model": ["fit", "predict", "update", "evaluate", "report"],
    "Deploy a model": ["calibrate", "serve", "compress"],
    "More": ["pretrain", "cache"],
}


def make_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """If the arguments name a command, the others are left out: they would slow its start."""
    app = typer.Typer(
        cls=Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(handful)
    panels = {name: job for job, names in _COMMANDS.items() for name in names}
    named = [name for name in arguments[:1] if name in panels]
    for name in named or panels:
        command = getattr(import_module(f"handful.cli.{name}"), name)
        app.command(cls=Command, rich_help_panel=panels[name])(expand_groups(command))
    if not named:
        from handful.cli import bench

        app.add_typer(bench.app, name="bench", rich_help_panel="More")
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"handful {version('handful')}")
        raise typer.Exit


def handful(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Label a handful of rows, and it labels the rest.

    To begin, run: handful label tickets.xlsx

    For a command's options, run: handful COMMAND --help
    """


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    gc.set_threshold(100_000)  # or a third of the time to load a large sheet goes on collecting
    atexit.register(gc.freeze)  # or the last collection goes through every module's objects
    # As an exit, so that drafts and scratch files are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with show_messages(), as_private_as_inputs():
            try:
                app = make_app(sys.argv[1:] if arguments is None else arguments)
                app(arguments, prog_name="handful", windows_expand_args=False)
            finally:
                sys.stdout.flush()
    except HandfulError as error:
        say(f"Error: {error.message}", "red")
        sys.exit(2)
    except OSError as error:
        # Python would try to flush standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        closed = errno.EINVAL if sys.platform == "win32" else errno.EPIPE
        if error.filename or error.errno not in (closed, errno.EPIPE):
            say(f"Error: {error}. Check the path, and that the disk has room.", "red")
            sys.exit(2)
    except SystemExit as ending:
        # A reader that closes the pipe, as `head` does, has what it wanted.
        if not isinstance(ending.__context__, BrokenPipeError):
            raise
