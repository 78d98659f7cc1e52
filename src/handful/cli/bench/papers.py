"""`handful bench cfsl`, `episodic` and `tables`, which reproduce the papers' results."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.cli.console import say
from handful.core.atomic import make_folder
from handful.core.errors import HandfulError
from handful.learning.options import FitOptions

Datasets = Annotated[list[str] | None, Option("--dataset", help="Only this data set. Repeatable.")]


def cfsl(
    folder: Annotated[Path, Argument(metavar="DIR", help="The data sets and background pages.")],
    profile: shared.Profile = "two-core",
    tables: Annotated[
        list[str] | None, Option("--table", help="Only this table. Repeatable.")
    ] = None,
    datasets: Datasets = None,
    methods: Annotated[
        list[str] | None, Option("--method", help="Only this method. Repeatable.")
    ] = None,
    encoders: Annotated[
        list[str] | None, Option("--encoder", help="Only this encoder. Repeatable.")
    ] = None,
    draws: Annotated[int | None, Option(min=1, help="Support sets, if not the profile's.")] = None,
    minutes: shared.Minutes = None,
    pictures: shared.Pictures = None,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    word_vectors: options.WordVectors = None,
    device: options.Device = "auto",
    changes: options.Changes = None,
    split: Annotated[
        str, Option(help="test, or dev to choose settings on held-out training rows.")
    ] = "test",
) -> None:
    """The tables and pictures of Mar and Liu's constrained few-shot learning."""
    from handful.bench.cfsl.data import DataFolder
    from handful.bench.cfsl.experiments import Experiments
    from handful.bench.cfsl.maps import paper_maps
    from handful.bench.cfsl.pictures import draw_pictures
    from handful.bench.cfsl.profiles import PROFILES, runs_of
    from handful.bench.cfsl.report import cfsl_tables, results_of
    from handful.bench.records import Records
    from handful.bench.store import OutOfTime

    if pictures:
        make_folder(pictures)
    data, sized = DataFolder(folder), PROFILES[shared.only("--profile", [profile], PROFILES)[0]]
    shared.only("--split", [split], ["test", "dev"])
    names = shared.only("--dataset", datasets, data.datasets())
    runs = list(runs_of(sized, names, draws or sized.draws))
    for field, wanted in (("table", tables), ("method", methods), ("encoder", encoders)):
        chosen = shared.only(f"--{field}", wanted, (getattr(run, field) for run in runs))
        runs = [run for run in runs if getattr(run, field) in chosen]
    asked = FitOptions(
        changes=options.parse_changes(changes), word_vectors=word_vectors, device=device
    )
    experiments = Experiments(data, sized, asked, Records(results, "cfsl", minutes), split)
    with shared.cutting_texts():
        measured = list(experiments.results(runs))
    shared.show(results_of(measured), cfsl_tables, as_json)
    if pictures:
        with suppress(OutOfTime), shared.cutting_texts():
            measured += paper_maps(experiments, names)
        draw_pictures(measured, pictures)


def episodic(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds huffpost and fewrel.")],
    profile: shared.Profile = "two-core",
    datasets: Datasets = None,
    variants: Annotated[
        list[str] | None, Option("--variant", help="Only this one, such as maml+de. Repeatable.")
    ] = None,
    minutes: shared.Minutes = None,
    pictures: shared.Pictures = None,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    word_vectors: options.WordVectors = None,
    device: options.Device = "auto",
    changes: options.Changes = None,
    episodes: Annotated[
        int | None, Option(min=2, help="Test episodes for each column, if not the profile's.")
    ] = None,
) -> None:
    """Ohashi et al.'s table of episodic learners, with and without distinct representations."""
    from handful.bench.episodic.experiments import Experiments
    from handful.bench.episodic.profiles import PROFILES, VARIANTS
    from handful.bench.episodic.report import draw_search, episodic_tables
    from handful.bench.episodic.results import results_of
    from handful.bench.episodic.splits import DATASETS, read_split
    from handful.bench.records import Records
    from handful.bench.store import OutOfTime

    if pictures:
        make_folder(pictures)
    sized = PROFILES[shared.only("--profile", [profile], PROFILES)[0]]
    sized = replace(sized, episodes=episodes or sized.episodes)
    chosen = shared.only("--variant", variants, VARIANTS)
    splits = {
        name: read_split(folder, name) for name in shared.only("--dataset", datasets, DATASETS)
    }
    asked = FitOptions(
        changes=options.parse_changes(changes), word_vectors=word_vectors, device=device
    )
    records, measured = Records(results, "episodic", minutes), []
    for name, split in splits.items():
        experiments = Experiments(name, split, sized, asked, records)
        for variant in chosen:
            try:
                for seed in range(sized.trainings(variant)):
                    measured += experiments.run(variant, seed)
            except OutOfTime:
                say(f"Time is up before {variant} on {name}. Run the command again.")
    shared.show(results_of(measured), episodic_tables, as_json)
    if pictures:
        draw_search(results_of(measured), pictures)


def tables(
    folder: Annotated[Path, Argument(metavar="RESULTS", help="What cfsl or episodic has saved.")],
    pictures: shared.Pictures = None,
) -> None:
    """The papers' tables and pictures, from saved results alone."""
    from handful.bench.cfsl import report
    from handful.bench.cfsl.pictures import draw_pictures
    from handful.bench.episodic.report import draw_search, episodic_tables
    from handful.bench.episodic.results import results_of
    from handful.bench.records import read_records

    constrained = read_records(folder, "cfsl")
    episodic_records = read_records(folder, "episodic")
    if not constrained and not episodic_records:
        raise HandfulError(
            f"{folder} holds no result of `handful bench cfsl` or `handful bench episodic`. Give "
            "the folder that was their --results."
        )
    parts = [report.cfsl_tables(report.results_of(constrained))] if constrained else []
    parts += [episodic_tables(results_of(episodic_records))] if episodic_records else []
    print("\n\n".join(parts))
    if pictures:
        make_folder(pictures)
        draw_pictures(constrained, pictures)
        draw_search(results_of(episodic_records), pictures)
