"""`handful bench tags`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.learning.options import FitOptions


def tags(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds train.jsonl and test.jsonl.")],
    methods: Annotated[
        list[str] | None, Option("--method", help="instant, cat2vec or logistic. Repeatable.")
    ] = None,
    shots: Annotated[int, Option(min=1, help="Examples a label.")] = 10,
    draws: Annotated[int, Option(min=1, help="Draws of examples.")] = 3,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """F1 on data with several labels a row."""
    from handful.bench.store import Store
    from handful.bench.tags import run_tags, tags_table

    fittings = [FitOptions(name, encoder) for name in methods or ["logistic", "instant"]]
    shared.show(list(run_tags(folder, fittings, shots, draws, Store(results))), tags_table, as_json)
