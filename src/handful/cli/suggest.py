"""`handful suggest`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import command_line, plain_command, unused_name
from handful.core.errors import HandfulError
from handful.project.opening import open_work
from handful.project.work import Work
from handful.tables.answers import earlier_answers
from handful.tables.formats.excel import require_room
from handful.tables.writing import copy_ending
from handful.workflow.load import load_model
from handful.workflow.suggest import table_to_label
from handful.workflow.tasks import for_model


def suggest(
    texts: Annotated[
        Path,
        Argument(metavar="TEXTS", help="A sheet or a project. Labelled rows are passed over."),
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
    request = for_model(request, model) if model else replace(request, guesses_several=True)
    work = open_work(texts, request).with_one_question()
    sheet, taught = work.sheets()[0], model.examples.all_texts() if model else []
    command = _next_command(context, work, folder, to.path or Path("FILE"))
    selection = replace(sheet, table=replace(sheet.table, is_selection=True, rows=(), size=0))
    to.check([selection, sheet], work.label_columns, f"To use them, run: {command}", taught)
    table = table_to_label(work, model, count, embed)
    if to.format in ("xlsx", "xlsm"):
        require_room(table)
    to.write(table)
    say(f"Type a label in each row, and then run: {command}")


def _next_command(context: Context, work: Work, folder: Path | None, filled: Path) -> str:
    own, (now,) = ["folder", "count", "format_name", "exact_csv"], work.snapshots
    if work.is_whole:
        return plain_command("add", work.path, filled)
    if folder:
        unused = [*own, "seed", "sheet", "header_row"]
        return command_line(context, ["update", folder, "--add", filled], unused)
    source = Path(now.view.sheet.table.name)
    ending = copy_ending(source).lower()
    is_ours = source.suffix.lower() == ending and earlier_answers(now.view.sheet.table)
    output = source if is_ours else unused_name(source, ending)
    several = ["--multi-label"] if now.question.multi_label else []
    return command_line(context, ["classify", source, "--add", filled, "-o", output, *several], own)
