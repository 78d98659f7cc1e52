"""`handful count`"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import rich.table
from rich.console import Console
from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import plain, say
from handful.cli.destination import Destination
from handful.cli.next_step import command_line, unused_name
from handful.cli.saving import say_balance
from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError, counted, listed
from handful.core.notices import warn
from handful.core.preparation import Preparation
from handful.insight.count_chart import CHART_FORMATS, write_chart
from handful.insight.counts import Counts
from handful.tables.answers import predicted_elsewhere
from handful.tables.audit_columns import audit_in
from handful.tables.overwriting import note_written
from handful.tables.periods import column_groups
from handful.tables.writing import FORMATS, copy_ending
from handful.workflow.count import counted_rows, refit_from_data, refit_from_model
from handful.workflow.count_files import count_json, count_table
from handful.workflow.fit import plan_fit
from handful.workflow.load import load_model
from handful.workflow.options import FitOptions


def count(
    path: Annotated[Path, Argument(metavar="SHEET", help="The rows, best with a filled-in audit.")],
    folder: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Without it, the sheet's own labels teach one."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Count for each value of this column.")
    ] = None,
    per: Annotated[str | None, Option(help="For dates: day, week, month, quarter or year.")] = None,
    day_first: Annotated[bool | None, Option(help="Whether 03/04 is the third of April.")] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A sheet, a .json file, or a chart: .png, .svg or .pdf."),
    ] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    *,
    fitting: shared.Fitting,
    extras: shared.Extras,
    multi_label: options.MultiLabel = False,
    preparation: shared.Preparing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Count the rows of each label, corrected for the model's mistakes, with 95% intervals."""
    kind = output.suffix[1:].lower() if output else ""
    if output and kind not in (*FORMATS, *CHART_FORMATS):
        raise HandfulError(
            f"Cannot write {output}. End its name in one of: "
            f"{listed((*FORMATS, *CHART_FORMATS), 20)}."
        )
    to = Destination.of(output, "json" if kind in CHART_FORMATS else None, False, overwrite)
    to.require_apart(path, folder, *extras.paths)
    if kind not in CHART_FORMATS:
        to.require_unedited()
    if per and not by:
        raise HandfulError("--per needs a column of dates. Name it with --by.")
    if folder and (
        fitting != FitOptions(device=fitting.device) or any(extras) or preparation != Preparation()
    ):
        raise HandfulError(
            "A model is fitted already. Leave out --model, or the options for fitting."
        )
    model = load_model(folder, fitting.device) if folder else None
    reader = reader.for_model(model.last) if model else replace(reader, multi_label=multi_label)
    reader = reader.with_codes(extras.descriptions)
    sheet = reader.labelled(path, optional=not reader.label_columns)
    groups = column_groups(sheet.table, by, per, day_first) if by else None
    if model:
        refit = refit_from_model(model, fitting.device, embed)
    elif not (sheet.answers or extras.name_labels):
        raise HandfulError(
            f"No row of {path} has a label. Label some, or give --model or --labels."
        )
    else:
        data = reader.training_data([sheet], extras)
        model, refit = refit_from_data(plan_fit(data, fitting), data, preparation, embed)
    if not folder and (missing := predicted_elsewhere(sheet.table, model.labels)):
        warn(
            f"The sheet's predictions have labels that this count lacks: {listed(missing)}. Their "
            "rows go to other labels. Give the --labels or --descriptions that named them."
        )
    counts = counted_rows(
        model,
        refit,
        sheet.texts,
        sheet.joined_labels,
        audit_in(sheet.table),
        groups,
        embed,
        sheet.repeats,
    )
    _write(counts, to, kind)
    print(json.dumps(count_json(counts), indent=2)) if as_json else _show(counts)
    say_balance(model.last)
    if counts.blank:
        say(
            f"The shares are of {counted(counts.rows, 'row')}. Counted apart, as empty or saying "
            f"nothing: {counts.blank:,}."
        )
    if counts.accuracy:
        low, high = counts.accuracy.low, counts.accuracy.high
        say(
            f"The model is right on {counts.accuracy.estimate:.1%} of the rows that it labels (95% "
            f"interval: {low:.1%} to {high:.1%}), by an audit of {counted(counts.audited, 'row')}."
        )
    elif not counts.audited and sheet.labels.count(None) > counts.blank:
        reading = {
            "text_columns",
            "label_columns",
            "sheet",
            "encoding",
            "separator",
            "header_row",
            "ignored",
            "multi_label",
        }
        copy = unused_name(path, copy_ending(path), "audit")
        command = command_line(
            context, ["audit", path, "-o", copy], context.params.keys() - reading
        )
        step = (
            f"label the {counts.waiting:,} rows of the audit."
            if counts.waiting
            else f"run: {command}"
        )
        say(
            "These are raw counts, with the model's mistakes in them. For corrected ones with "
            f"intervals, {step}"
        )


def _write(counts: Counts, to: Destination, kind: str) -> None:
    if to.path and kind in CHART_FORMATS:
        write_chart(counts, to.path, kind)
        say(f"Wrote the chart to {to.path}.")
    elif to.path and kind == "json":
        with replacing_file(to.path) as draft:
            draft.write_text(json.dumps(count_json(counts), indent=2) + "\n", encoding="utf-8")
        note_written(to.path, is_copy=True)
    elif to.path:
        to.write(count_table(counts))


def _show(counts: Counts) -> None:
    table = rich.table.Table(*["group"] * bool(counts.groups), "label", box=None, pad_edge=False)
    for name in ("predicted", *["estimate", "95% interval"] * bool(counts.audited), "share"):
        table.add_column(name, justify="right")
    order = {group: at for at, group in enumerate(counts.groups)}
    for each in sorted(counts.counts, key=lambda c: (order.get(c.group or "", 0), -c.estimate)):
        size = counts.groups.get(each.group or "", counts.rows)
        cells = [*[each.group] * bool(counts.groups), each.label, f"{each.predicted:,}"]
        cells += (
            [f"{each.estimate:,.0f}", f"{each.low:,.0f} to {each.high:,.0f}"]
            if counts.audited
            else []
        )
        table.add_row(*map(plain, [*cells, f"{each.estimate / size:.1%}"]))
    Console().print(table)
