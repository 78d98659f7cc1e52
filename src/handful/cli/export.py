"""`handful export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.console import say
from handful.workflow.load import load_model


def export(
    folder: options.ModelFolder,
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
) -> None:
    """Write one ONNX graph, with its tokenizer and labels, for other runtimes."""
    from handful.deploy.export import export

    export(load_model(folder), output)
    say(f"Wrote model.onnx, tokenizer.json and labels.json to {output}.")
