"""`handful project`"""

import json
from dataclasses import asdict
from typing import Annotated

import rich.table
from rich.console import Console
from typer import Option

from handful.actions.keeping import change_contents, contents_of
from handful.cli import options
from handful.cli.command import pairs_in
from handful.cli.console import plain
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
    change_contents(
        opened,
        [*pairs_in(rename_batch, "--rename-batch"), *((name, None) for name in remove_batch or ())],
        [
            *pairs_in(rename_question, "--rename-question"),
            *((n, None) for n in remove_question or ()),
        ],
        erases_labels=yes,
    )
    contents = contents_of(opened)
    if as_json:
        print(json.dumps(asdict(contents), indent=2))
        return
    for headings, sizes in (
        (("batch", "rows"), contents.batches),
        (("question", "labelled"), contents.questions),
    ):
        table = rich.table.Table(*headings, box=None, pad_edge=False)
        for name, size in sizes.items():
            table.add_row(plain(name), f"{size:,}")
        Console().print(table)
