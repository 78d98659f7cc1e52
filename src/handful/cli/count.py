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
from handful.cli.summary import Breakdown, Scorer, Sheet, audit_step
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

# A tone that was predicted for no row is shown only if its estimated share is at least this.
_RAREST_TONE = 0.005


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
    breakdown: Breakdown,
    scoring: Scorer,
    context: Context,
) -> None:
    """Count the rows of each label.

    After an `audit`, the counts are corrected for the model's mistakes, and have 95% intervals.
    """
    ending = output.suffix[1:].lower() if output else ""
    endings = (*FORMATS, *PICTURE_FORMATS)
    if output and ending not in endings:
        raise HandfulError(f"Cannot write {output}. End its name in one of: {listed(endings, 20)}.")
    to = Terminal.named(output, "json" if ending in PICTURE_FORMATS else None, False, overwrite)
    to.require_apart(path, *scoring.files)
    if ending not in PICTURE_FORMATS:
        to.require_unedited()
    work, summary = scoring.summarise(path)
    counts = summary.count(by, **breakdown)
    _write(counts, to, ending)
    if as_json:
        print_json(counts.to_json())
    else:
        _show_each(counts)
    say_balance(summary.model.last)
    shown = counts if as_json else counts.by_question or counts
    say(shown.basis)
    if counts.teacher:
        say(str(counts.teacher))
    if counts.accuracy:
        low, high = counts.accuracy.low, counts.accuracy.high
        say(
            f"The model is right on {counts.accuracy.estimate:.1%} of the rows that it labels (95% "
            f"interval: {low:.1%} to {high:.1%}), by an audit of {counted(counts.audited, 'row')}."
        )
    elif counts.unaudited:
        caveat = "These are raw counts"
        if counts.audited:
            caveat = "Figures with no interval are partly raw"
        say(
            f"{caveat}, with the model's mistakes in them. For corrected ones with intervals, "
            f"{audit_step(context, work, counts.rows_to_check)}"
        )


def _write(counts: Counts, to: Destination, ending: str) -> None:
    if not to.path:
        return
    if ending in PICTURE_FORMATS:
        write_picture(counts.by_question or counts, to.path, ending)
        say(f"Wrote the chart to {to.path}.")
    elif ending == "json":
        to.require_unedited()  # Someone may have saved the file while the command ran.
        with replacing_file(to.path) as draft:
            draft.write_text(json.dumps(counts.to_json(), indent=2) + "\n", encoding="utf-8")
        note_written(to.path, is_copy=True)
    else:
        to.write(Export((counts.by_question or counts).to_table()))


def _show_each(counts: Counts) -> None:
    """Show a table for each open question or, where there is only one, the counts as they are."""
    if not (split := counts.by_question):
        _show(counts)
        return
    for question, rows in split.groups.items():
        Console().print(plain(f"{question} ({counted(rows, 'row')})"), style="bold")
        labels, parents, tones = (
            tuple(replace(line, values=()) for line in lines if line.group == question)
            for lines in (split.counts, split.parents, split.tones)
        )
        _show(replace(split, counts=labels, parents=parents, tones=tones, by=()))
        Console().print()


def _show(counts: Counts) -> None:
    table = plain_table(*(Column(plain(name), overflow="fold") for name in (*counts.by, "label")))
    corrected = ["estimate", "95% interval"] if counts.audited else []
    base = ["of"] if counts.by or counts.weight else []
    for name in ("predicted", *corrected, "share", *base):
        table.add_column(name, justify="right", no_wrap=True)
    for line, is_parent in _with_tones(counts):
        # Weights may be on any scale, so a small total is shown with three significant digits.
        is_small = line.base < (50 if counts.weight else 1)
        form = ".3g" if is_small else ",.0f"
        cells = [*line.values, _name_of(line, is_parent, counts), f"{line.predicted:{form}}"]
        if counts.audited:
            interval = "none" if line.low is None else f"{line.low:{form}} to {line.high:{form}}"
            cells += [f"{line.estimate:{form}}", interval]
        cells.append(f"{line.share:.1%}")
        if base:
            cells.append(f"{line.base:{form}}")
        table.add_row(*map(plain, cells))
    Console().print(table)


def _name_of(line: Count, is_parent: bool, counts: Counts) -> str:
    """Return a line's name, indented if it is a label under a parent or a tone under a label."""
    is_child = counts.parents and parent_of(line.label)
    indent = "  " if is_child else ""
    if line.tone:
        return f"{indent}  {line.tone}"
    if is_child:
        return f"{indent}{child_of(line.label)}"
    return f"{line.label} (all)" if is_parent else str(line.label)


def _with_tones(counts: Counts) -> Iterator[tuple[Count, bool]]:
    """Yield each label, with whether it is a parent, and then those of its tones that occur."""
    for count, is_parent in counts.in_families(by_size=True):
        yield count, is_parent
        if not is_parent:
            for tone in counts.tones_of(count):
                if tone.predicted or tone.share >= _RAREST_TONE:
                    yield tone, False
