"""`handful suggest`"""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import command_line, unused_name
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.gathering import gather
from handful.core.labels import each_label
from handful.core.model import Model
from handful.core.notices import suppress_notices
from handful.tables.answers import earlier_answers, to_fill_in
from handful.tables.formats.excel import require_room
from handful.tables.predictions import choices_of
from handful.tables.sheet import Sheet
from handful.tables.writing import copy_ending
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.fit import fit_model
from handful.workflow.load import load_model
from handful.workflow.options import FitOptions
from handful.workflow.suggest import first_rows, next_rows


def suggest(
    texts: Annotated[
        Path,
        Argument(metavar="TEXTS", help="The rows to choose from. Labelled ones are passed over."),
    ],
    folder: Annotated[
        Path | None,
        Option(
            "--model",
            metavar="MODEL",
            help="Choose for this model. Without it, the labels in TEXTS make one.",
        ),
    ] = None,
    count: Annotated[int, Option("--count", "-n", min=1, help="How many rows.")] = 20,
    encoder: options.Encoder = "default",
    seed: options.Seed = 0,
    *,
    to: shared.Writing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Pick the rows most worth labelling next, as a sheet to fill in."""
    fitting = FitOptions(encoder=encoder, seed=seed)
    to.require_apart(texts, folder)
    if folder and encoder != "default":
        raise HandfulError("A model brings its own encoder. Leave out --encoder.")
    model = load_model(folder).last if folder else None
    reader = reader.for_model(model) if model else replace(reader, multi_label=True)
    sheet = reader.labelled(texts, optional=True)
    known, taught = sheet.answers, model.examples.all_texts() if model else []
    command = _next_command(context, sheet, folder, to.path or Path("FILE"))
    selection = replace(sheet, table=replace(sheet.table, is_selection=True, rows=(), size=0))
    to.check([selection, sheet], reader.label_columns, f"To use them, run: {command}", taught)
    model = model or _fit_to(sheet, fitting, embed)
    if model:
        rows = next_rows(model, sheet.texts, count, seed, known, embed)
    else:
        frozen = frozen_encoder(fitting, sheet.texts, embed)
        rows = first_rows(frozen, sheet.texts, count, seed, known, embed)
    sheet = sheet.with_label_columns(reader.label_columns or ["label"])
    labels = {*(model.labels if model else ()), *chain(*map(each_label, known.values()))}
    choices = choices_of(sheet, sorted(labels, key=str)) if len(reader.label_columns) < 2 else {}
    table = replace(to_fill_in(sheet, rows), choices=choices)
    if to.format in ("xlsx", "xlsm"):
        require_room(table)
    to.write(table)
    if not folder and earlier_answers(sheet.table):
        say("If you gave `classify` options such as --labels or --balance, give them again.")
    say(f"Type a label in each row, and then run: {command}")


def _fit_to(sheet: Sheet, fitting: FitOptions, embed: Embed) -> Model | None:
    """The model of the sheet's own labels, once there are two."""
    if len({label for answer in sheet.labels for label in each_label(answer)}) < 2:
        return None
    several = _has_several(sheet)
    labels = [y if several or y is None else each_label(y)[0] for y in sheet.labels]
    with suppress_notices():
        return fit_model(gather(sheet.texts, labels, multi_label=several), fitting, None, embed)


def _next_command(context: Context, sheet: Sheet, folder: Path | None, filled: Path) -> str:
    own, source = ["folder", "count", "format_name", "exact_csv"], Path(sheet.table.name)
    if folder:
        unused = [*own, "seed", "sheet", "header_row"]
        return command_line(context, ["update", folder, "--add", filled], unused)
    ending = copy_ending(source).lower()
    is_ours = source.suffix.lower() == ending and earlier_answers(sheet.table)
    output = source if is_ours else unused_name(source, ending)
    several = ["--multi-label"] * _has_several(sheet)
    return command_line(context, ["classify", source, "--add", filled, "-o", output, *several], own)


def _has_several(sheet: Sheet) -> bool:
    return any(len(each_label(answer)) != 1 for answer in sheet.answers.values())
