"""`handful compress`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.core.errors import HandfulError, counted
from handful.core.privacy import note_read
from handful.deploy import compression
from handful.learning.load import load_model
from handful.storage.folder import require_replaceable, save_model


def compress(
    folder: options.ModelFolder,
    texts: Annotated[
        Path, Argument(metavar="TEXTS", help="Texts like those you will predict: a few thousand.")
    ],
    output: options.ModelOutput,
    cascade: Annotated[
        bool, Option("--cascade", help="Keep MODEL too, to answer the doubtful texts.")
    ] = False,
    device: options.Device = "auto",
    *,
    reader: shared.TextsReader,
    embed: shared.Embedding,
) -> None:
    """Distil a model into a far faster one, on your texts."""
    if output.resolve() == folder.resolve():
        raise HandfulError(f"{folder} could then never be updated. Give -o another folder.")
    require_replaceable(output)
    model = load_model(folder, device)
    note_read(folder)
    sheet = reader.for_model(model.last).texts(texts)
    result = compression.compress(model, sheet.texts, cascade, embed)
    save_model(result.model, output)
    say(
        f"Saved {output}. It agrees with {folder} on {result.agreement:.1%} of "
        f"{counted(result.held_out, 'held-out text')}"
        + (f", and passes {result.passed_on:.0%} of them on to it." if cascade else ".")
    )
    if result.model.last.thresholds:
        say(f"Before you use {output}, calibrate it on a labelled sample.")
