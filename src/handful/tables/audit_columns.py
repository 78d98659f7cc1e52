"""Storing an audit in a sheet's columns, where it survives sorting, filtering and saving."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from handful.core.audit import Audit
from handful.tables.answers import answer_places, free_name
from handful.tables.names import name_key
from handful.tables.table import Row, Table, cell_text

AUDIT, BEFORE, FRAME = "audit", "before_audit", "audit_frame"
SAMPLE, _AGAIN, _SEEN, _LABELLED = "sample", "again", "seen", "labelled"
_MARKS = {AUDIT: f"{SAMPLE}|{_AGAIN}", BEFORE: _LABELLED, FRAME: r"\d{1,6}"}
# If a random sample would miss a run of rows at one end of the sheet with less than this
# probability, those rows are taken to have been added after the sample was drawn.
_LEAST_CHANCE = 1e-6


def audit_in(table: Table) -> Audit:
    """Read the audit that the table's columns record. It is empty if they mark no sample."""
    cells = {name: _find_column(table, name)[1] for name in _MARKS}

    def rows_marked(name: str, *marks: str) -> tuple[int, ...]:
        return tuple(at for at, cell in enumerate(cells[name]) if cell in marks)

    sample, before = rows_marked(AUDIT, SAMPLE, _AGAIN), rows_marked(BEFORE, _LABELLED)
    if not sample:
        return Audit()
    strata = [int(cell) if re.fullmatch(_MARKS[FRAME], cell) else 0 for cell in cells[FRAME]]
    if not any(strata):
        strata = _infer_strata(table, sample, before)
    seen, again = rows_marked(AUDIT, _SEEN), rows_marked(AUDIT, _AGAIN)
    return Audit(sample, before, tuple(strata), seen, again)


def audit_places(table: Table) -> set[int]:
    """Return the positions of the audit's columns."""
    return {place for name in _MARKS if (place := _find_column(table, name)[0]) is not None}


def with_audit(table: Table, audit: Audit, waiting: Collection[int]) -> Table:
    """Return the table with the audit's columns, and with no predictions in the `waiting` rows.

    A prediction would sway the person who is to label such a row.
    """
    numbers = [row.number for row in table.rows]
    again = {*audit.again}.intersection(audit.sample).difference(waiting)
    columns: dict[str, dict[int, Any]] = {
        AUDIT: dict.fromkeys(audit.seen, _SEEN)
        | dict.fromkeys(audit.sample, SAMPLE)
        | dict.fromkeys(again, _AGAIN),
        BEFORE: dict.fromkeys(audit.before, _LABELLED),
        FRAME: {row: stratum for row, stratum in enumerate(audit.strata) if stratum},
    }
    for name, marks in columns.items():
        place = _find_column(table, name)[0]
        if marks or place is not None:
            cell = partial(_mark_of, {numbers[row]: mark for row, mark in marks.items()})
            if place is None:
                table = table.with_column(len(table.columns), free_name(name, table.columns), cell)
            else:
                table = table.with_column(place, table.columns[place], cell)
    hidden = {numbers[row] for row in waiting}
    for place in answer_places(table):
        table = table.with_column(
            place, table.columns[place], partial(_cell_unless_hidden, hidden, place)
        )
    return replace(table, rows=[*table.rows])


def _infer_strata(table: Table, sample: tuple[int, ...], before: tuple[int, ...]) -> list[int]:
    """Return 1 for each row that the sample was drawn from, and 0 for each that was added later.

    This serves a sheet that lacks the column `audit_frame`. A row counts as added later if it has
    no prediction, or if it lies in a long run at one end that the sample missed.
    """
    marked, strata = {*sample, *before}, [1] * table.size
    if sources := answer_places(table, "source"):
        answered = (any(cell_text(row.cells[at]) for at in sources) for row in table.rows)
        strata = [int(is_answered or at in marked) for at, is_answered in enumerate(answered)]
    is_sorted_by_audit = max(sample) - min(sample) < 2 * len(sample)
    if 0 not in strata and not is_sorted_by_audit:
        for run in (range(min(marked)), range(max(marked) + 1, table.size)):
            if run and (1 - len(run) / (table.size - len(before))) ** len(sample) < _LEAST_CHANCE:
                strata[run.start : run.stop] = [0] * len(run)
    return strata


def _mark_of(marks: Mapping[int, Any], row: Row) -> Any:
    return marks.get(row.number)


def _cell_unless_hidden(hidden: Collection[int], place: int, row: Row) -> Any:
    return None if row.number in hidden else row.cells[place]


def _find_column(table: Table, name: str) -> tuple[int | None, list[str]]:
    """Return the position of an audit's column and its normalised cells, or None and no cells.

    A user's own column of the same name is passed over, since it holds none of our marks.
    """
    for place, column in reversed([*enumerate(table.columns)]):
        if re.fullmatch(f"(handful )*{name_key(name)}", name_key(column)):
            texts = [cell_text(row.cells[place]) for row in table.rows]
            keys = {text: name_key(text).removesuffix(".0") for text in {*texts}}
            if any(re.fullmatch(_MARKS[name], key) for key in keys.values()) or not any(texts):
                return place, [keys[text] for text in texts]
    return None, []
