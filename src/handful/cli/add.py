"""`handful add`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.actions.keeping import project_to_add_to
from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import plain_command, project_command, sheet_command, unused_name
from handful.core.errors import counted
from handful.core.judgements import Judgement
from handful.exchange.intake import add_to
from handful.exchange.opening import open_project
from handful.exchange.request import Request
from handful.project.snapshot import Snapshot


def add(
    path: options.ProjectFile,
    sheets: Annotated[
        list[Path], Argument(metavar="SHEET", help="Exports, or sheets that people typed in.")
    ],
    author: Annotated[
        str | None, Option("--as", metavar="NAME", help="Whose labels these are, if not yours.")
    ] = None,
    id_column: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column with each row's id. Without it, rows are known by their cells.",
        ),
    ] = None,
    question: Annotated[
        str | None,
        Option(
            metavar="NAME", help="The project's question, if the label column has another name."
        ),
    ] = None,
    *,
    request: shared.Adding,
) -> None:
    """Add an export, or someone's labels, to a project.

    A project keeps rows and labels from month to month. It is made if it is missing.

    Example: handful add work.handful january.xlsx
    """
    project = project_to_add_to(path)
    for added in add_to(project, sheets, replace(request, id_column=id_column), author, question):
        say(str(added))
    datasets = open_project(project, Request()).datasets
    for dataset in datasets:
        topic = f" for {dataset.question.name}" if len(datasets) > 1 else ""
        rows = counted(len(dataset.answers), "row")
        say(f"{path} has {rows}, of which {dataset.labelled_count:,} are labelled{topic}.")
    last_labelled = {
        record.question: record.step for record in project.log if isinstance(record, Judgement)
    }
    newest_first = sorted(datasets, key=lambda dataset: -last_labelled.get(dataset.question.id, 0))
    say(_next_step(path, newest_first))


def _next_step(path: Path, datasets: list[Snapshot]) -> str:
    """Return advice on what to run next, for the first question that has something to do."""
    for dataset in datasets:
        question = dataset.question.name if len(datasets) > 1 else None
        if dataset.disputes:
            rows = counted(len(dataset.disputes), "row")
            command = sheet_command("agree", path, question)
            return f"People disagree on {rows}. To settle them, run: {command}"
        if len(dataset.labels) < 2:
            return f"To choose rows to label, run: {sheet_command('suggest', path, question)}"
        if dataset.waiting:
            rows = counted(len(dataset.waiting), "row")
            command = sheet_command("audit", path, question)
            return f"The audit waits for {rows}. To write them, run: {command}"
        if dataset.audit.sample and dataset.unsampled:
            return f"To audit the new rows, run: {sheet_command('audit', path, question)}"
        if dataset.audit.sample:
            return f"To count, run: {project_command('count', path, question)} --by batch"
    output = unused_name(path, ".xlsx")
    return f"To label every row, run: {plain_command('classify', path, '-o', output)}"
