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

Notes = Mapping[str, Mapping[int, str]]  # for each of our columns, its cells by their rows' places


def labelled_sheets(datasets: Sequence[Snapshot], with_marks: bool, replaces: bool) -> list[Sheet]:
    """For each question of one view, its sheet with every answer in it. The last has the whole
    table, with the disputes and, `with_marks`, the audit. Unless it `replaces`, only empty cells
    are filled."""
    table, sheets = datasets[-1].view.sheet.table, []
    for dataset in datasets:
        sheet = replace(dataset.view.sheet, table=table)
        differing = dataset.differing().items()
        new = {at: y for at, y in differing if replaces or sheet.labels[at] is None}
        missing = [y for y in map(label_text, dataset.labels) if y not in sheet.label_columns]
        for label in missing if sheet.indicators and new else ():
            place = len(sheet.table.columns)  # each label of a yes-or-no sheet has a column
            wider = sheet.table.with_column(place, label, lambda row: None)
            sheet = replace(sheet, table=wider, label_places=[*sheet.label_places, place])
        sheet = sheet.with_label_columns([dataset.question.name] * (replaces or bool(new)))
        sheet = sheet.relabelled(new, dataset.kind)
        table, stem = sheet.table, f"{dataset.question.name}: " * (len(datasets) > 1)
        disputes = {at: stem + _sides(sides) for at, sides in dataset.disputes.items()}
        split = {at: stem + str(dataset.earlier[at]) for at in dataset.split_rows}
        table = with_notes(with_notes(table, DISPUTED, disputes), EARLIER, split)
        hints = [*map(dataset.hints.get, dataset.texts)]
        table = with_hint_column(table, dataset.question.name, hints, dataset.kind, _blind(dataset))
        sheets.append(replace(sheet, labels=dataset.answers))
    first = datasets[0]
    if with_marks and first.audit.sample:
        table = with_audit(table, first.audit, _blind(first))
    return [*sheets[:-1], replace(sheets[-1], table=table)]


def blank_table(
    dataset: Snapshot, places: Sequence[int], notes: Notes, others: Sequence[str]
) -> Table:
    """These rows with empty label cells, and without the `others`, which are columns."""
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
    if len(kept) < len(table.columns):  # a writer copies the origin's columns by their places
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
    return {DISPUTED: {at: _sides(sides) for at, sides in dataset.disputes.items()}}


def _blind(dataset: Snapshot) -> set[int]:
    """Return the audit's rows that have no answer yet."""
    return {at for at in dataset.waiting if dataset.answers[at] is None}


def _sides(sides: Sequence[Said]) -> str:
    return " | ".join(f"{said.name}: {said.answer}" for said in sides)


def with_notes(table: Table, name: str, notes: Mapping[int, str]) -> Table:
    """A cell that has a note already keeps it."""
    if not notes:
        return table
    place = table.columns.index(name) if name in table.columns else len(table.columns)
    by_number = {row.number: notes[at] for at, row in enumerate(table.rows) if at in notes}

    def cell_of(row: Row) -> str | None:
        old, new = cell_text((row.cells[place:] or [None])[0]), by_number.get(row.number, "")
        return (old if new in old else f"{old} | {new}" if old else new) or None

    return table.with_column(place, name, cell_of)
