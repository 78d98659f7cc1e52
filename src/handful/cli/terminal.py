"""Where a command's rows go: a file, standard output or a table on the screen. None is kept."""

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
    """Without a path, rows go to standard output."""

    @classmethod
    def named(
        cls, path: Path | None, format_name: str | None, exact: bool, overwrite: bool
    ) -> Self:
        path = None if str(path) == STANDARD_INPUT else path
        choices = FORMATS if path else (*TEXT_WRITERS, "table")
        if format_name is not None and format_name not in choices:
            where = "" if path else " Other formats need a file, named with -o."
            raise HandfulError(
                f'--format is "{format_name}". Choose one of: {listed(choices)}.{where}'
            )
        usual = None if path else "table" if sys.stdout.isatty() else "csv"
        return cls.of(path, format_name or usual, exact, overwrite)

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
            q._replace(predictions=t.count(q.predictions))
            for q, t in zip(questions, tallies, strict=True)
        ]
        if self.format == "table":
            for question in counting:
                _show(question.sheet, zip(table.rows, question.predictions, strict=True))
        else:
            super().write_answers(counting, answering, stamp)
        for question, tally in zip(questions, tallies, strict=True):
            tally.show(question.labels, question.name if len(questions) > 1 else "label")


def _harmless(cell: Any) -> Any:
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
        if why := prediction.explanation:
            words = ", ".join(word for word, _ in why.words) or "none"
            table.add_row(plain(f"key words: {words}"), style="dim")
            for text, label, _ in why.nearest:
                like = f"like {quoted(text, _NEAREST_CHARACTERS)}"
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
        self._tones: Counter[tuple[Label, Tone]] = Counter()

    def count(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        """Count the predictions as they pass."""
        for prediction in predictions:
            label = prediction.label
            labels = label if isinstance(label, list) else [] if label is None else [label]
            self._rows += 1
            self._totals.update(labels)
            self._tones.update(prediction.tones.items())
            self._given.update(labels if prediction.source == "given" else ())
            if not labels:
                self._without[prediction.source if label is None else "no label"] += 1
            yield prediction

    def show(self, labels: Sequence[Label], heading: str) -> None:
        """Every label, so that one never chosen is noticed. For a few texts, only theirs."""
        totals, given = self._totals, self._given
        tones = [tone for tone in TONES if any(tone == met for _, met in self._tones)]
        names = ("rows", *["given"] * bool(given), *tones)
        table = plain_table(rich.table.Column(plain(heading)), numbers=names)
        for label in sorted(labels, key=lambda label: -totals[label]):
            if totals[label] or self._rows >= len(labels):
                numbers = [totals[label], *[given[label]] * bool(given)]
                numbers += (self._tones[label, tone] for tone in tones)
                table.add_row(plain(label), *(f"{number:,}" for number in numbers))
        for reason, count in self._without.items():
            table.add_row(f"({reason})", f"{count:,}")
        errors.print(table)
