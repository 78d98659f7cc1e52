"""The rows that a command works on: those of one sheet, or all of a project's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handful.core.errors import HandfulError
from handful.project.project import Project
from handful.storage.project_records import Question, StoredRow
from handful.tables.project_columns import our_places
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table


@dataclass(frozen=True)
class View:
    sheet: Sheet  # with the labels that its cells hold
    keys: Sequence[str]

    @cached_property
    def places(self) -> dict[str, int]:
        return {key: place for place, key in enumerate(self.keys)}

    @cached_property
    def rows(self) -> list[Row]:
        return [*self.sheet.table.rows]

    @cached_property
    def our_places(self) -> set[int]:
        return our_places(self.sheet.table)

    @cached_property
    def other_cells(self) -> set[str]:
        """The words in the user's columns, but for the texts and the labels."""
        sheet, columns = self.sheet, self.sheet.table.columns
        taken = {*sheet.label_places, *self.our_places}
        places = [
            at
            for at, name in enumerate(columns)
            if at not in taken and name not in sheet.text_columns
        ]
        return {
            cell for row in self.rows for at in places if isinstance(cell := row.cells[at], str)
        }

    def place_of(self, key: str) -> int:
        if key not in self.places:
            raise HandfulError(
                "That row is no longer in the sheet, which has changed or was closed."
            )
        return self.places[key]


def stored_view(project: Project, question: Question) -> View:
    """Every row, with the cells that it was imported with."""
    table = stored_table(project, project.rows.values())
    return View(Sheet(table, tuple(question.text_columns)), [*project.rows])


def stored_table(project: Project, rows: Iterable[StoredRow]) -> Table:
    """These rows as a table, numbered as a spreadsheet would show them."""
    columns = project.outline.columns
    padded = (
        cells if len(cells := row.cells) == len(columns) else _pad(cells, len(columns))
        for row in rows
    )
    numbered = [Row(number, cells) for number, cells in enumerate(padded, start=2)]
    return Table(str(project.path or "the project"), columns, numbered, len(numbered))


def _pad(cells: Sequence[Any], width: int) -> list[Any]:
    return [*cells, *[None] * (width - len(cells))]
