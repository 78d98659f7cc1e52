"""`handful predict`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.results import deliver, destination
from handful.data.files import STANDARD_INPUT
from handful.data.sheet import Reader, Sheet
from handful.data.table import Row, Table
from handful.errors import HandfulError
from handful.storage.folder import load_model


def predict(
    folder: options.ModelFolder,
    texts: Annotated[
        Path | None,
        Argument(metavar="[TEXTS]", help="The texts to label, or - for standard input."),
    ] = None,
    typed: Annotated[
        list[str] | None, Option("--text", help="A text to label, instead of a file. Repeatable.")
    ] = None,
    output: options.Output = None,
    top_k: options.TopK = 1,
    text_columns: options.TextColumns = None,
    format_name: options.Format = None,
    exact_csv: options.ExactCsv = False,
) -> None:
    """Label texts with a saved model."""
    if typed and texts:
        raise HandfulError("Both a file of texts and --text were given. Give one or the other.")
    if not typed and not texts and sys.stdin.isatty():
        raise HandfulError('There is nothing to label. Give a file of texts, or --text "...".')
    to = destination(output, format_name, exact_csv)
    model = load_model(folder)
    if typed:
        table = Table("--text", ["text"], [Row(at, [text]) for at, text in enumerate(typed, 1)])
        sheet = Sheet(table, ("text",), typed, [None] * len(typed))
    else:
        sheet = Reader(text_columns or ()).texts(texts or Path(STANDARD_INPUT), model.text_columns)
    deliver(sheet, model.predictions(sheet.texts, top_k), model.labels, top_k, to)
