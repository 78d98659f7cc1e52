"""The options that `count` and `findings` share, and the step that scores a sheet for both."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from handful.actions.summary import Summary, summarise
from handful.actions.tasks import Extras, FitInputs
from handful.cli import shared
from handful.cli.console import as_flag
from handful.cli.groups import OptionGroup
from handful.cli.next_step import command_line, unused_name
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, quoted
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.learning.load import load_model
from handful.tables.writing import copy_ending

Sheet = Annotated[
    Path,
    Argument(metavar="SHEET", help="A sheet or a project. With an audit, figures have intervals."),
]
# The options of these commands that `audit` takes too.
_AUDIT_OPTIONS = {
    "text_columns",
    "label_columns",
    "parent_column",
    "sheet",
    "encoding",
    "separator",
    "header_row",
    "ignored",
    "multi_label",
    "tones",
    "descriptions",
    "labels",
}


def _breakdown(
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Count only the rows with this value. Repeatable."),
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of survey weights.")
    ] = None,
    per: Annotated[
        str | None,
        Option(metavar="PERIOD", help="Group dates by day, week, month, quarter or year."),
    ] = None,
    day_first: Annotated[bool | None, Option(help="Whether 03/04 is the third of April.")] = None,
) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for pair in where or ():
        name, mark, value = pair.partition("=")
        if not (mark and name.strip()):
            raise HandfulError(f"--where is {quoted(pair)}. Write it as COLUMN=VALUE.")
        values.setdefault(name.strip(), []).append(value)
    return {"where": values, "weight": weight, "per": per, "day_first": day_first}


Breakdown = Annotated[dict[str, Any], OptionGroup(_breakdown)]


@dataclass(frozen=True)
class Scoring:
    """The saved model that scores a sheet's rows, or else the options for fitting one."""

    folder: Path | None
    request: Request
    extras: Extras
    embed: Embed

    @property
    def files(self) -> list[Path | None]:
        """The inputs besides the sheet, none of which the output may replace."""
        return [self.folder, self.request.codebook, *self.request.examples, *self.extras]

    def summarise(self, path: Path) -> tuple[Work, Summary]:
        request = self.request
        is_fitting = request.options.keys() - {"device"} or any(self.extras)
        if self.folder and (is_fitting or request.entries or request.examples):
            raise HandfulError(
                "A model is fitted already. Leave out --model, or the options for fitting."
            )
        device = request.options.get("device", "auto")
        saved = load_model(self.folder, device) if self.folder else None
        return summarise(path, request, FitInputs(self.extras, embed=self.embed), saved, as_flag)


def _scoring(
    folder: Annotated[
        Path | None,
        Option(
            "--model",
            metavar="MODEL",
            help="A saved model. By default, one is fitted on SHEET's labels.",
        ),
    ] = None,
    *,
    request: shared.Teaching,
    extras: shared.Extras,
    embed: shared.Embedding,
) -> Scoring:
    return Scoring(folder, request, extras, embed)


Scorer = Annotated[Scoring, OptionGroup(_scoring)]


def audit_step(context: Context, work: Work, rows: int) -> str:
    """Return the end of a sentence that says how to correct the figures by an audit.

    `rows` is the number of rows that still have to be checked.
    """
    dataset = work.dataset
    if dataset.waiting and not (work.inbox or dataset.audit.again or dataset.unsampled):
        return f"label the {len(dataset.waiting):,} rows of the audit."
    words: list[object] = ["audit", work.path]
    if dataset.unsampled and rows > len(dataset.waiting):
        words += ["-n", rows - len(dataset.waiting)]
    words += ["-o", unused_name(work.path, copy_ending(work.path), "audit")]
    return f"run: {command_line(context, words, context.params.keys() - _AUDIT_OPTIONS)}"
