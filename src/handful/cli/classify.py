"""`handful classify`"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.actions import classify as classifying
from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import command_line, plain_command
from handful.cli.saving import say_balance, say_estimate, say_if_tuning_would_pay
from handful.core.errors import listed, quoted
from handful.exchange.destination import Destination, is_same_file
from handful.exchange.work import Work
from handful.tables.writing import is_given_back


def classify(
    examples: options.ExamplesFile,
    texts: Annotated[
        Path | None,
        Argument(metavar="TEXTS", help="Another sheet to label, instead of the rest of EXAMPLES."),
    ] = None,
    full_model: Annotated[
        bool,
        Option("--full-model", help="Use no quicker model for the easy rows of a large sheet."),
    ] = False,
    *,
    to: shared.Writing,
    request: shared.Teaching,
    inputs: shared.Inputs,
    answering: shared.Predicting,
    context: Context,
) -> None:
    """Learn from a sheet's labelled rows, and label the rest.

    Example: handful classify tickets.xlsx -o labelled.xlsx
    """

    def advice(work: Work) -> str:
        command = _rerun_command(context, work, to, (other.path for other in work.others))
        return f"To go on with it, run: {command}"

    work, models = classifying.classify(
        examples, request, replace(to, advice=advice), inputs, answering, texts, full_model
    )
    for dataset, model in zip(work.datasets, models, strict=True):
        topic = f" for {dataset.question.name}" if len(models) > 1 else ""
        say_balance(model, topic)
        say_estimate(model, topic)
        say_if_tuning_would_pay(model, topic)
    if not to.path:
        return
    if any(work.datasets[-1].view.sheet.labels) and not work.teaches:
        command = _classify_command(context, work.path, [examples, *request.examples], to)
        say(f"The labels in {work.path} were not learned. To learn from them too, run: {command}")
    else:
        _say_how_to_correct(context, work, to)


def _say_how_to_correct(context: Context, work: Work, to: Destination) -> None:
    columns = listed(quoted(dataset.question.name) for dataset in work.datasets)
    sheet = work.datasets[-1].view.sheet
    has_column = work.teaches or sheet.label_places or any(work.dataset.answers)
    place = f"the column {columns}" if has_column else f"a new column {columns}"
    needed = {file.path for file in work.setup().files}
    added = (other.path for other in work.others if str(other.path.resolve()) in needed)
    command = _rerun_command(context, work, to, added)
    say(f"To correct rows, type in {place} of {to.path}, and then run: {command}")


def _rerun_command(context: Context, work: Work, to: Destination, added: Iterable[Path]) -> str:
    """Return the command that learns from labels typed in the output, and from `added` files."""
    if work.inbox:
        return plain_command("add", work.inbox, to.path)
    unused = ["encoding"] if to.exact else []
    if not is_given_back(work.dataset.view.sheet.table, to.format):
        unused.append("sheet")
    others = (file for file in added if not (to.path and is_same_file(file, to.path)))
    return _classify_command(context, to.path, others, to, unused)


def _classify_command(
    context: Context,
    sheet: Path | None,
    added: Iterable[Path],
    to: Destination,
    without: Collection[str] = (),
) -> str:
    additions = [word for file in added for word in ("--add", file)]
    return command_line(context, ["classify", sheet, *additions, "-o", to.path], without)
