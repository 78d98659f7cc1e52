"""`handful label`"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.core.errors import HandfulError, require_extra
from handful.core.machine import numpy_threads
from handful.core.spelling import typed_labels
from handful.workflow.options import FitOptions


def label(
    sheet_path: Annotated[
        Path | None,
        Argument(
            metavar="[SHEET]", help="The rows to label. Without it, the page asks for a file."
        ),
    ] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="0 takes any free one.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    labels: options.Labels = None,
    descriptions: options.Descriptions = None,
    multi_label: options.MultiLabel = False,
    encoder: options.Encoder = "default",
    *,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Open the workbench: find labels, label, audit and count, in the browser."""
    require_extra("app", "The workbench", "fastapi", "uvicorn")
    from handful.app.running import run_workbench
    from handful.workflow.workbench.workbench import Workbench

    described = dict.fromkeys(typed_labels(labels or ()), "")
    described |= (
        {str(y): text for y, text in reader.descriptions(descriptions).items()}
        if descriptions
        else {}
    )
    if described and not sheet_path:
        raise HandfulError("Labels belong to a sheet. Give one: handful label SHEET --labels ...")

    def announce(address: str) -> None:
        print(address, flush=True)
        say(
            "The workbench is at this address. Each label is saved as you give it. Stop it with "
            "Ctrl-C."
        )

    # NumPy's threads would spin on the cores that the page and the encoder need.
    with closing(Workbench(FitOptions(encoder=encoder), embed)) as bench, numpy_threads(1):
        if sheet_path:
            bench.open(
                sheet_path, replace(reader, multi_label=multi_label).with_codes(descriptions)
            )
        if described:
            bench.propose(described)
        run_workbench(bench, port, not no_browser, announce)
