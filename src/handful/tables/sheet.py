"""A table, with the columns that hold its texts and its labels."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from handful.core.entities import marked
from handful.core.errors import HandfulError
from handful.core.labels import Answer, each_label
from handful.core.limits import CELL_CHARACTERS
from handful.tables.columns import matches
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.label_cells import cell_value
from handful.tables.names import name_key
from handful.tables.table import ERROR_VALUES, Joined, Row, Table, cell_text


@dataclass(frozen=True)
class Sheet:
    table: Table
    text_columns: tuple[str, ...]
    labels: Sequence[Answer] = ()  # for each row, if they were read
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
    def answers(self) -> dict[str, Answer]:
        """Those of the labelled texts."""
        pairs = zip(self.texts, self.labels, strict=False)
        return {text: answer for text, answer in pairs if answer is not None and text}

    @property
    def joined_labels(self) -> list[Answer]:
        """The first row of each answer has the labels of its `repeats` too."""
        labels = [*self.labels]
        for at, first in self.repeats.items():
            labels[first] = (*dict.fromkeys([*each_label(labels[first]), *each_label(labels[at])]),)
        return labels

    @property
    def origins(self) -> dict[str, str]:
        """For each labelled text, its row, with its id if the table has a column of those."""
        name, keys = Path(self.table.name).name, [*map(name_key, self.table.columns)]
        ids = [at for at, key in enumerate(keys) if re.fullmatch(r"(.* )?id|key|number", key)][:1]
        return {
            text: ", ".join(
                [name, f"row {row.number}", *(f"id {cell_text(row.cells[at]):.40}" for at in ids)]
            )
            for row, text, answer in zip(self.table.rows, self.texts, self.labels, strict=False)
            if answer is not None
        }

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
        parts = [strip_formula_guard(cell_text(row.cells[at])) for at in places]
        if ends or max(map(len, parts), default=0) > CELL_CHARACTERS:
            with errors_at_row(self.table, row.number):
                if max(map(len, parts)) > CELL_CHARACTERS:
                    raise HandfulError(
                        f"the text has over {CELL_CHARACTERS:,} characters. Shorten it."
                    )
                return marked("\n".join(parts), *(cell_value(row.cells[at]) for at in ends)).strip()
        return joined(part for part in parts if part not in ERROR_VALUES)

    def with_label_columns(self, names: Sequence[str]) -> "Sheet":
        """Empty ones are added, if it has none."""
        table, labels = self.table, self.labels or [None] * self.table.size
        for name in () if self.label_places else names:
            table = table.with_column(len(table.columns), name, lambda row: None)
        places = self.label_places or range(len(self.table.columns), len(table.columns))
        return replace(self, table=table, labels=labels, label_places=places)

    def relabelled(
        self, new: Mapping[int, Answer], columns: Sequence[str], indicators: bool = False
    ) -> "Sheet":
        """With these answers in the rows at these places. It gets the `columns` if it has none."""
        if not new:
            return self
        sheet = self.with_label_columns(columns)
        indicators = len(sheet.label_places) > 1 and (self.indicators or indicators)
        rows, table = {row.number: at for at, row in enumerate(self.table.rows)}, sheet.table

        def cell_of(place: int, row: Row) -> Any:
            if rows[row.number] not in new:
                return row.cells[place]
            answer = new[rows[row.number]]
            if indicators and answer is not None:
                return int(sheet.table.columns[place] in each_label(answer))
            if place != sheet.label_places[0]:
                return None
            return (Joined(answer) or "[]") if isinstance(answer, tuple) else answer

        for place in sheet.label_places:
            table = table.with_column(place, table.columns[place], partial(cell_of, place))
        labels = [new.get(at, answer) for at, answer in enumerate(sheet.labels)]
        return replace(sheet, table=table, labels=labels, indicators=indicators)


def joined(parts: Iterable[str]) -> str:
    """One text from the cells of several columns."""
    return "\n".join(filter(None, map(str.strip, parts)))


@contextmanager
def errors_at_row(table: Table, number: int) -> Iterator[None]:
    try:
        yield
    except HandfulError as error:
        raise HandfulError(f"{table.name}, row {number}: {error.message}") from error
