"""`handful count`"""

import json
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
from handful.core.labels import child_of, parent_of
from handful.insight.count_chart import CHART_FORMATS, write_chart
from handful.insight.counts import Counts
from handful.project.opening import open_work
from handful.project.work import Work
from handful.tables.overwriting import note_written
from handful.tables.writing import FORMATS, copy_ending
from handful.workflow.count import count_groups, score_work, split_rows
from handful.workflow.count_files import count_json, count_table, in_families
from handful.workflow.load import load_model
from handful.workflow.tasks import for_model

_READING = {
    "text_columns",
    "label_columns",
    "parent_column",
    "sheet",
    "encoding",
    "separator",
    "header_row",
    "ignored",
    "multi_label",
}


def count(
    path: Annotated[
        Path, Argument(metavar="SHEET", help="A sheet or a project, best with an audit.")
    ],
    folder: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Without it, the sheet's own labels teach one."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Count for each value of this column, or batch.")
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
    request: shared.Teaching,
    extras: shared.Extras,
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
    to.require_apart(path, folder, request.codebook, *extras)
    if kind not in CHART_FORMATS:
        to.require_unedited()
    if folder and (request.options.keys() - {"device"} or any(extras) or request.entries):
        raise HandfulError(
            "A model is fitted already. Leave out --model, or the options for fitting."
        )
    saved = load_model(folder, request.options.get("device", "auto")) if folder else None
    work = open_work(path, for_model(request, saved.last) if saved else request).with_one_question()
    groups = split_rows(work, by, per, day_first)
    model, scored = score_work(work, saved, extras, embed)
    counts = count_groups(scored, groups)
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
    elif counts.unaudited:
        raw = "Rows with no interval are raw counts" if counts.audited else "These are raw counts"
        say(
            f"{raw}, with the model's mistakes in them. For corrected ones with intervals, "
            f"{_next_step(context, work)}"
        )


def _next_step(context: Context, work: Work) -> str:
    (now,) = work.snapshots
    if now.waiting and not (work.is_whole or now.audit.again or now.unsampled):
        return f"label the {len(now.waiting):,} rows of the audit."
    copy = unused_name(work.path, copy_ending(work.path), "audit")
    words = ["audit", work.path, "-o", copy]
    return f"run: {command_line(context, words, context.params.keys() - _READING)}"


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
    for each, is_parent in in_families(counts, by_size=True):
        size = counts.groups.get(each.group or "", counts.rows)
        name = f"{each.label} (all)" if is_parent else str(each.label)
        if counts.parents and parent_of(each.label):
            name = f"  {child_of(each.label)}"
        cells = [*[each.group] * bool(counts.groups), name, f"{each.predicted:,}"]
        if counts.audited:
            interval = "none" if each.low is None else f"{each.low:,.0f} to {each.high:,.0f}"
            cells += [f"{each.estimate:,.0f}", interval]
        table.add_row(*map(plain, [*cells, f"{each.estimate / size:.1%}"]))
    Console().print(table)
