"""`handful bench sheets`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.learning.options import FitOptions


def sheets(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder for each whole sheet.")],
    names: shared.Tasks = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", help="One of Handful's, commonest or logistic. Repeatable."),
    ] = None,
    starts: Annotated[
        list[str] | None,
        Option("--start", help="names, five (a label), or a number of random rows. Repeatable."),
    ] = None,
    draws: Annotated[int, Option(min=1, help="At most this many draws of examples.")] = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    changes: options.Changes = None,
) -> None:
    """Accuracy and macro F1 of `classify` on whole sheets, in their own class balance."""
    from handful.bench.sheets import FIVE, NAMES, run_sheets, sheets_table
    from handful.bench.store import Store

    asked = options.parse_changes(changes)
    fittings = [
        FitOptions(m, encoder, asked) for m in methods or ["commonest", "logistic", "instant"]
    ]
    starts = starts or [NAMES, FIVE, "20", "50", "200"]
    outcomes = run_sheets(folder, names or (), fittings, starts, split, draws, Store(results))
    shared.show(list(outcomes), sheets_table, as_json)
