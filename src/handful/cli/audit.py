"""`handful audit`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.actions import asking
from handful.actions.asking import USUAL_AUDIT, open_question
from handful.cli import shared
from handful.cli.console import say
from handful.cli.next_step import command_line, plain_command
from handful.core.answers import AnswerKind
from handful.core.errors import counted, quoted
from handful.exchange.work import Work
from handful.project.snapshot import Snapshot
from handful.tables.audit_columns import AUDIT
from handful.tables.writing import is_given_back


def audit(
    path: Annotated[
        Path, Argument(metavar="SHEET", help="A project, or the rows with any labels so far.")
    ],
    count: Annotated[
        int, Option("--count", "-n", min=1, metavar="N", help="How many rows to add to the sample.")
    ] = USUAL_AUDIT,
    seed: Annotated[int, Option(metavar="N", help="The same seed draws the same rows.")] = 0,
    keep_answers: Annotated[
        bool,
        Option("--keep-answers", help="Keep the audit's answers although the labels have changed."),
    ] = False,
    *,
    to: shared.Writing,
    request: shared.Naming,
    context: Context,
) -> None:
    """Draw a random sample for a person to label.

    With it, `count` and `findings` correct the model's mistakes and give intervals.
    """
    to.require_apart(request.codebook)
    work = open_question(path, request)
    size = count if shared.is_given(context, "count") else None
    output = to.path or Path("FILE")
    if work.inbox:
        _say_for_project(asking.audit(work, to, size, seed, keep_answers).dataset, path, output)
    else:
        to = replace(to, advice=lambda work: "To extend its audit, give it as SHEET.")
        dataset = asking.audit(work, to, size, seed, keep_answers).dataset
        _say_for_sheet(context, work, dataset, output, to.format)


def _say_for_sheet(
    context: Context, work: Work, dataset: Snapshot, output: Path, output_format: str
) -> None:
    """Say how to fill in the audit. `work` is from before the draw, and `dataset` from after it."""
    sheet = work.dataset.view.sheet
    if not sheet.label_places:
        say(f"There is no column of labels, so {work.label_columns[0]} is added.")
    unused = ["count", "seed", "keep_answers", "format_name", "exact_csv", "encoding", "header_row"]
    if not is_given_back(sheet.table, output_format):
        unused.append("sheet")
    command = command_line(context, ["count", output], unused)
    if sheet.indicators:
        action = "fill in the label columns"
    else:
        action = f"type {_what_to_type(dataset.kind)} under {quoted(work.label_columns[0])}"
    waiting = sum(dataset.answers[row] is None for row in dataset.audit.sample)
    say(
        f"The audit has {counted(len(dataset.audit.sample), 'row')}, of which {waiting:,} wait for "
        "a label."
    )
    if waiting:
        say(f"In each row whose column {quoted(AUDIT)} says sample, {action}, even if it is hard.")
    if len(dataset.waiting) > waiting:
        command = plain_command("audit", output, "--keep-answers", "-o", output)
        say(
            f"Check each row whose column {quoted(AUDIT)} says again, and correct its label if "
            "need be."
        )
    say(f"Then run: {command}")


def _say_for_project(dataset: Snapshot, path: Path, output: Path) -> None:
    size = counted(len(dataset.audit.sample), "row")
    if not dataset.waiting:
        say(f"The audit has {size}, and none waits. To count, run: {plain_command('count', path)}")
        return
    if repeated := dataset.asked_again_count:
        say(
            f"A new label may apply to {counted(repeated, 'earlier answer')}, so those rows are "
            "asked again. If it applies to none of them, run this again with --keep-answers."
        )
    say(
        f"The audit has {size} in all. {output} holds the {len(dataset.waiting):,} to label. Type "
        f"{_what_to_type(dataset.kind)} under {quoted(dataset.question.name)} in each row, even if "
        f"it is hard. Then run: {plain_command('add', path, output)}"
    )


def _what_to_type(kind: AnswerKind) -> str:
    if kind.has_tones:
        return 'its topics, as in "staff (positive); noise (negative)", or "none",'
    return "a label" if kind.is_single else 'its labels, separated by ";", or "[]" for none,'
