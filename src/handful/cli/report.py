"""`handful report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.console import say
from handful.insight.report import write_report
from handful.storage.folder import load_model
from handful.tables.sheet import Reader
from handful.tables.table import Hints


def report(
    folder: options.ModelFolder,
    test: Annotated[
        Path | None,
        Argument(metavar="[TEST]", help="Labelled rows that the model was not fitted on."),
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="The page to write.")] = Path(
        "report.html"
    ),
    unlabelled: Annotated[
        Path | None, Option(help="Texts in which to look for groups that fit no label.")
    ] = None,
    threads: options.Threads = None,
    text_columns: options.TextColumns = None,
    label_column: options.LabelColumn = None,
    ignored: options.Ignored = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Write a web page of what to trust and what to fix."""
    model = load_model(folder)
    reader = Reader(
        text_columns or (),
        label_column,
        Hints(sheet_name, encoding, header_row),
        ignored or (),
        model.examples.multi_label,
    )
    columns = model.preparation.text_columns
    rows = reader.labelled(test, columns) if test else None
    texts = reader.texts(unlabelled, columns).texts if unlabelled else []
    write_report(model, output, (rows.texts, rows.labels) if rows else None, texts)
    say(f"Wrote {output}. Open it in a browser.")
