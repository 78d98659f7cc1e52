"""The destination of a command's rows: a file, standard output or a table on the screen."""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import rich.box
import rich.table
from rich.console import Console

from handful.cli.console import errors, plain, plain_table, say
from handful.core.answers import TONES, Tone
from handful.core.errors import HandfulError, counted, listed, quoted
from handful.core.labels import Label
from handful.core.predictions import Prediction, PredictOptions
from handful.core.printable import printable
from handful.exchange.destination import Destination
from handful.exchange.exports import Export
from handful.tables.names import OWN_NAMES
from handful.tables.predictions import Answered, prediction_cells
from handful.tables.sheet import Sheet
from handful.tables.source import STANDARD_INPUT
from handful.tables.table import Row, Table, cell_text
from handful.tables.writing import FORMATS, TEXT_WRITERS

_SHOWN_CHARACTERS, _SHOWN_ROWS, _NEAREST_CHARACTERS = 200, 500, 50


class Terminal(Destination):
    """A destination that streams its rows to standard output when it has no path."""

    @classmethod
    def named(
        cls, path: Path | None, format_name: str | None, exact: bool, overwrite: bool
    ) -> Self:
        """Make the destination that -o and --format name. The path "-" means standard output."""
        path = None if str(path) == STANDARD_INPUT else path
        choices = FORMATS if path else (*TEXT_WRITERS, "table")
        if format_name is not None and format_name not in choices:
            where = "" if path else " Other formats need a file, named with -o."
            raise HandfulError(
                f'--format is "{format_name}". Choose one of: {listed(choices)}.{where}'
            )
        if format_name is None and not path:
            format_name = "table" if sys.stdout.isatty() else "csv"
        return cls.of(path, format_name, exact, overwrite)

    def write_table(self, table: Table) -> None:
        if self.path is not None:
            super().write_table(table)
            return
        if sys.stdout.isatty():
            rows = (Row(row.number, [*map(_harmless, row.cells)]) for row in table.rows)
            columns = [*map(_harmless, table.columns)]
            table = replace(table, columns=columns, rows=rows, subheadings=())
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        write = TEXT_WRITERS["csv" if self.format == "table" else self.format]
        write(table, sys.stdout, self.exact)
        sys.stdout.flush()

    def write_answers(
        self,
        questions: Sequence[Answered],
        answering: PredictOptions,
        stamp: Callable[[Table], Export],
    ) -> None:
        """Write or show the answers, and then how many rows each label has."""
        table, tallies = questions[-1].sheet.table, [_Tally() for _ in questions]
        counting = [
            question._replace(predictions=tally.count(question.predictions))
            for question, tally in zip(questions, tallies, strict=True)
        ]
        if self.format == "table":
            for question in counting:
                _show(question.sheet, zip(table.rows, question.predictions, strict=True))
        else:
            super().write_answers(counting, answering, stamp)
        for question, tally in zip(questions, tallies, strict=True):
            tally.show(question.labels, question.name if len(questions) > 1 else "label")


def _harmless(cell: Any) -> Any:
    """Return the cell, or its printable text if it has characters that a terminal would obey."""
    shown = plain(cell_text(cell)).plain
    return cell if shown == cell_text(cell) else shown


def _show(sheet: Sheet, answered: Iterator[tuple[Row, Prediction]]) -> None:
    table = rich.table.Table("text", box=rich.box.SIMPLE_HEAD, show_edge=False)
    for name in OWN_NAMES:
        table.add_column(name, overflow="fold")
    for row, prediction in islice(answered, _SHOWN_ROWS):
        start = printable(sheet.text_of(row), _SHOWN_CHARACTERS)
        cells = (plain(cell_text(cell)) for cell in prediction_cells(prediction, 0))
        table.add_row(plain(start), *cells)
        for label, passage in prediction.passages.items():
            if passage != sheet.text_of(row):
                table.add_row(plain(quoted(passage, _SHOWN_CHARACTERS)), plain(label), style="dim")
        for label, probability in prediction.alternatives:
            table.add_row("", plain(label), str(round(probability, 4)), style="dim")
        if explanation := prediction.explanation:
            words = ", ".join(word for word, _ in explanation.words) or "none"
            table.add_row(plain(f"key words: {words}"), style="dim")
            for text, label, _ in explanation.nearest:
                like = f"like {quoted(text, _NEAREST_CHARACTERS)}"
                table.add_row(plain(like), plain(label), style="dim")
            if explanation.runner_up is not None:
                table.add_row("runner-up", plain(explanation.runner_up), style="dim")
    hidden = sum(1 for _ in answered)
    Console().print(table)
    if hidden:
        say(f"Not shown: {counted(hidden, 'more row')}. Write them all to a file with -o.")


class _Tally:
    """Running totals of the predictions, which are streamed and so cannot be counted later."""

    def __init__(self) -> None:
        self._rows = 0
        self._totals: Counter[Label] = Counter()
        self._given: Counter[Label] = Counter()
        self._unlabelled: Counter[str] = Counter()
        self._tones: dict[Tone, Counter[Label]] = {tone: Counter() for tone in TONES}

    def count(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        """Count the predictions as they pass."""
        for prediction in predictions:
            label = prediction.label
            labels: Sequence[Label] = ()
            if label is not None:
                labels = label if isinstance(label, list) else [label]
            self._rows += 1
            self._totals.update(labels)
            for topic, tone in prediction.tones.items():
                self._tones[tone][topic] += 1
            if prediction.source == "given":
                self._given.update(labels)
            if not labels:
                self._unlabelled[prediction.source if label is None else "no label"] += 1
            yield prediction

    def show(self, labels: Sequence[Label], heading: str) -> None:
        """Print each label's number of rows.

        A label with no rows is listed too, so that it is noticed, unless there are fewer texts
        than labels.
        """
        totals = self._totals
        columns = {"rows": totals}
        if self._given:
            columns["given"] = self._given
        for tone in TONES:
            if self._tones[tone]:
                columns[tone] = self._tones[tone]
        table = plain_table(rich.table.Column(plain(heading)), numbers=list(columns))
        for label in sorted(labels, key=lambda label: -totals[label]):
            if totals[label] or self._rows >= len(labels):
                numbers = (column[label] for column in columns.values())
                table.add_row(plain(label), *(f"{number:,}" for number in numbers))
        for reason, count in self._unlabelled.items():
            table.add_row(f"({reason})", f"{count:,}")
        errors.print(table)
