"""`handful bench deployed`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.tables.reader import Reader


def deployed(
    folder: options.ModelFolder,
    texts: Annotated[Path, Argument(metavar="TEXTS", help="Each is sent once.")],
    clients: Annotated[int, Option(min=1, max=256, help="Concurrent clients.")] = 32,
    spark: Annotated[bool, Option("--spark", help="Also run it on local Spark.")] = False,
    as_json: options.Json = False,
    text_columns: options.TextColumns = None,
) -> None:
    """A load test of the server, on loopback, beside one batch."""
    from handful.bench.deployed import deployed_table, run_deployed

    sent = Reader(text_columns or ()).texts(texts).texts
    shared.show(list(run_deployed(folder, sent, clients, spark)), deployed_table, as_json)
