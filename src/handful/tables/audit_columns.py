"""An audit as it stands in a sheet, where it survives sorting, filtering and saving."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from handful.core.audit import Audit
from handful.tables.answers import earlier_answers, free_name
from handful.tables.names import name_key
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text

AUDIT, BEFORE = "audit", "before_audit"
_SAMPLE, _LABELLED = "sample", "labelled"


def audit_in(table: Table) -> Audit:
    """Without the second column, `before` is empty."""
    return Audit(_marked(table, AUDIT, _SAMPLE)[1], _marked(table, BEFORE, _LABELLED)[1])


def with_audit(sheet: Sheet, audit: Audit) -> Table:
    """The sample is marked, and its predictions are hidden: they would sway the person."""
    table = sheet.table
    numbers = [row.number for row in table.rows]
    for name, mark, rows in ((AUDIT, _SAMPLE, audit.sample), (BEFORE, _LABELLED, audit.before)):
        place = _marked(table, name, mark)[0]
        if rows or place is not None:
            cell = partial(_mark_of, dict.fromkeys((numbers[row] for row in rows), mark))
            name = free_name(name, table.columns) if place is None else table.columns[place]
            table = table.with_column(len(table.columns) if place is None else place, name, cell)
    hidden = {numbers[row] for row in audit.sample if sheet.labels[row] is None}
    for place in (at for own in earlier_answers(table).values() for at in own.values()):
        table = table.with_column(place, table.columns[place], partial(_unless, hidden, place))
    return replace(table, rows=[*table.rows])


def _mark_of(marks: Mapping[int, str], row: Row) -> str | None:
    return marks.get(row.number)


def _unless(hidden: Collection[int], place: int, row: Row) -> Any:
    return None if row.number in hidden else row.cells[place]


def _marked(table: Table, name: str, mark: str) -> tuple[int | None, tuple[int, ...]]:
    """The place of our column, and its marked rows. A user's own of that name has other words."""
    for place, column in reversed([*enumerate(table.columns)]):
        if re.fullmatch(f"(handful )*{name_key(name)}", name_key(column)):
            cells = [name_key(cell_text(row.cells[place])) for row in table.rows]
            if mark in cells or not any(cells):
                return place, tuple(at for at, cell in enumerate(cells) if cell == mark)
    return None, ()
