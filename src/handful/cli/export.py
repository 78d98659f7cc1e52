"""`handful export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from handful.cli import options
from handful.cli.console import say
from handful.cli.destination import Destination
from handful.project.locating import project_of
from handful.project.opening import open_work
from handful.project.request import Request
from handful.storage.project_store import is_project
from handful.workflow.asking import labelled_table
from handful.workflow.load import load_model
from handful.workflow.tasks import note_output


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
        to, work = Destination.of(output, None, False, overwrite), open_work(folder, Request())
        to.check(work.sheets()[::-1], work.label_columns, "To keep them, add it to the project.")
        to.write(labelled_table(work))
        note_output(work, output)
        return
    from handful.deploy.export import export

    export(load_model(folder), output)
    say(f"Wrote model.onnx, tokenizer.json and labels.json to {output}.")
