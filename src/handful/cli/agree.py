"""`handful agree`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from handful.actions.asking import disputes_to_settle, sample_for_colleague
from handful.actions.tasks import read_texts
from handful.cli import options, shared
from handful.cli.console import plain, plain_table, print_json, say
from handful.cli.next_step import plain_command, sheet_command
from handful.cli.terminal import Terminal
from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError, counted
from handful.core.printable import printable
from handful.exchange.destination import Destination
from handful.exchange.opening import open_work
from handful.exchange.work import Work
from handful.insight.agreement import Agreement, agreement_of
from handful.project.agreement import ProjectAgreement, agreement_in
from handful.storage.project_store import is_project

_SHOWN_ROWS = 20


def agree(
    path: Annotated[
        Path, Argument(metavar="SHEET", help="A project, or rows that two people labelled.")
    ],
    as_json: options.Json = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write a project's disputed rows, as a sheet to fill in."),
    ] = None,
    sample: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Write N labelled rows with their labels hidden, for a colleague.",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="The same seed draws the same rows.")] = 0,
    overwrite: options.Overwrite = False,
    *,
    request: shared.Reading,
) -> None:
    """Measure how far people's labels agree, and list the rows to settle.

    For a sheet, name the two people's columns: --label-column FIRST --label-column SECOND
    """
    reader = request.reader
    if is_project(path) and len(reader.label_columns) != 2:
        work = open_work(path, replace(request, is_trial=not output)).with_one_question()
        to = Terminal.named(output, None, False, overwrite)
        if sample:
            _write_sample(work, sample, seed, to)
        else:
            _report_on_project(work, as_json, to)
        return
    if len(reader.label_columns) != 2 or output or sample:
        raise HandfulError(
            "For a sheet, name its two columns, and no output: --label-column FIRST --label-column "
            "SECOND. Or `handful add` each person's labels to a project, with --as NAME."
        )
    reader = replace(reader, kind=request.kind or reader.kind)
    first, second = reader.split_by_question(read_texts(path, reader))
    agreement = agreement_of(first.labels, second.labels)
    if as_json:
        print_json(agreement)
    else:
        print(agreement_in_words(agreement))


def agreement_in_words(agreement: Agreement) -> str:
    words = f"{agreement.same:.1%} of {counted(agreement.rows, 'row')} are the same."
    if agreement.kappa is not None:
        words += (
            f" Cohen's kappa is {agreement.kappa:.3f}, and Krippendorff's alpha "
            f"{agreement.alpha:.3f}."
        )
    if tones := agreement.tones:
        labels = counted(tones.rows, "label")
        words += f" Of {labels} that both gave, {tones.same:.1%} have the same tone"
        words += "." if tones.kappa is None else f" (kappa {tones.kappa:.3f})."
    return words


def _write_sample(work: Work, count: int, seed: int, to: Destination) -> None:
    sample_for_colleague(work, to, count, seed)
    command = plain_command("add", work.path, to.path or "FILE", "--as", "NAME")
    say(f"Have a colleague label these rows, and then run: {command}")


def _report_on_project(work: Work, as_json: bool, to: Destination) -> None:
    dataset = work.dataset
    agreement = agreement_in(work.project, dataset)
    if to.path and agreement.disputes:
        disputes_to_settle(work, to)
    if as_json:
        print_json(agreement)
    else:
        _show(agreement)
    if not agreement.disputes:
        say("No row is left to settle.")
    elif to.path:
        command = plain_command("add", work.path, to.path)
        say(f'Type the label that holds under "{dataset.question.name}", and then run: {command}')
    else:
        question = dataset.question.name if len(work.project.questions) > 1 else None
        command = sheet_command("agree", work.path, question)
        say(f"To settle {counted(len(agreement.disputes), 'row')}, run: {command}")


def _show(agreement: ProjectAgreement) -> None:
    console = Console(highlight=False)
    for pair in agreement.pairs:
        authors = " and ".join(pair.authors)
        console.print(plain(f"{authors}: {agreement_in_words(pair)}"), soft_wrap=True)
    if len(agreement.pairs) > 1:
        console.print(plain(f"Everyone: {agreement_in_words(agreement)}"), soft_wrap=True)
    table = plain_table("row", "text", "labels")
    for dispute in agreement.disputes[:_SHOWN_ROWS]:
        answers = " | ".join(
            f"{author}: {AnswerKind.SEVERAL.read(labels)}"
            for author, labels in dispute.labels.items()
        )
        table.add_row(str(dispute.row), plain(printable(dispute.text, 70)), plain(answers))
    if agreement.disputes:
        console.print("", table)
    if (hidden := len(agreement.disputes) - _SHOWN_ROWS) > 0:
        say(f"Not shown: {counted(hidden, 'more row')}.")
