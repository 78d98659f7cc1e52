"""`handful suggest`"""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.results import require_apart, write
from handful.core.errors import HandfulError, counted
from handful.tables.answers import to_fill_in
from handful.tables.sheet import Reader, Sheet
from handful.workflow.checkpoints import frozen_encoder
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
            help="Choose the rows that this model has most to learn from.",
        ),
    ] = None,
    count: Annotated[int, Option("--count", "-n", min=1, help="How many rows.")] = 20,
    encoder: options.Encoder = "default",
    seed: options.Seed = 0,
    *,
    to: shared.Writing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Pick the rows most worth labelling next, as a sheet to fill in."""
    output, fitting = to.path, FitOptions(encoder=encoder, seed=seed)
    text_columns, label_column = reader.text_columns, reader.label_column
    require_apart(output, texts, folder)
    if folder and encoder != "default":
        raise HandfulError("A model brings its own encoder. Leave out --encoder.")
    model = load_model(folder).last if folder else None
    reader = reader.for_model(model) if model else replace(reader, multi_label=True)
    sheet = reader.labelled(texts, optional=True)
    known = sheet.labelled_texts
    if output and output.is_file():
        taught = [*model.examples.texts, *model.examples.untagged] if model else []
        _require_no_new_labels(output, sheet, label_column, {*known, *taught})
    if model:
        rows = next_rows(model, sheet.texts, count, seed, known, embed)
    else:
        frozen = frozen_encoder(fitting, sheet.texts, embed)
        rows = first_rows(frozen, sheet.texts, count, seed, known, embed)
    write(
        to_fill_in(sheet.table, rows, label_column),
        replace(to, format="csv") if to.format == "table" else to,
    )
    columns = [word for name in text_columns or () for word in ("--text-column", name)]
    columns += ["--label-column", label_column] if label_column else []
    filled = str(output or "FILE")
    command = (
        ["update", str(folder), "--add", filled]
        if folder
        else ["classify", filled, str(texts), "-o", "labelled.xlsx"]
    )
    say(f"Type a label in each row, and then run: handful {shlex.join(command + columns)}")


def _require_no_new_labels(path: Path, like: Sheet, column: str | None, known: set[str]) -> None:
    """An earlier sheet may have been filled in, and not yet used."""
    try:
        sheet = Reader((), column, multi_label=True).labelled(path, like.text_columns)
    except HandfulError:
        return
    if new := sheet.labelled_texts - known:
        raise HandfulError(
            f"{path} has labels for {counted(len(new), 'row')}, which would be lost. Pass it to "
            "`handful update` first, or give -o another file."
        )
