"""Taking a sheet's rows into a project."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from handful.core.embedded import text_key
from handful.core.errors import HandfulError, option
from handful.project.matching import (
    Shared,
    match_rows,
    plain_cell,
    require_distinct_ids,
    require_distinct_stamps,
)
from handful.project.project import Project
from handful.storage.project_records import Batch, StoredRow
from handful.tables.names import ROW, name_key
from handful.tables.project_columns import our_places
from handful.tables.sheet import Sheet
from handful.tables.table import ABSENT, Table, cell_text

_KEY_BYTES = 8


def add_rows(
    project: Project, sheet: Sheet, labels: Collection[int], is_colleagues: bool, is_view: bool
) -> list[str]:
    """Record a sheet's rows, and return their keys. `labels` are the label columns' places.

    An export brings a known row up to date. Any other sheet only fills in its empty cells.
    """
    table, named = sheet.table, project.outline.id_column
    is_export = not (is_colleagues or ROW in table.columns)
    width, places = len(project.outline.columns), _add_columns(project, table)
    id_places = [at for at, to in places.items() if named and project.outline.columns[to] == named]
    shared = {at: to for at, to in places.items() if to < width}
    found = match_rows(project, sheet, shared, labels, is_export and not is_view)
    if None in found and not is_view:
        require_distinct_stamps(table, found)
    if id_places and (None in found or ROW not in table.columns):
        require_distinct_ids(table, table.columns[id_places[0]])
    if named and not id_places and None in found:
        raise HandfulError(
            f'{table.name} has no column "{named}", by which the project knows its rows. Add it, '
            f"or name another with {option('id_column')}. Nothing was changed."
        )
    batch = _add_batch(project, Path(table.name)) if None in found else 0
    keys, repeats = [], Counter[str]()
    telling = id_places[:1] or [at for at in places if at not in labels]
    for row, key in zip(table.rows, found, strict=True):
        cells: list[Any] = [None] * len(project.outline.columns)
        for at, to in places.items():
            cells[to] = None if row.cells[at] is ABSENT else row.cells[at]
        if key is None:
            content = "\0".join(cell_text(row.cells[at]) for at in telling)
            key = _new_key(project, content, repeats)
            project.record([StoredRow(project.step, key, batch, cells)])
        else:
            kept = [to for at, to in places.items() if at not in labels]
            _update_row(project, project.rows[key], cells, kept, is_export)
        keys.append(key)
    return keys


def rename_columns(project: Project, old: Sequence[str], new: Sequence[str]) -> None:
    names = dict(zip(old, new, strict=True))
    columns = [names.get(name, name) for name in project.outline.columns]
    project.set_outline(project.outline._replace(columns=columns))
    for question in [*project.questions.values()]:
        texts = [names.get(name, name) for name in question.text_columns]
        project.set_question(question._replace(text_columns=texts))


def _add_columns(project: Project, table: Table) -> Shared:
    """Place the user's own columns in the project. One that comes twice is two columns."""
    columns, ours, places = [*project.outline.columns], our_places(table), dict[int, int]()
    free: dict[str, list[int]] = {}
    for to, name in enumerate(columns):
        free.setdefault(name_key(name), []).append(to)
    for at, name in enumerate(table.columns):
        if at not in ours:
            places[at] = (free.get(name_key(name)) or [len(columns)]).pop(0)
            columns[places[at] : places[at] + 1] = [name]
    old = project.outline.columns
    if respelled := [to for to, name in enumerate(old) if name != columns[to]]:
        rename_columns(project, [old[to] for to in respelled], [columns[to] for to in respelled])
    named = (name for name in columns if name_key(name) == name_key(project.outline.id_column))
    id_column = project.outline.id_column and next(named, project.outline.id_column)
    project.set_outline(project.outline._replace(columns=columns, id_column=id_column))
    return places


def _add_batch(project: Project, file: Path) -> int:
    taken = {batch.name for batch in project.batches.values()}
    names = (file.stem + f" ({number})" * (number > 1) for number in count(1))
    number = max(project.batches, default=0) + 1
    project.record([Batch(project.step, number, next(n for n in names if n not in taken))])
    return number


def _new_key(project: Project, content: str, repeats: Counter[str]) -> str:
    """The same in any project, so that a row which is added again finds its judgements."""
    own = text_key(content)[:_KEY_BYTES].hex()
    while (key := own + (f"x{repeats[own]}" if repeats[own] else "")) in project.rows:
        repeats[own] += 1
    return key


def _update_row(
    project: Project, row: StoredRow, new: Sequence[Any], places: Sequence[int], replaces: bool
) -> None:
    cells, is_changed = [*row.cells, *[None] * (len(new) - len(row.cells))], False
    for at in places:
        if new[at] != cells[at] and (given := plain_cell(new[at])):
            old = plain_cell(cells[at])
            if given != old and (replaces or not old):
                cells[at], is_changed = new[at], True
    if is_changed:
        project.record([row._replace(step=project.step, cells=cells)])
