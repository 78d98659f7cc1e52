"""The options that the benchmarks share, and the printing of their results."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from handful.cli.console import print_json, show_notice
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
    """Return the values that the user picked, or all that are offered if they picked none."""
    offered = list(dict.fromkeys(offered))
    if unknown := [name for name in wanted or () if name not in offered]:
        raise HandfulError(f"{option} is {listed(unknown)}. Choose from: {listed(offered, 20)}.")
    return list(wanted or offered)


def one_of(option: str, wanted: str, offered: Iterable[str]) -> str:
    """Return the value that the user gave, after checking that it is among those offered."""
    return only(option, [wanted], offered)[0]


def show(outcomes: Iterable[Any], table: Callable[[Sequence[Any]], str], as_json: bool) -> None:
    """Print a benchmark's outcomes, as JSON or as the table that `table` makes of them."""
    if as_json:
        print_json(list(outcomes))
    else:
        print(table(list(outcomes)))


def cutting_texts() -> AbstractContextManager[None]:
    """Hide the warning that texts were cut short, for a paper that cuts them on purpose."""
    return heard_by(lambda notice: None if " ran past " in notice.message else show_notice(notice))
