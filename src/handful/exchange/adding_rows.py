"""Taking a sheet's rows into a project."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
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
    changed: int  # how many known rows got other cells


def add_rows(
    project: Project,
    sheet: Sheet,
    labels: Collection[int],
    stamps: Sequence[Stamp | None],
    role: Role,
    is_colleagues: bool = False,
    id_column: str | None = None,
) -> AddedRows:
    """Record a sheet's rows. `labels` are the places of its label columns.

    An export brings a known row up to date. Any other sheet only fills in its empty cells.
    """
    table, is_returned = sheet.table, was_written_by(project, stamps)
    named = project.outline.id_column if role != "examples" else ""
    is_export = role == "added" and not (is_colleagues or is_returned)
    width, places = len(project.outline.columns), _add_columns(project, table)
    id_places = [at for at, to in places.items() if named and project.outline.columns[to] == named]
    shared = {at: to for at, to in places.items() if to < width}
    if id_places and not is_returned:
        require_distinct_ids(table, table.columns[id_places[0]])
    known = match_rows(project, sheet, shared, labels, stamps, is_export, id_column)
    if None in known and is_returned and role == "added":
        require_distinct_stamps(table, stamps, known)
    if named and not id_places and None in known:
        raise HandfulError(
            f'{table.name} has no column "{named}", by which the project knows its rows. Add it, '
            f"or name another with {option('id_column')}. Nothing was changed."
        )
    batch = _add_batch(project, Path(table.name), role) if None in known else 0
    keys, repeats, updates = [], Counter[str](), list[StoredRow]()
    telling = id_places[:1] or [at for at in places if at not in labels]
    compared = [to for at, to in places.items() if at not in labels]
    for row, key, stamp in zip(table.rows, known, stamps, strict=True):
        cells: list[Any] = [None] * len(project.outline.columns)
        for at, to in places.items():
            is_empty = row.cells[at] is ABSENT or (at in labels and row.cells[at] == "")
            cells[to] = None if is_empty else row.cells[at]
        if key is None:
            key = stamp.key if stamp else ""
            if not key or key in project.rows:
                content = "\0".join(cell_text(row.cells[at]) for at in telling)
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


def _add_batch(project: Project, file: Path, role: Role) -> int:
    taken = {batch.name for batch in project.batches.values()}
    names = (file.stem + f" ({number})" * (number > 1) for number in count(1))
    number = max(project.batches, default=0) + 1
    project.record([Batch(project.step, number, next(n for n in names if n not in taken), role)])
    return number


def _new_key(project: Project, content: str, repeats: Counter[str]) -> str:
    """The same in any project, so that a row which is added again finds its judgements."""
    digest = text_key(content)[:_KEY_BYTES].hex()
    while (key := digest + (f"x{repeats[digest]}" if repeats[digest] else "")) in project.rows:
        repeats[digest] += 1
    return key


def _updated(
    project: Project, key: str, new: Sequence[Any], places: Sequence[int], replaces: bool
) -> StoredRow | None:
    """Return the row with the cells that it takes, if any. An erased cell stays empty."""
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
    kept, passed = [], 0
    for update, (row, places) in zip(updates, former, strict=True):
        cells = [*update.cells]
        for at, cell in enumerate(row.cells):
            is_redacted = has_redaction(cell) and not _is_erased(cells[at])
            if is_redacted or (is_older and at in places):
                cells[at] = cell
        passed += cells != update.cells
        if _differences(row, cells, range(len(cells))):
            kept.append(update._replace(cells=cells))
    if passed:
        note(f"{name} has older cells for {counted(passed, 'row')}, which keep their newer ones.")
    return kept


def _former_places(project: Project, update: StoredRow) -> set[int]:
    """Find the cells that an update would set back to an earlier value."""
    changed = _differences(project.rows[update.key], update.cells, range(len(update.cells)))
    versions = project.earlier_rows.get(update.key, ())
    return {at for at in changed for old in versions if not _differences(old, update.cells, [at])}


def _is_erased(cell: Any) -> bool:
    return not plain_cell(cell) or has_redaction(cell)


def _differences(row: StoredRow, cells: Sequence[Any], places: Sequence[int]) -> list[int]:
    pairs = ((at, row.cell(at), cells[at]) for at in places)
    return [at for at, old, new in pairs if old != new and plain_cell(old) != plain_cell(new)]
