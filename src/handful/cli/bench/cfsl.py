"""`handful bench cfsl`"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.core.atomic import make_folder
from handful.learning.options import FitOptions


def cfsl(
    folder: Annotated[Path, Argument(metavar="DIR", help="The data sets and background pages.")],
    profile: shared.Profile = "two-core",
    tables: Annotated[
        list[str] | None, Option("--table", help="Only this table. Repeatable.")
    ] = None,
    datasets: Annotated[
        list[str] | None, Option("--dataset", help="Only this data set. Repeatable.")
    ] = None,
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
        found = list(experiments.results(runs))
    shared.show(results_of(found), cfsl_tables, as_json)
    if pictures:
        with suppress(OutOfTime), shared.cutting_texts():
            found += paper_maps(experiments, names)
        draw_pictures(found, pictures)
