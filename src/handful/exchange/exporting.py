"""A project's rows as sheets: with their labels, or blank for a person to fill in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from handful.core.labels import label_text
from handful.project.snapshot import Said, Snapshot
from handful.tables.answers import to_fill_in
from handful.tables.audit_columns import with_audit
from handful.tables.names import DISPUTED, EARLIER, TEACHER, name_key
from handful.tables.predictions import choices_of
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text
from handful.tables.teacher_column import with_hint_column

Notes = Mapping[str, Mapping[int, str]]  # Maps a column's name to its cells, by their rows' places.


def labelled_sheets(datasets: Sequence[Snapshot], with_marks: bool, replaces: bool) -> list[Sheet]:
    """Return a sheet for each question of one view, with every answer in its label column.

    The last sheet's table has the columns of all the questions, the disputes and, `with_marks`, the
    audit. Unless it `replaces`, only empty label cells are filled.
    """
    table, sheets = datasets[-1].view.sheet.table, []
    for dataset in datasets:
        sheet = _with_answers(replace(dataset.view.sheet, table=table), dataset, replaces)
        prefix = f"{dataset.question.name}: " if len(datasets) > 1 else ""
        disputes = {at: prefix + _dispute_note(sides) for at, sides in dataset.disputes.items()}
        split = {at: prefix + str(dataset.earlier[at]) for at in dataset.split_rows}
        table = with_notes(with_notes(sheet.table, DISPUTED, disputes), EARLIER, split)
        hints, waiting = [*map(dataset.hints.get, dataset.texts)], _unanswered_audit_rows(dataset)
        table = with_hint_column(table, dataset.question.name, hints, dataset.kind, waiting)
        sheets.append(replace(sheet, labels=dataset.answers))
    first = datasets[0]
    if with_marks and first.audit.sample:
        table = with_audit(table, first.audit, _unanswered_audit_rows(first))
    return [*sheets[:-1], replace(sheets[-1], table=table)]


def _with_answers(sheet: Sheet, dataset: Snapshot, replaces: bool) -> Sheet:
    """Write the answers that the sheet's cells lack, and add any label column that they need."""
    differing = dataset.differing().items()
    answers = {at: answer for at, answer in differing if replaces or sheet.labels[at] is None}
    if answers and sheet.indicators:  # Each label of a yes-or-no sheet has a column.
        missing = [y for y in map(label_text, dataset.labels) if y not in sheet.label_columns]
        for label in missing:
            place = len(sheet.table.columns)
            wider = sheet.table.with_column(place, label, lambda row: None)
            sheet = replace(sheet, table=wider, label_places=[*sheet.label_places, place])
    sheet = sheet.with_label_columns([dataset.question.name] if replaces or answers else [])
    return sheet.relabelled(answers, dataset.kind)


def blank_table(
    dataset: Snapshot, places: Sequence[int], notes: Notes, others: Sequence[str]
) -> Table:
    """Return these rows with empty label cells, and without the columns named in `others`.

    The teacher's answers are left out too, since they would sway the person who labels the rows.
    """
    sheet = dataset.view.sheet.with_label_columns([dataset.question.name])
    table = sheet.table
    for name, cells in notes.items():
        table = with_notes(table, name, cells)
    table = to_fill_in(replace(sheet, table=table), places)
    hidden = {*map(name_key, others)}
    kept = [
        at
        for at, name in enumerate(table.columns)
        if name_key(name) not in hidden and not name.startswith(TEACHER)
        if at not in dataset.teacher_places
    ]
    choices = label_choices(sheet, dataset)
    if len(kept) < len(table.columns):  # A writer would copy the origin's columns by their places.
        table = replace(table, origin=None, edited=())
    return replace(
        table,
        columns=[table.columns[at] for at in kept],
        rows=[Row(row.number, [row.cells[at] for at in kept]) for row in table.rows],
        choices={kept.index(at): labels for at, labels in choices.items()},
    )


def label_choices(sheet: Sheet, dataset: Snapshot) -> dict[int, list[str]]:
    """Return the drop-down of the sheet's label column, unless it has several such columns."""
    return choices_of(sheet, sorted(dataset.labels, key=str)) if len(sheet.label_places) < 2 else {}


def earlier_notes(dataset: Snapshot, places: Sequence[int]) -> dict[str, dict[int, str]]:
    return {EARLIER: {at: str(dataset.earlier[at]) for at in places if at in dataset.earlier}}


def dispute_notes(dataset: Snapshot) -> dict[str, dict[int, str]]:
    return {DISPUTED: {at: _dispute_note(sides) for at, sides in dataset.disputes.items()}}


def _unanswered_audit_rows(dataset: Snapshot) -> set[int]:
    return {at for at in dataset.waiting if dataset.answers[at] is None}


def _dispute_note(sides: Sequence[Said]) -> str:
    return " | ".join(f"{side.name}: {side.answer}" for side in sides)


def with_notes(table: Table, name: str, notes: Mapping[int, str]) -> Table:
    """Put notes in a column, which is added if need be. A cell keeps the note that it has."""
    if not notes:
        return table
    place = table.columns.index(name) if name in table.columns else len(table.columns)
    by_number = {row.number: notes[at] for at, row in enumerate(table.rows) if at in notes}

    def cell_of(row: Row) -> str | None:
        old = cell_text(row.cells[place]) if place < len(row.cells) else ""
        new = by_number.get(row.number, "")
        if new in old:
            return old or None
        return f"{old} | {new}" if old else new

    return table.with_column(place, name, cell_of)
