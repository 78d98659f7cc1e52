"""The rows that a command works on: those of one sheet, or all of a project's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError
from handful.project.project import Project
from handful.storage.project_records import StoredRow
from handful.tables.exports import id_places
from handful.tables.names import name_key
from handful.tables.own_columns import our_places
from handful.tables.roles import question_column
from handful.tables.sheet import Sheet
from handful.tables.stamps import Stamp, stamps_in
from handful.tables.table import Row, Table, cell_text


@dataclass(frozen=True)
class View:
    sheet: Sheet  # with the labels that its cells hold
    keys: Sequence[str]
    batches: Sequence[int] = ()  # of each row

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
    def other_places(self) -> list[int]:
        """The places of the user's columns, but for the texts and the labels."""
        taken, texts = {*self.sheet.label_places, *self.our_places}, self.sheet.text_columns
        columns = enumerate(self.sheet.table.columns)
        return [at for at, name in columns if at not in taken and name not in texts]

    @cached_property
    def other_cells(self) -> set[str]:
        """The words in those columns."""
        cells = (row.cells[at] for row in self.rows for at in self.other_places)
        return {cell for cell in cells if isinstance(cell, str)}

    @cached_property
    def question_column(self) -> str | None:
        """The column that says which open question each row answers, if there is one."""
        return question_column(replace(self.sheet.table, rows=self.rows), self.other_places)

    @cached_property
    def stamps(self) -> list[Stamp | None]:
        return stamps_in(self.sheet.table)

    def origin_of(self, place: int) -> str:
        """Name a row's file and number, and its id if the table has a column of those."""
        row = self.rows[place]
        ids = (f"id {cell_text(row.cells[at]):.40}" for at in self._id_places)
        return ", ".join([Path(self.sheet.table.name).name, f"row {row.number}", *ids])

    @cached_property
    def _id_places(self) -> list[int]:
        places = id_places(self.sheet.table.columns, self.rows)
        return [at for at in places if at in self.other_places][:1]

    def place_of(self, key: str) -> int:
        if key not in self.places:
            raise HandfulError(
                "That row is no longer in the sheet, which has changed or was closed."
            )
        return self.places[key]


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


def stored_views(project: Project) -> dict[int, View]:
    """For each question, view every row in the order of import, and examples before the rest.

    Each question has one label column, which is left empty for its answers.
    """
    examples = {batch.id for batch in project.batches.values() if batch.role == "examples"}
    stored = sorted(project.rows.values(), key=lambda row: row.batch not in examples)
    table, typed = stored_table(project, ()), project.label_column_keys
    names = {name_key(question.name): question.name for question in project.questions.values()}
    plan = [
        (name, None if name_key(name) in typed else at)
        for at, name in enumerate(table.columns)
        if name_key(name) not in typed or names.pop(name_key(name), "")
    ]
    plan += [(name, None) for name in names.values()]
    width, views = len(table.columns), {}
    emptied = [to for to, (_, at) in enumerate(plan) if at is None]
    keeps_places = len(plan) == width and all(at in (to, None) for to, (_, at) in enumerate(plan))

    def arranged(cells: Sequence[Any]) -> Sequence[Any]:
        if keeps_places and len(cells) == width and all(cells[at] is None for at in emptied):
            return cells  # most rows need no copy
        return [None if at is None or at >= len(cells) else cells[at] for _, at in plan]

    rows = [Row(number, arranged(row.cells)) for number, row in enumerate(stored, 2)]
    table = Table(table.name, [name for name, _ in plan], rows, len(rows))
    keys, batches = [row.key for row in stored], [row.batch for row in stored]
    for question in project.questions.values():
        place = [*map(name_key, table.columns)].index(name_key(question.name))
        sheet = Sheet(table, tuple(question.text_columns), [None] * len(keys), [place])
        views[question.id] = View(sheet, keys, batches)
    return views
