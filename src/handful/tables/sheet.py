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
    table: Table
    text_columns: tuple[str, ...]
    labels: Sequence[Answer | None] = ()  # for each row, if they were read
    label_places: Sequence[int] = ()
    indicators: bool = False  # whether each of those columns says yes or no to one label
    repeats: Mapping[int, int] = field(default_factory=dict)  # to the first row of the same answer

    @cached_property
    def texts(self) -> list[str]:
        return [self.text_of(row) for row in self.table.rows]

    @property
    def label_columns(self) -> list[str]:
        return [self.table.columns[at] for at in self.label_places]

    @property
    def joined_labels(self) -> list[Answer | None]:
        """The first row of each answer has the labels of its `repeats` too."""
        labels = [*self.labels]
        for at, first in self.repeats.items():
            both = (answer.pairs for answer in (labels[first], labels[at]) if answer)
            labels[first] = Answer.with_details(chain(*both))
        return labels

    @cached_property
    def _places(self) -> tuple[list[int], list[int]]:
        """Where the parts of the text are, and the head and the tail if the table has both."""
        found = (name for end in ("head", "tail") for name in matches(self.table, end)[:1])
        ends = [name for name in found if name not in self.text_columns]
        index = self.table.columns.index
        columns = [*enumerate(self.table.columns)]
        places = [at for name in self.text_columns for at, column in columns if column == name]
        return places, [*map(index, ends)] if len(ends) == 2 else []

    def text_of(self, row: Row) -> str:
        places, ends = self._places
        if len(places) == 1 and not ends and _is_plain(cell := row.cells[places[0]]):
            return str(cell).strip()
        parts = [strip_formula_guard(cell_text(row.cells[at])) for at in places]
        if ends or max(map(len, parts), default=0) > CELL_CHARACTERS:
            with errors_at_row(self.table, row.number):
                if max(map(len, parts)) > CELL_CHARACTERS:
                    raise HandfulError(
                        f"the text has over {CELL_CHARACTERS:,} characters. Shorten it."
                    )
                return marked("\n".join(parts), *(cell_value(row.cells[at]) for at in ends)).strip()
        return joined("" if part in ERROR_VALUES else part for part in parts)

    def with_label_columns(self, names: Sequence[str]) -> "Sheet":
        """Empty ones are added, if it has none."""
        table, labels = self.table, self.labels or [None] * self.table.size
        for name in () if self.label_places else names:
            table = table.with_column(len(table.columns), name, lambda row: None)
        places = self.label_places or range(len(self.table.columns), len(table.columns))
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
    """Whether a cell is a text that needs only stripping, which makes most sheets quick to read."""
    is_text = isinstance(cell, str) and len(cell) <= CELL_CHARACTERS
    return is_text and str(cell)[:1] not in "'#"


def joined(parts: Iterable[str]) -> str:
    """One text from the cells of several columns."""
    cells = [part.strip() for part in parts]
    return ColumnText.of(cells) if len(cells) > 1 else "".join(cells)


@contextmanager
def errors_at_row(table: Table, number: int) -> Iterator[None]:
    try:
        yield
    except HandfulError as error:
        raise HandfulError(f"{table.name}, row {number}: {error.message}") from error
