"""`handful bench project`"""

import sys
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.bench import shared
from handful.core.errors import HandfulError, require_extra


def project(
    rows: Annotated[int, Option(min=100, help="Rows in all.")] = 100_000,
    batches: Annotated[int, Option(min=1, max=100, help="Imports that bring them.")] = 12,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
) -> None:
    """How long a large project takes to grow and to open, and its memory."""
    if sys.platform != "linux":
        raise HandfulError("A running server's peak memory is read from /proc. Run this on Linux.")
    require_extra("app", "This benchmark", "fastapi", "uvicorn")
    from handful.bench.project import run_project
    from handful.bench.scale import scale_table
    from handful.encoders.hub import lasting_name

    encoder = lasting_name(encoder)  # the commands run in another folder
    shared.show(list(run_project(encoder, rows, batches)), scale_table, as_json)
