"""The commands of `handful bench` that make or fetch data."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli.bench import shared
from handful.cli.console import say
from handful.cli.next_step import plain_command
from handful.core.atomic import make_folder
from handful.core.errors import counted, quoted


def draw(
    data: Annotated[Path, Argument(metavar="DATA", help="A file with many labelled rows.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The task's folder, such as suite/mine.")],
    seed: Annotated[int, Option(min=0, help="The same seed gives the same task.")] = 0,
) -> None:
    """Split labelled rows into a task: draws of examples, a pool, and sets to score on."""
    from handful.bench.drawing import draw_task
    from handful.bench.tasks import labelled_rows

    rows = labelled_rows(data)
    shots = draw_task(rows, folder, seed)
    command = plain_command("bench", "suite", folder)
    if 5 not in shots:
        sizes = Counter(rows.labels)
        rarest = min(sizes, key=sizes.__getitem__)
        say(f"Some labels, such as {quoted(str(rarest))}, have too few texts for five shots.")
        command += " --shots 1"
    say(f"Wrote {folder}. Measure it with: {command}")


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

    shared.one_of("The data set", name, DATASETS)
    for path, rows in fetch_dataset(name, folder, source).items():
        say(f"Wrote {counted(rows, 'row')} to {path}.")


def wiki(
    n: Annotated[int, Argument(min=1, help="How many pages to take from each ranking.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write wikiN.jsonl.")],
    rankings: Annotated[
        str | None,
        Option(help="A folder or an address with a copy of the 2020 Open Wikipedia Ranking."),
    ] = None,
    api: Annotated[str | None, Option(help="The address of another MediaWiki api.php.")] = None,
) -> None:
    """Build the background Wiki-n: the top pages by PageRank, harmonic centrality and views."""
    from handful.bench.sources.wikipedia import API, RANKINGS, build_wiki

    path = folder / f"wiki{n}.jsonl"
    pages = build_wiki(n, path, rankings or RANKINGS, api or API)
    say(f"Wrote {counted(pages, 'page')} to {path}.")


def knowledge(
    background: Annotated[Path, Argument(metavar="BACKGROUND", help="The repository's tasks.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write the arrays.")],
    results: shared.Results = shared.RESULTS,
) -> None:
    """Build the built-in knowledge, and the bridge from other languages to the default encoder."""
    from handful.bench.knowledge import build_shipped
    from handful.bench.store import Store

    make_folder(folder)
    for file in build_shipped(background, folder, Store(results).vectors):
        say(f"Wrote {file}.")
