"""An audit as it stands in a sheet, where it survives sorting, filtering and saving."""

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
# A run of rows at one end that a sample would miss this seldom was added after it.
_TOO_RARE = 1e-6


def audit_in(table: Table) -> Audit:
    cells = {name: _column(table, name)[1] for name in _MARKS}
    sample, again, seen, before = (
        tuple(at for at, cell in enumerate(cells[name]) if cell == mark)
        for name, mark in ((AUDIT, SAMPLE), (AUDIT, _AGAIN), (AUDIT, _SEEN), (BEFORE, _LABELLED))
    )
    if not (sample := tuple(sorted(sample + again))):
        return Audit()
    strata = [int(cell) if re.fullmatch(_MARKS[FRAME], cell) else 0 for cell in cells[FRAME]]
    strata = strata if any(strata) else _unstated_frame(table, sample, before)
    return Audit(sample, before, tuple(strata), seen, again)


def audit_places(table: Table) -> set[int]:
    """The places of the audit's columns."""
    return {place for name in _MARKS if (place := _column(table, name)[0]) is not None}


def with_audit(table: Table, audit: Audit, waiting: Collection[int]) -> Table:
    """The sample is marked, and the predictions of its `waiting` rows are hidden: they would sway
    the person."""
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
        place = _column(table, name)[0]
        if marks or place is not None:
            cell = partial(_mark_of, {numbers[row]: mark for row, mark in marks.items()})
            name = free_name(name, table.columns) if place is None else table.columns[place]
            table = table.with_column(len(table.columns) if place is None else place, name, cell)
    hidden = {numbers[row] for row in waiting}
    for place in answer_places(table):
        table = table.with_column(place, table.columns[place], partial(_unless, hidden, place))
    return replace(table, rows=[*table.rows])


def _unstated_frame(table: Table, sample: tuple[int, ...], before: tuple[int, ...]) -> list[int]:
    """Without its column, new rows are told by having no prediction, or by lying at one end."""
    marked, strata = {*sample, *before}, [1] * table.size
    if sources := answer_places(table, "source"):
        answered = (any(cell_text(row.cells[at]) for at in sources) for row in table.rows)
        strata = [int(has_one or at in marked) for at, has_one in enumerate(answered)]
    is_sorted_by_audit = max(sample) - min(sample) < 2 * len(sample)
    if 0 not in strata and not is_sorted_by_audit:
        for run in (range(min(marked)), range(max(marked) + 1, table.size)):
            if (1 - len(run) / (table.size - len(before))) ** len(sample) < _TOO_RARE:
                strata[run.start : run.stop] = [0] * len(run)
    return strata


def _mark_of(marks: Mapping[int, Any], row: Row) -> Any:
    return marks.get(row.number)


def _unless(hidden: Collection[int], place: int, row: Row) -> Any:
    return None if row.number in hidden else row.cells[place]


def _column(table: Table, name: str) -> tuple[int | None, list[str]]:
    """The place of our column, and its cells. A user's own of that name has other words."""
    for place, column in reversed([*enumerate(table.columns)]):
        if re.fullmatch(f"(handful )*{name_key(name)}", name_key(column)):
            texts = [cell_text(row.cells[place]) for row in table.rows]
            keys = {text: name_key(text).removesuffix(".0") for text in {*texts}}
            if any(re.fullmatch(_MARKS[name], key) for key in keys.values()) or not any(texts):
                return place, [keys[text] for text in texts]
    return None, []
