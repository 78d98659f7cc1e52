"""`handful compress`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.console import say
from handful.core.errors import HandfulError, counted
from handful.deploy import compression
from handful.storage.folder import load_model, require_replaceable, save_model
from handful.tables.sheet import Reader
from handful.tables.table import Hints


def compress(
    folder: options.ModelFolder,
    texts: Annotated[
        Path, Argument(metavar="TEXTS", help="Texts like those you will predict: a few thousand.")
    ],
    output: options.ModelOutput,
    cascade: Annotated[
        bool, Option("--cascade", help="Keep MODEL inside it, for the doubtful texts.")
    ] = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
    text_columns: options.TextColumns = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Make a far faster model, which MODEL teaches on your texts."""
    if output.resolve() == folder.resolve():
        raise HandfulError(f"{folder} could then never be updated. Give -o another folder.")
    require_replaceable(output)
    model = load_model(folder, device)
    reader = Reader(text_columns or (), hints=Hints(sheet_name, encoding, header_row))
    sheet = reader.texts(texts, model.preparation.text_columns)
    result = compression.compress(model, sheet.texts, cascade)
    save_model(result.model, output)
    say(
        f"Saved {output}. It agrees with {folder} on {result.agreement:.1%} of "
        f"{counted(result.held_out, 'held-out text')}"
        + (f", and passes {result.passed_on:.0%} of them on to it." if cascade else ".")
    )
