"""A project's rows as sheets: with their labels, or blank for a person to fill in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from handful.core.labels import Answer, each_label, label_text
from handful.project.project import Project
from handful.project.snapshot import Said, Snapshot, take_snapshot
from handful.project.view import View, stored_table
from handful.tables.answers import free_name, to_fill_in
from handful.tables.audit_columns import with_audit
from handful.tables.names import BATCH, DISPUTED, EARLIER, ROW, TEACHER, name_key
from handful.tables.predictions import choices_of
from handful.tables.project_columns import LABELLED, Kind, Stamp
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text
from handful.tables.teacher_column import with_hint_column

Notes = Mapping[str, Mapping[int, str]]  # for each of our columns, its cells by their rows' places


def whole_views(project: Project) -> dict[int, View]:
    """For each question, every row in the order of import. Its label column is up to date."""
    table, keys = stored_table(project, project.rows.values()), [*project.rows]
    questions = project.questions.values()
    typed = project.label_column_keys
    names = {name_key(question.name): question.name for question in questions}
    # A question's several columns make way for one.
    plan = [
        (name, None if name_key(name) in typed else at)
        for at, name in enumerate(table.columns)
        if name_key(name) not in typed or names.pop(name_key(name), "")
    ]
    plan += [(name, None) for name in names.values()]
    rows = [
        Row(row.number, [None if at is None else row.cells[at] for _, at in plan])
        for row in table.rows
    ]
    table, views = replace(table, columns=[name for name, _ in plan], rows=rows), {}
    for question in questions:
        place = [*map(name_key, table.columns)].index(name_key(question.name))
        sheet = Sheet(table, tuple(question.text_columns), [None] * len(keys), [place])
        answers = take_snapshot(project, question, View(sheet, keys)).answers
        sheet = sheet.relabelled({at: y for at, y in enumerate(answers) if y is not None}, ())
        table = replace(sheet.table, rows=[*sheet.table.rows])
        views[question.id] = sheet
    return {q: View(replace(sheet, table=table), keys) for q, sheet in views.items()}


def labelled_sheets(snapshots: Sequence[Snapshot], with_marks: bool, replaces: bool) -> list[Sheet]:
    """For each question of one view, its sheet with every answer in it. The last has the whole
    table, with the disputes and, `with_marks`, the audit. Unless it `replaces`, only empty cells
    are filled."""
    table, sheets = snapshots[-1].view.sheet.table, []
    for now in snapshots:
        sheet = replace(now.view.sheet, table=table)
        new = {at: y for at, y in now.differing().items() if replaces or sheet.labels[at] is None}
        missing = [y for y in map(label_text, now.labels) if y not in sheet.label_columns]
        for label in missing if sheet.indicators and new else ():
            place = len(sheet.table.columns)  # each label of a yes-or-no sheet has a column
            wider = sheet.table.with_column(place, label, lambda row: None)
            sheet = replace(sheet, table=wider, label_places=[*sheet.label_places, place])
        sheet = sheet.with_label_columns([now.question.name] * (replaces or bool(new)))
        sheet = sheet.relabelled(new, ())
        table, stem = sheet.table, f"{now.question.name}: " * (len(snapshots) > 1)
        table = _with_notes(
            table, DISPUTED, {at: stem + _sides(s) for at, s in now.disputes.items()}
        )
        split = {at: y for at, y in now.earlier.items() if now.answers[at] is None}
        table = _with_notes(table, EARLIER, {at: stem + answer_text(y) for at, y in split.items()})
        hidden = {at for at in now.waiting if now.answers[at] is None}
        table = with_hint_column(table, now.question.name, [*map(now.hints.get, now.texts)], hidden)
        sheets.append(replace(sheet, labels=now.answers))
    first = snapshots[0]
    if with_marks and first.audit.sample:
        hidden = {at for at in first.waiting if first.answers[at] is None}
        table = with_audit(table, first.audit, hidden)
    return [*sheets[:-1], replace(sheets[-1], table=table)]


def with_stamps(
    table: Table, project: Project, keys: Sequence[str], token: str, kind: Kind = LABELLED
) -> Table:
    """Its rows have these `keys`, and show the project as it was at the step with this `token`."""
    key_of = {row.number: key for row, key in zip(table.rows, keys, strict=True)}
    columns: dict[str, Callable[[Row], Any]] = {
        free_name(BATCH, table.columns): lambda row: batch_name(project, key_of[row.number]),
        ROW: lambda row: str(Stamp(key_of[row.number], token, kind)),
    }
    for name, cell_of in columns.items():
        table = table.with_column(len(table.columns), name, cell_of)
    return replace(table, rows=[*table.rows])


def batch_name(project: Project, key: str) -> str:
    batch = project.batches.get(project.rows[key].batch)
    return batch.name if batch else ""


def blank_table(now: Snapshot, places: Sequence[int], notes: Notes, others: Sequence[str]) -> Table:
    """These rows with empty label cells, and without the `others`, which are columns."""
    sheet = now.view.sheet.with_label_columns([now.question.name])
    table = sheet.table
    for name, cells in notes.items():
        table = _with_notes(table, name, cells)
    table = to_fill_in(replace(sheet, table=table), places)
    hidden = {*map(name_key, others)}
    kept = [at for at, name in enumerate(table.columns) if name_key(name) not in hidden]
    kept = [
        at for at in kept if not (table.columns[at].startswith(TEACHER) or at in now.teacher_places)
    ]
    choices = choices_of(sheet, sorted(now.labels, key=str)) if len(sheet.label_places) < 2 else {}
    if len(kept) < len(table.columns):  # a writer copies the origin's columns by their places
        table = replace(table, origin=None, edited=())
    return replace(
        table,
        columns=[table.columns[at] for at in kept],
        rows=[Row(row.number, [row.cells[at] for at in kept]) for row in table.rows],
        choices={kept.index(at): labels for at, labels in choices.items()},
    )


def earlier_notes(now: Snapshot, places: Sequence[int]) -> dict[str, dict[int, str]]:
    return {EARLIER: {at: answer_text(now.earlier[at]) for at in places if at in now.earlier}}


def dispute_notes(now: Snapshot) -> dict[str, dict[int, str]]:
    return {DISPUTED: {at: _sides(sides) for at, sides in now.disputes.items()}}


def answer_text(answer: Answer) -> str:
    return "; ".join(map(label_text, each_label(answer))) or "none"


def author_name(said: Said) -> str:
    return said.author or ("you" if said.source else "workbench")


def _sides(sides: Sequence[Said]) -> str:
    return " | ".join(f"{author_name(said)}: {answer_text(said.answer)}" for said in sides)


def _with_notes(table: Table, name: str, notes: Mapping[int, str]) -> Table:
    """A cell that has a note already keeps it."""
    if not notes:
        return table
    place = table.columns.index(name) if name in table.columns else len(table.columns)
    by_number = {row.number: notes[at] for at, row in enumerate(table.rows) if at in notes}

    def cell_of(row: Row) -> str | None:
        old, new = cell_text((row.cells[place:] or [None])[0]), by_number.get(row.number, "")
        return (old if new in old else f"{old} | {new}" if old else new) or None

    return table.with_column(place, name, cell_of)
