"""`handful count`"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Column
from typer import Context, Option

from handful.cli import options
from handful.cli.console import plain, plain_table, print_json, say
from handful.cli.saving import say_balance
from handful.cli.summary import Asked, Scorer, Sheet, audit_step
from handful.cli.terminal import Terminal
from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError, counted, listed
from handful.core.labels import child_of, parent_of
from handful.core.notes import note_written
from handful.exchange.destination import Destination
from handful.exchange.exports import Export
from handful.insight.counting.counts import Count, Counts
from handful.insight.reporting.picture import PICTURE_FORMATS, write_picture
from handful.tables.writing import FORMATS

_RAREST_TONE = 0.005  # of the rows, below which a tone that no row was given is not shown


def count(
    path: Sheet,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Split by this column, or by `batch` for a project's imports. Up to two.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A sheet, a .json file, or a chart: .png, .svg or .pdf."),
    ] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    *,
    asked: Asked,
    scoring: Scorer,
    context: Context,
) -> None:
    """Count the rows of each label.

    After an `audit`, the counts are corrected for the model's mistakes, and have 95% intervals.
    """
    kind = output.suffix[1:].lower() if output else ""
    endings = (*FORMATS, *PICTURE_FORMATS)
    if output and kind not in endings:
        raise HandfulError(f"Cannot write {output}. End its name in one of: {listed(endings, 20)}.")
    to = Terminal.named(output, "json" if kind in PICTURE_FORMATS else None, False, overwrite)
    to.require_apart(path, *scoring.files)
    if kind not in PICTURE_FORMATS:
        to.require_unedited()
    work, summary = scoring.summarise(path)
    counts = summary.count(by, **asked)
    _write(counts, to, kind)
    if as_json:
        print_json(counts.to_json())
    else:
        _show_each(counts)
    say_balance(summary.model.last)
    say((counts if as_json else counts.by_question or counts).basis)
    if counts.teacher:
        say(str(counts.teacher))
    if counts.accuracy:
        low, high = counts.accuracy.low, counts.accuracy.high
        say(
            f"The model is right on {counts.accuracy.estimate:.1%} of the rows that it labels (95% "
            f"interval: {low:.1%} to {high:.1%}), by an audit of {counted(counts.audited, 'row')}."
        )
    elif counts.unaudited:
        raw = (
            "Figures with no interval are partly raw" if counts.audited else "These are raw counts"
        )
        say(
            f"{raw}, with the model's mistakes in them. For corrected ones with intervals, "
            f"{audit_step(context, work, counts.rows_to_check)}"
        )


def _write(counts: Counts, to: Destination, kind: str) -> None:
    if to.path and kind in PICTURE_FORMATS:
        write_picture(counts.by_question or counts, to.path, kind)
        say(f"Wrote the chart to {to.path}.")
    elif to.path and kind == "json":
        to.require_unedited()  # someone may have saved it during the work
        with replacing_file(to.path) as draft:
            draft.write_text(json.dumps(counts.to_json(), indent=2) + "\n", encoding="utf-8")
        note_written(to.path, is_copy=True)
    elif to.path:
        to.write(Export((counts.by_question or counts).to_table()))


def _show_each(counts: Counts) -> None:
    """Show a table for each open question or, where there is only one, the counts as they are."""
    if not (split := counts.by_question):
        _show(counts)
        return
    for question, rows in split.groups.items():
        Console().print(plain(f"{question} ({counted(rows, 'row')})"), style="bold")
        lines, parents, tones = (
            tuple(replace(each, values=()) for each in lines if each.group == question)
            for lines in (split.counts, split.parents, split.tones)
        )
        _show(replace(split, counts=lines, parents=parents, tones=tones, by=()))
        Console().print()


def _show(counts: Counts) -> None:
    table = plain_table(*(Column(plain(name), overflow="fold") for name in (*counts.by, "label")))
    corrected = ["estimate", "95% interval"] if counts.audited else []
    base = ["of"] if counts.by or counts.weight else []
    for name in ("predicted", *corrected, "share", *base):
        table.add_column(name, justify="right", no_wrap=True)
    for each, is_parent in _with_tones(counts):
        name = f"{each.label} (all)" if is_parent else str(each.label)
        if counts.parents and parent_of(each.label):
            name = f"  {child_of(each.label)}"
        if each.tone:
            name = f"{'  ' * (1 + name.startswith(' '))}{each.tone}"
        form = ",.0f" if each.base >= 1 and not (counts.weight and each.base < 50) else ".3g"
        cells = [*each.values, name, f"{each.predicted:{form}}"]
        if counts.audited:
            interval = "none" if each.low is None else f"{each.low:{form}} to {each.high:{form}}"
            cells += [f"{each.estimate:{form}}", interval]
        cells.append(f"{each.share:.1%}")
        if base:
            cells.append(f"{each.base:{form}}")
        table.add_row(*map(plain, cells))
    Console().print(table)


def _with_tones(counts: Counts) -> Iterator[tuple[Count, bool]]:
    """Yield each label, with whether it is a parent, and then those of its tones that occur."""
    for count, is_parent in counts.in_families(by_size=True):
        yield count, is_parent
        tones = () if is_parent else counts.tones_of(count)
        yield from ((t, False) for t in tones if t.predicted or t.share >= _RAREST_TONE)
