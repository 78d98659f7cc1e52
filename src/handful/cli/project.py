"""`handful project`"""

from typing import Annotated

from rich.console import Console
from rich.table import Table
from typer import Option

from handful.actions.keeping import change_contents, contents_of
from handful.cli import options
from handful.cli.command import pairs_in
from handful.cli.console import plain, plain_table, print_json
from handful.exchange.opening import load_project

Renames = Annotated[list[str] | None, Option(metavar="OLD NEW", help="Give it a new name.")]
Removals = Annotated[list[str] | None, Option(metavar="NAME", help="Remove it for good.")]


def project(
    path: options.ProjectFile,
    rename_batch: Renames = None,
    remove_batch: Removals = None,
    rename_question: Renames = None,
    remove_question: Removals = None,
    yes: Annotated[bool, Option("--yes", help="Remove it even if labels go with it.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show, rename or remove a project's batches and questions.

    What is removed leaves the file, and neither that nor an earlier change can then be undone.
    """
    opened = load_project(path)
    batches = _changes(rename_batch, remove_batch, "--rename-batch")
    questions = _changes(rename_question, remove_question, "--rename-question")
    change_contents(opened, batches, questions, erases_labels=yes)
    contents = contents_of(opened)
    if as_json:
        print_json(contents)
    else:
        _show(plain_table("batch", "rows"), contents.batches)
        _show(plain_table("question", "labelled"), contents.questions)


def _changes(renames: Renames, removals: Removals, flag: str) -> list[tuple[str, str | None]]:
    """Pair each name with its new name, or with None if it is to be removed."""
    return [*pairs_in(renames, flag), *((name, None) for name in removals or ())]


def _show(table: Table, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        table.add_row(plain(name), f"{size:,}")
    Console().print(table)
