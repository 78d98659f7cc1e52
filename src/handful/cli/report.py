"""`handful report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.actions.tasks import read_labelled, read_texts
from handful.cli import options, shared
from handful.cli.console import say
from handful.core.errors import HandfulError
from handful.core.privacy import note_read
from handful.learning.load import load_model
from handful.learning.report import is_report, write_report


def report(
    folder: options.ModelFolder,
    test: Annotated[
        Path | None,
        Argument(metavar="TEST", help="Labelled rows that the model was not fitted on."),
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The page to write.")] = Path(
        "report.html"
    ),
    unlabelled: Annotated[
        Path | None, Option(help="Texts in which to look for groups that fit no label.")
    ] = None,
    *,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Write a page on a model's weak labels and doubtful examples."""
    if not shared.is_given(context, "output") and output.is_file() and not is_report(output):
        raise HandfulError(f"{output} is there already, and is not a report. Name a page with -o.")
    model = load_model(folder)
    note_read(folder)
    reader = reader.for_model(model.last)
    rows = read_labelled(test, reader) if test else None
    texts = read_texts(unlabelled, reader).texts if unlabelled else []
    write_report(model, output, rows, texts, embed)
    say(f"Wrote {output}. Open it in a browser.")
