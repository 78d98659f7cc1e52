"""The benchmarks of corrections, other languages, tones and long texts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.learning.options import FitOptions


def corrections(
    folder: shared.Sheets,
    start: Annotated[int, Option(min=0, help="The random rows to begin with.")] = 100,
    draws: shared.Draws = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """Accuracy before and after a model is given its own mistakes, and nothing else."""
    from handful.bench.corrections import run_corrections
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table

    outcomes = run_corrections(folder, start, split, draws, encoder, Store(results))
    shared.show(outcomes, means_table, as_json)


def languages(
    folder: shared.Sheets,
    starts: shared.Starts = None,
    draws: shared.Draws = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """Accuracy on English rows and on the others, for sheets with a column "language"."""
    from handful.bench.sheets import NAMES, languages_table, run_sheets
    from handful.bench.store import Store

    fittings = [FitOptions(encoder=encoder)]
    starts = starts or [NAMES, "20", "100"]
    outcomes = run_sheets(folder, (), fittings, starts, split, draws, Store(results))
    shared.show(outcomes, languages_table, as_json)


def tones(
    folder: shared.Sheets,
    start: Annotated[int, Option(min=0, help="The random rows to learn from.")] = 50,
    draws: shared.Draws = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """Micro F1 of topics and of their tones, for sheets with the keys "labels" and "tones"."""
    from handful.bench.passages import run_tones
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table

    outcomes = run_tones(folder, start, split, draws, encoder, Store(results))
    shared.show(outcomes, means_table, as_json)


def long(
    folder: shared.Sheets,
    other: Annotated[Path, Argument(help="JSON Lines with texts on other subjects.")],
    start: Annotated[int, Option(min=0, help="The random rows to learn from.")] = 100,
    draws: shared.Draws = 1,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """Accuracy on rows behind 300 words on something else, and on the same rows alone."""
    from handful.bench.passages import run_long_texts
    from handful.bench.store import Store
    from handful.bench.whole_sheets import means_table

    outcomes = run_long_texts(folder, other, start, split, draws, encoder, Store(results))
    shared.show(outcomes, means_table, as_json)
