"""`handful bench fetch`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli.bench import shared
from handful.cli.console import say
from handful.core.errors import counted


def fetch(
    name: Annotated[
        str, Argument(help="ag_news, dbpedia14, 20newsgroups, yahoo, huffpost or fewrel.")
    ],
    folder: Annotated[Path, Argument(metavar="DIR", help="The data folder to put it in.")],
    source: Annotated[
        str | None, Option("--from", help="A copy of the public file, as a path or an address.")
    ] = None,
) -> None:
    """Download a public data set, and write it in the form that the benchmarks read."""
    from handful.bench.sources.datasets import DATASETS, fetch_dataset

    shared.only("The data set", [name], DATASETS)
    for path, rows in fetch_dataset(name, folder, source).items():
        say(f"Wrote {counted(rows, 'row')} to {path}.")
