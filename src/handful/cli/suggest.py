"""`handful suggest`"""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.console import say
from handful.cli.results import destination, require_apart, write
from handful.core.errors import HandfulError, counted
from handful.insight.suggestions import first_rows, next_rows
from handful.methods.instant import frozen_encoder
from handful.methods.request import FitOptions
from handful.storage.folder import load_model
from handful.tables.answers import to_fill_in
from handful.tables.sheet import Reader, Sheet
from handful.tables.table import Hints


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
    output: options.Output = None,
    encoder: options.Encoder = "default",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    text_columns: options.TextColumns = None,
    label_column: options.LabelColumn = None,
    ignored: options.Ignored = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    format_name: options.Format = None,
    exact_csv: options.ExactCsv = False,
) -> None:
    """Pick the rows most worth labelling next, as a sheet to fill in."""
    require_apart(output, texts, folder)
    if folder and encoder != "default":
        raise HandfulError("A model brings its own encoder. Leave out --encoder.")
    to = destination(output, format_name, exact_csv)
    model = load_model(folder) if folder else None
    hints = Hints(sheet_name, encoding, header_row)
    several = model is None or model.examples.multi_label
    reader = Reader(text_columns or (), label_column, hints, ignored or (), several)
    sheet = reader.labelled(texts, model.preparation.text_columns if model else (), optional=True)
    known = sheet.labelled_texts
    if output and output.is_file():
        taught = [*model.examples.texts, *model.examples.untagged] if model else []
        _require_no_new_labels(output, sheet, label_column, {*known, *taught})
    if model:
        rows = next_rows(model, sheet.texts, count, seed, known)
    else:
        frozen = frozen_encoder(FitOptions(encoder=encoder), sheet.texts)
        rows = first_rows(frozen, sheet.texts, count, seed, known)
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
