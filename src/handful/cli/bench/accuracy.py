"""The benchmarks that score answers against true labels, on whole sheets and on the suite."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.core.atomic import make_folder
from handful.core.notices import note
from handful.learning.options import FitOptions

Draws = Annotated[int, Option(min=1, help="At most this many draws of each task.")]


def sheets(
    folder: shared.Sheets,
    names: shared.Tasks = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", help="One of Handful's, commonest or logistic. Repeatable."),
    ] = None,
    starts: shared.Starts = None,
    draws: shared.Draws = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    changes: options.Changes = None,
    context_column: options.ContextColumns = None,
) -> None:
    """Accuracy and macro F1 of `classify` on whole sheets, in their own class balance."""
    from handful.bench.sheets import FIVE, NAMES, run_sheets, sheets_table
    from handful.bench.store import Store

    settings = options.parse_changes(changes)
    methods = methods or ["commonest", "logistic", "instant"]
    fittings = [FitOptions(method, encoder, settings) for method in methods]
    starts = starts or [NAMES, FIVE, "20", "50", "200"]
    outcomes = run_sheets(
        folder, names or (), fittings, starts, split, draws, Store(results), context_column or ()
    )
    shared.show(outcomes, sheets_table, as_json)


def suite(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    methods: shared.Methods = None,
    shots: Annotated[
        list[int] | None,
        Option(help="Examples a label: 5 by default, 0 for names alone. Repeatable."),
    ] = None,
    pools: Annotated[
        list[str] | None,
        Option("--pool", help="Unlabelled texts: none (default), plain or off-topic. Repeatable."),
    ] = None,
    lopsided: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Make label shares fall as 1/rank. DIR/TASK/*.jsonl gives the pool's labels.",
        ),
    ] = None,
    draws: Draws = 3,
    split: shared.Split = "test",
    rows: Annotated[int | None, Option(min=1, help="Score a sample of this many rows.")] = None,
    results: shared.Results = shared.RESULTS,
    pictures: shared.Pictures = None,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    background: options.Background = None,
    preset: options.Preset = "default",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    changes: options.Changes = None,
) -> None:
    """Accuracy on each task, as mean and spread over the draws."""
    from handful.bench.store import Store
    from handful.bench.suite import Plan, draw_shots, run_suite, suite_table
    from handful.bench.tasks import find_tasks, labelled_rows

    settings = options.parse_changes(changes)
    fittings = [
        FitOptions(method, encoder, settings, preset=preset, device=device, precision=precision)
        for method in methods or ["instant"]
    ]
    plan = Plan(
        tasks=find_tasks(folder, tasks or ()),
        fittings=fittings,
        shots=shots or [5],
        pools=pools or ["none"],
        draws=draws,
        split=split,
        lopsided=lopsided,
        background=labelled_rows(background) if background else None,
        most_rows=rows,
    )
    if pictures:
        make_folder(pictures)
    outcomes = list(run_suite(plan, Store(results)))
    shared.show(outcomes, suite_table, as_json)
    note(
        f"These are on the {split} sets, with the encoder {encoder}. The interval is the one that "
        "`fit` states for its accuracy, and should hold nine times in ten."
    )
    if pictures:
        draw_shots(outcomes, pictures / "shots.png")


def trust(
    folder: shared.Folder,
    tasks: shared.Tasks = None,
    experiments: Annotated[
        list[str] | None,
        Option("--only", help="An experiment, such as count or discover. Repeatable."),
    ] = None,
    labelled: Annotated[
        Path | None,
        Option(metavar="DIR", help="For some: DIR/TASK/*.jsonl gives the pool's labels."),
    ] = None,
    shots: shared.Shots = 5,
    draws: Draws = 3,
    split: shared.Split = "test",
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
) -> None:
    """Abstaining, finding wrong labels, choosing rows, grouping, counting and calibrating."""
    from handful.bench.store import Store
    from handful.bench.tasks import find_tasks
    from handful.bench.trust.running import EXPERIMENTS, run_trust, trust_table

    chosen = find_tasks(folder, tasks or ())
    names = shared.only("--only", experiments, EXPERIMENTS) if experiments else []
    fitting, store = FitOptions(method, encoder), Store(results)
    outcomes = run_trust(chosen, names, fitting, shots, split, labelled, store, draws)
    shared.show(outcomes, trust_table, as_json)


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
    shared.show(run_tags(folder, fittings, shots, draws, Store(results)), tags_table, as_json)
