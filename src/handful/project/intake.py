"""Adding sheets to a project, all of them or none."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from pathlib import Path

from handful.core.atomic import require_writable
from handful.core.embedded import text_key
from handful.core.errors import HandfulError, listed, option
from handful.core.judgements import OWNER
from handful.core.notices import note, warn
from handful.project.adding import add_sheet, read_for
from handful.project.adding_labels import Origin
from handful.project.adding_rows import rename_columns
from handful.project.opening import import_stored, load_project
from handful.project.project import Project
from handful.project.recall import Memory, recall
from handful.project.request import Request
from handful.project.setups import restore_setups
from handful.project.view import stored_table
from handful.storage.project_records import Question, StoredRow
from handful.storage.project_store import ENDING, is_project
from handful.tables.columns import label_places, matches
from handful.tables.corrections import require_no_corrections
from handful.tables.names import ROW, name_key
from handful.tables.overwriting import note_taken_in
from handful.tables.source import stamp_of
from handful.tables.table import Table


@dataclass(frozen=True)
class Added:
    """Of one sheet's `rows`, how many were `new`, and how many `labels` were new or changed."""

    sheet: str
    rows: int
    new: int
    labels: int


def add_sheets(
    path: Path,
    sheets: Sequence[Path | Table],
    request: Request,
    author: str | None = None,
    id_column: str | None = None,
    question: str | None = None,
) -> tuple[Project, list[Added]]:
    """Add sheets to a project, which is made if it is missing.

    The label column answers `question`, if that is given.
    """
    files = [sheet for sheet in sheets if isinstance(sheet, Path)]
    _require_names(path, files, author)
    stamps = {file: stamp_of(file) for file in files}
    project = load_project(path) if path.exists() else Project(path, mode=_mode_for(files))
    size = len(project.log)
    tables, found = add_to(project, sheets, request, author, id_column, question)
    if any(isinstance(record, StoredRow) for record in project.log[size:]):
        restrict_readers(path, files)
    step = project.next_to_undo()
    for table in tables:
        if step and ROW in table.columns and (file := Path(table.name)) in files:
            note_taken_in(file, stamps[file], step.token)
    return project, found


def add_to(
    project: Project,
    sheets: Sequence[Path | Table],
    request: Request,
    author: str | None = None,
    id_column: str | None = None,
    question: str | None = None,
) -> tuple[list[Table], list[Added]]:
    """Add sheets to an open project, as one step. Return them as read, and what each added."""
    like = next(iter(project.questions.values()), None)
    tables = [read_for(s, request, like) if isinstance(s, Path) else s for s in sheets]
    with project.changing(f"adding {listed(Path(table.name).name for table in tables)}"):
        if id_column is not None:
            _set_id_column(project, id_column.strip(), tables)
        return tables, [
            _add(project, table, request, _spell_author(project, author), question)
            for table in tables
        ]


def restrict_readers(path: Path, files: Sequence[Path]) -> None:
    """A project is no easier to read than the files whose rows it holds."""
    if path.stat().st_mode & ~(mode := _mode_for(files)) & 0o044:
        with suppress(OSError):
            path.chmod(path.stat().st_mode & mode)
            note(f"{path} can now be read only by those who can read the sheet.")


def _mode_for(files: Sequence[Path]) -> int:
    return reduce(and_, (file.stat().st_mode for file in files if file.is_file()), 0o666) | 0o600


def _require_names(path: Path, files: Sequence[Path], author: str | None) -> None:
    if not is_project(path):
        raise HandfulError(
            f"The project comes first, and its name ends in {ENDING}, but this is {path}. Give "
            f"one such as work{ENDING}, and then the sheets."
        )
    if projects := [file for file in files if is_project(file)]:
        raise HandfulError(
            f"{projects[0]} is a project. Write it as a sheet with `handful export`, and add that."
        )
    if author is not None and not author.strip():
        raise HandfulError("The author's name is empty. Give one, or leave it out for your own.")
    require_writable(path)


def _set_id_column(project: Project, name: str, tables: Sequence[Table]) -> None:
    """A new column in the place of the old one is that one, renamed."""
    old, is_new = project.outline.id_column, not matches(stored_table(project, ()), name)
    if old and name and is_new and not any(matches(table, old) for table in tables):
        rename_columns(project, [old], [name])
    project.set_outline(project.outline._replace(id_column=name))


def _spell_author(project: Project, author: str | None) -> str:
    """As the project knows the name, in any capitals."""
    logs = (log for rows in project.judgements.values() for log in rows.values())
    known = {name_key(each.author): each.author for log in logs for each in log}
    return known.get(name_key(author), author.strip()) if author else OWNER


def _add(project: Project, table: Table, request: Request, author: str, asked: str | None) -> Added:
    if not table.size:
        raise HandfulError(f"{table.name} has no rows. Nothing was changed.")
    recalled = Memory() if request.forget else recall(table)
    if recalled.setups and not project.questions:
        restore_setups(project, recalled.setups, request)
    for path in recalled.lacking_in(project, Path(table.name)):
        if is_project(path) or path == Path(table.name).resolve():
            continue
        warn(
            f"{table.name} was labelled from the examples in {path}, which the project lacks. To "
            "learn from them too, undo this, and add that file first, as the earlier batch."
        )
    if asked is not None:
        table, request = _as_question(table, request, asked)
    known, size = [*project.questions.values()], len(project.rows)
    present = [q for q in known if any(matches(table, n) for n in (q.name, *q.label_columns))]
    questions = [
        _take_place(project, q, request) for q in request.questions(known, present or known)
    ]
    for new in (question for question in questions if known and not question.id):
        note(
            f'"{new.name}" is a new question. If it answers {listed(q.name for q in known)}, undo '
            f"this, and add it with {option('question')}."
        )
    place = text_key(str(Path(table.name).resolve()))[:4].hex()
    origin = Origin(f"{Path(table.name).name} {place}", author)
    views, count = add_sheet(project, table, questions, request, origin)
    for before, (number, view) in zip(questions, views.items(), strict=True):
        question = project.questions[number]
        require_no_corrections(view.sheet, question.label_columns, can_overwrite=False)
        if request.reader.label_columns and not (view.sheet.label_places or request.entries):
            label_places(view.sheet.table, question.label_columns, question.multi_label)
        if size and not before.id and not author:
            import_stored(project, question, request, size)
        if request.options:
            project.set_question(question._replace(options={**question.options, **request.options}))
    is_returned = author or (size and ROW in table.columns)
    if is_returned and not any(view.sheet.label_places for view in views.values()):
        raise HandfulError(
            f"{table.name} has no column {listed(q.name for q in questions)}. Name the one that "
            f"was typed in with {option('label_column')} and "
            f"{option('question', questions[0].name)}. Nothing was changed."
        )
    if author and size and len(project.rows) > size:
        warn(
            f"{table.name} has rows that the project lacked. If their ids or texts were changed by "
            "mistake, undo this."
        )
    return Added(table.name, len(next(iter(views.values())).keys), len(project.rows) - size, count)


def _as_question(table: Table, request: Request, question: str) -> tuple[Table, Request]:
    """The sheet's label column takes the question's name, from any other column that has it."""
    (place,) = label_places(table, request.reader.label_columns, multi_label=False)
    taken = matches(table, question)
    columns = [f"{name} (other)" if name in taken else name for name in table.columns]
    columns[place] = question
    reader = replace(request.reader, label_columns=[question])
    return replace(table, columns=columns), replace(request, reader=reader)


def _take_place(project: Project, question: Question, request: Request) -> Question:
    """The first label column to come is that of the question which had none."""
    if question.id or len(project.questions) != 1 or len(request.reader.label_columns) != 1:
        return question
    (old,) = project.questions.values()
    is_unused = old.name == "label" and old.name not in project.outline.columns
    if (
        not is_unused
        or project.judgements[old.id]
        or (request.entries and project.codebook(old.id).live)
    ):
        return question
    (own,) = replace(request, reader=replace(request.reader, label_columns=())).questions([], [old])
    return own._replace(label_columns=question.label_columns)
