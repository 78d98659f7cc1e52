"""A table, with the columns that hold its texts and its labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from handful.core.answers import Answer, AnswerKind
from handful.core.cutting import ColumnText
from handful.core.entities import marked
from handful.core.errors import HandfulError
from handful.core.limits import CELL_CHARACTERS
from handful.tables.columns import matches
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.label_cells import answer_cell, cell_value
from handful.tables.table import ERROR_VALUES, Row, Table, cell_text


@dataclass(frozen=True)
class Sheet:
    """A table whose text columns, and perhaps label columns, are known."""

    table: Table
    text_columns: tuple[str, ...]
    labels: Sequence[Answer | None] = ()  # one for each row, or none if they were not read
    label_places: Sequence[int] = ()
    indicators: bool = False  # whether each of those columns says yes or no to one label
    # Where one answer takes up several rows, this maps each later row to the first.
    repeats: Mapping[int, int] = field(default_factory=dict)

    @cached_property
    def texts(self) -> list[str]:
        return [self.text_of(row) for row in self.table.rows]

    @property
    def label_columns(self) -> list[str]:
        return [self.table.columns[at] for at in self.label_places]

    @property
    def joined_labels(self) -> list[Answer | None]:
        """Return the labels, with those of the `repeats` added to each answer's first row."""
        labels = [*self.labels]
        for at, first in self.repeats.items():
            both = (answer.pairs for answer in (labels[first], labels[at]) if answer)
            labels[first] = Answer.with_details(chain(*both))
        return labels

    @cached_property
    def _places(self) -> tuple[list[int], list[int]]:
        """Return the positions of the text columns, and of `head` and `tail` if there are both."""
        columns = self.table.columns
        text_places = [
            at for name in self.text_columns for at, column in enumerate(columns) if column == name
        ]
        names = (name for end in ("head", "tail") for name in matches(self.table, end)[:1])
        entity_places = [columns.index(name) for name in names if name not in self.text_columns]
        return text_places, entity_places if len(entity_places) == 2 else []

    def text_of(self, row: Row) -> str:
        """Return a row's text, joined from its text columns and with any entities marked."""
        places, entity_places = self._places
        if len(places) == 1 and not entity_places and _is_plain(cell := row.cells[places[0]]):
            return str(cell).strip()
        parts = [strip_formula_guard(cell_text(row.cells[at])) for at in places]
        if any(len(part) > CELL_CHARACTERS for part in parts):
            with errors_at_row(self.table, row.number):
                raise HandfulError(f"the text has over {CELL_CHARACTERS:,} characters. Shorten it.")
        if entity_places:
            head, tail = (cell_value(row.cells[at]) for at in entity_places)
            with errors_at_row(self.table, row.number):
                return marked("\n".join(parts), head, tail).strip()
        return joined("" if part in ERROR_VALUES else part for part in parts)

    def with_label_columns(self, names: Sequence[str]) -> "Sheet":
        """Return the sheet with empty label columns of these names, unless it already has some."""
        table, labels = self.table, self.labels or [None] * self.table.size
        if self.label_places:
            return replace(self, labels=labels)
        for name in names:
            table = table.with_column(len(table.columns), name, lambda row: None)
        places = range(len(self.table.columns), len(table.columns))
        return replace(self, table=table, labels=labels, label_places=places)

    def relabelled(self, new: Mapping[int, Answer | None], kind: AnswerKind) -> "Sheet":
        """Put these answers in the rows at these places. The sheet must have a label column."""
        if not new:
            return self
        first, columns, rows = self.label_places[0], self.table.columns, [*self.table.rows]
        for at, answer in new.items():
            cells = [*rows[at].cells]
            for place in self.label_places:
                if self.indicators and answer:
                    cells[place] = int(columns[place] in answer.labels)
                else:
                    cells[place] = answer_cell(answer, kind) if place == first else None
            rows[at] = Row(rows[at].number, cells)
        table = replace(self.table, rows=rows, edited={*self.table.edited, *self.label_places})
        labels = [new.get(at, answer) for at, answer in enumerate(self.labels)]
        return replace(self, table=table, labels=labels)


def _is_plain(cell: object) -> bool:
    """Return whether a cell is a text that only needs stripping, which is the quick, usual case."""
    is_text = isinstance(cell, str) and len(cell) <= CELL_CHARACTERS
    return is_text and str(cell)[:1] not in "'#"


def joined(parts: Iterable[str]) -> str:
    """Join the cells of a row's text columns into one text."""
    cells = [part.strip() for part in parts]
    return ColumnText.of(cells) if len(cells) > 1 else "".join(cells)


@contextmanager
def errors_at_row(table: Table, number: int) -> Iterator[None]:
    """Put the file's name and the row's number before the message of any error in the block."""
    try:
        yield
    except HandfulError as error:
        raise HandfulError(f"{table.name}, row {number}: {error.message}") from error
