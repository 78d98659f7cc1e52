"""`handful bench workbench`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options


def workbench(
    data: Annotated[Path, Argument(metavar="DATA", help="Labelled rows.")],
    rows: Annotated[int, Option(min=200, help="The size of the sheet.")] = 10_000,
    encoder: options.Encoder = "default",
) -> None:
    """Time the workbench in Chromium: the next row, new predictions, findings and reopening."""
    from handful.bench.tables import markdown
    from handful.bench.tasks import labelled_rows
    from handful.bench.workbench import time_workbench

    sheet = labelled_rows(data).sample(rows)
    figures = [[name, f"{value:,.2f}"] for name, value in time_workbench(sheet, encoder).items()]
    print(markdown([f"{len(sheet.texts):,} rows × {len({*sheet.labels})} labels", ""], figures))
