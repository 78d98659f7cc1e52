"""The arguments and the output that the benchmarks share."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from handful.cli.console import show_notice
from handful.core.errors import HandfulError, listed
from handful.core.notices import heard_by

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder of tasks.")]
Sheets = Annotated[Path, Argument(metavar="DIR", help="A folder for each whole sheet.")]
Starts = Annotated[
    list[str] | None,
    Option("--start", help="names, five (a label), or a number of random rows. Repeatable."),
]
Draws = Annotated[int, Option(min=1, help="At most this many draws of examples.")]
Tasks = Annotated[list[str] | None, Option("--task", help="Only this task. Repeatable.")]
Methods = Annotated[
    list[str] | None,
    Option(
        "--method",
        help="One of Handful's, compressed, cascade, or a peer such as setfit. Repeatable.",
    ),
]
Shots = Annotated[int, Option(help="Examples a label.")]
Split = Annotated[str, Option(help="test to report, dev to choose settings.")]
Results = Annotated[Path, Option(help="Where results are kept, so that a later run resumes.")]
RESULTS = Path("bench-results")
Profile = Annotated[str, Option(help="two-core, one-gpu, or paper for the full size.")]
Minutes = Annotated[
    float | None, Option(min=0, help="Start no run after this long. The same command resumes.")
]
Pictures = Annotated[Path | None, Option(metavar="DIR", help="Draw the pictures in this folder.")]


def only(option: str, wanted: Sequence[str] | None, offered: Iterable[str]) -> list[str]:
    """What the user picked with a repeatable option, or else everything."""
    offered = list(dict.fromkeys(offered))
    if unknown := [name for name in wanted or () if name not in offered]:
        raise HandfulError(f"{option} is {listed(unknown)}. Choose from: {listed(offered, 20)}.")
    return list(wanted or offered)


def show(records: Sequence[Any], table: Callable[[Sequence[Any]], str], as_json: bool) -> None:
    print(json.dumps([asdict(r) for r in records], indent=2) if as_json else table(records))


def cutting_texts() -> AbstractContextManager[None]:
    """For a paper that cuts its texts short on purpose, and so needs no warning of it."""
    return heard_by(lambda notice: None if " ran past " in notice.message else show_notice(notice))
