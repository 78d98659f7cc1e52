"""`handful predict`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.actions.predict import predict_sheet
from handful.actions.tasks import read_texts
from handful.cli import options, shared
from handful.core.errors import HandfulError
from handful.learning.load import load_model
from handful.tables.sheet import Sheet
from handful.tables.source import STANDARD_INPUT
from handful.tables.table import Table


def predict(
    folder: options.ModelFolder,
    texts: Annotated[
        Path | None, Argument(metavar="TEXTS", help="The texts to label, or - for standard input.")
    ] = None,
    typed: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="A text to label, instead of a file. Repeatable."),
    ] = None,
    *,
    to: shared.Writing,
    answering: shared.Predicting,
    reader: shared.TextsReader,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Label texts with a saved model."""
    if typed and texts:
        raise HandfulError("Both a file of texts and --text were given. Give one or the other.")
    if not typed and not texts and sys.stdin.isatty():
        raise HandfulError('There is nothing to label. Give a file of texts, or --text "...".')
    to.require_apart(folder)
    model = load_model(folder, device)
    if typed:
        sheet = Sheet(Table.of("--text", ["text"], [[text] for text in typed]), ("text",))
    else:
        sheet = read_texts(texts or Path(STANDARD_INPUT), reader.for_model(model.last))
    predict_sheet(model, folder.resolve().name, sheet, to, answering)
