"""Importing a sheet's rows into a project."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.embedded import text_key
from handful.core.errors import HandfulError, counted, option
from handful.core.notices import note
from handful.exchange.known_rows import has_redaction, plain_cell
from handful.exchange.matching import Shared, match_rows, require_distinct_stamps, was_written_by
from handful.exchange.matching_ids import require_distinct_ids
from handful.project.project import Project
from handful.storage.project_records import Batch, Role, StoredRow
from handful.tables.names import name_key
from handful.tables.own_columns import our_places
from handful.tables.sheet import Sheet
from handful.tables.stamps import Stamp
from handful.tables.table import ABSENT, Table, cell_text

_KEY_BYTES = 8


class AddedRows(NamedTuple):
    keys: list[str]
    changed: int  # How many known rows got other cells.


def add_rows(
    project: Project,
    sheet: Sheet,
    label_places: Collection[int],
    stamps: Sequence[Stamp | None],
    role: Role,
    is_colleagues: bool = False,
    id_column: str | None = None,
    batch_name: str = "",
) -> AddedRows:
    """Record a sheet's new rows, update its known ones, and return the key of each.

    An export from the user's own system replaces a known row's cells, and so does the sheet that
    the project stands beside. Any other sheet only fills in empty cells.
    """
    table, is_returned = sheet.table, was_written_by(project, stamps)
    id_name = project.outline.id_column if role != "examples" else ""
    is_export = role == "added" and not (is_colleagues or is_returned)
    old_width = len(project.outline.columns)
    places = _add_columns(project, table)
    id_places = [
        at for at, to in places.items() if id_name and project.outline.columns[to] == id_name
    ]
    shared = {at: to for at, to in places.items() if to < old_width}
    if id_places and not is_returned:
        require_distinct_ids(table, table.columns[id_places[0]])
    matched = match_rows(project, sheet, shared, label_places, stamps, is_export, id_column)
    has_new_rows = None in matched
    if has_new_rows and is_returned and role == "added":
        require_distinct_stamps(table, stamps, matched)
    if has_new_rows and id_name and not id_places:
        raise HandfulError(
            f'{table.name} has no column "{id_name}", by which the project knows its rows. Add it, '
            f"or name another with {option('id_column')}. Nothing was changed."
        )
    batch = _add_batch(project, batch_name or Path(table.name).stem, role) if has_new_rows else 0
    keys, repeats, updates = [], Counter[str](), list[StoredRow]()
    identifying = id_places[:1] or [at for at in places if at not in label_places]
    compared = [to for at, to in places.items() if at not in label_places]
    for row, key, stamp in zip(table.rows, matched, stamps, strict=True):
        cells: list[Any] = [None] * len(project.outline.columns)
        for at, to in places.items():
            is_empty = row.cells[at] is ABSENT or (at in label_places and row.cells[at] == "")
            cells[to] = None if is_empty else row.cells[at]
        if key is None:
            key = stamp.key if stamp else ""
            if not key or key in project.rows:
                content = "\0".join(cell_text(row.cells[at]) for at in identifying)
                key = _new_key(project, content, repeats)
            project.record([StoredRow(project.step, key, batch, cells)])
        elif update := _updated(project, key, cells, compared, is_export or role == "sheet"):
            updates.append(update)
        keys.append(key)
    if is_export and updates:
        updates = _without_old_cells(project, updates, Path(table.name).name, keys)
    if role != "examples":
        project.note_sheet(Path(table.name).name)
    project.record(updates)
    return AddedRows(keys, len(updates))


def rename_columns(project: Project, old: Sequence[str], new: Sequence[str]) -> None:
    names = dict(zip(old, new, strict=True))
    columns = [names.get(name, name) for name in project.outline.columns]
    roles = {names.get(name, name): role for name, role in project.outline.roles.items()}
    project.set_outline(project.outline._replace(columns=columns, roles=roles))
    for question in [*project.questions.values()]:
        texts = [names.get(name, name) for name in question.text_columns]
        project.set_question(question._replace(text_columns=texts))


def _add_columns(project: Project, table: Table) -> Shared:
    """Add the user's own columns to the project, and map each one's place to its place there.

    A name that comes twice stands for two columns. A known column takes the sheet's spelling.
    """
    columns, ours, places = [*project.outline.columns], our_places(table), dict[int, int]()
    free: dict[str, list[int]] = {}
    for to, name in enumerate(columns):
        free.setdefault(name_key(name), []).append(to)
    for at, name in enumerate(table.columns):
        if at in ours:
            continue
        if namesakes := free.get(name_key(name)):
            places[at] = namesakes.pop(0)
            columns[places[at]] = name
        else:
            places[at] = len(columns)
            columns.append(name)
    old = project.outline.columns
    if respelled := [to for to, name in enumerate(old) if name != columns[to]]:
        rename_columns(project, [old[to] for to in respelled], [columns[to] for to in respelled])
    named = (name for name in columns if name_key(name) == name_key(project.outline.id_column))
    id_column = project.outline.id_column and next(named, project.outline.id_column)
    project.set_outline(project.outline._replace(columns=columns, id_column=id_column))
    return places


def _add_batch(project: Project, name: str, role: Role) -> int:
    """Record a batch and return its id. A name that is taken gets a number."""
    taken = {batch.name for batch in project.batches.values()}
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    number = max(project.batches, default=0) + 1
    project.record([Batch(project.step, number, next(n for n in names if n not in taken), role)])
    return number


def _new_key(project: Project, content: str, repeats: Counter[str]) -> str:
    """Return an unused key for a row, which is a hash of its content.

    It is the same in any project, so that a row which is added again finds its judgements.
    """
    digest = text_key(content)[:_KEY_BYTES].hex()
    while (key := digest + (f"x{repeats[digest]}" if repeats[digest] else "")) in project.rows:
        repeats[digest] += 1
    return key


def _updated(
    project: Project, key: str, new: Sequence[Any], places: Sequence[int], replaces: bool
) -> StoredRow | None:
    """Return the row with the new cells that it takes, or None if it takes none.

    Unless the sheet `replaces` cells, it fills only those that have never held a value.
    """
    row = project.rows[key]
    if not (changed := _differences(row, new, places)):
        return None
    if not replaces:
        versions = [row, *project.earlier_rows.get(key, ())]
        changed = [at for at in changed if not any(plain_cell(old.cell(at)) for old in versions)]
    cells = [new[at] if at in changed else row.cell(at) for at in range(len(new))]
    return row._replace(step=project.step, cells=cells) if changed else None


def _without_old_cells(
    project: Project, updates: Sequence[StoredRow], name: str, keys: Collection[str]
) -> list[StoredRow]:
    """Leave out the cells that would undo a redaction, and an older export's former cells.

    An export that brings no row is an older one if it was added before, lacks the latest batch, or
    would bring back a cell that was emptied or redacted.
    """
    former = [(project.rows[row.key], _former_places(project, row)) for row in updates]
    latest = project.batches[max(project.batches)]
    is_older = latest.step < project.step and (
        project.has_taken_in(name)
        or all(project.rows[key].batch != latest.id for key in keys)
        or any(_is_erased(row.cell(at)) for row, places in former for at in places)
    )
    kept, passed_over = [], 0
    for update, (row, places) in zip(updates, former, strict=True):
        cells = [*update.cells]
        for at, cell in enumerate(row.cells):
            is_redacted = has_redaction(cell) and not _is_erased(cells[at])
            if is_redacted or (is_older and at in places):
                cells[at] = cell
        passed_over += cells != update.cells
        if _differences(row, cells, range(len(cells))):
            kept.append(update._replace(cells=cells))
    if passed_over:
        rows = counted(passed_over, "row")
        note(f"{name} has older cells for {rows}, which keep their newer ones.")
    return kept


def _former_places(project: Project, update: StoredRow) -> set[int]:
    """Find the cells that an update would set back to an earlier value."""
    changed = _differences(project.rows[update.key], update.cells, range(len(update.cells)))
    versions = project.earlier_rows.get(update.key, ())
    return {at for at in changed for old in versions if not _differences(old, update.cells, [at])}


def _is_erased(cell: Any) -> bool:
    """Return whether a cell is empty or redacted."""
    return not plain_cell(cell) or has_redaction(cell)


def _differences(row: StoredRow, cells: Sequence[Any], places: Sequence[int]) -> list[int]:
    """Return those of the places at which the cells differ in more than their formatting."""
    pairs = ((at, row.cell(at), cells[at]) for at in places)
    return [at for at, old, new in pairs if old != new and plain_cell(old) != plain_cell(new)]
