"""`handful add`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import plain_command, project_command, unused_name
from handful.core.errors import counted
from handful.core.judgements import Judgement
from handful.project.intake import add_sheets
from handful.project.snapshot import Snapshot, take_snapshot
from handful.project.view import stored_view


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
    project, added = add_sheets(path, sheets, request, author, id_column, question)
    for each in added:
        known = f" ({each.rows - each.new:,} were there already)" if each.new < each.rows else ""
        say(
            f"{each.sheet}: {counted(each.new, 'new row')}{known}, and "
            f"{counted(each.labels, 'new label')}."
        )
    snapshots = [
        take_snapshot(project, q, stored_view(project, q)) for q in project.questions.values()
    ]
    for now in snapshots:
        labelled = len(now.answers) - now.answers.count(None)
        topic = f" for {now.question.name}" if len(snapshots) > 1 else ""
        say(
            f"{path} has {counted(len(now.answers), 'row')}, of which {labelled:,} are "
            f"labelled{topic}."
        )
    judged = {each.question: each.step for each in project.log if isinstance(each, Judgement)}
    say(_next_step(path, sorted(snapshots, key=lambda now: -judged.get(now.question.id, 0))))


def _next_step(path: Path, snapshots: list[Snapshot]) -> str:
    def command(name: str, now: Snapshot, kind: str = "") -> str:
        output = ["-o", unused_name(path, ".xlsx", kind)] if kind else []
        question = now.question.name if len(snapshots) > 1 else None
        return project_command(name, path, question, *output)

    for now in snapshots:
        if now.disputes:
            rows = counted(len(now.disputes), "row")
            return (
                f"People disagree on {rows}. To settle them, run: {command('agree', now, 'settle')}"
            )
        if len(now.labels) < 2:
            return f"To choose rows to label, run: {command('suggest', now, 'next')}"
        if now.waiting:
            rows = counted(len(now.waiting), "row")
            return (
                f"The audit waits for {rows}. To write them, run: {command('audit', now, 'audit')}"
            )
        if now.audit.sample and now.unsampled:
            return f"To audit the new rows, run: {command('audit', now, 'audit')}"
        if now.audit.sample:
            return f"To count, run: {command('count', now)} --by batch"
    output = unused_name(path, ".xlsx")
    return f"To label every row, run: {plain_command('classify', path, '-o', output)}"
