"""`handful audit`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import say
from handful.cli.next_step import command_line
from handful.core.audit import extended
from handful.core.errors import counted, listed, quoted
from handful.core.labels import each_label
from handful.tables.answers import predicted_elsewhere
from handful.tables.audit_columns import AUDIT, audit_in, with_audit
from handful.tables.predictions import choices_of
from handful.tables.writing import is_given_back


def audit(
    path: Annotated[Path, Argument(metavar="SHEET", help="The rows, with any labels so far.")],
    count: Annotated[
        int, Option("--count", "-n", min=1, help="How many rows to add to the sample.")
    ] = 200,
    seed: Annotated[int, Option(help="The same seed draws the same rows.")] = 0,
    multi_label: options.MultiLabel = False,
    *,
    to: shared.Writing,
    reader: shared.LabelsReader,
    context: Context,
) -> None:
    """Mark a random sample for a person to label, so that `count` can give intervals."""
    sheet = replace(reader, multi_label=True).labelled(path, optional=True)
    to.check([sheet], reader.label_columns, "To extend its audit, give it as SHEET.")
    if not sheet.label_places:
        say(
            f"There is no column of labels, so {listed(reader.label_columns or ['label'])} is "
            "added."
        )
    sheet, earlier = (
        sheet.with_label_columns(reader.label_columns or ["label"]),
        audit_in(sheet.table),
    )
    drawn = extended(earlier, sheet.texts, sheet.labels, count, seed)
    labels = {label for answer in sheet.labels for label in each_label(answer)}
    choices = choices_of(sheet, sorted(labels, key=str)) if len(sheet.label_places) < 2 else {}
    to.write(replace(with_audit(sheet, drawn), choices=choices))
    unused = ["count", "seed", "format_name", "exact_csv", "encoding", "header_row"]
    unused += ["sheet"] * (not is_given_back(sheet.table, to.format))
    command = command_line(context, ["count", to.path or Path("FILE")], unused)
    waiting = sum(sheet.labels[row] is None for row in drawn.sample)
    where = (
        "fill in the label columns"
        if sheet.indicators
        else f"type one under {quoted(sheet.label_columns[0])}"
    )
    if predicted_elsewhere(sheet.table, labels):
        say(
            "Some predicted labels have no example. Give `count` the --labels or --descriptions "
            "that named them."
        )
    say(
        f"The audit has {counted(len(drawn.sample), 'row')}, of which {waiting:,} wait for a "
        f"label. In each row whose column {quoted(AUDIT)} says sample, {where}, even if it is "
        f"hard. Then run: {command}"
    )
