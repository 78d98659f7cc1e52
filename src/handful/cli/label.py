"""`handful label`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.core.errors import HandfulError, require_extra
from handful.core.machine import numpy_threads, return_freed_memory


def label(
    sheet_path: Annotated[
        Path | None,
        Argument(
            metavar="SHEET", help="A sheet or a project. Without it, the page asks for a file."
        ),
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="The port to use. 0 takes any free one."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    encoder: options.Encoder = "default",
    *,
    request: shared.Adding,
    teacher: shared.AnyTeacher,
    context: Context,
    embed: shared.Embedding,
) -> None:
    """Label rows and see the findings, in your browser.

    Example: handful label tickets.xlsx
    """
    require_extra("app", "The workbench", "fastapi", "uvicorn")
    from handful.app.running import run_workbench
    from handful.workbench.workspace import Workspace, key_of

    if request.entries and not sheet_path:
        raise HandfulError("Labels belong to a sheet. Give one: handful label SHEET --labels ...")

    def announce(address: str) -> None:
        print(address, flush=True)
        say(
            "The workbench is at this address. Each label is saved as you give it. Stop it with "
            "Ctrl-C."
        )
        if teacher:
            say("The teacher is asked when you say so, under Codebook.")

    return_freed_memory()
    chosen = encoder if shared.is_given(context, "encoder") else None
    # NumPy's threads would spin on the cores that the page and the encoder need.
    with closing(Workspace(chosen, embed, teacher)) as workspace, numpy_threads(1):
        if sheet_path:
            bench = workspace.open(sheet_path, request)
            workspace.first = key_of(bench)
            if request.entries:
                bench.require_work()
        run_workbench(workspace, port, not no_browser, announce)
