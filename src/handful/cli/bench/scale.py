"""`handful bench scale`"""

from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.bench import shared


def scale(
    rows: Annotated[int, Option(min=10, help="Rows to predict, and then a tenth.")] = 200_000,
    labels: Annotated[int, Option(min=2, help="Labels to fit.")] = 1000,
    results: shared.Results = shared.RESULTS,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """How time and memory grow with rows and labels."""
    from handful.bench.scale import run_scale, scale_table
    from handful.bench.store import Store
    from handful.encoders.hub import lasting_name

    encoder = lasting_name(encoder)  # the commands run in another folder
    shared.show(list(run_scale(encoder, rows, labels, Store(results))), scale_table, as_json)
