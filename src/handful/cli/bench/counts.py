"""`handful bench counts`, `findings` and `flow`, which take whole sheets"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared

Sheets = Annotated[
    list[Path], Argument(metavar="PATH...", help="A labelled sheet, or a folder for each.")
]
Split = Annotated[str, Option(help="test to report, dev to choose settings.")]
Draws = Annotated[int, Option(min=1, help="How often the examples and the audit are drawn.")]


def counts(
    paths: Sheets,
    by: Annotated[str, Option(help="A column of groups. Else three are made up.")] = "",
    label_column: Annotated[str, Option(help="The column of true labels.")] = "",
    empty: Annotated[str, Option(help="The label of the rows that have none.")] = "",
    rows: Annotated[int, Option(min=1, help="At most this many rows of a sheet.")] = 2500,
    examples: Annotated[int, Option(min=0, help="How many random rows teach the model.")] = 100,
    audit: Annotated[int, Option(min=1, help="How many rows are audited.")] = 100,
    draws: Draws = 12,
    split: Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """The error of `count`, and how often its intervals hold, by group and with weights."""
    from handful.bench.counts import CountTrial
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table, read_sheets, run_draws

    sheets = [*read_sheets(paths, split, label_column, empty, by)]
    trial = CountTrial(rows, examples, audit)
    outcomes = run_draws(sheets, trial, vars(trial), encoder, draws, Store(results))
    shared.show([*outcomes], means_table, as_json)


def findings(
    paths: Sheets,
    draws: Draws = 20,
    split: Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """How often `findings` tells of a false difference, and how often it finds a true rise."""
    from handful.bench.findings import measure_findings
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table, read_sheets, run_draws

    sheets = [*read_sheets(paths, split)]
    outcomes = run_draws(sheets, measure_findings, "findings", encoder, draws, Store(results))
    shared.show([*outcomes], means_table, as_json)


def flow(
    paths: Sheets,
    draws: Draws = 3,
    split: Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """The workbench's loop: accuracy and intervals, with random rows mixed in and without."""
    from handful.bench.flow import measure_flow
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table, read_sheets, run_draws

    sheets = [*read_sheets(paths, split)]
    outcomes = run_draws(sheets, measure_flow, "flow", encoder, draws, Store(results))
    shared.show([*outcomes], means_table, as_json)
