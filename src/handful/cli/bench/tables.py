"""`handful bench tables`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from handful.cli.bench import shared
from handful.core.atomic import make_folder
from handful.core.errors import HandfulError


def tables(
    folder: Annotated[Path, Argument(metavar="RESULTS", help="What cfsl or episodic has saved.")],
    pictures: shared.Pictures = None,
) -> None:
    """The papers' tables and pictures, from saved results alone."""
    from handful.bench.cfsl import report as cfsl
    from handful.bench.cfsl.pictures import draw_pictures
    from handful.bench.episodic.report import draw_search, episodic_tables
    from handful.bench.episodic.results import results_of
    from handful.bench.records import read_records

    constrained, episodic = (read_records(folder, name) for name in ("cfsl", "episodic"))
    if not constrained and not episodic:
        raise HandfulError(
            f"{folder} holds no result of `handful bench cfsl` or `handful bench episodic`. Give "
            "the folder that was their --results."
        )
    parts = [cfsl.cfsl_tables(cfsl.results_of(constrained))] if constrained else []
    parts += [episodic_tables(results_of(episodic))] if episodic else []
    print("\n\n".join(parts))
    if pictures:
        make_folder(pictures)
        draw_pictures(constrained, pictures)
        draw_search(results_of(episodic), pictures)
