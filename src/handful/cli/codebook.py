"""`handful codebook`"""

from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from handful.actions.codebook import (
    CodebookChange,
    Line,
    change_codebook,
    codebook_lines,
    write_codebook,
)
from handful.cli import options
from handful.cli.command import pairs_in
from handful.cli.console import plain, plain_table, print_json, say
from handful.cli.next_step import sheet_command
from handful.cli.terminal import Terminal
from handful.core.errors import counted
from handful.core.printable import printable
from handful.core.spelling import typed_labels
from handful.exchange.opening import load_project
from handful.exchange.request import Request
from handful.tables.reader import Reader

Repeated = list[str] | None


def codebook(
    path: options.ProjectFile,
    rename: Annotated[
        Repeated, Option(metavar="OLD NEW", help="Give a label or a parent a new name.")
    ] = None,
    merge: Annotated[
        Repeated, Option(metavar="LABEL INTO", help="Give a label's rows to another label.")
    ] = None,
    move: Annotated[
        Repeated, Option(metavar="LABEL PARENT", help='Put a label under a parent, or "" for none.')
    ] = None,
    split: Annotated[
        Repeated,
        Option(metavar='LABEL "A, B"', help="Split a label. Its rows must be labelled again."),
    ] = None,
    delete: Annotated[
        Repeated, Option(metavar="LABEL", help="Delete a label. Its rows become unlabelled.")
    ] = None,
    describe: Annotated[
        Repeated, Option(metavar="LABEL TEXT", help="Say what a label means.")
    ] = None,
    labels: options.Labels = None,
    descriptions: options.Descriptions = None,
    label_columns: options.LabelColumns = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the codebook as a sheet.")
    ] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Show, rename, merge or split a project's labels.

    Each option for a change can be repeated. `handful undo` takes a change back.
    """
    to = Terminal.named(output, None, False, overwrite)
    to.require_unedited()
    change = CodebookChange(
        pairs_in(rename, "--rename"),
        pairs_in(merge, "--merge"),
        pairs_in(move, "--move"),
        [(label, typed_labels([parts])) for label, parts in pairs_in(split, "--split")],
        delete or (),
        pairs_in(describe, "--describe"),
    )
    reader = Reader(label_columns=label_columns or ())
    request = Request(reader, codebook=descriptions, labels=typed_labels(labels or ()))
    work = change_codebook(load_project(path), request, change)
    dataset, lines = work.dataset, codebook_lines(work)
    if output:
        write_codebook(work, to)
    if as_json:
        print_json(lines)
    elif not output:
        _show(lines)
    question = dataset.question.name if len(work.project.questions) > 1 else None
    if split_count := len(dataset.split_rows):
        command = sheet_command("suggest", path, question, "-n", split_count)
        rows = counted(split_count, "row")
        say(f"{rows} had a label that was split. To label them again, run: {command}")
    elif dataset.audit.again:
        command = sheet_command("audit", path, question)
        rows = counted(len(dataset.audit.again), "audited row")
        say(f"A new label may apply to {rows}. To answer them again, run: {command}")


def _show(lines: list[Line]) -> None:
    has_codes = any(line.code for line in lines)
    headings = ["label", "rows", "description"]
    table = plain_table("code", *headings) if has_codes else plain_table(*headings)
    for line in lines:
        cells = [line.label, f"{line.rows:,}", printable(line.description, 80)]
        if has_codes:
            cells.insert(0, line.code)
        table.add_row(*map(plain, cells))
    Console().print(table)
