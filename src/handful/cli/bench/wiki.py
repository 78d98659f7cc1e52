"""`handful bench wiki`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli.console import say
from handful.core.errors import counted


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
