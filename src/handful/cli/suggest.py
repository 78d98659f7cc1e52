"""`handful suggest`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.actions import asking
from handful.actions.asking import open_question
from handful.actions.tasks import for_model
from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import command_line, plain_command, unused_name
from handful.core.errors import HandfulError
from handful.exchange.opening import open_work
from handful.exchange.work import Work
from handful.learning.load import load_model
from handful.tables.answers import earlier_answers
from handful.tables.writing import copy_ending


def suggest(
    texts: Annotated[
        Path, Argument(metavar="TEXTS", help="A sheet or a project. Labelled rows are passed over.")
    ],
    folder: Annotated[
        Path | None,
        Option(
            "--model",
            metavar="MODEL",
            help="Pick rows that this saved model doubts. By default, one is fitted on TEXTS.",
        ),
    ] = None,
    count: Annotated[int, Option("--count", "-n", min=1, metavar="N", help="How many rows.")] = 20,
    encoder: options.Encoder = "default",
    seed: options.Seed = 0,
    *,
    to: shared.Writing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Pick the rows most worth labelling next, as a sheet to fill in."""
    to.require_apart(texts, folder)
    if folder and encoder != "default":
        raise HandfulError("A model brings its own encoder. Leave out --encoder.")
    model = load_model(folder).last if folder else None
    request = shared.request_of(context, reader)
    if model:
        work = open_work(texts, for_model(request, model)).with_one_question()
    else:
        work = open_question(texts, request)
    command = _next_command(context, work, folder, to.path or Path("FILE"))
    to = replace(to, advice=lambda _: f"To use them, run: {command}")
    asking.suggest(work, to, model, count, embed)
    say(f"Type a label in each row, and then run: {command}")


def _next_command(context: Context, work: Work, folder: Path | None, filled: Path) -> str:
    """Return the command that learns from the suggested rows, once `filled` has their labels."""
    only_for_suggest = ["folder", "count", "format_name", "exact_csv"]
    dataset = work.dataset
    if work.inbox:
        return plain_command("add", work.inbox, filled)
    if folder:
        unused = [*only_for_suggest, "seed", "sheet", "header_row"]
        return command_line(context, ["update", folder, "--add", filled], unused)
    source = Path(dataset.view.sheet.table.name)
    ending = copy_ending(source).lower()
    is_earlier_output = source.suffix.lower() == ending and earlier_answers(
        dataset.view.sheet.table
    )
    output = source if is_earlier_output else unused_name(source, ending)
    words = ["classify", source, "--add", filled, "-o", output]
    if not dataset.kind.is_single:
        words.append("--multi-label")
    return command_line(context, words, only_for_suggest)
