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
    from handful.bench.records import OutOfTime, Records

    if pictures:
        make_folder(pictures)
    data = DataFolder(folder)
    chosen_profile = PROFILES[shared.one_of("--profile", profile, PROFILES)]
    shared.one_of("--split", split, ["test", "dev"])
    names = shared.only("--dataset", datasets, data.datasets())
    runs = list(runs_of(chosen_profile, names, draws or chosen_profile.draws))
    for field, wanted in (("table", tables), ("method", methods), ("encoder", encoders)):
        chosen = shared.only(f"--{field}", wanted, (getattr(run, field) for run in runs))
        runs = [run for run in runs if getattr(run, field) in chosen]
    user_options = FitOptions(
        changes=options.parse_changes(changes), word_vectors=word_vectors, device=device
    )
    experiments = Experiments(
        data, chosen_profile, user_options, Records(results, "cfsl", minutes), split
    )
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
    from handful.bench.records import OutOfTime, Records

    if pictures:
        make_folder(pictures)
    chosen_profile = PROFILES[shared.one_of("--profile", profile, PROFILES)]
    chosen_profile = replace(chosen_profile, episodes=episodes or chosen_profile.episodes)
    chosen = shared.only("--variant", variants, VARIANTS)
    splits = {
        name: read_split(folder, name) for name in shared.only("--dataset", datasets, DATASETS)
    }
    user_options = FitOptions(
        changes=options.parse_changes(changes), word_vectors=word_vectors, device=device
    )
    records = Records(results, "episodic", minutes)
    measured = []
    for name, split in splits.items():
        experiments = Experiments(name, split, chosen_profile, user_options, records)
        for variant in chosen:
            try:
                for seed in range(chosen_profile.trainings(variant)):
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

    cfsl_records = read_records(folder, "cfsl")
    episodic_records = read_records(folder, "episodic")
    if not cfsl_records and not episodic_records:
        raise HandfulError(
            f"{folder} holds no result of `handful bench cfsl` or `handful bench episodic`. Give "
            "the folder that was their --results."
        )
    parts = []
    if cfsl_records:
        parts.append(report.cfsl_tables(report.results_of(cfsl_records)))
    if episodic_records:
        parts.append(episodic_tables(results_of(episodic_records)))
    print("\n\n".join(parts))
    if pictures:
        make_folder(pictures)
        draw_pictures(cfsl_records, pictures)
        draw_search(results_of(episodic_records), pictures)
