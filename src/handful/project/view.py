"""The rows that a command works on: those of one sheet, or all of a project's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError
from handful.project.project import Project
from handful.storage.project_records import Question, StoredRow
from handful.tables.exports import id_places
from handful.tables.names import name_key
from handful.tables.own_columns import our_places
from handful.tables.roles import question_column
from handful.tables.sheet import Sheet
from handful.tables.stamps import Stamp, stamps_in
from handful.tables.table import Row, Table, cell_text


@dataclass(frozen=True)
class View:
    """A sheet, with each row's key in the project and the id of the batch that brought it."""

    sheet: Sheet  # Its labels are those in its cells, which may differ from the project's.
    keys: Sequence[str]
    batches: Sequence[int] = ()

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
        """The distinct strings in the columns at `other_places`."""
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
    """Return these rows as a table, numbered as a spreadsheet would show them."""
    columns = project.outline.columns
    numbered = [Row(number, _pad(row.cells, len(columns))) for number, row in enumerate(rows, 2)]
    return Table(str(project.path or "the project"), columns, numbered, len(numbered))


def _pad(cells: Sequence[Any], width: int) -> Sequence[Any]:
    return cells if len(cells) == width else [*cells, *[None] * (width - len(cells))]


def stored_views(project: Project) -> dict[int, View]:
    """Return a view of all the project's rows for each question.

    Rows from files of examples come first, and the rest in the order of their import. Each question
    has one label column, which is left empty for its answers.
    """
    examples = {batch.id for batch in project.batches.values() if batch.role == "examples"}
    stored = sorted(project.rows.values(), key=lambda row: row.batch not in examples)
    columns, sources = _arrange_columns(project)
    width = len(project.outline.columns)
    emptied = [at for at, source in enumerate(sources) if source is None]
    keeps_places = len(sources) == width and all(
        source in (at, None) for at, source in enumerate(sources)
    )

    def arranged(cells: Sequence[Any]) -> Sequence[Any]:
        if keeps_places and len(cells) == width and all(cells[at] is None for at in emptied):
            return cells  # Most rows need no copy.
        return [None if at is None or at >= len(cells) else cells[at] for at in sources]

    rows = [Row(number, arranged(row.cells)) for number, row in enumerate(stored, 2)]
    table = Table(stored_table(project, ()).name, columns, rows, len(rows))
    keys, batches = [row.key for row in stored], [row.batch for row in stored]
    views = {}
    for question in project.questions.values():
        place = label_place(table, question)
        sheet = Sheet(table, tuple(question.text_columns), [None] * len(keys), [place])
        views[question.id] = View(sheet, keys, batches)
    return views


def label_place(table: Table, question: Question) -> int:
    """Return the place of a question's column in a table of `stored_views`.

    The column is spelled as the latest sheet spelled it, which may differ from the question's name.
    """
    return [*map(name_key, table.columns)].index(name_key(question.name))


def _arrange_columns(project: Project) -> tuple[list[str], list[int | None]]:
    """Return the names of a view's columns, and the place of each among a stored row's cells.

    A question's column has None for its place. The other columns that brought labels are left out.
    """
    label_keys = project.label_column_keys
    unplaced = {name_key(question.name): question.name for question in project.questions.values()}
    columns, sources = list[str](), list[int | None]()
    for at, name in enumerate(project.outline.columns):
        if name_key(name) not in label_keys:
            columns.append(name)
            sources.append(at)
        elif unplaced.pop(name_key(name), ""):
            columns.append(name)
            sources.append(None)
    return [*columns, *unplaced.values()], [*sources, *[None] * len(unplaced)]
