"""`handful bench episodic`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.bench import shared
from handful.cli.console import say
from handful.core.atomic import make_folder
from handful.learning.options import FitOptions


def episodic(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds huffpost and fewrel.")],
    profile: shared.Profile = "two-core",
    datasets: Annotated[
        list[str] | None, Option("--dataset", help="Only this data set. Repeatable.")
    ] = None,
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
    records, found = Records(results, "episodic", minutes), []
    for name, split in splits.items():
        experiments = Experiments(name, split, sized, asked, records)
        for variant in chosen:
            try:
                for seed in range(sized.trainings(variant)):
                    found += experiments.run(variant, seed)
            except OutOfTime:
                say(f"Time is up before {variant} on {name}. Run the command again.")
    shared.show(results_of(found), episodic_tables, as_json)
    if pictures:
        draw_search(results_of(found), pictures)
