"""The rows that `classify` and `predict` give. Rows stream through, and none is kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import rich.box
import rich.table
from rich.console import Console

from handful.cli.console import errors, plain, say
from handful.cli.destination import Destination
from handful.core.errors import counted, quoted
from handful.core.labels import Label
from handful.core.predictions import Prediction, PredictOptions
from handful.core.printable import printable
from handful.tables.names import OWN_NAMES
from handful.tables.predictions import Answered, answered_table, prediction_cells
from handful.tables.sheet import Sheet
from handful.tables.table import Row, cell_text

_SHOWN_CHARACTERS, _SHOWN_ROWS, _NEAREST_CHARACTERS = 200, 500, 50


def deliver(questions: Sequence[Answered], answering: PredictOptions, to: Destination) -> None:
    """Write or show the answers to questions about one table, which the last of them has whole."""
    table, several = questions[-1].sheet.table, len(questions) > 1
    tallies = [_Tally() for _ in questions]
    streams = [tally.count(q.predictions) for tally, q in zip(tallies, questions, strict=True)]
    if to.format == "table":
        for question, stream in zip(questions, streams, strict=True):
            _show(question.sheet, zip(table.rows, stream, strict=True))
    else:
        counting = [q._replace(predictions=s) for q, s in zip(questions, streams, strict=True)]
        to.write(answered_table(counting, answering, to.format))
    for question, tally in zip(questions, tallies, strict=True):
        tally.show(question.labels, question.name if several else "label")


def _show(sheet: Sheet, answered: Iterator[tuple[Row, Prediction]]) -> None:
    table = rich.table.Table("text", box=rich.box.SIMPLE_HEAD, show_edge=False)
    for name in OWN_NAMES:
        table.add_column(name, overflow="fold")
    for row, prediction in islice(answered, _SHOWN_ROWS):
        start = printable(sheet.text_of(row), _SHOWN_CHARACTERS)
        table.add_row(
            plain(start), *(plain(cell_text(cell)) for cell in prediction_cells(prediction, 0))
        )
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

    def count(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        """Count the predictions as they pass."""
        for prediction in predictions:
            label = prediction.label
            labels = label if isinstance(label, list) else [] if label is None else [label]
            self._rows += 1
            self._totals.update(labels)
            self._given.update(labels if prediction.source == "given" else ())
            if not labels:
                self._without[prediction.source if label is None else "no label"] += 1
            yield prediction

    def show(self, labels: Sequence[Label], heading: str) -> None:
        """Every label, so that one never chosen is noticed. For a few texts, only theirs."""
        totals, given = self._totals, self._given
        table = rich.table.Table(box=None, pad_edge=False)
        table.add_column(plain(heading))
        for name in ("rows", "given") if given else ("rows",):
            table.add_column(name, justify="right")
        for label in sorted(labels, key=lambda label: -totals[label]):
            if totals[label] or self._rows >= len(labels):
                numbers = (totals[label], given[label]) if given else (totals[label],)
                table.add_row(plain(label), *(f"{number:,}" for number in numbers))
        for reason, count in self._without.items():
            table.add_row(f"({reason})", f"{count:,}")
        errors.print(table)
