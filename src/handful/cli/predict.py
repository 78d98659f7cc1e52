"""`handful predict`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.results import deliver, destination, require_apart
from handful.core.errors import HandfulError
from handful.core.predictions import PredictOptions
from handful.insight.explanations import answered
from handful.storage.folder import load_model
from handful.tables.sheet import Reader, Sheet
from handful.tables.source import STANDARD_INPUT
from handful.tables.table import Hints, Table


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
    abstain: options.Abstain = False,
    min_confidence: options.MinConfidence = 0.0,
    explain: options.Explain = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
    text_columns: options.TextColumns = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    format_name: options.Format = None,
    exact_csv: options.ExactCsv = False,
) -> None:
    """Label texts with a saved model."""
    if typed and texts:
        raise HandfulError("Both a file of texts and --text were given. Give one or the other.")
    if not typed and not texts and sys.stdin.isatty():
        raise HandfulError('There is nothing to label. Give a file of texts, or --text "...".')
    to = destination(output, format_name, exact_csv)
    require_apart(output, folder)
    predict_options = PredictOptions(top_k, abstain, min_confidence, explain)
    model = load_model(folder, device)
    if typed:
        sheet = Sheet(Table.of("--text", ["text"], [[text] for text in typed]), ("text",))
    else:
        reader = Reader(text_columns or (), hints=Hints(sheet_name, encoding, header_row))
        sheet = reader.texts(texts or Path(STANDARD_INPUT), model.preparation.text_columns)
    to.check(sheet.table)
    predictions = answered(
        model, map(sheet.text_of, sheet.table.rows), sheet.table.size, predict_options
    )
    deliver(sheet, predictions, model.labels, predict_options, to)
