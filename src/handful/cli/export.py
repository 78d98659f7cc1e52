"""`handful export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.actions import keeping
from handful.cli import options
from handful.cli.console import say
from handful.cli.terminal import Terminal
from handful.exchange.locating import project_of
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.learning.load import load_model
from handful.storage.project_store import is_project


def export(
    folder: Annotated[
        Path,
        Argument(
            metavar="MODEL_OR_PROJECT", help="A folder that `handful fit` wrote, or a project."
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder, or the sheet, to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model as ONNX, or a project's labels as a sheet."""
    if is_project(folder) or project_of(folder):
        keeping.export(open_work(folder, Request()), Terminal.named(output, None, False, overwrite))
        return
    from handful.deploy.export import export as export_model

    export_model(load_model(folder), output)
    say(f"Wrote model.onnx, tokenizer.json and labels.json to {output}.")
