"""The benchmarks of counts, findings, names, the workbench's loop and a teacher."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared

if TYPE_CHECKING:
    from handful.bench.whole_sheets import Measure, WholeSheet

Sheets = Annotated[
    list[Path], Argument(metavar="PATH...", help="A labelled sheet, or a folder for each.")
]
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
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """The error of `count`, and how often its intervals hold, by group and with weights."""
    from handful.bench.counts import CountTrial
    from handful.bench.whole_sheets import read_sheets

    sheets = [*read_sheets(paths, split, label_column, empty, by)]
    trial = CountTrial(rows, examples, audit)
    _show_draws(sheets, trial, vars(trial), encoder, draws, results, as_json)


def findings(
    paths: Sheets,
    draws: Draws = 20,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """How often `findings` tells of a false difference, and how often it finds a true rise."""
    from handful.bench.findings import measure_findings
    from handful.bench.whole_sheets import read_sheets

    sheets = [*read_sheets(paths, split)]
    _show_draws(sheets, measure_findings, "findings", encoder, draws, results, as_json)


def drivers(
    paths: Sheets,
    score: Annotated[str, Option(help="The column of scores.")] = "score",
    draws: Draws = 12,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """The error of the effects on a score, in hundredths of a point, and how often any is false."""
    from handful.bench.drivers import measure_drivers
    from handful.bench.whole_sheets import read_sheets

    sheets = [*read_sheets(paths, split, by=score)]
    _show_draws(sheets, measure_drivers, "drivers", encoder, draws, results, as_json)


def names(
    paths: Annotated[list[Path], Argument(metavar="SHEET...", help="Sheets of English texts.")],
    rows: Annotated[int, Option(min=1, help="How many rows of each are judged.")] = 1000,
    as_json: options.Json = False,
) -> None:
    """How many people's names slip into quotes, or past the masking for a teacher."""
    from handful.bench.names import measure_names
    from handful.bench.whole_sheets import Outcome, means_table
    from handful.tables.reader import Reader

    figures = (measure_names(Reader().texts(path).texts, rows) for path in paths)
    outcomes = [Outcome(str(path), 0, each) for path, each in zip(paths, figures, strict=True)]
    shared.show(outcomes, means_table, as_json)


def flow(
    paths: Sheets,
    draws: Draws = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """The workbench's loop: accuracy and intervals, with random rows mixed in and without."""
    from handful.bench.flow import measure_flow
    from handful.bench.whole_sheets import read_sheets

    sheets = [*read_sheets(paths, split)]
    _show_draws(sheets, measure_flow, "flow", encoder, draws, results, as_json)


def teacher(
    path: Annotated[Path, Argument(metavar="SHEET", help="True labels, and a model's answers.")],
    column: Annotated[str, Option(help="The column of recorded answers.")],
    shares: Annotated[
        list[float] | None, Option("--share", min=0, max=1, help="Of the rows to ask. Repeatable.")
    ] = None,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """The share of a sheet that is right, by how many of its rows a teacher is asked about."""
    from handful.bench.teacher import TeacherTrial
    from handful.bench.whole_sheets import read_sheets

    trial = TeacherTrial(tuple(shares or (0.05, 0.15, 0.25, 0.5, 1)))
    sheets = [*read_sheets([path], "test", by=column)]
    _show_draws(sheets, trial, vars(trial), encoder, 1, results, as_json)


def _show_draws(
    sheets: "list[WholeSheet]",
    measure: "Measure",
    settings: object,
    encoder: str,
    draws: int,
    results: Path,
    as_json: bool,
) -> None:
    """Measure each sheet `draws` times, and print the mean of each figure."""
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table, run_draws

    outcomes = run_draws(sheets, measure, settings, encoder, draws, Store(results))
    shared.show(outcomes, means_table, as_json)
