"""Adding sheets to a project as one step, so that either all are added or none is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from handful.core.answers import AnswerKind
from handful.core.atomic import version_of
from handful.core.embedded import text_key
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.judgements import OWNER
from handful.core.notes import note_taken_in
from handful.core.notices import note, warn
from handful.core.privacy import as_private_as_inputs, readable_mode
from handful.exchange.adding import add_sheet, read_for
from handful.exchange.adding_labels import Origin
from handful.exchange.adding_rows import rename_columns
from handful.exchange.exports import Recognised, recognise
from handful.exchange.matching import was_written_by
from handful.exchange.opening import FOR_READING, import_stored, require_options, restore_setups
from handful.exchange.overwriting import has_only_cells
from handful.exchange.request import Request
from handful.project.project import Project
from handful.project.view import stored_table
from handful.storage.project_records import Question, StoredRow
from handful.storage.project_store import is_project
from handful.tables.columns import label_places, matches
from handful.tables.names import name_key
from handful.tables.stamps import TEXT, stamps_in
from handful.tables.table import Table


@dataclass(frozen=True)
class Added:
    """What was added from one sheet.

    Of its `rows`, some were `new`, and the `changed` ones were known but got other cells. `labels`
    counts the labels that were new or changed.
    """

    sheet: str
    rows: int
    new: int
    labels: int
    changed: int = 0

    def __str__(self) -> str:
        known = f" ({self.rows - self.new:,} were there already)" if self.new < self.rows else ""
        rows = counted(self.changed, "known row")
        changed = f" The cells of {rows} changed." if self.changed else ""
        labels = counted(self.labels, "new label")
        return f"{self.sheet}: {counted(self.new, 'new row')}{known}, and {labels}.{changed}"


def add_to(
    project: Project,
    sheets: Sequence[Path | Table],
    request: Request,
    author: str | None = None,
    question: str | None = None,
) -> list[Added]:
    """Add sheets to a project, as one step. Their label column answers `question`, if given."""
    if author is not None and not author.strip():
        raise HandfulError("The author's name is empty. Give one, or leave it out for your own.")
    versions = {file: version_of(file) for file in sheets if isinstance(file, Path)}
    if projects := [file for file in versions if is_project(file)]:
        raise HandfulError(
            f"{projects[0]} is a project. Write it as a sheet with `handful export`, and add that."
        )
    first = next(iter(project.questions.values()), None)
    like = project.questions.get(project.outline.question, first)
    with keeping_private(project):
        tables = [read_for(s, request, like) if isinstance(s, Path) else s for s in sheets]
        with project.changing(f"adding {listed(Path(table.name).name for table in tables)}"):
            if request.id_column is not None:
                _set_id_column(project, request.id_column.strip(), tables)
            author = _spell_author(project, author)
            added = []
            for sheet, table in zip(sheets, tables, strict=True):
                batch = "" if isinstance(sheet, Path) else sheet.name
                added.append(_add_table(project, table, request, author, question, batch))
    # A sheet may now be replaced, unless it may have labels for a question that was not named.
    reads_all = len(project.questions) == 1 or not (request.reader.label_columns or question)
    if reads_all and (step := project.next_to_undo()):
        for table in tables:
            file = Path(table.name)
            if file in versions and _is_own_export(project, table) and has_only_cells(file):
                note_taken_in(file, versions[file], step.token)
    return added


def _is_own_export(project: Project, table: Table) -> bool:
    """Return whether the project wrote this table, with stamps that show what was typed in it."""
    stamps = stamps_in(table, 1)
    return was_written_by(project, stamps) and all(stamp and stamp.has(TEXT) for stamp in stamps)


@contextmanager
def keeping_private(project: Project) -> Iterator[None]:
    """Make the project no easier to read than the files whose rows the block adds to it."""
    with as_private_as_inputs():
        size = len(project.log)
        yield
        path, has_rows = project.path, any(isinstance(r, StoredRow) for r in project.log[size:])
        with suppress(OSError):  # A new project has no file until its first change ends.
            if path and has_rows and path.stat().st_mode & ~readable_mode() & 0o044:
                path.chmod(path.stat().st_mode & readable_mode())
                note(f"{path} can now be read only by those who can read the sheet.")


def _set_id_column(project: Project, name: str, tables: Sequence[Table]) -> None:
    """Name the column of ids. If the sheets have a new one in its place, the old is renamed."""
    old, is_new = project.outline.id_column, not matches(stored_table(project, ()), name)
    if old and name and is_new and not any(matches(table, old) for table in tables):
        rename_columns(project, [old], [name])
    project.set_outline(project.outline._replace(id_column=name))


def _spell_author(project: Project, author: str | None) -> str:
    """Return an author's name as the project spells it, whatever its capitals."""
    known = {name_key(each.author): each.author for each in project.each_judgement()}
    return known.get(name_key(author), author.strip()) if author else OWNER


def _add_table(
    project: Project, table: Table, request: Request, author: str, asked: str | None, batch: str
) -> Added:
    """Add one sheet. Its label column answers the question that is `asked`, if one is."""
    if not table.size:
        raise HandfulError(f"{table.name} has no rows. Nothing was changed.")
    request = _adopt_setup(project, table, request)
    if asked is not None:
        table, request = _as_question(table, request, asked)
    old_size = len(project.rows)
    is_returned = author or was_written_by(project, stamps_in(table))
    questions = _questions_for(project, table, request)
    path_hash = text_key(str(Path(table.name).resolve()))[:4].hex()
    origin = Origin(f"{Path(table.name).name} {path_hash}", author, batch=batch)
    views, judgements, changed = add_sheet(project, table, questions, request, origin)
    for before, (number, view) in zip(questions, views.items(), strict=True):
        question = project.questions[number]
        if request.reader.label_columns and not (view.sheet.label_places or request.entries):
            # This raises the error that names the missing column.
            label_places(view.sheet.table, question.label_columns, question.kind)
        if old_size and not before.id and not author:
            import_stored(project, question, request, old_size)
        if request.options:
            project.set_question(question._replace(options={**question.options, **request.options}))
    if is_returned and not any(view.sheet.label_places for view in views.values()):
        raise HandfulError(
            f"{table.name} has no column {listed(q.name for q in questions)}. Name the one that "
            f"was typed in with {option('label_column')} and "
            f"{option('question', questions[0].name)}. Nothing was changed."
        )
    if author and old_size and len(project.rows) > old_size:
        warn(
            f"{table.name} has rows that the project lacked. If their ids or texts were changed by "
            "mistake, undo this."
        )
    rows = len(next(iter(views.values())).keys)
    return Added(table.name, rows, len(project.rows) - old_size, judgements, changed)


def _adopt_setup(project: Project, table: Table, request: Request) -> Request:
    """Give a new project the setup that an export was made with, and warn of what it lacks.

    Return the request, with what the export's stamps say of how to read it.
    """
    recognised = Recognised() if request.forget or project.questions else recognise(table)
    request, missing = recognised.applied_to(request), {*recognised.missing} - request.given
    require_options(Path(table.name), missing & FOR_READING)
    restore_setups(project, recognised.setup.questions, request)
    if "add" in missing or recognised.setup.files:
        names = listed(filter(None, (file.path for file in recognised.setup.files)))
        warn(
            f"{table.name} was labelled from the examples in {names or 'another file'}, which the "
            "project lacks. To learn from them too, undo this, and add that file first."
        )
    if lacking := sorted(missing - {"add"}):
        warn(
            f"{table.name} was labelled with {listed(map(option, lacking))}, which the project "
            "lacks."
        )
    return request


def _questions_for(project: Project, table: Table, request: Request) -> list[Question]:
    """Return the questions that the request names, or else those whose columns the table has."""
    known = [*project.questions.values()]
    fitting = [q for q in known if all(matches(table, name) for name in q.text_columns)] or known
    present = [q for q in fitting if any(matches(table, name) for name in q.headings)]
    chosen = request.questions(known, present or fitting)
    questions = [_reuse_unused_question(project, question, request) for question in chosen]
    for question in questions:
        if known and not question.id:
            note(
                f'"{question.name}" is a new question. If it answers '
                f"{listed(q.name for q in known)}, undo this, and add it with {option('question')}."
            )
    return questions


def _as_question(table: Table, request: Request, question: str) -> tuple[Table, Request]:
    """Give the sheet's label column the question's name, and rename any column that has it."""
    (place,) = label_places(table, request.reader.label_columns, AnswerKind.ONE)
    taken = matches(table, question)
    columns = [f"{name} (other)" if name in taken else name for name in table.columns]
    columns[place] = question
    reader = replace(request.reader, label_columns=[question])
    return replace(table, columns=columns), replace(request, reader=reader)


def _reuse_unused_question(project: Project, question: Question, request: Request) -> Question:
    """Return the project's only question in place of a new one, if it has no label column yet.

    A project that began without labels has a question called "label". The first label column that
    is named becomes that question's.
    """
    if question.id or len(project.questions) != 1 or len(request.reader.label_columns) != 1:
        return question
    (old,) = project.questions.values()
    is_unused = old.name == "label" and old.name not in project.outline.columns
    has_other_labels = request.entries and project.codebook(old.id).live
    if not is_unused or project.judgements[old.id] or has_other_labels:
        return question
    reader = replace(request.reader, label_columns=())
    (updated,) = replace(request, reader=reader).questions([], [old])
    return updated._replace(label_columns=question.label_columns)
