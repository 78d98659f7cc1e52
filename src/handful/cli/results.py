"""Where `classify` and `predict` send their rows. Rows stream through, and none is kept."""

import io
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import rich.box
import rich.table
from rich.console import Console

from handful.cli.console import errors, plain, say
from handful.core.errors import HandfulError, counted, listed, quoted
from handful.core.labels import Label
from handful.core.predictions import Prediction, PredictOptions
from handful.core.printable import printable
from handful.storage.manifest import format_in
from handful.tables.answers import with_answers
from handful.tables.formats.excel import require_room
from handful.tables.names import EXPLANATION_NAMES, OWN_NAMES
from handful.tables.sheet import Sheet
from handful.tables.source import STANDARD_INPUT
from handful.tables.table import Joined, Row, Table, cell_text
from handful.tables.writing import (
    FORMATS,
    TEXT_WRITERS,
    format_of,
    require_table_writable,
    write_table,
)

_SHOWN_CHARACTERS, _SHOWN_ROWS, _NEAREST_CHARACTERS = 200, 500, 100


@dataclass(frozen=True)
class Destination:
    path: Path | None
    format: str
    exact: bool

    def check(self, table: Table) -> None:
        if self.format == "xlsx":
            require_room(table)


def destination(path: Path | None, format_name: str | None, exact: bool) -> Destination:
    """Checked before the work, so that no work is lost to a mistyped path."""
    path = None if str(path) == STANDARD_INPUT else path
    choices = FORMATS if path else (*TEXT_WRITERS, "table")
    if format_name is not None and format_name not in choices:
        where = "" if path else " Other formats need a file, named with -o."
        raise HandfulError(f'--format is "{format_name}". Choose one of: {listed(choices)}.{where}')
    if path is None:
        return Destination(None, format_name or ("table" if sys.stdout.isatty() else "csv"), exact)
    format_name = format_name or format_of(path)
    require_table_writable(path, format_name)
    return Destination(path, format_name, exact)


def require_apart(output: Path | None, *inputs: Path | None) -> None:
    """Our rows must not take the place of a file whose own rows are not among them."""
    if output is None:
        return
    for path in filter(None, inputs):
        inside = format_in(path) and output.resolve().is_relative_to(path.resolve())
        if inside or output.resolve() == path.resolve():
            raise HandfulError(f"Writing {output} would damage {path}. Give -o another place.")


def deliver(
    sheet: Sheet,
    predictions: Iterable[Prediction],
    labels: Sequence[Label],
    answering: PredictOptions,
    to: Destination,
) -> None:
    tally, ranks = _Tally(), range(2, min(answering.top_k, len(labels)) + 1)
    answered = zip(sheet.table.rows, tally.counting(predictions), strict=True)
    if to.format == "table":
        _show(sheet, answered)
    else:
        names = list(OWN_NAMES)
        names += [f"{name}_{rank}" for rank in ranks for name in names[:2]]
        names += EXPLANATION_NAMES if answering.explain else ()
        cells = (
            (row, _cells(each, len(ranks)) + (_reasons(each) if answering.explain else []))
            for row, each in answered
        )
        write(with_answers(sheet.table, names, cells), to)
    tally.show(labels)


def write(table: Table, to: Destination) -> None:
    # A title would get in the way of other programs, so it is kept only where it would be lost.
    if not (to.path and to.path.resolve() == Path(table.name).resolve()):
        table = replace(table, title=())
    if to.path is not None:
        write_table(table, to.path, to.format, to.exact)
        say(f"Wrote {counted(table.size, 'row')} to {to.path}.")
        return
    if sys.stdout.isatty():
        rows = (Row(row.number, [*map(_harmless, row.cells)]) for row in table.rows)
        table = replace(table, columns=[*map(_harmless, table.columns)], rows=rows)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    TEXT_WRITERS[to.format](table, sys.stdout, to.exact)
    sys.stdout.flush()


def _harmless(cell: Any) -> Any:
    shown = plain(cell_text(cell)).plain
    return cell if shown == cell_text(cell) else shown


def _cells(prediction: Prediction, runners_up: int) -> list[Any]:
    label, confidence = prediction.label, prediction.confidence
    cells = [
        Joined(label) if isinstance(label, list) else label,
        None if confidence is None else round(confidence, 4),
        prediction.source,
    ]
    for other, probability in prediction.alternatives[:runners_up]:
        cells += [other, round(probability, 4)]
    return cells + [None] * (3 + 2 * runners_up - len(cells))


def _reasons(prediction: Prediction) -> list[Any]:
    if (why := prediction.explanation) is None:
        return [None] * len(EXPLANATION_NAMES)
    nearest = [f"{quoted(text, _NEAREST_CHARACTERS)} ({label})" for text, label, _ in why.nearest]
    return [why.runner_up, Joined(word for word, _ in why.words), Joined(nearest)]


def _show(sheet: Sheet, answered: Iterator[tuple[Row, Prediction]]) -> None:
    table = rich.table.Table("text", box=rich.box.SIMPLE_HEAD, show_edge=False)
    for name in OWN_NAMES:
        table.add_column(name, overflow="fold")
    for row, prediction in islice(answered, _SHOWN_ROWS):
        start = printable(sheet.text_of(row), _SHOWN_CHARACTERS)
        table.add_row(plain(start), *(plain(cell_text(cell)) for cell in _cells(prediction, 0)))
        for label, probability in prediction.alternatives:
            table.add_row("", plain(label), str(round(probability, 4)), style="dim")
        if why := prediction.explanation:
            words = ", ".join(word for word, _ in why.words) or "none"
            table.add_row(plain(f"key words: {words}"), style="dim")
            for text, label, _ in why.nearest:
                like = f"like {quoted(text, _NEAREST_CHARACTERS // 2)}"
                table.add_row(plain(like), plain(label), style="dim")
            if why.runner_up is not None:
                table.add_row("runner-up", plain(why.runner_up), style="dim")
    hidden = sum(1 for _ in answered)
    Console().print(table)
    if hidden:
        say(f"Not shown: {counted(hidden, 'more row')}. Write them all to a file with -o.")


class _Tally:
    def __init__(self) -> None:
        self._rows = 0
        self._totals: Counter[Label] = Counter()
        self._given: Counter[Label] = Counter()
        self._without: Counter[str] = Counter()

    def counting(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        for prediction in predictions:
            label = prediction.label
            labels = label if isinstance(label, list) else [] if label is None else [label]
            self._rows += 1
            self._totals.update(labels)
            self._given.update(labels if prediction.source == "given" else ())
            if not labels:
                self._without[prediction.source if label is None else "no label"] += 1
            yield prediction

    def show(self, labels: Sequence[Label]) -> None:
        """Every label, so that one never chosen is noticed. For a few texts, only theirs."""
        totals, given = self._totals, self._given
        table = rich.table.Table("label", box=None, pad_edge=False)
        for heading in ("rows", "given") if given else ("rows",):
            table.add_column(heading, justify="right")
        for label in sorted(labels, key=lambda label: -totals[label]):
            if totals[label] or self._rows >= len(labels):
                table.add_row(
                    plain(label), f"{totals[label]:,}", *[f"{given[label]:,}"] * bool(given)
                )
        for reason, count in self._without.items():
            table.add_row(f"({reason})", f"{count:,}")
        errors.print(table)
