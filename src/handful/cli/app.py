"""The entry point, which assembles the subcommands and turns errors into messages."""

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

# The commands under each heading of the help. Each is a function in the module of the same name.
_COMMANDS = {
    "Start here": ["label", "classify", "add", "findings", "example"],
    "Work on the labels": ["discover", "suggest", "codebook", "agree", "undo", "project", "export"],
    "Count with intervals": ["audit", "count"],
    "Keep a model": ["fit", "predict", "update", "evaluate", "report"],
    "Deploy a model": ["calibrate", "serve", "compress"],
    "More": ["pretrain", "cache"],
}


def make_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Build the Typer app.

    If the arguments name a command, only that one is imported, so that it starts sooner.
    """
    app = typer.Typer(
        cls=Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(handful)
    panels = {name: heading for heading, names in _COMMANDS.items() for name in names}
    is_one_command = bool(arguments) and arguments[0] in panels
    for name in arguments[:1] if is_one_command else panels:
        command = getattr(import_module(f"handful.cli.{name}"), name)
        app.command(cls=Command, rich_help_panel=panels[name])(expand_groups(command))
    if not is_one_command:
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
    # Otherwise the last garbage collection would go through the objects of every module.
    atexit.register(gc.freeze)
    # Exiting by an exception lets drafts and scratch files be cleared away.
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
        if not _is_closed_pipe(error):
            say(f"Error: {error}. Check the path, and that the disk has room.", "red")
            sys.exit(2)
    except SystemExit as ending:
        # Typer exits with an error if the pipe closes, but a reader such as `head` does that once
        # it has read enough.
        if not isinstance(ending.__context__, BrokenPipeError):
            raise


def _is_closed_pipe(error: OSError) -> bool:
    codes = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
    return not error.filename and error.errno in codes
